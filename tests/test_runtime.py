import os
import subprocess
import sys
import threading

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import graphgeom as gg
from graphgeom import _runtime

FIT_EVERYTHING = """
import hashlib, sys
import graphgeom as gg
jobs = {"n_jobs": int(sys.argv[1]), "random_state": 0}
X, y, *_ = gg.datasets.make_curves("circles", 20_000, n_columns=10, random_state=0)
names = [("ash", "oak", "elm")[label] for label in y[:3000]]
results = [
    gg.PrincipalCurves(**jobs).fit_transform(X),
    gg.PrincipalCurves(method="published", n_granules=3, **jobs).fit_transform(X[:3000]),
    gg.SpectralGranulation(**jobs).fit_predict(X[:3000]),
    gg.CURE(3, **jobs).fit_predict(X[:3000]),
    gg.Unroller(**jobs).fit_transform(gg.datasets.make_roll(3000, random_state=0).X),
    gg.PrototypeSelector(**jobs).fit(X[:3000], names).sample_indices_,
    gg.PSCURE(**jobs).fit(X[:3000], names).sample_indices_,
]
print([hashlib.sha1(result.tobytes()).hexdigest() for result in results])
"""


def test_processes_with_other_threads_and_hash_seeds_agree():
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", FIT_EVERYTHING, count],
            env=os.environ
            | dict.fromkeys(["PYTHONHASHSEED", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], count),
        )
        for count in ("1", "3")
    }
    assert len(outputs) == 1


def test_n_jobs_limits_the_threads_and_blas_is_restored():
    before = [pool["num_threads"] for pool in threadpool_info()]
    with _runtime.running(n_jobs=1), _runtime.running():
        assert set(_runtime.map_threads(lambda _: threading.get_ident(), range(50))) == {
            threading.get_ident()
        }
    assert [pool["num_threads"] for pool in threadpool_info()] == before


OVERLAPPING_FITS = """
import threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from threadpoolctl import threadpool_info
import graphgeom as gg
from graphgeom._runtime import running

def limits():
    return {pool["num_threads"] for pool in threadpool_info()}

def work(arrived, awaited):
    with running():
        arrived.set()
        assert awaited.wait(60)
        return min(limits())

first_in, second_in, first_out = (threading.Event() for _ in range(3))
gg.knn_graph(np.eye(3))
gg.knn_graph(np.random.default_rng(0).normal(size=(5000, 9)), approximate=True, n_jobs=1)
before = limits()
with ThreadPoolExecutor(1) as other:
    first = other.submit(work, first_in, second_in)
    first.add_done_callback(lambda _: first_out.set())
    first_in.wait(60)
    during = work(second_in, first_out), first.result()
    print(before, during, limits(), other.submit(limits).result())
"""


@pytest.mark.skipif(os.process_cpu_count() < 2, reason="OpenBLAS has one thread for each core.")
def test_overlapping_fits_leave_the_thread_limits_as_they_were():
    two = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    command = [sys.executable, "-c", OVERLAPPING_FITS]
    assert subprocess.check_output(command, env=os.environ | two) == b"{2} (1, 1) {2} {2}\n"


def test_an_interrupt_cancels_the_waiting_blocks():
    started, pause = [], threading.Event()

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyboardInterrupt
        pause.wait(0.01)

    with _runtime.running(n_jobs=2), pytest.raises(KeyboardInterrupt):
        _runtime.map_threads(work, range(2000))
    assert len(started) < 2000


@pytest.mark.parametrize("verbose", [True, False])
def test_only_verbose_shows_a_bar(verbose, capsys, monkeypatch):
    monkeypatch.setattr(_runtime, "PROGRESS_DELAY", 0)
    gg.PrincipalCurves(verbose=verbose).fit(gg.datasets.make_curves(random_state=0).X)
    assert ("segments" in capsys.readouterr().err) == verbose


def test_kernels_compile_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # Without a file, Numba finds no cache folder.
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(namespace["double"])
    assert _runtime.jit(namespace["double"])(4) == 8


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        ("matplotlib", "plot", lambda X: gg.plot(gg.knn_graph(X))),
        ("faiss", "approximate", lambda X: gg.knn_graph(X, approximate=True)),
        ("pandas", "tables", lambda X: gg.SoftKSegments(1).fit(X).to_table()),
    ],
)
def test_a_missing_extra_is_named(module, extra, call, monkeypatch):
    def refuse(name):
        raise ImportError(name)

    monkeypatch.setattr(_runtime, "importlib", type("Importer", (), {"import_module": refuse}))
    with pytest.raises(ImportError, match=rf'needs {module}.*pip install "\.\[{extra}\]"'):
        call(np.eye(4))

"""How work is run: compiled kernels, threads, progress bars and optional packages.

Work is cut into blocks whose size never depends on the number of threads, and BLAS runs on one
thread inside each. So ``n_jobs`` cannot change a result, and Ctrl-C is heard between blocks.
"""

import importlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from types import ModuleType
from typing import Any

import joblib
import numba
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController
lazy from tqdm.auto import tqdm

# A step that ends sooner than this many seconds shows no bar.
PROGRESS_DELAY = 0.5

_n_threads: ContextVar[int | None] = ContextVar("n_threads", default=None)
_verbose: ContextVar[bool] = ContextVar("verbose", default=False)
_n_cores = cache(joblib.cpu_count)


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first call, without the GIL, and keep the machine code on disk if possible."""
    if function is None:
        return partial(jit, **options)
    compiler = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return compiler(cache=True)
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return compiler()


@cache
def _pools(*, shared: bool) -> list[LibController]:
    """The native thread pools whose size is one for the process, or those with one per thread."""

    def is_per_thread(pool: LibController) -> bool:
        layer = getattr(pool, "threading_layer", None)
        return pool.internal_api in ("openmp", "mkl") or layer == "openmp"

    return [p for p in ThreadpoolController().lib_controllers if is_per_thread(p) != shared]


@contextmanager
def _serial(*, shared: bool) -> Iterator[None]:
    pools = _pools(shared=shared)
    sizes = [pool.get_num_threads() for pool in pools]

    def resize(sizes: list[int]) -> None:
        for pool, size in zip(pools, sizes, strict=True):
            pool.set_num_threads(size)
        if shared:  # Or threadpoolctl would let no other thread restore what this one has set.
            OpenBLASController.clear_controlling_thread()

    resize([1] * len(pools))
    try:
        yield
    finally:
        resize(sizes)


class _SerialBlas:
    """Hold the process's BLAS to one thread until the last of any overlapping fits has ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_serial(shared=True))
            self._holders += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.close()


_serial_blas = _SerialBlas()


@contextmanager
def running(n_jobs: int | None = None, verbose: bool = False) -> Iterator[None]:
    """Set threads and progress bars for the enclosed work.

    ``n_jobs=None`` keeps an enclosing limit, or else uses all cores; -1 is all, -2 all but one.
    """
    if n_jobs is not None and n_jobs < 0:
        n_jobs = max(_n_cores() + 1 + n_jobs, 1)
    threads = _n_threads.set(n_jobs or _n_threads.get())
    bars = _verbose.set(bool(verbose) or _verbose.get())
    try:
        with _serial_blas, _serial(shared=False):
            yield
    finally:
        _n_threads.reset(threads)
        _verbose.reset(bars)


def progress[Item](
    items: Iterable[Item], label: str | None, total: int | None = None
) -> Iterable[Item]:
    """Iterate, under a progress bar if the work has a label and ``verbose`` is on."""
    if not (label and _verbose.get()):
        return items
    return tqdm(items, desc=label, total=total, delay=PROGRESS_DELAY)


def map_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None
) -> list[Result]:
    """Call ``function`` on each item, on the allowed threads, and keep the results in order."""
    items = list(items)
    n_threads = min(_n_threads.get() or _n_cores(), len(items))
    if n_threads <= 1:
        return [function(item) for item in progress(items, label)]
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(progress(pool.map(partial(on_one_thread, function), items), label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)


def on_one_thread[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Call ``function`` without threads of its own, as one of several tasks that run at once."""
    with running(n_jobs=1):
        return function(*arguments)


def map_blocks[Result](
    function: Callable[[slice], Result], n_rows: int, size: int, label: str | None = None
) -> list[Result]:
    """`map_threads` over consecutive slices of at most ``size`` rows."""
    blocks = (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))
    return map_threads(function, blocks, label)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, which comes with graphgeom's {extra!r} extra. "
            f'In a clone of graphgeom, run: pip install ".[{extra}]"'
        ) from error

"""What every estimator promises."""

import pickle

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import graphgeom as gg

ESTIMATORS = [
    gg.PrincipalCurves(),
    gg.PrincipalCurves(method="published", random_state=0),
    gg.SoftKSegments(),
    gg.SpectralGranulation(random_state=0),
    gg.CURE(2, random_state=0),
    gg.Unroller(),
    gg.Unroller(method="published"),
    gg.PSCURE(random_state=0),
    gg.PrototypeSelector(random_state=0),
    gg.PrototypeClassifier(gg.PrototypeSelector(0.3, random_state=0)),
    *(method() for method in (gg.CNN, gg.ENN, gg.TRKNN, gg.PSC, gg.BNNT, gg.TwoNMST)),
]
for estimator in ESTIMATORS:
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)

SAMPLE = gg.datasets.make_curves("moons", 300, random_state=0)
X, Y = np.round(1000 * SAMPLE.X), SAMPLE.labels
FRAME = pd.DataFrame(X, columns=["east", "north"], index=np.arange(300)[::-1] + 7)


def outcome(estimator, X, y=None):
    """The main result of a fit, as one array."""
    model = clone(estimator).fit(X, np.arange(len(X)) % 2 if y is None else y)
    if hasattr(model, "transform"):
        return model.transform(X)
    return model.prototypes_ if hasattr(model, "prototypes_") else model.labels_


def excused(estimator):
    if not isinstance(estimator, gg.PrototypeClassifier):
        return {}
    repeats = "The budget is a share of the rows, so repeating a row is not weighting it."
    return {
        "check_sample_weight_equivalence_on_dense_data": repeats,
        "check_sample_weight_equivalence_on_sparse_data": repeats,
        "check_class_weight_classifiers": "Every class with any weight keeps a prototype.",
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=excused)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_estimator
def test_every_kind_of_table_gives_one_result(estimator):
    read_only = X.copy()
    read_only.flags.writeable = False
    kinds = [X.tolist(), X.astype(int), X.astype(np.float32), np.asfortranarray(X), read_only]
    kinds += [FRAME, FRAME.astype({"east": "Int64"}), pl.from_pandas(FRAME)]
    kinds += [pa.table(FRAME.reset_index(drop=True)), xr.DataArray(X)]
    expected = outcome(estimator, X, Y)
    for table in kinds:
        assert_array_equal(outcome(estimator, table, Y), expected)


def with_cell(value, dtype=float):
    frame = FRAME.astype({"north": dtype})
    frame.iloc[5, 1] = value
    return frame


@each_estimator
def test_bad_tables_are_refused_by_row_and_column(estimator):
    dates = FRAME.assign(when=pd.Timestamp("2020-01-01"))
    for table, message in [
        (with_cell(np.nan), r"Row 5, column 'north' of X is missing.*Drop"),
        (with_cell(pd.NA, "Int64"), "Row 5, column 'north' of X is missing"),
        (with_cell(np.inf).to_numpy(), "Row 5, column 1 of X is infinite"),
        (with_cell("n/a", object), r"Row 5, column 'north' of X holds text \('n/a'\).*convert"),
        (np.ma.masked_invalid(with_cell(np.inf)), "Row 5, column 1 of X is missing"),
        (dates, "column 'when' of X holds a date"),
        (pl.from_pandas(dates), "column 'when' of X holds a date"),
        ([[1, 2], [3]], "Row 1 of X has 1 values"),
        (X[:1], "1 sample.*more rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(estimator).fit(table, Y[: len(table)])


@each_estimator
def test_each_bad_parameter_is_named(estimator):
    for name in estimator.get_params(deep=False):
        with pytest.raises((TypeError, ValueError), match=name):
            clone(estimator).set_params(**{name: "nonsense"}).fit(X, Y)


RNG = np.random.default_rng(0)
LINE = np.linspace(0, 1, 60)[:, None]
AWKWARD = {
    "repeated row": np.r_[X[:50], np.tile(X[0], (11, 1))],
    "grid": np.mgrid[:10, :10].reshape(2, -1).T,
    "identical rows": np.full((30, 3), 2.5),
    "constant column": np.c_[X, np.full(len(X), 0.1)],
    "copied column": X[:, [0, 1, 1]],
    "one column": X[:, :1],
    "wide": RNG.normal(size=(8, 50)),
    "line": LINE * (1, 2, 3),
    "three rows": X[:3],
    "two rows repeated": np.tile(X[:2], (10, 1)),
    "wild rows": np.r_[X, [(1e12, 0), (0, -1e9)]],
}


@each_estimator
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("error")
def test_awkward_data_give_finite_results(estimator, name):
    result = outcome(estimator, AWKWARD[name])
    assert len(result) > 0
    assert np.isfinite(result).all()


@each_estimator
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_do_not_matter(estimator, scale):
    plain, scaled = outcome(estimator, SAMPLE.X, Y), outcome(estimator, scale * SAMPLE.X, Y)
    assert_allclose(scaled / (scale if plain.dtype == float else 1), plain, atol=1e-4)


@each_estimator
def test_more_neighbours_than_rows_are_all_rows(estimator):
    if (
        "n_neighbors" in estimator.get_params()
        and repr(estimator) != "PrincipalCurves(random_state=0)"
    ):
        estimator = clone(estimator).set_params(n_neighbors=500)
    assert np.isfinite(outcome(estimator, X[:40], Y[:40])).all()


@each_estimator
def test_steps_are_run_and_checked(estimator):
    stages = estimator.stages
    with pytest.raises(ValueError, match="unknown stage 'nowhere'"):
        clone(estimator).set_params(graph_steps={"nowhere": nx.Graph}).fit(X, Y)
    for stage in stages:
        copied = clone(estimator).set_params(graph_steps={stage: nx.Graph})
        assert_allclose(outcome(copied, X, Y), outcome(estimator, X, Y), atol=1e-3)
        for step in (lambda G: None), (lambda G: nx.Graph()), nx.DiGraph:
            with pytest.raises(ValueError, match=f"stage '{stage}' returned something unusable"):
                clone(estimator).set_params(graph_steps={stage: step}).fit(X, Y)


@each_estimator
def test_an_interrupted_fit_changes_nothing(estimator, monkeypatch):
    model, table = clone(estimator).fit(X, Y), X[:200].copy()
    if "random_state" in model.get_params():
        model.set_params(random_state=None)
    graphs, state = model.graphs_, pickle.dumps(np.random.get_state())  # noqa: NPY002

    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    clone(model).fit(table, Y[:200])
    monkeypatch.setattr(gg.graphs.search, "map_threads", interrupt)
    monkeypatch.setattr(gg._estimator.GraphEstimator, "_stage", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(table, Y[:200])
    assert model.graphs_ is graphs
    assert_array_equal(table, X[:200])
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


@each_estimator
def test_joblib_keeps_the_graphs_and_they_can_be_saved_and_drawn(estimator, tmp_path):
    model = clone(estimator).fit(X, Y)
    joblib.dump(model, tmp_path / "model")
    for stage, G in joblib.load(tmp_path / "model").graphs_.items():
        gg.write_graphml(G, tmp_path / "graph")
        assert nx.utils.graphs_equal(gg.read_graphml(tmp_path / "graph"), model.graphs_[stage])
        assert gg.plot(G).has_data()
    assert len(gg.plot(model, X).collections[0].get_offsets()) == len(X)
    panels = gg.plot_stages(model, X).axes
    assert [ax.get_title() for ax in panels] == [*model.graphs_, "result"]


@pytest.mark.parametrize("estimator", [e for e in ESTIMATORS if hasattr(e, "transform")], ids=repr)
def test_frames_keep_their_index_and_are_read_by_their_names(estimator):
    model = clone(estimator).set_output(transform="pandas").fit(FRAME)
    result = model.transform(FRAME)
    assert result.index.equals(FRAME.index)
    assert list(result) == list(model.get_feature_names_out())
    assert isinstance(model.set_output(transform="polars").transform(FRAME), pl.DataFrame)
    shuffled = FRAME[["north", "east"]].assign(note="text")
    for table in shuffled, pl.from_pandas(shuffled), pa.table(shuffled):
        assert_array_equal(model.transform(table), result)
    with pytest.raises(ValueError, match=r"no column 'east'.*Pass the columns that fit saw"):
        model.transform(FRAME.rename(columns={"east": "west"}))
    with pytest.raises(ValueError, match=r"X has 1 features.*expecting 2"):
        clone(estimator).fit(X).transform(X[:, :1])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg
from graphgeom.prototypes import sampling
from graphgeom.prototypes.budget import total_budget
from tests.prototypes.cases import checkerboard, labelled
from tests.strategies import seeds


def select(X, y, retention, **options):
    return gg.PrototypeSelector(retention, random_state=0, **options).fit(X, y).sample_indices_


def accuracy(X, y, test, n_neighbors=1):
    return KNeighborsClassifier(n_neighbors).fit(X, y).score(*test)


@given(labelled(), st.floats(0.001, 1), st.integers(1, 99), seeds)
def test_a_share_is_filled_and_loses_no_class(data, share, n_neighbors, seed):
    X, y = data
    kept = gg.PrototypeSelector(share, n_neighbors=n_neighbors, random_state=seed).fit(X, y)
    assert len(kept.sample_indices_) == max(int(share * len(X)), len(set(y)))
    assert set(kept.prototype_labels_) == set(y)


def test_counts_and_budgets_for_each_class():
    X, y = checkerboard(200, 0)
    assert len(select(X, y, 17)) == 17
    assert len(select(X, y, 999)) == len(select(X, y, 1.0)) == 200
    kept = select(X, np.array(["even", "odd"])[y], {"odd": 0.5, "even": 3, "absent": 1})
    assert np.bincount(y[kept]).tolist() == [3, y.sum() // 2]


@pytest.mark.parametrize(
    ("retention", "message"),
    [
        (1, "count of rows, too few"),
        (1.5, "retention=1.5 is not valid"),
        ({0: 3}, "no entry for class 1"),
        ({0: 3, 1: 0}, r"retention\[1\]=0 is not valid"),
    ],
)
def test_a_bad_budget_is_explained(retention, message):
    with pytest.raises(ValueError, match=message):
        select(*checkerboard(50, 0), retention)


@pytest.mark.parametrize(("retention", "n_neighbors"), [(0.085, 1), (0.17, 3)])
def test_a_few_digits_classify_nearly_as_well_as_all(retention, n_neighbors):
    X, y = load_digits(return_X_y=True)
    test, X, y = (X[::3], y[::3]), np.delete(X, np.s_[::3], 0), np.delete(y, np.s_[::3])
    kept = select(X, y, retention, n_neighbors=n_neighbors)
    assert accuracy(X[kept], y[kept], test, n_neighbors) > accuracy(X, y, test) - 0.025


def test_wrong_labels_are_left_out():
    X, y = checkerboard(1500, 0, wrong=0.2)
    test, kept = checkerboard(2000, 1), select(X, y, 0.05)
    assert accuracy(X, y, test) < 0.8 and accuracy(X[kept], y[kept], test) > 0.92


def test_repeated_rows_get_their_commonest_label():
    X = np.repeat(np.arange(6.0), 100)[:, None]
    truth = X[:, 0].astype(int) % 2
    y = (truth + (np.random.default_rng(0).random(600) < 0.2)) % 2
    for retention in (6, 0.1):
        model = gg.PrototypeClassifier(gg.PrototypeSelector(retention), random_state=0).fit(X, y)
        assert model.score(X, truth) == 1


def test_auto_spends_rows_where_the_problem_needs_them():
    assert len(select(*make_blobs(200, centers=[[0, 0], [9, 9]], random_state=0), "auto")) == 2
    X, y = checkerboard(300, 0)
    test, kept = checkerboard(2000, 1), select(X, y, "auto")
    assert 9 <= len(kept) < 150 and accuracy(X[kept], y[kept], test) > accuracy(X, y, test) - 0.03


def test_a_sampled_and_rearranged_graph_still_names_the_right_rows(monkeypatch):
    monkeypatch.setattr(sampling, "SMALL_SET", 100)
    monkeypatch.setattr(sampling, "MAX_CACHED_ROWS", 100)
    X, y = checkerboard(5000, 0)
    y[77] = 2
    selector = gg.PrototypeSelector(12, random_state=0).fit(X, y)
    graph = gg.to_arrays(selector.graphs_["neighbors"])
    assert graph.n_nodes < 1000 and 77 in selector.sample_indices_
    assert (graph.positions == X[graph.rows]).all()
    assert (graph.node_data["label"] == y[graph.rows]).all()
    assert accuracy(selector.prototypes_, selector.prototype_labels_, (X, y)) > 0.88


def test_a_step_that_removes_a_class_neither_loses_it_nor_breaks_the_budget():
    X, y = checkerboard(100, 0)
    y[:3] = 2
    steps = {"neighbors": lambda G: G.subgraph(range(50, 100))}
    kept = select(X, y, 10, graph_steps=steps)
    assert len(kept) == 10 and kept[0] < 3 and kept[1] >= 50


@given(st.integers(2, 10**6), st.floats(0, 1), st.sampled_from([float, np.float32]))
def test_a_share_that_is_a_whole_number_of_rows_keeps_that_number(n_rows, place, kind):
    count = max(int(place * n_rows), 1)
    assert total_budget(kind(count / n_rows), n_rows, 1) == count


def test_whole_shares_hold_for_each_class_and_others_round_down():
    X, y = checkerboard(200, 0)[0], np.arange(200) % 2
    assert np.bincount(y[select(X, y, {0: 0.29, 1: 1 - 0.9})]).tolist() == [29, 10]
    assert len(select(X, y, 0.2899)) == 57

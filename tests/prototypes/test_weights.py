import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.utils.class_weight import compute_sample_weight

import graphgeom as gg
from tests.prototypes.cases import checkerboard, overlapping, with_labels


def select(X, y, retention=0.05, sample_weight=None, **options):
    selector = gg.PrototypeSelector(retention, random_state=0, **options)
    return selector.fit(X, y, sample_weight).sample_indices_


@pytest.mark.parametrize(("n_rows", "refine"), [(1000, False), (1000, True), (6000, True)])
def test_balanced_weights_find_a_rare_class_that_overlaps(n_rows, refine):
    (X, y), (new, truth) = overlapping(n_rows, 0, 3, 0.04), overlapping(5000, 1, 3)

    def score(class_weight):
        model = gg.PrototypeClassifier(refine=refine, class_weight=class_weight, random_state=0)
        return balanced_accuracy_score(
            truth, model.set_params(selector__retention=20).fit(X, y).predict(new)
        )

    assert score(None) < 0.72 and score("balanced") > 0.79  # The best possible is 0.84.


@pytest.mark.parametrize("class_weight", ["balanced", {0: 4}])
def test_class_weights_are_sample_weights(class_weight):
    X, y = overlapping(300, 0, share=0.2)
    weights = compute_sample_weight(class_weight, y)
    assert np.array_equal(select(X, y, class_weight=class_weight), select(X, y, 0.05, weights))
    assert np.array_equal(select(X, y), select(X, y, 0.05, np.full(300, 1024)))


def test_prototypes_go_where_the_weight_is():
    X, y = checkerboard(600, 0)
    assert (X[select(X, y, 6, np.where(X[:, 0] < 1, 100, 1)), 0] < 1.3).sum() >= 5


def test_rows_of_no_weight_are_as_good_as_absent():
    X, y = checkerboard(300, 0)
    y[250:] = 2
    weights = np.arange(300) < 200
    assert np.array_equal(select(X, y, 0.1, weights), select(X[:200], y[:200], 0.1))
    model = gg.PrototypeClassifier(refine=True, class_weight={2: 0}, random_state=0).fit(X, y)
    assert model.classes_.tolist() == [0, 1, 2] and not model.predict_proba(X)[:, 2].any()


def with_islands(n_rows, seed):
    """A board that could use any budget, and around it a class of four tiny islands."""
    X, y = checkerboard(n_rows, seed)
    places = np.repeat([[-0.5, 1.5], [3.5, 1.5], [1.5, -0.5], [1.5, 3.5]], 5, axis=0)
    islands = places + np.random.default_rng(seed).normal(0, 0.02, places.shape)
    return np.r_[X, islands], np.r_[y, [2] * 20]


@pytest.mark.parametrize(
    ("n_rows", "retention", "options"),
    [(800, 15, {}), (800, 15, {"refine": True}), (800, 40, {"n_neighbors": 3}), (30_000, 15, {})],
)
def test_a_well_parted_class_is_never_given_up(n_rows, retention, options):
    model = gg.PrototypeClassifier(gg.PrototypeSelector(retention), random_state=0, **options)
    new, truth = with_islands(1000, 1)
    recall = recall_score(truth, model.fit(*with_islands(n_rows, 0)).predict(new), average=None)
    assert recall[2] == 1 and recall[:2].mean() > 0.7


def test_auto_leaves_room_for_a_well_parted_class():
    X, y = with_islands(600, 0)
    y = y == 2
    model = gg.PrototypeClassifier(gg.PrototypeSelector("auto", tolerance=0.05), random_state=0)
    assert model.fit(X, y).predict(X[y]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": {"0": 2}}, "names '0', which is not a class"),
        ({"class_weight": {0: -1}}, r"class_weight\[0\]=-1 is not valid"),
        ({"class_weight": {0: 0, 1: 0}}, "weight is zero"),
        ({"sample_weight": np.arange(50) == 3}, "Only 1 sample"),
    ],
)
def test_bad_weights_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        select(*checkerboard(50, 0), **options)


def test_a_node_of_negative_weight_is_named():
    G = with_labels(nx.path_graph("uvw"), [0, 0, 1])
    G.nodes["v"]["sample_weight"] = -1
    with pytest.raises(ValueError, match="Node 'v' has a negative 'sample_weight'"):
        gg.margin_search(G)


def test_weights_are_never_ignored():
    with pytest.raises(ValueError, match="CNN takes no class_weight"):
        gg.PrototypeClassifier(gg.CNN(), class_weight="balanced").fit(*checkerboard(50, 0))

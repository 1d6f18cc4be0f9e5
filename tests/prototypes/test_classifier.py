import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import graphgeom as gg
from tests.prototypes.cases import checkerboard, labelled, overlapping, rays

NAMES = np.array(["white", "black"])


@pytest.mark.parametrize("selector", [None, gg.BNNT(), RandomUnderSampler()])
def test_it_votes_as_scikit_learn_does_on_the_prototypes(selector):
    (X, y), (new, _) = checkerboard(300, 0), checkerboard(200, 1)
    model = gg.PrototypeClassifier(selector, n_neighbors=3, random_state=0).fit(X, NAMES[y])
    peer = KNeighborsClassifier(3).fit(model.prototypes_, model.prototype_labels_)
    assert np.array_equal(model.predict(new), peer.predict(new))


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_the_nearest_voter_breaks_a_tie_and_too_few_prototypes_all_vote(names):
    model = gg.PrototypeClassifier(n_neighbors=5).fit([[0], [10]], list(names))
    shares = model.predict_proba([[1], [9]])
    assert "".join(model.predict([[1], [9]])) == names
    assert "".join(model.classes_[shares.argmax(axis=1)]) == names


def test_the_selector_selects_for_the_vote_that_is_used():
    X, y = checkerboard(60, 0)
    selector = gg.PrototypeSelector(0.5, n_neighbors=3)
    assert gg.PrototypeClassifier(selector).fit(X, y).n_neighbors_ == 3
    assert gg.PrototypeClassifier(selector, n_neighbors=5).fit(X, y).selector_.n_neighbors == 5
    assert selector.n_neighbors == 3 and not hasattr(selector, "prototypes_")
    assert gg.PrototypeClassifier(gg.ENN(7)).fit(X, y).n_neighbors_ == 1


@pytest.mark.parametrize("selector", [gg.CNN, "CNN", KNeighborsClassifier()])
def test_a_selector_that_cannot_resample_is_refused(selector):
    with pytest.raises(ValueError, match="estimator with fit_resample"):
        gg.PrototypeClassifier(selector).fit(*checkerboard(20, 0))


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
@pytest.mark.parametrize("as_frame", [False, True])
def test_dask_chunks_are_classified_lazily(method, as_frame):
    X, y = checkerboard(200, 0)
    X = pd.DataFrame(X, columns=["u", "v"]) if as_frame else X
    chunked = dd.from_pandas(X, npartitions=3) if as_frame else da.from_array(X, (70, 1))
    classify = getattr(gg.PrototypeClassifier(random_state=0).fit(X, NAMES[y]), method)
    lazy = classify(chunked)
    assert isinstance(lazy, da.Array) and np.array_equal(lazy.compute(), classify(X))


def test_a_grid_search_sets_the_default_selector_in_its_copies_only():
    X, y = checkerboard(200, 0)
    pipeline = Pipeline([("vote", gg.PrototypeClassifier(random_state=0))])
    search = GridSearchCV(pipeline, {"vote__selector__retention": [2, 40]}, cv=2).fit(X, y)
    assert len(search.best_estimator_[0].prototypes_) == 40
    assert len(pipeline.fit(X, y)[0].prototypes_) == 20
    model = gg.PrototypeClassifier(gg.CNN()).set_params(selector=None, selector__retention=7)
    assert len(model.fit(X, y).prototypes_) == 7


def test_the_vote_follows_a_step_that_changes_the_metric():
    X, y = rays(300, 0)
    steps = {"neighbors": lambda G: gg.knn_graph(X, 80, metric="cosine")}
    model = gg.PrototypeClassifier(gg.PrototypeSelector(8), graph_steps=steps, random_state=0)
    assert model.fit(X, y).metric_ == "cosine" and model.score(*rays(300, 1)) > 0.99


@pytest.mark.parametrize("selector", [None, gg.ENN(), gg.BNNT()])
@pytest.mark.parametrize("declared", ["euclidean", "precomputed"])
def test_edges_of_an_undeclared_metric_are_refused(selector, declared):
    X, y = checkerboard(200, 0)
    other = gg.knn_graph(X, 30, metric="manhattan")
    other.graph["metric"] = declared
    model = gg.PrototypeClassifier(selector, graph_steps={"neighbors": lambda G: other})
    with pytest.raises(ValueError, match="not euclidean distances"):
        model.fit(X, y)


def test_a_step_may_rescale_all_edges_and_edit_a_few():
    def stretch(G):
        for u, _, edge in G.edges(data=True):
            edge["weight"] *= 2 if u > 2 else 5
        return G

    X, y = checkerboard(200, 0)
    assert gg.PrototypeClassifier(graph_steps={"neighbors": stretch}).fit(X, y).score(X, y) > 0.85


@pytest.mark.parametrize(
    "options", [{}, {"refine": True}, {"n_neighbors": 3}, {"selector": gg.ENN()}]
)
def test_probabilities_are_near_the_true_ones(options):
    (X, y), (new, truth) = overlapping(1000, 0), overlapping(3000, 1)
    model = gg.PrototypeClassifier(random_state=0, **options).fit(X, y)
    chances, peer = model.predict_proba(new), KNeighborsClassifier(5).fit(X, y).predict_proba(new)
    assert len(np.unique(chances.round(2))) > 40
    assert log_loss(truth, chances) < min(0.55, log_loss(truth, peer))  # The truth's is 0.36.


@settings(max_examples=20)
@given(labelled(), st.integers(1, 6), st.booleans())
def test_the_likeliest_class_is_the_predicted_one(data, n_neighbors, refine):
    X, y = data
    model = gg.PrototypeClassifier(
        gg.PrototypeSelector(0.5), n_neighbors=n_neighbors, refine=refine, random_state=0
    )
    chances = model.fit(X, y).predict_proba(X)
    assert np.allclose(chances.sum(axis=1), 1) and chances.min() > 0
    assert np.array_equal(model.classes_[chances.argmax(axis=1)], model.predict(X))


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("selector", [gg.PrototypeSelector(50), gg.PSCURE(retention=50)])
def test_a_saved_classifier_is_about_the_size_of_its_prototypes(selector, refine):
    X, y = overlapping(600, 0, 60)
    model = gg.PrototypeClassifier(selector, refine=refine, random_state=0).fit(X, y)
    saved = pickle.dumps(model)
    assert (
        len(saved) < 1.15 * model.prototypes_.nbytes and model.graphs_ and model.selector_.graphs_
    )
    loaded = pickle.loads(saved)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(loaded.selector_.sample_indices_, model.selector_.sample_indices_)


def test_a_kept_row_does_not_vouch_for_itself():
    model = gg.PrototypeClassifier(gg.PrototypeSelector(1.0)).fit(*overlapping(500, 0))
    new, truth = overlapping(2000, 1)
    assert log_loss(truth, model.predict_proba(new)) < 0.5

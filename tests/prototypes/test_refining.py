import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg
from graphgeom.prototypes import refining
from graphgeom.prototypes.deciders import Prototypes
from tests.prototypes.cases import checkerboard, labelled, overlapping
from tests.strategies import seeds, similarity_map

DIGITS = load_digits(return_X_y=True)
TRAIN, TEST = ([part[start::2] for part in DIGITS] for start in (0, 1))


def accuracy(prototypes, labels, test):
    return KNeighborsClassifier(1).fit(prototypes, labels).score(*test)


@pytest.mark.parametrize(
    ("selector", "n_neighbors"),
    [(gg.PrototypeSelector(20), 1), (gg.PrototypeSelector(30), 3), (gg.PSCURE(retention=30), 1)],
)
def test_a_few_refined_digits_classify_nearly_as_well_as_all(selector, n_neighbors):
    model = gg.PrototypeClassifier(selector, n_neighbors=n_neighbors, random_state=0)
    before = model.fit(*TRAIN).score(*TEST)
    assert before < 0.92 and model.set_params(refine=True).fit(*TRAIN).score(*TEST) > 0.945


def test_the_classifier_is_the_two_public_steps():
    X, y = checkerboard(300, 0)
    selector = gg.PrototypeSelector(random_state=0)
    by_hand = gg.refine_prototypes(X, y, *selector.fit_resample(X, y))
    model = gg.PrototypeClassifier(selector, refine=True).fit(X, y)
    assert np.array_equal(model.prototypes_, by_hand)
    assert np.array_equal(model.selector_.prototypes_, X[selector.sample_indices_])


@settings(max_examples=10)
@given(seeds)
def test_the_result_follows_rotation_scale_shift_and_row_order(seed):
    X, y = overlapping(80, seed, 3)
    (move, scale), order = similarity_map(3, seed), np.random.default_rng(seed).permutation(80)
    moved = gg.refine_prototypes(move(X)[order], y[order], move(X)[:8], y[:8])
    expected = move(gg.refine_prototypes(X, y, X[:8], y[:8]))
    assert np.allclose(moved, expected, rtol=0, atol=1e-6 * scale)


@settings(max_examples=20)
@given(labelled())
@pytest.mark.filterwarnings("error")
def test_ties_and_classes_without_a_prototype_give_finite_points_and_touch_no_input(data):
    X, y = data
    copy = X.copy()
    assert np.isfinite(gg.refine_prototypes(X, y, X[:3], y[:3])).all() and (copy == X).all()


def test_the_noise_of_the_starting_rows_is_shed():
    X, y = overlapping(2000, 0, 100)
    X[:, 0] += 30 * y  # So far apart that no row is near the border.
    start = np.unique(y, return_index=True)[1]
    moved = gg.refine_prototypes(X, y, X[start], y[start])
    assert np.linalg.norm(moved[:, 1:], axis=1).max() < 2  # A row's is 10.


def test_prototypes_at_a_border_are_not_traded_for_worse_means(monkeypatch):
    monkeypatch.setattr(refining, "FIRST_STEP", 0)
    X, y = np.r_[np.linspace(0, 1, 50), np.linspace(1.1, 20, 50)][:, None], np.repeat([0, 1], 50)
    assert gg.refine_prototypes(X, y, [[-0.5], [2.6]], [0, 1]).tolist() == [[-0.5], [2.6]]


def test_a_small_noisy_table_is_not_fitted_row_by_row(monkeypatch):
    def gap(seed):
        X, y = overlapping(60, seed, 10)
        start = gg.PrototypeSelector(4, random_state=0).fit_resample(X, y)
        moved = gg.refine_prototypes(X, y, *start)
        return accuracy(moved, start[1], (X, y)) - accuracy(
            moved, start[1], overlapping(2000, 99, 10)
        )

    stopped = np.mean([gap(seed) for seed in range(8)])
    monkeypatch.setattr(refining, "MIN_AGREEMENT", 0)
    assert stopped < np.mean([gap(seed) for seed in range(8)])


def test_batches_reach_the_borders_of_a_large_set():
    X, y = checkerboard(20_000, 0)
    order = np.argsort(y)  # Sorted rows must not give batches of one class.
    cells = np.indices((3, 3)).reshape(2, -1).T
    start, labels = cells + np.random.default_rng(0).uniform(0.1, 0.9, (9, 2)), cells.sum(1) % 2
    moved = gg.refine_prototypes(X[order], y[order], start, labels, random_state=0)
    assert accuracy(start, labels, (X, y)) < 0.85 and accuracy(moved, labels, (X, y)) > 0.98


@given(seeds, st.integers(1, 3), st.sampled_from([2, 20]), st.sampled_from([0, 1e7]))
def test_the_deciders_are_the_friend_and_the_enemy_of_their_rank(seed, rank, n_columns, apart):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, n_columns)) + apart * rng.integers(2, size=(80, 1))
    y = np.r_[0, np.arange(29) % 2 + 1, rng.integers(3, size=50)].astype(np.int32)
    found = Prototypes(X[:30], y[:30]).deciders(X[30:], y[30:], rank)
    for row, distances in enumerate(cdist(X[30:], X[:30])):
        own = y[:30] == y[30 + row]
        expected = [np.sort(distances[side])[:rank][-1] for side in (own, ~own)]
        assert np.allclose(
            [found.distances[row], distances[found.indices[row]]], expected, rtol=1e-3
        )


def test_named_columns_are_matched_and_mismatches_are_explained():
    X, y = checkerboard(100, 0)
    frame = pd.DataFrame(X, columns=["u", "v"])
    swapped = gg.refine_prototypes(frame, y, frame[["v", "u"]][:9], y[:9])
    assert np.array_equal(swapped, gg.refine_prototypes(X, y, X[:9], y[:9]))
    for start, message in [
        ((X[:9, :1], y[:9]), "prototypes has 1 columns"),
        ((X[:9], y[:8]), "prototype_labels has shape"),
        ((X[:2], ["0", "1"]), "No row has the class of a prototype"),
    ]:
        with pytest.raises(ValueError, match=message):
            gg.refine_prototypes(X, y, *start)


def test_batches_grow_with_the_number_of_prototypes(monkeypatch):
    monkeypatch.setattr(refining, "MIN_BATCH", 1)
    (X, y), test = checkerboard(2000, 0), checkerboard(5000, 1)
    start = gg.PrototypeSelector(60, random_state=0).fit_resample(X, y)
    moved = gg.refine_prototypes(X, y, *start, random_state=0)
    assert accuracy(moved, start[1], test) >= accuracy(*start, test)


def test_prototypes_that_a_batch_hardly_touches_are_not_thrown_about(monkeypatch):
    monkeypatch.setattr(refining, "_batch_size", lambda *sizes: 150)
    (X, y), test = checkerboard(2000, 0), checkerboard(5000, 1)
    start = gg.PrototypeSelector(60, random_state=0).fit_resample(X, y)

    def score():
        runs = (gg.refine_prototypes(X, y, *start, random_state=seed) for seed in range(3))
        return np.mean([accuracy(moved, start[1], test) for moved in runs])

    steadied = score()
    monkeypatch.setattr(refining, "MEMORY", 0)
    assert steadied > score() + 0.003

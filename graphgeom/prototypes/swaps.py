"""The compiled core of the margin search: weigh and make swaps of one kept node for another.

Each node remembers its nearest kept *friends* (of its class) and *enemies* (of any other). With
``majority`` votes needed to win, the friend and the enemy of that rank decide its vote, and the
next ones would take over from them. Each kept node sits in a *slot*, which carries the score that
its removal would lose. So one pass over a candidate's edges weighs its swap with every slot.

Indices are cast to unsigned types where that spares the hot loops a wrap-around check.
"""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit

FRIENDS, ENEMIES = 0, 1
NOT_KEPT = -1
SHARPNESS = 12  # A friend a tenth nearer than the enemy scores 0.78; a third nearer, 0.99.
NEAREST = 1e-6  # Relative to the horizon. It makes equal rows tie instead of dividing by zero.
# The remoteness of a friend and of an enemy that a node has no edge to. A node that sees neither
# must count as lost, or else the search would hide its kept nodes from those that are hard to win.
UNSEEN = (10.0, 1.0)
N_DISTANT = 16  # How many slots from elsewhere in the graph each candidate may also take.
MIN_GAIN = 1e-3  # Of one node's vote. Less is not worth the work of a swap.


class Voters(NamedTuple):
    """The labelled graph."""

    indptr: np.ndarray
    indices: np.ndarray
    lengths: np.ndarray
    labels: np.ndarray
    horizons: np.ndarray  # how far away each node takes an enemy to be if it has no edge to one
    weights: np.ndarray  # how many votes each node's score is worth


class Selection(NamedTuple):
    """The kept nodes and their effect. One slot more than is kept stands for the unseen."""

    kept: np.ndarray  # the node in each slot
    slots: np.ndarray  # each node's slot
    spare: np.ndarray  # how many kept nodes each class may still give up
    losses: np.ndarray  # what emptying each slot would lose
    remoteness: np.ndarray  # by node, side and rank: (length / horizon) ** SHARPNESS
    nearest: np.ndarray  # by node, side and rank: the slot


class Scratch(NamedTuple):
    """Room for weighing one candidate."""

    rivals: np.ndarray  # the slots that it might take
    listed: np.ndarray  # whether each slot is among them
    changes: np.ndarray  # how its arrival would change each slot's loss
    affected: np.ndarray  # the neighbours whose vote it would change
    remoteness: np.ndarray  # how remote it is from each of those


def start_selection(
    voters: Voters, kept: np.ndarray, spare: np.ndarray, majority: int
) -> Selection:
    """A selection of the nodes ``kept``, whose votes `count_votes` has yet to count."""
    shape = (len(voters.labels), 2, majority + 1)
    slots = np.full(len(voters.labels), NOT_KEPT, np.int32)
    slots[kept] = np.arange(len(kept))
    nearest = np.full(shape, len(kept), np.int32)
    return Selection(kept, slots, spare, np.zeros(len(kept) + 1), np.ones(shape), nearest)


def make_scratch(voters: Voters, selection: Selection) -> Scratch:
    n_slots, degree = len(selection.losses), np.diff(voters.indptr).max()
    rivals, affected = np.empty(n_slots + 1, np.uint32), np.empty(degree, np.uint32)
    return Scratch(rivals, np.zeros(n_slots, bool), np.zeros(n_slots), affected, np.empty(degree))


@jit
def count_votes(voters: Voters, selection: Selection, nodes: np.ndarray) -> None:
    """Let each of ``nodes`` find its nearest kept friends and enemies afresh."""
    indptr, indices, lengths, labels, horizons, weights = voters
    kept, slots, _, losses, remoteness, nearest = selection
    for node in nodes:
        _book_losses(remoteness, nearest, node, losses, -weights[node])
        for side in range(2):
            for rank in range(nearest.shape[2]):
                remoteness[node, side, rank], nearest[node, side, rank] = UNSEEN[side], len(kept)
        for entry in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            other = np.uint32(indices[entry])
            if slots[other] != NOT_KEPT:
                far = _remoteness(lengths[entry], horizons[node])
                _insert(remoteness, nearest, node, _side(labels, node, other), far, slots[other])
        _book_losses(remoteness, nearest, node, losses, weights[node])


@jit
def try_swaps(
    voters: Voters,
    selection: Selection,
    scratch: Scratch,
    candidates: np.ndarray,
    luck: np.ndarray,
    cursor: int,
) -> None:
    """Give each candidate the slot where it gains most, if it gains at all.

    ``luck`` adds to each node's worth. The distant slots are tried in turn, from ``cursor`` on.
    """
    kept, slots, spare, losses, _, _ = selection
    labels, (rivals, listed, changes, _, _) = voters.labels, scratch
    for candidate in candidates:
        if slots[candidate] != NOT_KEPT:
            continue
        gain, n_rivals = _weigh_arrival(voters, selection, scratch, candidate)
        for _ in range(N_DISTANT):
            cursor = cursor + 1 if cursor + 1 < len(kept) else 0
            n_rivals = _enlist(rivals, listed, n_rivals, np.uint32(cursor))
        best, least = NOT_KEPT, gain + luck[candidate] - MIN_GAIN
        for j in range(n_rivals):
            slot = rivals[j]
            loss = losses[slot] + changes[slot]
            listed[slot], changes[slot] = False, 0.0
            if slot < len(kept) and loss + luck[kept[slot]] < least:
                label = labels[kept[slot]]
                if spare[label] > 0 or label == labels[candidate]:
                    best, least = slot, loss + luck[kept[slot]]
        if best != NOT_KEPT:
            _swap(voters, selection, scratch, np.int32(best), candidate)


@jit
def _weigh_arrival(
    voters: Voters, selection: Selection, scratch: Scratch, candidate: int
) -> tuple[float, int]:
    """What keeping ``candidate`` too would gain, and the number of slots whose loss it changes."""
    labels, remoteness, nearest = voters.labels, selection.remoteness, selection.nearest
    rivals, listed, changes, affected, from_candidate = scratch
    deciding = nearest.shape[2] - 2
    gain, n_rivals = 0.0, np.int64(0)
    for j in range(_find_affected(voters, remoteness, scratch, candidate)):
        node, far = affected[j], from_candidate[j]
        side = _side(labels, node, candidate)
        facing, weight = np.uint8(1 - side), voters.weights[node]
        stake = weight if side == FRIENDS else -weight
        own, next_own = remoteness[node, side, deciding], remoteness[node, side, -1]
        other, next_other = remoteness[node, facing, deciding], remoteness[node, facing, -1]
        stand_in = max(far, remoteness[node, side, deciding - 1]) if deciding else far
        new_own = min(own, stand_in)
        rise = _win(new_own, other) - _win(own, other)
        rise_without_other = _win(new_own, next_other) - _win(own, next_other)
        gain += stake * rise
        for rank in range(deciding + 1):
            successor = stand_in if rank == deciding else max(far, own)
            rise_without_own = _win(successor, other) - _win(next_own, other)
            for slot, rise_without in (
                (np.uint32(nearest[node, side, rank]), rise_without_own),
                (np.uint32(nearest[node, facing, rank]), rise_without_other),
            ):
                changes[slot] += stake * (rise - rise_without)
                n_rivals = _enlist(rivals, listed, n_rivals, slot)
    return gain, int(n_rivals)


@jit
def _swap(voters: Voters, selection: Selection, scratch: Scratch, slot: int, arriving: int) -> None:
    kept, slots, spare, losses, remoteness, nearest = selection
    labels, affected, from_arriving = voters.labels, scratch.affected, scratch.remoteness
    leaving, weights = kept[slot], voters.weights
    slots[leaving] = NOT_KEPT
    count_votes(voters, selection, affected[: _find_affected(voters, remoteness, scratch, leaving)])
    for j in range(_find_affected(voters, remoteness, scratch, arriving)):
        node = affected[j]
        _book_losses(remoteness, nearest, node, losses, -weights[node])
        _insert(remoteness, nearest, node, _side(labels, node, arriving), from_arriving[j], slot)
        _book_losses(remoteness, nearest, node, losses, weights[node])
    kept[slot], slots[arriving] = arriving, slot
    spare[labels[leaving]] -= 1
    spare[labels[arriving]] += 1


@jit
def _find_affected(voters: Voters, remoteness: np.ndarray, scratch: Scratch, mover: int) -> int:
    """List the neighbours that have, or would have, ``mover`` among their nearest kept nodes."""
    indptr, indices, lengths, labels, horizons, _ = voters
    affected, from_mover, count = scratch.affected, scratch.remoteness, 0
    for entry in range(np.uint64(indptr[mover]), np.uint64(indptr[mover + 1])):
        node = affected[count] = np.uint32(indices[entry])
        far = from_mover[count] = _remoteness(lengths[entry], horizons[node])
        count += far <= remoteness[node, _side(labels, node, mover), -1]
    return count


@jit
def _insert(
    remoteness: np.ndarray, nearest: np.ndarray, node: int, side: int, far: float, slot: int
) -> None:
    for rank in range(nearest.shape[2]):
        if far < remoteness[node, side, rank]:
            far, remoteness[node, side, rank] = remoteness[node, side, rank], far
            slot, nearest[node, side, rank] = nearest[node, side, rank], slot


@jit
def _book_losses(
    remoteness: np.ndarray, nearest: np.ndarray, node: int, losses: np.ndarray, weight: float
) -> None:
    """Add a node's part in the losses of its slots or, with a negative weight, take it back."""
    deciding = nearest.shape[2] - 2
    friend, enemy = remoteness[node, FRIENDS, deciding], remoteness[node, ENEMIES, deciding]
    score = _win(friend, enemy)
    without_friend = _win(remoteness[node, FRIENDS, -1], enemy)
    without_enemy = _win(friend, remoteness[node, ENEMIES, -1])
    for rank in range(deciding + 1):
        losses[nearest[node, FRIENDS, rank]] += weight * (score - without_friend)
        losses[nearest[node, ENEMIES, rank]] += weight * (score - without_enemy)


@jit
def _enlist(rivals: np.ndarray, listed: np.ndarray, n_rivals: int, slot: int) -> int:
    rivals[n_rivals], is_new = slot, not listed[slot]
    listed[slot] = True
    return n_rivals + is_new


@jit
def _side(labels: np.ndarray, node: int, other: int) -> np.uint8:
    return np.uint8(labels[node] != labels[other])


@jit
def _remoteness(length: float, horizon: float) -> float:
    return (length / horizon + NEAREST) ** SHARPNESS


@jit
def _win(remoteness: float, opposed: float) -> float:
    """The smoothed vote for one side: 1 if it is far nearer than the other, 0.5 on a tie."""
    return opposed / (remoteness + opposed)

"""The estimator for Verbeek's single curve."""

from typing import Any, ClassVar, Self

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import POSITIVE, Number, Whole
from graphgeom.curves.fitting import FittedCurves
from graphgeom.curves.published.hamiltonian import MAX_PIECES, hamiltonian_path
from graphgeom.curves.published.ksegments import soft_segments


class SoftKSegments(FittedCurves):
    """One curve of straight segments through all the data, whether or not they have gaps.

    Segments are inserted one at a time where they most reduce the squared distance, refitted with
    soft memberships, and linked by `hamiltonian_path`. They are placed on at most 3,000 rows, which
    are spread evenly from the centre outwards, so nothing is random.

    Parameters
    ----------
    n_segments : int or "auto"
        Fewer are used if no further segment would win four rows. "auto" takes the number that
        minimises ``n_rows * log(length) + sum(distance**2) / (2 * noise**2)``.
    max_segments : int, optional
        The most that "auto" tries: by default the square root of the rows, at most 30.
    noise : float, optional
        The noise's standard deviation; by default it comes from the residuals.
    angle_penalty : float, optional
        See `hamiltonian_path`.
    graph_steps : dict, optional
        Functions for the stages "segments" and "links".
    n_jobs : int, optional
    verbose : bool

    Attributes
    ----------
    graph_, curves_, network_, labels_, graphs_
        As in `PrincipalCurves`.

    See Also
    --------
    PrincipalCurves : Finds gaps, loops and branches too.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = [(x, abs(x)) for x in range(-20, 21)]
    >>> gg.SoftKSegments(n_segments=2).fit(X).curves_[0].shape
    (4, 2)
    """

    _stages = ("segments", "links")
    _allowed: ClassVar[dict[str, tuple]] = {
        "n_segments": ("auto", Whole(1, MAX_PIECES)),
        "max_segments": (None, Whole(1, MAX_PIECES)),
        "noise": (None, POSITIVE),
        "angle_penalty": (None, Number()),
    }

    def __init__(
        self,
        n_segments: int | str = "auto",
        *,
        max_segments: int | None = None,
        noise: float | None = None,
        angle_penalty: float | None = None,
        graph_steps: GraphSteps = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_segments = n_segments
        self.max_segments = max_segments
        self.noise = noise
        self.angle_penalty = angle_penalty
        self.graph_steps = graph_steps
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Find the curve."""
        with self._fitting():
            data = self._read(X, sample_weight)
            sample, space = data.sample, data.space
            segments = soft_segments(
                space.inward(sample.points),
                sample.weights,
                n_segments=None if self.n_segments == "auto" else int(self.n_segments),
                max_segments=self.max_segments,
                noise=self.noise,
                angle_penalty=self.angle_penalty,
            )
            segments = self._stage_in(space, "segments", segments)
            self._stage_in(
                space, "links", hamiltonian_path(segments, angle_penalty=self.angle_penalty)
            )
            self._adopt(self.graphs_["links"])
            self._label(data.X)
        return self

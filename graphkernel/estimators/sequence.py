"""The estimator for sequences."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphkernel._data.excerpt import Excerpt
from graphkernel._data.fingerprints import sketch
from graphkernel._data.groups import encode_groups
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN, Labels, flat_breaks
from graphkernel._data.sample import Sample
from graphkernel._data.schema import Field, stored
from graphkernel._data.sequences import Sequences
from graphkernel._data.spans import forbidden_pairs
from graphkernel.estimators._chains import ChainLabeler
from graphkernel.estimators.base import STORED_FIELDS, fitted_model, input_fields
from graphkernel.kernels.terms import Origins
from graphkernel.model import ChainModel

if TYPE_CHECKING:  # Training's code is imported when it runs, so that a saved model loads sooner.
    from graphkernel.estimators._fitting import Fitting, Problem


@stored(
    "sequence_labeler",
    **STORED_FIELDS,
    order=int,
    warm_start=bool,
    model=Field(ChainModel, at="_model", optional=True),
)
class SequenceLabeler(ChainLabeler):
    """Labels every step of a sequence, having learnt from labelled and unlabelled sequences.

    Training minimises |f|^2 / 2 + C * (sum of the losses), with one loss for each run of known labels.
    A labelling scores the sum of f over its (step, label) pairs and its transitions.

    A step is a row of numbers or, as in CRFsuite, a dict or a list of named features. If the labels are BIO
    or BIOES tags, only valid labellings are predicted.

    Parameters
    ----------
    kernel : {"auto", "linear", "poly", "rbf", "manifold"}, a kernel object or a function, default "auto"
        "auto" mixes RBF with as much of the graph kernels as the labels bear out. It is RBF alone where
        next to nothing is unlabelled.
    loss : {"m3", "slack", "multiclass", "bound_hinge", "bound", "ramp", "log"}, default "m3"
        "bound" and "ramp" are not convex, and training finds a local optimum.
    order : {1, 2}, default 1
        How many earlier labels a transition sees.
    C : float, "auto" or "schedule", default "auto"
        "auto" is 1, except for `loss="log"`, which gets 50 over the kernel's size.
        "schedule" is 1 / (2 sqrt(m)) for m runs of known labels, which consistency needs.
    transition_scale : "auto", float or pair of floats, default "auto"
        The kernel of a transition with itself; with `order=2`, a pair gives it for (pairs, triples).
        0 turns transitions off. "auto" does so too if they do harm on held-out labels, and may make labels
        last longer.
    tol : float or "auto", default "auto"
        The relative duality gap at which training stops; for a non-convex loss, the relative change.
        "auto" is 0.01, or 0.15 if bouts have phases.
    max_iter : int, default 1000
        The most passes over the labelled examples.
    memory : path or joblib.Memory, optional
        A folder in which to cache the graphs. They depend on X alone, so refits reuse them.
    n_jobs : int, default -1
        Threads. -1 is all cores, or a joblib worker's share of them.
    random_state : int, generator or None, default 0
    verbose : bool, default False
        Show progress on standard error.
    label_costs : array of shape (n_labels, n_labels), optional
        What each mistake costs in training, in place of 1: [true, predicted], in the order of `classes_`.
    class_weight : "auto", "balanced", dict or None, default "auto"
        What it costs to miss each class. "balanced" makes up for rarity in full, and "auto" as far as
        held-out labels favour it. More weight never finds less of a class.
    calibrate : "auto" or bool, default "auto"
        Whether to calibrate `predict_proba` on held-out labels. "auto" does wherever labels are held out
        anyway, which is unless both `kernel` and `transition_scale` are given. It leaves the probabilities
        of `loss="log"` as they are.
    warm_start : bool, default False
        Whether a refit on the same X keeps the graphs and the choices of "auto", and resumes the solver. The
        choices are made again when the labels have doubled, a fifth of them has been changed or erased, or
        the classes or settings differ. `estimated_error_` is measured only then, and is None in between.
        What is kept is neither saved nor pickled.

    Attributes
    ----------
    classes_ : array of shape (n_labels,)
    transitions_ : list of arrays
        The weights of label pairs, (n_labels, n_labels), and with `order=2` those of triples.
    estimated_error_ : object with `value`, `low` and `high`, or None
        The share of wrong steps among labels that were left out, and a 95% interval. None if too few.
    kernel_, transition_scale_, C_
        What was used, with names and "auto" resolved.
    graph_weight_ : float
        The share of `Manifold` in the kernel.
    neighbor_agreement_ : float
        How often a labelled step shares its label with the closest one, along the graphs, in another
        sequence. NaN unless "auto" weighed the graphs.
    representation_ : {"features", "gram", "landmarks"}
        How the solver held the kernel. The objectives of "landmarks" are those of the approximate kernel.
    objective_, dual_objective_ : float
        The objective of this model, and a lower bound on the best possible (NaN for a non-convex loss).
    n_iter_, n_features_in_ : int
    feature_names_in_ : array of str
        Set only for data frames and for named features, which are then matched by name.

    References
    ----------
    Y. Altun, D. McAllester and M. Belkin, "Maximum Margin Semi-Supervised Learning for Structured
    Variables", NIPS 2005.
    B. Taskar, C. Guestrin and D. Koller, "Max-Margin Markov Networks", NIPS 2003.

    Examples
    --------
    >>> X = [[[0.0], [0.1], [0.9], [1.0]], [[1.1], [0.8], [0.2]]]
    >>> model = SequenceLabeler().fit(X, [["off", "off", "on", "on"], None])
    >>> model.predict(X)[1].tolist()
    ['on', 'on', 'off']
    """

    def explain(self, channel_names: Any = None, seconds_per_step: float | None = None) -> list[str]:
        """Sentences on what was chosen. The arguments are for `SignalLabeler`."""
        has_rules = fitted_model(self).forbidden is not None
        return (
            super().explain() + ["The labels are tags of spans, and it predicts only valid ones."] * has_rules
        )

    def _learn(self, X: Any, y: Any, groups: Any, fitting: "Fitting") -> ChainModel:
        scales, sequences = self._given_scales(), Sequences.of(X)
        labels = self._read_labels(y, sequences)
        wishes, groups = self._wishes(labels, scales), encode_groups(groups, len(sequences.matrices))
        breaks = flat_breaks(fitting.breaks, sequences.offsets)
        breaks = breaks[labels.known[breaks] & (labels.codes[breaks] == labels.codes[breaks - 1])]
        problem = self._problem(X, sequences, labels, breaks, groups, fitting.seed)
        if (forbidden := forbidden_pairs(labels)) is None and len(breaks):
            wishes = self._with_phases(wishes, problem, fitting.loss)
        if self.warm_start:
            problem = _as_warm_start(problem, X, sequences, labels, fitting)
        values = problem.pool.values
        fitting.origins = Origins(values.shape[1], sequences.feature_names)
        fields, transitions = fitting.learn(problem, wishes)
        fields["summary"].trained_on = sketch(values[problem.codes != UNKNOWN])
        given = input_fields(labels, values.shape[1], sequences.feature_names)
        return ChainModel(**given, **fields, transitions=transitions, forbidden=forbidden)

    def _problem(
        self, X: Any, sequences: Sequences, labels: Labels, breaks: np.ndarray, groups: Any, seed: int
    ) -> "Problem":
        """All the steps if they are few enough, and otherwise a sample that holds the labelled ones."""
        from graphkernel.estimators._fitting import Problem
        from graphkernel.learning.linkage import ChainLinkage

        chains = partial(ChainLinkage, n_labels=len(labels.classes), order=self.order, breaks=breaks)
        if isinstance(X, Excerpt):
            linkage = chains(sequences.offsets)
            return Problem(sequences.stack(), linkage, labels.codes, groups, X.sources, X.n_drawn, X.n_steps)
        if (sample := Sample.of(sequences.offsets, labels.codes, seed)) is None:
            return Problem(sequences.stack(), chains(sequences.offsets), labels.codes, groups)
        pool, n_drawn = sample.pool(sequences), len(sample.drawn)
        linkage = chains(pool.offsets, breaks=n_drawn + np.flatnonzero(np.isin(sample.labelled, breaks)))
        return Problem(pool, linkage, sample.codes, groups, sample.sources, n_drawn, len(labels.codes))


def _as_warm_start(
    problem: "Problem", X: Any, sequences: Sequences, labels: Labels, fitting: "Fitting"
) -> "Problem":
    from graphkernel._data.digests import digest_of

    names, pool = sequences.feature_names, problem.pool
    if isinstance(X, Excerpt):  # Its labelled part changes with the labels, and nothing is kept of that.
        runs, groups = X.labels, X.groups
        digest = digest_of(pool.values[: X.n_drawn], runs.offsets, names)
    else:
        runs, groups = LabelRuns.of(labels, sequences.offsets).with_breaks(fitting.breaks), problem.groups
        digest = digest_of(pool if problem.n_drawn is None else [*sequences.matrices], names)
    fitting.recall(digest, runs, groups)
    return problem._replace(places=runs.known_steps())

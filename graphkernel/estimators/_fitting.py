"""From a pool and its labels to the fields of a model: choose, represent, solve."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.sequences import Steps
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import note, progress
from graphkernel._runtime.memory import open_memory
from graphkernel._runtime.threads import limit_blas, thread_count
from graphkernel.estimators._warm import Basis, Choices, Findings, Kept, RecallingResources
from graphkernel.estimators.training import TOL_OF_PHASES, seed_of, training_for, warn_unless_converged
from graphkernel.inference.chain.phases import between_labels
from graphkernel.kernels.base import as_kernel
from graphkernel.kernels.representation import represent
from graphkernel.kernels.terms import Origins, Resources
from graphkernel.learning.linkage import Linkage, Tables
from graphkernel.learning.losses import Loss, loss_named
from graphkernel.learning.observations import Observations
from graphkernel.learning.resuming import Checkpoint
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.structures.phased import PhasedChains
from graphkernel.learning.training import Solution, Training
from graphkernel.model import Summary
from graphkernel.model.base import total_scores
from graphkernel.model.confidence import Calibration
from graphkernel.selection.candidate import Candidate, train, without_floods
from graphkernel.selection.choice import Choice, Wishes, choose
from graphkernel.selection.shortlist import Menu, Shortlist, shortlist
from graphkernel.selection.signals import for_signals
from graphkernel.selection.split import Split
from graphkernel.selection.trial import rough_tol

_MAX_SCORES = 250_000_000  # Labelled steps times labels. Training holds a few such arrays, of 2 GB each.
_STEPS_FOR_A_FLOOD, _PIECE = 2000, 16


class Problem(NamedTuple):
    pool: Steps
    linkage: Linkage
    codes: np.ndarray  # For each step of the pool.
    groups: np.ndarray | None  # For each of the user's sequences.
    sources: np.ndarray | None = None  # The user's sequence for each of the pool's, if those are pieces.
    n_drawn: int | None = None  # If the pool is a `Sample`, the length of its first part,
    n_steps: int | None = None  # and that of all the user's sequences.
    places: np.ndarray | None = None  # For a warm start, where each labelled step lies among those.
    is_signal: bool = False


class Learnt(NamedTuple):
    fields: dict[str, Any]  # Those of `Model` that do not describe the input.
    transitions: Tables


class _Solved(NamedTuple):
    learnt: Learnt
    nat: float
    checkpoint: Checkpoint | None


@dataclass
class Fitting:
    """One call of an estimator's `fit`."""

    estimator: Any
    loss: Loss  # For the last solve, which may have a solver of its own.
    breaks: Any = None  # As the user gave them.

    def __post_init__(self) -> None:
        self.seed, self.threads = seed_of(self.estimator.random_state), thread_count(self.estimator.n_jobs)
        self._memory = open_memory(self.estimator.memory)
        self.origins: Origins | None = None  # The estimator sets it once it has read X.
        self.earlier: Kept | None = None  # What the last fit left, if that was on the same X.
        self.choices: Choices | None = None  # Its choices, if they still hold.
        self.kept: Kept | None = None  # What this one leaves.

    def recall(self, digest: bytes, labels: LabelRuns, groups: np.ndarray | None) -> None:
        """Make this a warm start, for the X that has this digest."""
        basis, earlier = Basis.of(self.estimator, labels, groups), self.estimator._kept
        self._digest, self._basis = digest, basis
        if earlier is None or earlier.digest != digest:
            return
        if earlier.choices.basis.settings["random_state"] == basis.settings["random_state"]:
            self.earlier, self.seed = earlier, earlier.seed
            self.choices = earlier.choices if earlier.choices.basis.still_serves(basis) else None

    def announce(self, stage: str) -> None:
        if self.estimator.verbose:
            note(f"{stage}...")

    def learn(self, problem: Problem, wishes: Wishes, menu_for: Callable[..., Menu] = Menu.named) -> Learnt:
        self._refuse_early(problem, wishes)
        resources, counts = self._resources(problem), _class_counts(problem)
        with limit_blas(1):  # Our own threads share the work, so that rounding does not depend on n_jobs.
            if (choices := self.choices) is None:
                mixes, (candidate, calibration, estimate) = self._choose(problem, wishes, menu_for, resources)
            else:
                candidate = choices.candidate_for(problem.pool, counts, wishes.class_weights, resources)
            self.loss = candidate.loss(self.loss)
            learnt, nat, checkpoint = self._train(candidate, problem, resources)
        if choices is None:
            findings = Findings(mixes.agreement, mixes.chance, calibration, nat, estimate)
        else:
            findings = choices.findings_for(self._basis, nat)
        summary = learnt.fields["summary"]
        summary.neighbor_agreement, summary.chance_agreement = findings.agreement, findings.chance
        if weights := wishes.class_weights or summary.class_weights:
            summary.class_weights = tuple(weight / min(weights) for weight in weights)
        summary.estimated_error, summary.is_calibrated = findings.estimate, findings.calibration is not None
        if findings.calibration is not None:
            learnt.fields["calibration"] = findings.calibration
        if isinstance(resources, RecallingResources):
            weights = wishes.class_weights
            choices = choices or Choices.of(self._basis, candidate, counts, weights, findings, resources)
            self.kept = Kept(self._digest, self.seed, choices, checkpoint)
        return learnt

    def _resources(self, problem: Problem) -> Resources:
        given = (
            self.seed,
            self.threads,
            self._memory,
            self.announce,
            problem.linkage.n_labels,
            problem.codes,
        )
        if problem.places is None:
            resources = Resources(*given)
        else:
            resources = RecallingResources(
                *given, earlier=self.earlier.choices.results if self.earlier else {}
            )
        resources = replace(resources, origins=self.origins, n_drawn=problem.n_drawn)
        return for_signals(resources) if problem.is_signal else resources

    def _choose(
        self, problem: Problem, wishes: Wishes, menu_for: Callable[..., Menu], resources: Resources
    ) -> tuple[Shortlist, Choice]:
        pool, linkage, kernel = problem.pool, problem.linkage, copy.deepcopy(self.estimator.kernel)
        sources = np.arange(len(pool.offsets)) if problem.sources is None else problem.sources
        split = Split.of(linkage, problem.codes, sources, problem.groups)
        menu = menu_for(kernel if isinstance(kernel, str) else as_kernel(kernel), pool, resources)
        if menu.doubts_graphs and self.earlier and self.earlier.choices.rules_out_graphs(self._basis):
            menu = replace(menu, graphs=list)
        mixes = shortlist(menu, split, problem.n_steps or len(pool), resources)
        loss = loss_named(self.loss.name, self.loss.label_costs)
        apart = split.with_whole_bouts(linkage, sources)
        return mixes, choose(mixes, wishes, linkage, split, apart, loss, self._training, resources)

    def _refuse_early(self, problem: Problem, wishes: Wishes) -> None:
        """So that a refusal does not wait for the kernel."""
        linkage = (
            problem.linkage if wishes.scales is None or any(wishes.scales) else problem.linkage.unlinked()
        )
        examples = linkage.examples(problem.codes)
        if len(examples.rows) * linkage.n_labels > _MAX_SCORES:
            raise InputError(
                f"{len(examples.rows):,} labelled steps times {linkage.n_labels:,} labels exceeds the limit "
                f"of {_MAX_SCORES:,}. Train on fewer labelled steps, or merge rare labels."
            )
        self.loss.check(linkage.structure(examples, (1.0,) * linkage.order))

    def _train(self, candidate: Candidate, problem: Problem, resources: Resources) -> _Solved:
        linkage = candidate.linkage(problem.linkage)
        examples = linkage.examples(problem.codes)
        representation = represent(candidate.mix.terms, examples.rows, resources)
        observations = Observations.of(representation.matrix, is_gram=representation.name == "gram")

        def score_pool(solution: Solution) -> np.ndarray:
            scorers = representation.scorers(solution.function.weights.T)
            return total_scores(scorers, problem.pool, linkage.n_labels, self.threads)

        def solve(observations: Observations, structure: Structure) -> Solution:
            last, start = self.earlier.checkpoint if self.earlier and self.choices else None, None
            if last is not None and problem.places is not None:
                start = last.start_for(observations, structure, problem.places)
            return self._solve(observations, structure, start, problem.is_signal and bool(self.earlier))

        solution, trained = train(candidate, linkage, examples, observations, solve, score_pool, self.loss)
        scorers = representation.scorers(linkage.by_state(solution.function.weights.T))
        if candidate.rescue:
            sample, counts = _some_steps(problem.pool), _class_counts(problem)
            scores = total_scores(scorers, sample, linkage.n_labels * linkage.n_phases, self.threads)
            candidate = without_floods(candidate, trained, scores, counts / counts.sum())
        summary = Summary(
            kernel=candidate.mix.kernel,
            graph_weight=candidate.mix.graph_weight(),
            neighbor_agreement=np.nan,
            chance_agreement=np.nan,
            representation=representation.name,
            loss=self.loss.name,
            C=self._training(observations, len(examples.offsets) - 1).C,
            transition_scale=trained.scales if linkage.order > 1 else trained.scales[0],
            n_labelled=len(examples.rows),
            n_unlabelled=(problem.n_steps or len(problem.pool)) - len(examples.rows),
            objective=float(solution.objective),
            dual_objective=float(solution.dual_objective),
            squared_norm=solution.function.squared_norm(),
            n_iter=solution.n_iter,
            imputed_neighbours=not linkage.is_ordered and examples.are_scattered(),
            view=candidate.mix.view,
            persistence=candidate.persistence,
            class_weights=candidate.weights(),
        )
        fields = {
            "scorers": scorers,
            "summary": summary,
            "bias": trained.bias(candidate),
            "calibration": Calibration(1 / trained.nat),
        }
        transitions, checkpoint = trained.transitions(candidate), None
        if candidate.has_phases:
            fields["phase_transitions"], transitions = transitions[0], [between_labels(transitions[0])]
        if problem.places is not None and self.loss.is_convex:  # Otherwise the start would decide the result.
            checkpoint = Checkpoint.of(solution, problem.places)
        return _Solved(Learnt(fields, transitions), trained.nat, checkpoint)

    def _training(self, observations: Observations, n_examples: int) -> Training:
        return training_for(self.estimator, n_examples, self.seed, self.loss.usual_C(observations))

    def _solve(
        self, observations: Observations, structure: Structure, start: Solution | None, is_rough: bool
    ) -> Solution:
        self.announce(f"Training on {len(structure.truth):,} labelled steps")
        training = self._training(observations, len(structure.offsets) - 1)._replace(threads=self.threads)
        if self.estimator.tol == "auto" and is_rough:
            training = training._replace(tol=rough_tol(structure))
        elif self.estimator.tol == "auto" and isinstance(structure, PhasedChains):
            training = training._replace(tol=TOL_OF_PHASES)
        with progress("Training", self.estimator.verbose, has_end=False) as advance:
            if self.estimator.verbose:
                passes = count(1)
                training = training._replace(
                    report=lambda gap: advance(None, f"pass {next(passes)}, gap about {gap:.1%}")
                )
            solution = self.loss.train(observations, structure, training, start)
        warn_unless_converged(solution, training)
        if not self.loss.is_convex:
            self.announce(f"Keeping the best local optimum found, as `loss={self.loss.name!r}` is not convex")
        return solution


def _some_steps(pool: Steps) -> Steps:
    """Short pieces from all over a pool of sequences, in which a step keeps its neighbours."""
    rows = np.flatnonzero(np.arange(len(pool)) // _PIECE % (1 + len(pool) // _STEPS_FOR_A_FLOOD) == 0)
    return Steps(pool.values[rows], np.append(np.arange(0, len(rows), _PIECE), len(rows)))


def _class_counts(problem: Problem) -> np.ndarray:
    return np.maximum(
        np.bincount(problem.codes[problem.codes != UNKNOWN], minlength=problem.linkage.n_labels), 1
    )

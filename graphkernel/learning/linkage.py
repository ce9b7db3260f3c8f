"""How the steps of a pool hang together, as chains or as graphs, and so how partly labelled ones train."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from graphkernel._data.examples import Examples, GraphExamples
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.beliefs import chain_beliefs
from graphkernel.inference.chain.phases import N_PHASES, by_label
from graphkernel.inference.graph_plan import GraphPlan
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.structures.chains import Chains
from graphkernel.learning.structures.graphs import Border, Graphs, number_transitions
from graphkernel.learning.structures.phased import PhasedChains, parts_of_states
from graphkernel.learning.training import Solution

Scales = tuple[float, ...]  # The kernel of a transition with itself, for each table of transitions.
Tables = list[np.ndarray]
Solve = Callable[[Structure], Solution]
ScorePool = Callable[[Solution], np.ndarray]  # f on every step, labelled or not.

_CHAIN_SCALES = {1: (0.6,), 2: (0.2, 2.0)}
_PHASED_SCALE = 3.0  # Higher, as the transitions then also tell how long each phase lasts.
# Relative to the kernel's size, and divided by the labelled nodes' mean degree. Weights learnt against fixed
# neighbours must be weaker: at prediction the neighbours are free, and would all follow one another.
_GRAPH_SCALE, _GRAPH_SCALE_WHEN_IMPUTING = 0.2, 0.03


@dataclass(frozen=True)
class Linkage(ABC):
    """Sequence or graph i has the steps offsets[i]:offsets[i + 1]."""

    offsets: np.ndarray
    n_labels: int
    order: int  # How many other labels a transition sees.

    is_ordered: ClassVar[bool]
    n_phases: ClassVar[int] = 1

    @abstractmethod
    def examples(self, codes: np.ndarray) -> Any:
        """The `Examples` that these labels make."""

    @abstractmethod
    def usual_scales(self, examples: Any, kernel_size: float) -> Scales:
        """What `transition_scale="auto"` starts from."""

    @abstractmethod
    def structure(self, examples: Any, scales: Scales) -> Structure: ...

    @abstractmethod
    def train(self, examples: Any, scales: Scales, solve: Solve, score: ScorePool) -> tuple[Solution, Tables]:
        """The trained function, and the weights of its transitions."""

    @abstractmethod
    def beliefs(self, scores: np.ndarray, tables: Tables, summed: bool) -> np.ndarray:
        """For each step and label, the best score through them or, if `summed`, the log probability."""

    @abstractmethod
    def around(self, rows: np.ndarray, hops: int) -> np.ndarray:
        """These steps and those within so many links of them, in order."""

    @abstractmethod
    def among(self, rows: np.ndarray) -> Self:
        """The links among these steps, which are in order and are numbered anew."""

    def by_state(self, by_row: np.ndarray) -> np.ndarray:
        """From a column for each row of a trained f, to one for each label or each of its phases."""
        return by_row

    def phased(self) -> "Linkage":
        """The same steps, in bouts that have a beginning, a middle and an end."""
        raise NotImplementedError

    def unlinked(self) -> Self:
        """The same steps, as training with transitions turned off sees them."""
        return self

    def owners(self, rows: np.ndarray) -> np.ndarray:
        """The sequence or graph of each of these steps."""
        return np.searchsorted(self.offsets, rows, side="right") - 1


@dataclass(frozen=True)
class ChainLinkage(Linkage):
    # The steps at which a new bout begins although the label stays.
    breaks: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    is_ordered = True

    def examples(self, codes: np.ndarray) -> Examples:
        return Examples.of_chains(codes, self.offsets)

    def usual_scales(self, examples: Examples, kernel_size: float) -> Scales:
        # The few pairs among scattered labels are no sample of the transitions: most lie at changes.
        factor = 0 if examples.are_scattered() else min(kernel_size, 1)  # More only slows the solver down.
        return tuple(float(factor * scale) for scale in _CHAIN_SCALES[self.order])

    def structure(self, examples: Examples, scales: Scales) -> Chains:
        return Chains(examples.offsets, examples.truth, self.n_labels, scales)

    def train(
        self, examples: Examples, scales: Scales, solve: Solve, score: ScorePool
    ) -> tuple[Solution, Tables]:
        solution = solve(chains := self.structure(examples, scales))
        return solution, chains.priced(solution.function.transitions)

    def beliefs(self, scores: np.ndarray, tables: Tables, summed: bool) -> np.ndarray:
        beliefs = chain_beliefs(scores, transition_table(*tables), self.offsets, summed)
        return by_label(beliefs, scores.shape[1] // self.n_labels)

    def phased(self) -> "PhasedLinkage":
        return PhasedLinkage(self.offsets, self.n_labels, self.order, self.breaks)

    def around(self, rows: np.ndarray, hops: int) -> np.ndarray:
        owners = self.owners(rows)[:, None]
        reached = rows[:, None] + np.arange(-hops, hops + 1)
        return np.unique(np.clip(reached, self.offsets[owners], self.offsets[owners + 1] - 1))

    def among(self, rows: np.ndarray) -> Self:
        cuts = np.flatnonzero((np.diff(rows) > 1) | (np.diff(self.owners(rows)) > 0)) + 1
        return replace(self, offsets=np.concatenate([[0], cuts, [len(rows)]]), breaks=self.breaks_among(rows))

    def breaks_among(self, rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(rows, self.breaks))


@dataclass(frozen=True)
class PhasedLinkage(ChainLinkage):
    n_phases = N_PHASES

    def usual_scales(self, examples: Examples, kernel_size: float) -> Scales:
        return (_PHASED_SCALE * min(kernel_size, 1),)

    def structure(self, examples: Examples, scales: Scales) -> Chains:
        breaks = self.breaks_among(examples.rows)
        return PhasedChains(examples.offsets, examples.truth, breaks, self.n_labels, scales[0])

    def by_state(self, by_row: np.ndarray) -> np.ndarray:
        return parts_of_states(self.n_labels).summed(by_row)


@dataclass(frozen=True)
class GraphLinkage(Linkage):
    edges: np.ndarray  # Rows of (source, target, edge label).
    n_edge_labels: int
    directed: bool
    inference: str

    is_ordered = False

    def examples(self, codes: np.ndarray) -> GraphExamples:
        return GraphExamples.of(codes, self.edges)

    def usual_scales(self, examples: GraphExamples, kernel_size: float) -> Scales:
        scale = _GRAPH_SCALE_WHEN_IMPUTING if examples.are_scattered() else _GRAPH_SCALE
        return (scale * kernel_size / max(1.0, examples.mean_degree()),)

    def structure(self, examples: GraphExamples, scales: Scales) -> Graphs:
        numbers = number_transitions(max(1, self.n_edge_labels), self.n_labels, self.directed)
        return Graphs(
            examples.offsets, examples.truth, examples.inner_edges, numbers, scales[0], self.inference
        )

    def train(
        self, examples: GraphExamples, scales: Scales, solve: Solve, score: ScorePool
    ) -> tuple[Solution, Tables]:
        """Among scattered labels it trains again, with each neighbour fixed at the label that f prefers.

        Edge weights have no say in those labels. With them a labelled node would pass its label to its
        neighbours, and the second stage would learn to trust that echo.
        """
        solution = solve(graphs := self.structure(examples, scales))
        if examples.are_scattered():
            border = Border(*examples.border(score(solution).argmax(axis=1)))
            solution = solve(graphs.with_border(border))._replace(dual_objective=np.nan)
        return solution, [graphs.unpack(solution.function.transitions)[: self.n_edge_labels]]

    def beliefs(self, scores: np.ndarray, tables: Tables, summed: bool) -> np.ndarray:
        return self._plan.beliefs(scores, tables[0], summed)[0] if tables[0].any() else scores

    def around(self, rows: np.ndarray, hops: int) -> np.ndarray:
        reached = np.zeros(self.offsets[-1], bool)
        reached[rows] = True
        for _ in range(hops):
            reached[self.edges[reached[self.edges[:, :2]].any(axis=1), :2]] = True
        return np.flatnonzero(reached)

    def among(self, rows: np.ndarray) -> Self:
        edges = self.edges[np.isin(self.edges[:, :2], rows).all(axis=1)]
        edges[:, :2] = np.searchsorted(rows, edges[:, :2])
        return replace(self, offsets=np.unique(np.searchsorted(rows, self.offsets)), edges=edges)

    def unlinked(self) -> Self:
        return replace(self, edges=self.edges[:0])

    @cached_property
    def _plan(self) -> GraphPlan:
        return GraphPlan(
            self.edges, self.offsets, self.n_labels, self.n_edge_labels, method=self.inference, frugal=True
        )

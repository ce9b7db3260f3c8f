"""Loopy belief propagation, max-product and sum-product, over the layout of `layout`.

A round sends messages against the breadth-first order and then along it, in O(links * K ** 2). On a tree that
is the exact two-pass algorithm, so the first round is not damped. Later rounds are, which calms the
oscillation that cycles cause. Nothing is random, and an example's result does not depend on the others in its
batch.

Each routine works on the listed `examples`, whose nodes `offsets` divides, and writes only the rows of nodes
that are in the layout. Tables must be finite. Messages then are too, and can be subtracted from a belief
safely.
"""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner
from graphkernel.inference.logspace import log_sum_exp, peak
from graphkernel.inference.loopy.layout import LoopyGraphs

# A sum of probabilities below this may have lost terms to underflow, and is redone in logarithms.
_SMALLEST_RELIABLE_SUM = 1e-280


class Schedule(NamedTuple):
    """Propagation stops when every message is within `tolerance` of its update, or after `max_rounds`."""

    damping: float = 0.5  # The share of the old message that is kept.
    tolerance: float = 1e-6
    max_rounds: int = 100
    patience: int = 10  # Max-product also stops after so many rounds without a better labelling.


class _Graph(NamedTuple):
    """One example under propagation."""

    first_arc: np.ndarray
    neighbour: np.ndarray
    reverse: np.ndarray
    table: np.ndarray
    unary: np.ndarray  # With the self-loops added.
    incoming: np.ndarray  # For each arc, the message from its neighbour.
    room: np.ndarray  # Four rows of K numbers, for any routine to overwrite.


@compiled
def best(
    graphs: LoopyGraphs,
    examples: np.ndarray,
    offsets: np.ndarray,
    unary: np.ndarray,
    tables: np.ndarray,
    schedule: Schedule,
    labels: np.ndarray,
    beliefs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The score of a good labelling of each example, and whether its messages converged.

    Messages may cycle for ever, so every round is decoded and polished, and the best labelling is kept.
    `beliefs` receives the estimated max-marginals less the best score.
    """
    n_labels = unary.shape[1]
    scores, converged = np.full(len(examples), -np.inf), np.zeros(len(examples), np.bool_)
    belief = np.empty(n_labels)
    for i, example in enumerate(examples):
        graph = _load(graphs, example, unary[offsets[i] : offsets[i + 1]], tables)
        rows = graphs.row[graphs.first_node[example] : graphs.first_node[example + 1]]
        candidate, best_round = np.empty(len(rows), np.int32), 0
        for n_rounds in range(schedule.max_rounds):
            change = _propagate(graph, tables, tables, np.bool_(False), schedule.damping if n_rounds else 0.0)
            _decode(graph, tables, candidate)
            score = _polish(graph, tables, candidate)
            if score > scores[i]:
                scores[i], best_round = score, n_rounds
                for node, row in enumerate(rows):
                    labels[offsets[i] + row] = candidate[node]
            converged[i] = change <= schedule.tolerance
            if converged[i] or n_rounds - best_round >= schedule.patience:
                break
        for node, row in enumerate(rows):
            _fill_belief(graph, node, belief)
            highest = peak(belief)
            for c in range(n_labels):
                beliefs[offsets[i] + row, c] = belief[c] - highest if highest > -np.inf else -np.inf
    return scores, converged


@compiled
def marginals(
    graphs: LoopyGraphs,
    examples: np.ndarray,
    offsets: np.ndarray,
    unary: np.ndarray,
    tables: np.ndarray,
    factors: np.ndarray,
    schedule: Schedule,
    example_weights: np.ndarray,
    beliefs: np.ndarray,
    uses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The Bethe estimate of each example's log Z, and whether its messages converged.

    `factors` is exp(table - its maximum) for each table. Expected uses of the tables are added to `uses`.
    With Z_link and Z_node the sums of the unnormalised beliefs,

    log Z = sum over links of log Z_link + sum over nodes of (1 - degree) * log Z_node
    """
    n_labels = unary.shape[1]
    log_partition, converged = np.zeros(len(examples)), np.zeros(len(examples), np.bool_)
    for i, example in enumerate(examples):
        graph = _load(graphs, example, unary[offsets[i] : offsets[i + 1]], tables)
        for n_rounds in range(schedule.max_rounds):
            change = _propagate(graph, tables, factors, np.bool_(True), schedule.damping if n_rounds else 0.0)
            if change <= schedule.tolerance:
                converged[i] = True
                break

        # With node beliefs normalised first, Z_link comes out divided by the Z_node of both its ends.
        first, log_beliefs = graphs.first_node[example], np.empty(graph.unary.shape)
        for node in range(len(log_beliefs)):
            _fill_belief(graph, node, log_beliefs[node])
            total = log_sum_exp(log_beliefs[node])
            log_partition[i] += total
            if total == -np.inf:
                break
            for c in range(n_labels):
                log_beliefs[node, c] -= total
                probability = np.exp(log_beliefs[node, c])
                beliefs[offsets[i] + graphs.row[first + node], c] = probability
                uses[graphs.loop_table[first + node], c, c] += example_weights[i] * probability
        if log_partition[i] > -np.inf:
            log_partition[i] += _count_links(graph, tables, log_beliefs, example_weights[i], uses)
    return log_partition, converged


@compiled
def _load(graphs: LoopyGraphs, example: int, unary: np.ndarray, tables: np.ndarray) -> _Graph:
    first, stop = graphs.first_node[example], graphs.first_node[example + 1]
    arcs = slice(graphs.first_arc[first], graphs.first_arc[stop])
    first_arc, own = np.zeros(stop - first + 1, np.int64), np.empty((stop - first, unary.shape[1]))
    for node in range(first, stop):
        first_arc[node - first + 1] = graphs.first_arc[node + 1] - arcs.start
        for c in range(unary.shape[1]):
            own[node - first, c] = unary[graphs.row[node], c] + tables[graphs.loop_table[node], c, c]
    incoming, room = np.zeros((arcs.stop - arcs.start, unary.shape[1])), np.empty((4, unary.shape[1]))
    links = graphs.neighbour[arcs], graphs.reverse[arcs], graphs.table[arcs]
    return _Graph(first_arc, *links, own, incoming, room)


@compiled_inner
def _fill_belief(graph: _Graph, node: int, belief: np.ndarray) -> None:
    for c in range(len(belief)):
        belief[c] = graph.unary[node, c]
    for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
        for c in range(len(belief)):
            belief[c] += graph.incoming[arc, c]


@compiled_inner
def _propagate(
    graph: _Graph, tables: np.ndarray, factors: np.ndarray, summing: np.bool_, damping: float
) -> float:
    """Update every message once, and return the largest change before damping.

    message[node -> neighbour, d] = max (or log-sum-exp) over c of cavity[c] + table[c, d], less its peak
    cavity[c] = belief[node, c] - message[neighbour -> node, c]
    """
    n_nodes, n_labels = graph.unary.shape
    belief, cavity, message = graph.room[0], graph.room[1], graph.room[2]
    change = 0.0
    for turn in range(2 * n_nodes):
        inward = turn < n_nodes
        node = n_nodes - 1 - turn if inward else turn - n_nodes
        _fill_belief(graph, node, belief)
        if peak(belief) == -np.inf:
            continue
        for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
            if (graph.neighbour[arc] < node) != inward:
                continue
            table, reverse = graph.table[arc], graph.reverse[arc]
            for c in range(n_labels):
                cavity[c] = belief[c] - graph.incoming[arc, c]
            if summing:
                _sum_out(cavity, tables[table], factors[table], message, graph.room[3])
            else:
                message[:] = -np.inf
                for c in range(n_labels):
                    for d in range(n_labels):
                        message[d] = max(message[d], cavity[c] + tables[table, c, d])
            highest = peak(message)
            for d in range(n_labels):
                step = message[d] - highest - graph.incoming[reverse, d]
                graph.incoming[reverse, d] += (1.0 - damping) * step
                change = max(change, abs(step))
    return change


@compiled_inner
def _sum_out(
    cavity: np.ndarray, table: np.ndarray, factors: np.ndarray, message: np.ndarray, routes: np.ndarray
) -> None:
    """The sum-product message up to a constant, as a rule with K exponentials rather than K ** 2."""
    highest, reliable = peak(cavity), True
    message[:] = 0.0
    for c in range(len(cavity)):
        mass = np.exp(cavity[c] - highest)
        for d in range(len(message)):
            message[d] += mass * factors[c, d]
    for d in range(len(message)):
        reliable &= message[d] > _SMALLEST_RELIABLE_SUM
        message[d] = np.log(message[d])
    if not reliable:
        for d in range(len(message)):
            for c in range(len(cavity)):
                routes[c] = cavity[c] + table[c, d]
            message[d] = log_sum_exp(routes)


@compiled
def _count_links(
    graph: _Graph, tables: np.ndarray, log_beliefs: np.ndarray, weight: float, uses: np.ndarray
) -> float:
    """Sum log Z_link, and add each belief exp(cavity[c] + table[c, d] + cavity[d]) / Z_link to `uses`."""
    n_nodes, n_labels = log_beliefs.shape
    joint, total = np.empty(n_labels * n_labels), 0.0
    for node in range(n_nodes):
        for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
            neighbour, reverse, table = graph.neighbour[arc], graph.reverse[arc], graph.table[arc]
            if neighbour < node:
                continue
            for c in range(n_labels):
                for d in range(n_labels):
                    near = log_beliefs[node, c] - graph.incoming[arc, c]
                    far = log_beliefs[neighbour, d] - graph.incoming[reverse, d]
                    joint[c * n_labels + d] = near + tables[table, c, d] + far
            normaliser = log_sum_exp(joint)
            total += normaliser
            for c in range(n_labels):
                for d in range(n_labels):
                    uses[table, c, d] += weight * np.exp(joint[c * n_labels + d] - normaliser)
    return total


@compiled_inner
def _decode(graph: _Graph, tables: np.ndarray, labels: np.ndarray) -> None:
    """Label the nodes in order, each given its earlier neighbours' labels and its later neighbours' messages.

    Taking each node's best belief alone could mix two tied labellings into a poor one.
    """
    n_nodes, n_labels = graph.unary.shape
    scores = graph.room[0]
    for node in range(n_nodes):
        _fill_belief(graph, node, scores)
        for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
            if graph.neighbour[arc] < node:
                table, d = graph.table[arc], labels[graph.neighbour[arc]]
                for c in range(n_labels):
                    scores[c] += tables[table, c, d] - graph.incoming[arc, c]
        labels[node] = np.argmax(scores)


@compiled_inner
def _polish(graph: _Graph, tables: np.ndarray, labels: np.ndarray) -> float:
    """Change one label at a time while that raises the score, which is returned. O(links * K) a sweep."""
    n_nodes, n_labels = graph.unary.shape
    scores = graph.room[0]
    total = _score(graph, tables, labels)
    while True:
        for node in range(n_nodes):
            for c in range(n_labels):
                scores[c] = graph.unary[node, c]
            for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
                table, d = graph.table[arc], labels[graph.neighbour[arc]]
                for c in range(n_labels):
                    scores[c] += tables[table, c, d]
            for c in range(n_labels):
                if scores[c] > scores[labels[node]]:
                    labels[node] = c
        # Judging a sweep by the whole score means that gains from rounding cannot go round in a circle.
        previous, total = total, _score(graph, tables, labels)
        if not total > previous:
            return total


@compiled_inner
def _score(graph: _Graph, tables: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for node in range(len(labels)):
        total += graph.unary[node, labels[node]]
        for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
            if graph.neighbour[arc] < node:
                total += tables[graph.table[arc], labels[node], labels[graph.neighbour[arc]]]
    return total

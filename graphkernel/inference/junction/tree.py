"""The junction trees of many graphs, laid out once as flat arrays for the compiled passes to read.

Eliminating a node makes a clique: the node and its separator. The clique's table has an entry for each of
their labellings, with the node's label varying fastest, and is a sum of factors. A factor is the node's unary
scores, the weights of an edge, or the message of an earlier clique. Reducing the table over the node's label
gives the clique's own message. The last clique of an example is its root, whose message is a single number.

While an example is worked on, all its factors lie in one array:

    values = [ weights | unary scores | messages ]

So any factor is just a start in `values` and a stride for each axis of its clique (0 where it does not depend
on the axis), and the passes need not tell the three kinds apart. Nodes are numbered within their example.
"""

from collections import defaultdict
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner
from graphkernel.inference.edges import Edges
from graphkernel.inference.junction.elimination import Clique


class JunctionTrees(NamedTuple):
    """An array named first_x divides the xs among their owners, as `offsets` divides nodes among examples."""

    # For each example:
    first_clique: np.ndarray
    n_values: np.ndarray
    largest_table: np.ndarray
    # For each clique, in the order of elimination:
    node: np.ndarray
    message_start: np.ndarray
    message_size: np.ndarray
    first_member: np.ndarray
    first_factor: np.ndarray
    # For each member of a separator:
    member: np.ndarray
    # For each factor:
    start: np.ndarray
    sender: np.ndarray  # The clique whose message this is, or -1.
    first_stride: np.ndarray
    # For each axis of a factor's clique:
    stride: np.ndarray


class _Factor(NamedTuple):
    start: int
    strides: list[int]
    sender: int = -1


def lay_out(
    cliques: list[Clique], edges: Edges, offsets: np.ndarray, n_labels: int, n_weights: int
) -> JunctionTrees:
    """Join `cliques`, which come example by example, into one tree for each. Linear in cliques and edges."""
    nodes = np.array([clique.node for clique in cliques], np.int64)
    example = np.searchsorted(offsets, nodes, side="right") - 1
    first_clique = np.searchsorted(example, np.arange(len(offsets)))
    widths = np.array([len(clique.separator) for clique in cliques], np.int64)
    local_nodes, sizes = nodes - offsets[example], n_labels**widths

    first_message = n_weights + np.diff(offsets) * n_labels
    filled = np.concatenate([[0], np.cumsum(sizes)])
    message_start = first_message[example] + filled[:-1] - filled[first_clique[example]]
    largest_table = np.zeros(len(offsets) - 1, np.int64)
    np.maximum.at(largest_table, example, sizes * n_labels)

    turn = {clique.node: index for index, clique in enumerate(cliques)}
    factors = [
        [_Factor(start, _strides(clique, [(clique.node, 1)]))]
        for clique, start in zip(cliques, (n_weights + local_nodes * n_labels).tolist(), strict=True)
    ]
    for source, target, start, source_stride, target_stride in edges.rows():
        owner = min(turn[source], turn[target])
        ends = [(source, source_stride), (target, target_stride)]
        factors[owner].append(_Factor(start, _strides(cliques[owner], ends)))
    for sender, receiver in _links(cliques, example.tolist(), turn):
        digits = [(node, n_labels**axis) for axis, node in enumerate(cliques[sender].separator)]
        factors[receiver].append(_Factor(message_start[sender], _strides(cliques[receiver], digits), sender))

    flat = list(chain.from_iterable(factors))
    members = np.fromiter(chain.from_iterable(clique.separator for clique in cliques), np.int64)
    return JunctionTrees(
        first_clique=first_clique,
        n_values=first_message + np.diff(filled[first_clique]),
        largest_table=largest_table,
        node=local_nodes,
        message_start=message_start,
        message_size=sizes,
        first_member=np.concatenate([[0], np.cumsum(widths)]),
        first_factor=np.fromiter(accumulate(map(len, factors), initial=0), np.int64),
        member=members - np.repeat(offsets[example], widths),
        start=np.array([factor.start for factor in flat], np.int64),
        sender=np.array([factor.sender for factor in flat], np.int64),
        first_stride=np.fromiter(accumulate((len(factor.strides) for factor in flat), initial=0), np.int64),
        stride=np.fromiter(chain.from_iterable(factor.strides for factor in flat), np.int64),
    )


def _strides(clique: Clique, node_strides: list[tuple[int, int]]) -> list[int]:
    axes = (clique.node, *clique.separator)
    strides = [0] * len(axes)
    for node, stride in node_strides:
        strides[axes.index(node)] += stride
    return strides


def _links(cliques: list[Clique], example: list[int], turn: dict[int, int]) -> list[tuple[int, int]]:
    """Pairs of (sender, receiver). A message goes to the first of its separator's nodes to be eliminated.

    Cliques with the same separator pass one message along instead. So the many leaves of a hub are not each
    added to the hub's large table, and the components of an example (separator: none) join into one tree.
    """
    alike = defaultdict(list)
    for index, clique in enumerate(cliques):
        alike[example[index], clique.separator].append(index)
    links: list[tuple[int, int]] = []
    for (_, separator), senders in alike.items():
        links += pairwise(senders)
        if separator:
            links.append((senders[-1], min(turn[node] for node in separator)))
    return links


@compiled
def load_values(trees: JunctionTrees, example: int, unary: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The `values` of one example, with messages of 0. `weights` is flat."""
    n_nodes, n_labels = unary.shape
    values = np.zeros(trees.n_values[example])
    for i in range(len(weights)):
        values[i] = weights[i]
    for node in range(n_nodes):
        for c in range(n_labels):
            values[len(weights) + node * n_labels + c] = unary[node, c]
    return values


@compiled_inner
def locate(
    trees: JunctionTrees, clique: int, factor: int, labels: np.ndarray, n_labels: int, positions: np.ndarray
) -> None:
    """Fill `positions` with the place in `values` that `factor` reads for each entry of its clique's table.

    The entries count up from the one where the separator has `labels`. So labels of 0 give the whole table,
    and any labels with K positions give the one row that agrees with them.
    """
    strides, members = trees.first_stride[factor], trees.first_member[clique]
    positions[0] = trees.start[factor]
    for i in range(trees.first_member[clique + 1] - members):
        positions[0] += trees.stride[strides + 1 + i] * labels[trees.member[members + i]]
    filled, axis = 1, 0
    while filled < len(positions):
        stride = trees.stride[strides + axis]
        for label in range(1, n_labels):
            for entry in range(filled):
                positions[label * filled + entry] = positions[entry] + label * stride
        filled, axis = filled * n_labels, axis + 1


@compiled_inner
def fill_table(
    trees: JunctionTrees,
    clique: int,
    values: np.ndarray,
    labels: np.ndarray,
    n_labels: int,
    positions: np.ndarray,
    table: np.ndarray,
) -> None:
    """Sum the factors of `clique` into the first len(positions) entries of `table`. See `locate`."""
    table[: len(positions)] = 0.0
    for factor in range(trees.first_factor[clique], trees.first_factor[clique + 1]):
        locate(trees, clique, factor, labels, n_labels, positions)
        for entry in range(len(positions)):
            table[entry] += values[positions[entry]]

"""Inference by listing every labelling of one small example: the slow twin of each compiled routine."""

from itertools import product

import numpy as np
from scipy.special import logsumexp


def all_labellings(n_nodes, n_labels):
    """Every labelling as a row. With no nodes there is one, and it is empty."""
    return np.array(list(product(range(n_labels), repeat=n_nodes)), dtype=int)


def sum_at(per_label, labellings):
    """sum_i per_label[i, y_i] for one labelling y, or for each row of many."""
    return per_label[np.arange(len(per_label)), labellings].sum(axis=-1)


def chain_scores(labellings, unary, pairs, triples=None):
    y = np.asarray(labellings)
    scores = sum_at(unary, y) + pairs[y[..., :-1], y[..., 1:]].sum(axis=-1)
    if triples is not None:
        scores = scores + triples[y[..., :-2], y[..., 1:-1], y[..., 2:]].sum(axis=-1)
    return scores


def graph_scores(labellings, unary, edges, weights):
    """`edges` has rows of (source, target, edge label)."""
    y = np.asarray(labellings)
    source, target, edge_label = np.asarray(edges, dtype=int).reshape(-1, 3).T
    return sum_at(unary, y) + weights[edge_label, y[..., source], y[..., target]].sum(axis=-1)


class Enumeration:
    """All that can be asked of one example, given `score`, a function of an array of labellings."""

    def __init__(self, n_nodes, n_labels, score):
        self.n_labels = n_labels
        self.labellings = all_labellings(n_nodes, n_labels)
        self.scores = score(self.labellings)
        self.best_score = self.scores.max()
        allowed = self.best_score > -np.inf
        self.log_partition = logsumexp(self.scores) if allowed else -np.inf
        self.probabilities = (
            np.exp(self.scores - self.log_partition) if allowed else np.zeros(len(self.scores))
        )

    def max_marginals(self):
        return np.where(self._indicators(), self.scores[:, None, None], -np.inf).max(axis=0)

    def marginals(self):
        return np.tensordot(self.probabilities, self._indicators(), axes=1)

    def joint(self, *nodes):
        """The distribution of the labels of `nodes`, with one axis for each."""
        joint = np.zeros((self.n_labels,) * len(nodes))
        np.add.at(joint, tuple(self.labellings[:, node] for node in nodes), self.probabilities)
        return joint

    def profile(self, marks, n_counts):
        """The best score for each sum of marks. The last entry stands for that sum or more."""
        counts = np.minimum(sum_at(marks, self.labellings), n_counts - 1)
        return np.array([self.scores[counts == j].max(initial=-np.inf) for j in range(n_counts)])

    def _indicators(self):
        return self.labellings[:, :, None] == np.arange(self.n_labels)


def enumerate_chain(unary, pairs, triples=None):
    return Enumeration(*unary.shape, lambda y: chain_scores(y, unary, pairs, triples))


def enumerate_graph(unary, edges, weights):
    return Enumeration(*unary.shape, lambda y: graph_scores(y, unary, edges, weights))

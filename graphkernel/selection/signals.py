"""What there is to choose for a raw signal: a metric learnt from the labels, and views in that metric."""

from dataclasses import dataclass, replace

import numpy as np

from graphkernel._data.labels import some_of_each
from graphkernel._data.sequences import Steps
from graphkernel._runtime.threads import thread_map
from graphkernel.features.signal.statistics import FAMILIES, Statistic
from graphkernel.kernels import RBF, Kernel, Manifold
from graphkernel.kernels.base import as_kernel
from graphkernel.kernels.columns import OnBlock
from graphkernel.kernels.terms import Resources
from graphkernel.kernels.with_graph import WithGraph, size_of
from graphkernel.selection.mixes import Mix, Part
from graphkernel.selection.shortlist import Menu

_TREES, _MOST_STEPS, _MOST_FEATURES = 60, 1500, 400
_LEAST_OF_A_CLASS = 10
_ANCHORS, _STEPS_FOR_AN_ANCHOR = 1000, 3

# Each view but the last is named after what it leaves out, in case that differs between recordings.
VIEWS = {
    "signal": FAMILIES,
    "signal without levels": ("offset", "shape", "activity"),
    "signal without offsets": ("level", "shape", "activity"),
    "rows": ("rows",),
}


@dataclass(frozen=True)
class Metric:
    """Features by family, each weighted by the root of its importance to a forest; then the plain rows."""

    columns: np.ndarray
    importances: np.ndarray
    blocks: dict[str, slice]  # The place of each family, and of "rows", in `columns`.

    @classmethod
    def learn(
        cls,
        features: np.ndarray,
        truth: np.ndarray,
        statistics: list[Statistic],
        stride: int,
        seed: int,
        threads: int,
    ) -> "Metric":
        importances = importances_of(features, truth, seed, threads)
        kept = importances >= max(np.sort(importances)[-_MOST_FEATURES:][0], 1e-12)
        importances = importances * kept / importances[kept].sum()
        families = np.array([each.family for each in statistics])
        chosen = {family: np.flatnonzero(kept & (families == family)) for family in FAMILIES}
        width = max(each.width for each in statistics if each.width <= stride)
        chosen["rows"] = np.flatnonzero([each[:3] == ("mean", "level", width) for each in statistics])
        columns, stops = np.concatenate(list(chosen.values())), np.cumsum(list(map(len, chosen.values())))
        blocks = {
            name: slice(int(stop) - len(own), int(stop))
            for (name, own), stop in zip(chosen.items(), stops, strict=True)
        }
        own = importances[columns]
        own[blocks["rows"]] = 1 / len(chosen["rows"])
        return cls(columns, own, {name: block for name, block in blocks.items() if block.stop > block.start})

    @property
    def weights(self) -> np.ndarray:
        return np.sqrt(self.importances).astype(np.float32)

    def placed(self, features: np.ndarray) -> np.ndarray:
        """Steps that have all the features, as points in this metric."""
        points = features.take(self.columns, axis=1)
        points *= self.weights
        return points

    def importances_in(self, view: str) -> np.ndarray:
        own = np.zeros(len(self.columns))
        for name in set(VIEWS[view]) & set(self.blocks):
            own[self.blocks[name]] = self.importances[self.blocks[name]]
        return own / own.sum()

    def menu(self, kernel: str | Kernel, pool: Steps, resources: Resources) -> Menu:
        """A sum of one RBF for each family goes on working when one family's values drift."""
        n_learnt = self.blocks["rows"].start
        anchors = int(np.clip(len(pool) // _STEPS_FOR_AN_ANCHOR, 1, _ANCHORS))
        graph = OnBlock(Manifold(9, 100, shift=0.03, window=0, n_anchors=anchors), 0, n_learnt)
        if kernel != "auto" and isinstance(mixed := as_kernel(kernel), WithGraph):
            bases, part = self.menu(mixed.kernel, pool, resources).views, Part.fit(graph, pool, resources)
            sized = Mix.of(part).times(size_of(bases[0].terms, pool, resources))
            return Menu([base.blended(sized, mixed._share()) for base in bases])
        if kernel not in ("auto", "rbf"):
            given = graph if kernel == "manifold" else OnBlock(as_kernel(kernel), 0, n_learnt)
            return Menu([Mix(((1.0, Part.fit(given, pool, resources)),), "signal")])
        parts = {
            name: Part.fit(OnBlock(RBF(), block.start, block.stop), pool, resources)
            for name, block in self.blocks.items()
        }
        views = []
        for view, names in VIEWS.items():
            if present := [name for name in names if name in parts]:
                shares = [self.importances_in(view)[self.blocks[name]].sum() for name in present]
                weighted = (
                    (round(float(share), 6), parts[name]) for share, name in zip(shares, present, strict=True)
                )
                views.append(Mix(tuple(weighted), view))
        if kernel == "rbf":
            return Menu(views)
        return Menu(views, lambda: [Part.fit(graph, pool, resources)], doubts_graphs=True)


def for_signals(resources: Resources) -> Resources:
    """Their features are bounded, so even the farthest steps keep three digits. Few steps show as much as
    many, since neighbours are alike.
    """
    return replace(resources, rounds_up_to=5000, n_for_a_scale=300, n_screened=700, n_for_all_folds=800)


def importances_of(
    features: np.ndarray, truth: np.ndarray, seed: int, threads: int, n_trees: int = _TREES
) -> np.ndarray:
    """Leaves of a few steps, and classes of equal weight, keep single stretches from deciding."""
    from sklearn.tree import ExtraTreeClassifier  # Slow to import, and prediction does without it.

    least = _LEAST_OF_A_CLASS if len(truth) > 2 * _MOST_STEPS else 0  # Chance keeps enough of fewer.
    rows = some_of_each(np.random.default_rng(seed).permutation(len(truth)), truth, _MOST_STEPS, least)
    leaf = int(np.clip(len(rows) // 100, 1, 3))
    features, truth = np.asfortranarray(features[rows], np.float32), truth[rows]
    counts = np.bincount(truth)
    weights = len(truth) / (np.count_nonzero(counts) * counts[truth])

    def of_a_tree(own_seed: int) -> np.ndarray:
        """scikit-learn's forest spends as long on making and checking its trees as on growing them."""
        tree = ExtraTreeClassifier(min_samples_leaf=leaf, random_state=own_seed)
        return tree.fit(features, truth, weights, check_input=False).tree_.compute_feature_importances()

    seeds = np.random.RandomState(seed).randint(2**31 - 1, size=n_trees).tolist()
    importances = np.sum(thread_map(of_a_tree, seeds, threads), axis=0)
    return importances if importances.sum() > 0 else np.ones(features.shape[1])

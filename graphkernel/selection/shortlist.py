"""From the `kernel` argument to the few mixes that are worth training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.sequences import Steps
from graphkernel.kernels import RBF, Kernel, Linear, Manifold, Surroundings
from graphkernel.kernels.base import NAMED_KERNELS
from graphkernel.kernels.representation import GRAM_UP_TO
from graphkernel.kernels.terms import Resources
from graphkernel.selection.mixes import Mix, Part
from graphkernel.selection.screening import Screening
from graphkernel.selection.split import Split

_LEAST_UNLABELLED = 0.02  # A smaller share, such as the last frames of recordings, is not worth a graph.
_SHARES_TOGETHER, _SHARES_ALONE, _SHARE_FOR_FEW_LABELS = (0.2, 0.4, 0.6), (0.2, 0.4), 0.8
_WEAKER = (0.5, 0.25, 0.0)
_SURROUNDINGS_SHARES = (0.25, 0.5, 0.75, 0.9)
_LEAST_SPREAD = 0.75  # Of a mix, against that of its base kernel.
_LINEAR_SIZE = 3  # The mean of k(x, x).
LIKELY, _ACROSS_GRAPHS, CLEAR, _BEYOND_DOUBT = 1.0, 1.5, 2.0, 4.0  # Standard errors.


@dataclass(frozen=True)
class Menu:
    """What may go into the kernel."""

    views: list[Mix]  # Base kernels. The first is taken unless another is clearly better.
    graphs: Callable[[], list[Part]] = list  # Built only if there are unlabelled steps to gain from.
    doubts_graphs: bool = False  # Whether they must prove their worth. Otherwise the best share is taken.
    surroundings: Part | None = None

    @classmethod
    def named(cls, kernel: str | Kernel, pool: Steps, resources: Resources) -> "Menu":
        """The menu that an estimator's `kernel` stands for."""
        if kernel != "auto":
            return cls([Mix.of(Part.fit(kernel_named(kernel), pool, resources))])

        def graphs() -> list[Part]:
            terms = Manifold()._fit_graphs(pool, resources)
            return [Part(Manifold(window=radius), [(1.0, term)]) for radius, term in terms.items()]

        has_edges = pool.links is not None and pool.has_context()
        surroundings = Part.fit(Surroundings(), pool, resources) if has_edges else None
        return cls(
            [Mix.of(Part.fit(_base_kernel(pool, resources), pool, resources))],
            graphs,
            surroundings=surroundings,
        )


def _base_kernel(pool: Steps, resources: Resources) -> Kernel:
    """Landmarks would lose the rare features of sparse steps, such as words. A linear kernel keeps them."""
    is_many = resources.codes is not None and np.count_nonzero(resources.codes != UNKNOWN) > GRAM_UP_TO
    if not (is_many and sparse.issparse(pool.values) and pool.links is None):
        return RBF()
    squared_length = np.sum(pool.values.data**2) / len(pool) or 1
    return Linear() * float(f"{_LINEAR_SIZE / squared_length:.2g}")


def kernel_named(kernel: str | Kernel) -> Kernel:
    return NAMED_KERNELS[kernel]() if isinstance(kernel, str) else kernel


class Shortlist(NamedTuple):
    favourite: Mix
    rival: Mix  # Taken if it does better under the real loss. One of the two is without the graphs.
    agreement: float = np.nan  # How often a labelled step's closest one in another unit has the same label.
    chance: float = np.nan  # How often that would be so at random.
    weaker: tuple[Mix, ...] = ()  # The favourite with ever less of the graphs, if it may well have too much.


def shortlist(menu: Menu, split: Split, n_steps: int, resources: Resources) -> Shortlist:
    graphs = menu.graphs() if len(split.rows) <= (1 - _LEAST_UNLABELLED) * n_steps else []
    if not (graphs or menu.surroundings or len(menu.views) > 1):
        return Shortlist(menu.views[0], menu.views[0])
    screening, is_whole = Screening(split, resources), len(split.rows) <= resources.n_screened
    favourite = base = screening.best(menu.views, CLEAR)
    if graphs:
        favourite = _with_graphs(base, graphs, menu.doubts_graphs, screening, is_whole)
    if menu.surroundings:
        favourite, base = (_with_surroundings(mix, menu.surroundings, screening) for mix in (favourite, base))
    mixes = (base, favourite) if menu.doubts_graphs else (favourite, base)
    if (
        is_whole
        and screening.split.can_tell()
        and not (menu.surroundings or menu.doubts_graphs)
        and screening.leads(favourite, base, _BEYOND_DOUBT)
    ):
        mixes = favourite, favourite  # That spares the trial a third of its work.
    found = Shortlist(*mixes, *screening.agreement(Mix.of(*graphs)) if graphs else ())
    if split.kind == "group" and not is_whole and found.favourite.graph_weight() > base.graph_weight():
        # A sample of the labels overrates the graphs, and on a new group too much of them does harm.
        return found._replace(weaker=tuple(base.blended(favourite, share) for share in _WEAKER))
    return found


def _with_surroundings(mix: Mix, surroundings: Part, screening: Screening) -> Mix:
    """Where links are noise, that kernel does harm. Where they are not, likelihoods underrate it."""
    blends = (mix.blended(Mix.of(surroundings), share) for share in _SURROUNDINGS_SHARES)
    return screening.best([mix, *blends], CLEAR, screening.closeness)


def _with_graphs(
    base: Mix, graphs: list[Part], is_doubted: bool, screening: Screening, is_whole: bool
) -> Mix:
    together = Mix.of(*graphs)
    if not screening.split.can_tell():  # As with one label a class, when only the graphs can help.
        return base if is_doubted else base.blended(together, _SHARES_TOGETHER[-1])
    shares = list(_SHARES_TOGETHER)
    if is_whole:  # The graphs' worth falls as labels grow, so a sample overrates them.
        shares.append(_SHARE_FOR_FEW_LABELS)
    mixes = [base] if is_doubted else [base, *(base.blended(together, share) for share in shares)]
    mixes += [base.blended(Mix.of(graph), share) for share in _SHARES_ALONE for graph in graphs]
    # A new graph's nodes often form a cluster of their own, on which the kernel may help or do great harm.
    evidence = CLEAR if is_doubted else _ACROSS_GRAPHS * (screening.split.kind == "graph")
    best = screening.best(list(dict.fromkeys(mixes)), evidence)
    # A graph without clusters gives a nearly constant kernel. Its share would only dilute the base kernel,
    # as a lower C does, which ridge regression hardly feels but a hinge does.
    dilution = screening.spread(best) / (screening.spread(base) or 1)
    return best.times(round(1 / dilution, 1)) if 0 < dilution < _LEAST_SPREAD else best

"""What "auto" settles on: it starts from the usual settings, and changes one at a time on enough evidence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphkernel.kernels.terms import Resources
from graphkernel.learning.linkage import Linkage, Scales
from graphkernel.learning.losses import Loss
from graphkernel.learning.observations import Observations
from graphkernel.learning.training import Training
from graphkernel.model.confidence import Calibration, ErrorEstimate
from graphkernel.selection.calibration import calibrate
from graphkernel.selection.candidate import FLOOD, Candidate
from graphkernel.selection.estimate import estimate_error
from graphkernel.selection.shortlist import CLEAR, LIKELY, Shortlist
from graphkernel.selection.split import Split
from graphkernel.selection.trial import Trial

_LEAST_STEPS, _LEAST_BOUTS = 10, 4
_HARDLY_SEEN = 3  # Labelled steps of a class.
_PERSISTENCES = (0.0, 2.0, 6.0, 18.0)
_BALANCES = (0.0, 0.25, 0.5, 1.0)  # Powers of a class's rarity.
_STRENGTHS = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0)  # Powers of the weight that the user gave it.
_MOST_LOSS_WEIGHT = 20  # More would stall the solver.
_GIVEN_UP, _NEGLECTED = 0.2, 0.5  # The recall of a class.
_RESCUES = (0.5, 1.0, 1.5, 2.0)  # Log odds.
_BOUTS_FOR_A_RESCUE = 3
_WORTH_A_RESCUE, _NEARLY = 0.1, 0.8  # A gain in F1, and a share of the best.
_STEPS_IN_A_BOUT, _MOST_BEHAVIOURS = 3, 20
_RARITY = 0.25  # When balances are compared, a mistake weighs this power of its class's rarity.


@dataclass(frozen=True)
class Wishes:
    """What the user has set, and what the kind of data suggests where they have not."""

    scales: Scales | None
    class_weights: tuple[float, ...] | None
    weighs_classes: bool  # Whether `class_weight` is "auto".
    holds_out: bool
    calibrates: bool
    usual_persistence: float = 0.0
    usual_balance: float = 0.0
    keeps_chain: bool = False  # Whether labels are known to last, whatever brief stretches suggest.
    # Whether bouts get a beginning, a middle and an end. Repeated bouts cannot be told apart without.
    phases: Literal["never", "usually", "always"] = "never"


class Choice(NamedTuple):
    candidate: Candidate
    calibration: Calibration | None = None
    estimate: ErrorEstimate | None = None


def choose(
    mixes: Shortlist,
    wishes: Wishes,
    linkage: Linkage,
    split: Split,
    apart: Split,
    loss: Loss,
    training: Callable[[Observations, int], Training],
    resources: Resources,
) -> Choice:
    """Settings are compared on `split`, which has more units. The error is measured on `apart`."""
    counts = np.maximum(np.bincount(split.truth, minlength=linkage.n_labels), 1)
    rarities = len(split.truth) / counts
    persistence = wishes.usual_persistence if wishes.scales is None else 0.0
    # The user's weights come last, and nothing else depends on them. So more weight never finds less.
    is_weighed = wishes.weighs_classes or wishes.class_weights is not None
    balance = wishes.usual_balance * is_weighed
    has_phases = wishes.phases != "never"
    best = Candidate(
        mixes.favourite, wishes.scales, persistence, _powers(rarities, balance), has_phases=has_phases
    )
    may_allow = (
        wishes.weighs_classes and linkage.is_ordered and not (wishes.usual_balance or loss.is_likelihood)
    )
    if may_allow and counts.min() <= _HARDLY_SEEN:
        # Laplace's add-one rule. No trial could show its worth: a class with one label cannot be held out.
        best = best._replace(allowance=_powers((counts + 1) / counts, 1))
    trial = (
        Trial(linkage, split, loss, training, resources) if wishes.holds_out and _is_enough(split) else None
    )
    if trial is None or not _is_enough(trial.split):
        return Choice(_with_weights(best, wishes.class_weights, 1.0))
    resources.announce(f"Trying settings on {len(trial.split.rows):,} held-out steps")

    best = _with_kernel_and_chain(trial, best, mixes, wishes, linkage.order)
    if wishes.scales is None and linkage.is_ordered:
        evidence = CLEAR if trial.has_links() or persistence else LIKELY  # Nothing else would join the steps.
        best = _better(trial, best, (best._replace(persistence=odds) for odds in _PERSISTENCES), evidence)
    if is_weighed:
        shifts = {best._replace(shift=_powers(rarities, power)): power for power in (balance, *_BALANCES)}
        best = _better(trial, best, shifts, CLEAR, rarities[trial.split.truth] ** _RARITY)
        balance = shifts[best]
        if not (wishes.usual_balance or best.has_phases) and loss.weighted((1.0,)):
            best = _with_weighted_loss(trial, best, rarities, is_asked=wishes.class_weights is not None)
        best = _rescued(trial, best) if _counts_bouts(trial.split) else best
    if wishes.class_weights:
        power = _strength(trial, best, rarities, balance)
        best = _with_weights(best, wishes.class_weights, power)
    can_measure = _is_enough(apart)
    if apart is not split and can_measure:
        strict = Trial(linkage, apart, loss, training, resources)
        if can_measure := _is_enough(strict.split):
            trial = strict
    beliefs = trial.beliefs(best)
    calibration = calibrate(beliefs, trial.split) if wishes.calibrates else None
    return Choice(best, calibration, estimate_error(beliefs, trial.split) if can_measure else None)


def _with_kernel_and_chain(
    trial: Trial, usual: Candidate, mixes: Shortlist, wishes: Wishes, order: int
) -> Candidate:
    """Kernels are compared on the plain chain, which is quicker and tells as well which is best."""
    best = usual._replace(has_phases=False)
    best = _better(trial, best, [best._replace(mix=mixes.rival)], LIKELY)
    phased = best._replace(has_phases=True)
    has_phases = wishes.phases == "always" or (usual.has_phases and not _wins_clearly(trial, best, phased))
    if wishes.scales is None and trial.has_links() and not (has_phases or wishes.keeps_chain):
        unlinked = best._replace(scales=(0.0,) * order)
        best = unlinked if _wins_clearly(trial, unlinked, best) else best
    if best.mix == mixes.favourite:  # Only now, since transitions that do harm would hide the graphs' cost.
        for mix in mixes.weaker:
            if (best := _better(trial, best, [best._replace(mix=mix)], 0)).mix != mix:
                break
    return best._replace(has_phases=has_phases)


def _wins_clearly(trial: Trial, rival: Candidate, usual: Candidate) -> bool:
    """For a rival that takes solves of its own, and seldom wins."""
    return trial.starts_ahead(rival, usual) and _better(trial, usual, [rival], CLEAR) == rival


def _is_enough(split: Split) -> bool:
    return len(split.rows) >= _LEAST_STEPS and split.n_bouts >= _LEAST_BOUTS and split.can_measure()


def _counts_bouts(split: Split) -> bool:
    """Whether the labels are a few behaviours that last. Of many phones, a rare one is noise."""
    return len(split.rows) >= _STEPS_IN_A_BOUT * split.n_bouts and bool(split.truth.max() < _MOST_BEHAVIOURS)


def _powers(weights: np.ndarray, power: float) -> tuple[float, ...] | None:
    return tuple((weights**power).tolist()) if power else None


def _with_weights(candidate: Candidate, weights: tuple[float, ...] | None, power: float) -> Candidate:
    """The shift is what the loss has left to do."""
    if weights is None:
        return candidate
    left = np.divide(weights, candidate.loss_weights or 1)
    return candidate._replace(shift=_powers(left, power), is_weighted=True)


def _strength(trial: Trial, best: Candidate, rarities: np.ndarray, least: float) -> float:
    """The power of a weight that shifts the scores as far as Bayes' rule asks, which a hinge does not tell.

    It is measured on the weights that balance the classes, whatever the user's are.
    """
    if best.loss_weights:  # Those have balanced them already.
        return 1.0
    shifts = {_with_weights(best, tuple(rarities), power): power for power in _STRENGTHS if power >= least}
    usual = _with_weights(best, tuple(rarities), 1.0)
    return shifts[_better(trial, usual, shifts, LIKELY, rarities[trial.split.truth])]


def _missed(trial: Trial, candidate: Candidate, recall: float) -> list[int]:
    """The classes of which it finds less than this, although other units could have taught them."""
    truth, is_right = trial.split.truth, ~trial.mistakes(candidate)
    learnable = np.unique(truth[trial.split.learnable()]).tolist()
    shown = (
        code for code in learnable if len(np.unique(trial.split.bouts[truth == code])) >= _BOUTS_FOR_A_RESCUE
    )
    return [code for code in shown if is_right[truth == code].mean() < recall]


def _with_weighted_loss(trial: Trial, best: Candidate, rarities: np.ndarray, is_asked: bool) -> Candidate:
    """Where classes overlap in few features, a hinge learns nothing of the rare one for a shift to use."""
    weights = tuple(np.minimum(rarities / rarities.min(), _MOST_LOSS_WEIGHT).tolist())
    rival = best._replace(loss_weights=weights, shift=None)
    if is_asked:
        return rival if _missed(trial, best, _NEGLECTED) else best
    if not (_counts_bouts(trial.split) and (lost := _missed(trial, best, _GIVEN_UP))):
        return best
    gain = max(_merit(trial, _rescued(trial, rival), code) - _merit(trial, best, code) for code in lost)
    return rival if gain >= _WORTH_A_RESCUE else best


def _rescued(trial: Trial, best: Candidate) -> Candidate:
    """A class that is hardly ever given gets the least rise in its odds that brings its F1 near the best."""
    factors = np.ones(trial.beliefs(best).shape[1])
    for code in _missed(trial, best, _GIVEN_UP):
        raised = (factors * np.exp(nats * (np.arange(len(factors)) == code)) for nats in _RESCUES)
        rivals = [best._replace(rescue=tuple(own.tolist())) for own in raised]
        given = np.array([np.sum(trial.beliefs(rival).argmax(axis=1) == code) for rival in rivals])
        merits = np.array([_merit(trial, rival, code) for rival in rivals])
        merits[given > FLOOD * np.sum(trial.split.truth == code)] = -1
        if merits.max() >= _merit(trial, best, code) + _WORTH_A_RESCUE:
            best = rivals[int(np.argmax(merits >= _NEARLY * merits.max()))]
            factors = np.array(best.rescue)
    return best


def _merit(trial: Trial, candidate: Candidate, code: int) -> float:
    """The class's F1, less what chance would reach by giving it as often."""
    is_given, is_true = trial.beliefs(candidate).argmax(axis=1) == code, trial.split.truth == code
    beyond_chance = np.sum(is_given & is_true) - is_given.sum() * is_true.mean()
    return float(2 * beyond_chance / (is_given.sum() + is_true.sum()))


def _gives_up_a_class(trial: Trial, usual: Candidate, rival: Candidate) -> bool:
    """Whether it never finds a class of which the usual candidate finds a fair share."""
    truth = trial.split.truth
    found, still = (np.bincount(truth, ~trial.mistakes(each)) for each in (usual, rival))
    return _counts_bouts(trial.split) and bool(
        ((still == 0) & (found > _GIVEN_UP * np.bincount(truth))).any()
    )


def _better(
    trial: Trial,
    usual: Candidate,
    rivals: Iterable[Candidate],
    evidence: float,
    costs: np.ndarray | float = 1.0,
) -> Candidate:
    """The best of the rivals that lead by `evidence` standard errors and give up no class."""
    gains = {
        rival: costs * (1.0 * trial.mistakes(usual) - trial.mistakes(rival))
        for rival in rivals
        if rival != usual
    }
    winners = [
        rival
        for rival in gains
        if trial.split.is_clear_gain(gains[rival], evidence) and not _gives_up_a_class(trial, usual, rival)
    ]
    return max(winners, key=lambda rival: gains[rival].sum(), default=usual)

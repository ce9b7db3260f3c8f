"""What the answers to random clips show, in whatever unit of time they were measured."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import counted, name_some
from graphkernel.model_selection.correction import Estimate, Ratio, adding_up

RARE_BELOW = 5  # Clips that hold a label.
_ROUND_WIDTHS = (0.2, 0.1, 0.05, 0.02, 0.01)


class Expected(NamedTuple):
    """The model's side of some time. Those of several stretches add up."""

    time: float
    classes: np.ndarray  # Each one's probability, summed over that time.
    mistakes: float  # Likewise the probability that the prediction is wrong.

    @classmethod
    def of(cls, probabilities: np.ndarray, lengths: np.ndarray) -> Self:
        """Of steps with these lengths."""
        return cls(lengths.sum(), lengths @ probabilities, lengths @ (1 - probabilities.max(axis=1)))

    @classmethod
    def total(cls, parts: Sequence["Expected"]) -> Self:
        time, classes, mistakes = zip(*parts, strict=True)
        return cls(sum(time), np.sum(classes, axis=0), sum(mistakes))


class Check(NamedTuple):
    """One answered clip."""

    expected: Expected
    pairs: dict[tuple[Hashable, Hashable], float]  # The time with each answered and predicted label.


@dataclass(frozen=True)
class Audit:
    """What an audit found. Each figure has `value`, `low` and `high`: a fraction and its 95% interval.

    Attributes
    ----------
    error : figure
        The share of time with the wrong label.
    shares : dict
        Each label's share of the time, corrected for the model's mistakes. They add up to 1.
    precision, recall : dict
        For each label, the share of its predicted time that is right, and of its true time that is found.
        It is None if the clips hold no such time.
    clips_with : dict
        In how many clips each label was answered.
    n_clips : int
        The clips that were answered, with those that got "cannot tell".
    n_unknown : int
        The clips of which nothing could be told.
    unknown_share : float
        The share of the clips' time that could not be told. The figures are of the other time.
    confusions : dict
        The clips' time by (answered, predicted) label.
    """

    error: Estimate
    shares: dict[Hashable, Estimate]
    precision: dict[Hashable, Estimate | None]
    recall: dict[Hashable, Estimate | None]
    clips_with: dict[Hashable, int]
    n_clips: int
    n_unknown: int
    unknown_share: float
    confusions: dict[tuple[Hashable, Hashable], float] = field(repr=False)
    _ratios: dict[Hashable, Ratio] = field(repr=False)  # That of the error is under None.

    @classmethod
    def of(
        cls, checks: Sequence[Check], whole: Expected, classes: Sequence[Hashable], overlap: bool = False
    ) -> Self | None:
        """`whole` is all the time that the clips were drawn from. None if nothing could be told of any."""
        confusions: dict[tuple[Hashable, Hashable], float] = {}
        for pair, time in (each for check in checks for each in check.pairs.items()):
            confusions[pair] = confusions.get(pair, 0.0) + time
        if not confusions:
            return None
        unlearned = sorted({label for pair in confusions for label in pair} - set(classes), key=str)
        codes = {label: code for code, label in enumerate([*classes, *unlearned])}
        answered, predicted, agreed, excess = np.zeros((4, len(codes), len(checks)))
        for at, check in enumerate(checks):
            for (truth, guess), time in check.pairs.items():
                answered[codes[truth], at] += time
                predicted[codes[guess], at] += time
                agreed[codes[truth], at] += time * (truth == guess)
        times, expected, mistakes = map(np.array, zip(*(check.expected for check in checks), strict=True))
        excess[: len(classes)] = expected.T - np.outer(whole.classes / whole.time, times)
        known, seen = answered.sum(axis=0), 0.0 if overlap else float(times.sum() / whole.time)
        if seen > 1 - 1e-9:  # The answers are then the whole truth.
            excess[:], mistakes = 0, times * whole.mistakes / whole.time
        error = Ratio.of(
            known - agreed.sum(axis=0), known, seen, mistakes - times * whole.mistakes / whole.time
        )
        shares = adding_up([Ratio.of(answered[code], known, seen, excess[code]) for code in codes.values()])

        def agreeing(wholes: np.ndarray) -> dict[Hashable, Estimate | None]:
            return {
                label: Ratio.of(agreed[code], wholes[code], seen).estimate() if wholes[code].any() else None
                for label, code in codes.items()
            }

        return cls(
            error=error.estimate(),
            shares={label: shares[code].estimate() for label, code in codes.items()},
            precision=agreeing(predicted),
            recall=agreeing(answered),
            clips_with=dict(zip(codes, np.count_nonzero(answered, axis=1).tolist(), strict=True)),
            n_clips=len(checks),
            n_unknown=int(np.count_nonzero(known == 0)),
            unknown_share=max(0.0, round(float(1 - known.sum() / times.sum()), 6)),
            confusions=confusions,
            _ratios={None: error} | dict(zip(codes, shares, strict=True)),
        )

    @property
    def rare(self) -> list[Hashable]:
        """The labels that fewer than five clips hold. Trust their intervals, and not their values."""
        return [label for label, count in self.clips_with.items() if count < RARE_BELOW]

    def share_of(self, label: Hashable) -> Estimate:
        """As in `shares`, but also for a label that neither the model nor any clip has."""
        return (
            self.shares.get(label)
            or replace(self._ratios[None], value=0.0, in_clips=0.0, scatter=0.0).estimate()
        )

    def clips_needed(self, width: float, label: Hashable = None) -> int:
        """About how many more clips bring every interval of the error and the shares within `width`.

        `width` is a fraction from `low` to `high`, such as 0.05. With `label`, only its share counts.
        """
        check_number("width", width, above=0)
        if width >= 1:
            raise InputError(f"`width=` is a fraction, such as 0.05 for 5 points, not {width!r}.")
        if label is not None and label not in self.shares:
            raise InputError(f"`label={label!r}` is not among {name_some(list(self.shares))}.")
        ratios = list(self._ratios.values()) if label is None else [self._ratios[label]]

        def suffice(more: int) -> bool:
            return all(each.estimate(1 + more / self.n_clips).width <= width for each in ratios)

        return bisect_left(range(1 << 40), True, key=suffice)

    def advice(self, width: float | None = None) -> str:
        """`clips_needed` in a sentence, by default for the next round width below the widest interval."""
        widest = max(each.width for each in (self.error, *self.shares.values()))
        width = width or next((each for each in _ROUND_WIDTHS if each < widest), _ROUND_WIDTHS[-1])
        points = f"{100 * width:g} point{'s' * (width != 0.01)} wide"
        if more := self.clips_needed(width):
            return f"For intervals at most {points}, answer about {counted(more, 'more clip')}."
        return f"The intervals of the error and the shares are at most {points}."

    def __str__(self) -> str:
        rows = [("Label", "Share of time", "Precision", "Recall", "Clips")] + [
            (
                str(label),
                *(str(own[label] or "unknown") for own in (self.shares, self.precision, self.recall)),
                f"{count}{', too few' * (count < RARE_BELOW)}",
            )
            for label, count in self.clips_with.items()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        unknown = (
            f', with {self.n_unknown:,} "cannot tell" and {self.unknown_share:.0%} of their time unknown'
            * (self.unknown_share > 0)
        )
        return "\n".join(
            [
                f"From {counted(self.n_clips, 'clip')}{unknown}.",
                f"Error: {self.error}",
                *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
                "The 95% intervals cover mistakes of labelling, not the variation between animals or people.",
            ]
        )

"""Pencil exercises. Python works out which numbers count as what; web/judge.js looks them up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import display
from .exercise import Exercise, escape_markdown, require_plain_text, rounded
from .slips import slips_of

MAX_ENTRIES = 12
_SLACK = 1e-6  # in units of the last digit, so that a tie may be rounded either way
_NEARLY = "You are close. Keep more digits in the steps on the way, and round only at the end."


class Answer:
    """One field of a pencil exercise: a number or a vector.

    Parameters
    ----------
    label : plain text beside the field.
    value : the right number or vector.
    decimals, significant : the precision wanted; give one of the two.
    mistakes : {message: the value that the mistake leads to}.
    nudge : shown for any other wrong answer, in place of the exercise's nudge.
    """

    def __init__(
        self,
        label: str,
        value: ArrayLike,
        *,
        decimals: int | None = None,
        significant: int | None = None,
        mistakes: Mapping[str, ArrayLike] | None = None,
        nudge: str | None = None,
    ) -> None:
        self.label, self.nudge = label, nudge
        self.decimals, self.significant = decimals, significant
        self.value = _entries(label, value)
        self.mistakes = {text: _entries(label, wrong) for text, wrong in (mistakes or {}).items()}
        require_plain_text(label, *self.mistakes, *([nudge] if nudge else []))
        self._require_precision()
        self._require_distinct_mistakes()

    @property
    def wanted(self) -> str:
        """The form of the answer, in words.

        >>> Answer("α", [0.4956, -0.3337], decimals=3).wanted
        '2 numbers, to 3 decimal places'
        """
        size = self.value.size
        if self._is_count:
            return "a whole number" if size == 1 else f"{size} whole numbers"
        if self.decimals == 0:
            precision = "to the nearest whole number"
        else:
            digits = self.decimals or self.significant
            noun = "decimal place" if self.decimals else "significant figure"
            precision = f"to {digits} {noun}{'' if digits == 1 else 's'}"
        return precision if size == 1 else f"{size} numbers, {precision}"

    def key(self, default_nudge: str) -> dict[str, Any]:
        """All that the script needs in order to judge an entry."""
        slips = [
            self._target(value, message)
            for message, value in slips_of(self.value)
            if np.any(self._round(value))  # a typed 0 is no evidence of a slip
        ]
        margin = np.minimum(3 * self._last_digit(self.value), 0.02 * np.abs(self.value))
        if not self._is_count:
            slips.append(self._target(self.value, _NEARLY, margin))
        return {
            "wanted": self.wanted,
            "answer": self._target(self.value, ""),
            "mistakes": [self._target(value, text) for text, value in self.mistakes.items()],
            "slips": slips,
            "nudge": self.nudge or default_nudge,
        }

    @property
    def _is_count(self) -> bool:
        return self.decimals == 0 and np.allclose(self.value, np.round(self.value), 0, 1e-9)

    def _last_digit(self, value: np.ndarray) -> np.ndarray:
        """What a 1 in the last digit asked for is worth."""
        if self.significant is None:
            return np.full(value.shape, 10.0 ** -(self.decimals or 0))
        magnitude = np.floor(np.log10(np.maximum(np.abs(value), 1e-290)))
        return 10.0 ** (magnitude + 1 - self.significant)

    def _round(self, value: np.ndarray) -> np.ndarray:
        unit = self._last_digit(value)
        return value if self._is_count else np.round(value / unit) * unit

    def _range(self, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Numbers within half a last digit of the value, or that round to what it rounds to."""
        unit = self._last_digit(value)
        half = 0 if self._is_count else unit / 2
        near, same = half + _SLACK * unit, half - _SLACK * unit
        centre = self._round(value)
        return np.minimum(value - near, centre - same), np.maximum(value + near, centre + same)

    def _target(
        self, value: np.ndarray, message: str, margin: np.ndarray | float = 0
    ) -> dict[str, Any]:
        low, high = self._range(value)
        return {
            "value": value.tolist(),
            "low": (low - margin).tolist(),
            "high": (high + margin).tolist(),
            "message": message,
        }

    def _passes_for(self, value: np.ndarray, other: np.ndarray) -> bool:
        low, high = self._range(other)
        return any(np.all((low <= x) & (x <= high)) for x in (value, self._round(value)))

    def _require_precision(self) -> None:
        if (self.decimals is None) == (self.significant is None):
            raise ValueError(f"{self.label!r} needs either decimals= or significant=.")
        if self.decimals not in (None, *range(9)) or self.significant not in (None, *range(1, 9)):
            raise ValueError(f"{self.label!r} can ask for 0-8 decimals or 1-8 significant figures.")
        if self.significant and not np.all(self.value):
            raise ValueError(f"{self.label!r} holds 0, which has no significant figures.")

    def _require_distinct_mistakes(self) -> None:
        for (name, a), (message, b) in combinations(
            [("the answer", self.value), *self.mistakes.items()], 2
        ):
            if a.size != b.size:
                raise ValueError(
                    f"In {self.label!r}, the mistake {message!r} has {b.size} entries, "
                    f"but the answer has {a.size}."
                )
            if self._passes_for(a, b) or self._passes_for(b, a):
                raise ValueError(
                    f"In {self.label!r}, {message!r} ({rounded(b)}) cannot be told from {name!r} "
                    f"({rounded(a)}) when the field asks: {self.wanted}. "
                    "Change the question's numbers or ask for more digits."
                )


def _entries(label: str, value: ArrayLike) -> np.ndarray:
    entries = np.atleast_1d(np.squeeze(np.array(value, dtype=float)))
    if entries.ndim > 1 or not 1 <= entries.size <= MAX_ENTRIES:
        raise ValueError(
            f"{label!r} must be a number or a vector of at most {MAX_ENTRIES}, but has shape "
            f"{entries.shape}. Ask for a matrix one row to a field."
        )
    if not np.all(np.isfinite(entries)):
        raise ValueError(f"{label!r} has a value that is not finite: {entries}.")
    return entries


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pencil(Exercise):
    """Numbers to work out by hand. `nudge` answers a wrong entry that matches no mistake."""

    kind = "Pencil"

    answers: Sequence[Answer]
    nudge: str

    def __post_init__(self) -> None:
        super().__post_init__()
        require_plain_text(self.nudge)
        labels = {answer.label for answer in self.answers}
        if not labels or len(labels) < len(self.answers):
            raise ValueError(f"Exercise {self.number} needs answers, each with its own label.")

    def answer_area(self) -> str:
        fields = "".join(
            f'<div class="gp-field"><label><span class="gp-label">{escape(answer.label)}</span> '
            f'<input type="text" size="{14 if answer.value.size == 1 else 26}" '
            'autocapitalize="off" spellcheck="false"> '
            f'<span class="gp-wanted">{answer.wanted}</span></label>{display.FEEDBACK_REGION}</div>'
            for answer in self.answers
        )
        return display.form(fields, {"fields": [a.key(self.nudge) for a in self.answers]})

    def _answer_area_in_words(self) -> str:
        fields = [f"- {escape_markdown(a.label)} ({a.wanted})" for a in self.answers]
        return "\n".join(["Find:", "", *fields, "", "*Run the notebook to check an answer.*"])

    def _answers_in_words(self) -> list[str]:
        return [f"{answer.label}: {rounded(answer.value)}" for answer in self.answers]

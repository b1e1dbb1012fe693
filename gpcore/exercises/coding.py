"""Code exercises: a student's function is compared with a reference on seeded inputs."""

import dis
import inspect
import textwrap
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from typing import Any, Literal

import numpy as np

from .._site import asset_folder
from . import messages
from .exercise import Exercise, require_plain_text
from .slips import slips_of

TRIALS = 8
type Function = Callable[..., Any]
type Result = tuple[np.ndarray, ...]  # what one call returned: one array for each value


@dataclass(frozen=True)
class Feedback:
    """The verdict on a function. It is true only if the function is right."""

    status: Literal["right", "wrong", "unanswered"]
    message: str

    def __bool__(self) -> bool:
        return self.status == "right"

    def __repr__(self) -> str:
        return f"{self._verdict} {self.message}"

    def _repr_html_(self) -> str:
        return (
            f'<div class="gp-feedback" role="status" data-status="{self.status}">'
            f"<strong>{self._verdict}</strong> {escape(self.message)}</div>"
        )

    @property
    def _verdict(self) -> str:
        verdicts = {"right": "✓ Correct.", "wrong": "✗ Not yet.", "unanswered": "Unanswered."}
        return verdicts[self.status]


class _Fault(Exception):
    """A reason, in words for the student, why a function's results cannot be compared."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Code(Exercise):
    """A function to write.

    Parameters
    ----------
    reference : a right function. It returns a number, an array, or a tuple of them.
    inputs : makes a tuple of arguments from a `numpy.random.Generator`.
    mistakes : {message: a function that makes the mistake}.
    nudge : shown for wrong values that match no mistake.
    rtol, atol : tolerances, as in `numpy.allclose`.
    """

    kind = "Code"

    reference: Function
    inputs: Callable[[np.random.Generator], tuple[Any, ...]]
    nudge: str
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    rtol: float = 1e-6
    atol: float = 1e-9
    # Worked out at once, so that whatever later cells redefine cannot change the check.
    _arguments: list[tuple[Any, ...]] = field(init=False, default_factory=list)
    _expected: list[Result] = field(init=False, default_factory=list)
    _mistaken: dict[str, list[Result]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_plain_text(self.nudge, *self.mistakes)
        for seed in range(TRIALS):
            self._arguments.append(deepcopy(self.inputs(np.random.default_rng(seed))))
        if not all(isinstance(arguments, tuple) for arguments in self._arguments):
            raise ValueError(f"The inputs of exercise {self.number} must be a tuple, such as (x,).")
        self._expected.extend(map(_as_result, self._run(self.reference)))
        for message, function in self.mistakes.items():
            self._mistaken[message] = [_as_result(value) for value in self._run(function)]
        self._require_telling_inputs()

    def check(self, function: Function) -> Feedback:
        """Try the student's function on every input, and say how it went."""
        try:
            returned = self._run_for_student(function)
            if _is_unwritten(function, returned[0]):
                return self._unanswered()
            results = [
                _as_result(value, len(expected))
                for value, expected in zip(returned, self._expected, strict=True)
            ]
        except NotImplementedError:
            return self._unanswered()
        except _Fault as fault:
            return Feedback("wrong", str(fault))
        if self._agree(results, self._expected):
            return Feedback(
                "right", f"Your function gives the right result on all {TRIALS} inputs."
            )
        return Feedback("wrong", self._diagnose(results))

    def answer_area(self) -> str:
        note = (
            "This one is checked in the notebook: download the chapter and fill in the next cell."
            if asset_folder()
            else "Complete the cell below, and run it to have your function checked."
        )
        return f'<p class="gp-note">{note}</p>'

    def _unanswered(self) -> Feedback:
        return Feedback("unanswered", f"Exercise {self.number} is waiting for your code.")

    def _run(self, function: Function) -> list[Any]:
        with warnings.catch_warnings(action="ignore"):  # NaNs get a message of their own
            return [function(*deepcopy(arguments)) for arguments in self._arguments]

    def _run_for_student(self, function: Function) -> list[Any]:
        if not callable(function):
            raise _Fault("Give check the function itself: check(name), not check(name(...)).")
        try:
            return self._run(function)
        except NotImplementedError:
            raise
        except Exception as error:
            raise _Fault(self._explain(error, function)) from None

    def _explain(self, error: Exception, function: Function) -> str:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename != __file__
        ]
        if isinstance(error, TypeError) and not frames:  # the function was never entered
            names = list(inspect.signature(self.reference).parameters)[: len(self._arguments[0])]
            return f"Your function must take the arguments ({', '.join(names)}), in that order."
        own_lines = [frame.line for frame in frames if frame.filename == frames[0].filename]
        place = f" in the line “{own_lines[-1]}”" if own_lines and own_lines[-1] else ""
        reason = textwrap.shorten(str(error), 240, placeholder=" …")
        return (
            f"Your function raised {type(error).__name__}{place}{': ' if reason else '.'}{reason}"
        )

    def _close(self, result: Result, other: Result) -> bool:
        return len(result) == len(other) and all(
            a.shape == b.shape and np.allclose(a, b, self.rtol, self.atol, equal_nan=True)
            for a, b in zip(result, other, strict=True)
        )

    def _agree(self, results: Sequence[Result], others: Sequence[Result]) -> bool:
        return all(map(self._close, results, others, strict=True))

    def _diagnose(self, results: list[Result]) -> str:
        for message, mistaken in self._mistaken.items():
            if self._agree(results, mistaken):
                return message
        if self._agree([result[::-1] for result in results], self._expected):
            return messages.WRONG_ORDER
        for trial in zip(results, self._expected, self._arguments, strict=True):
            if fault := _fault_of_form(*trial):
                return fault
        if self._is_constant(results):
            return "Your function gives the same result whatever its arguments are."
        count = len(self._expected[0])
        wrong = [
            i for i in range(count) if not self._agree(_part(results, i), _part(self._expected, i))
        ]
        which = f"Value {wrong[0] + 1} of {count} is wrong; the rest is right. "
        return (which if len(wrong) == 1 < count else "") + self._advise(results, wrong[0])

    def _advise(self, results: list[Result], position: int) -> str:
        """Name a slip that explains one of the returned values on every input, or else nudge."""
        got, expected = _part(results, position), _part(self._expected, position)
        slips = [
            {message for message, value in slips_of(right) if self._close(result, (value,))}
            for result, (right,) in zip(got, expected, strict=True)
        ]
        if common := set.intersection(*slips):
            return min(common)
        passed = sum(map(self._close, got, expected, strict=True))
        return (
            f"It works on only {passed} of the {TRIALS} inputs. " if passed else ""
        ) + self.nudge

    def _is_constant(self, results: list[Result]) -> bool:
        return all(self._close(results[0], result) for result in results)

    def _require_telling_inputs(self) -> None:
        where = f"In exercise {self.number},"
        if not all(np.all(np.isfinite(value)) for result in self._expected for value in result):
            raise ValueError(f"{where} the reference returns a value that is not finite.")
        if self._is_constant(self._expected):
            raise ValueError(f"{where} a constant would pass. Make the inputs vary.")
        candidates = [("the reference", self._expected), *self._mistaken.items()]
        for (name, a), (message, b) in combinations(candidates, 2):
            if self._agree(b, a):
                raise ValueError(f"{where} the inputs cannot tell {message!r} from {name!r}.")


def _is_unwritten(function: Function, returned: Any) -> bool:
    """Whether the body is still `...`, `pass` or `return ...`."""
    if returned is None and inspect.isfunction(function):
        idle = {"NOP", *(step.opname for step in dis.get_instructions(lambda: None))}
        return all(step.opname in idle for step in dis.get_instructions(function))
    return any(v is ... for v in (returned if isinstance(returned, tuple) else [returned]))


def _as_result(returned: Any, count: int | None = None) -> Result:
    """Split what a function returned into arrays. `count` says how many are expected."""
    if isinstance(returned, tuple):  # but a tuple of numbers will do for one array
        several = count != 1 or any(isinstance(value, np.ndarray) for value in returned)
    else:  # and a list, or an array of the right length, for a tuple
        several = count not in (None, 1) and (
            isinstance(returned, list) or np.shape(returned)[:1] == (count,)
        )
    return tuple(map(_as_array, returned if several else [returned]))


def _as_array(value: Any) -> np.ndarray:
    if value is None:
        raise _Fault("Your function returned None. Is a return statement missing?")
    fault = _Fault(f"Your function returned a {type(value).__name__} where numbers belong.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise fault from None
    if array.dtype.kind not in "biufc":
        raise fault
    return array.astype(np.result_type(array, float))


def _part(results: list[Result], position: int) -> list[Result]:
    return [(result[position],) for result in results]


def _fault_of_form(result: Result, expected: Result, arguments: tuple[Any, ...]) -> str:
    """What is wrong with a result's count, shapes or finiteness, if anything."""
    if len(result) != len(expected):
        wanted = "1 value" if len(expected) == 1 else f"{len(expected)} values"
        return f"Your function should return {wanted}, but returned {len(result)}."
    for position, (got, right) in enumerate(zip(result, expected, strict=True), 1):
        name = "The result" if len(expected) == 1 else f"Value {position} of {len(expected)}"
        if got.shape != right.shape:
            shapes = [str(a.shape) for a in arguments if isinstance(a, np.ndarray)]
            given = f" (The arrays passed in had shape {', '.join(shapes)}.)" if shapes else ""
            return f"{name} should be {_describe(right)}, but is {_describe(got)}.{given}"
        if not np.all(np.isfinite(got)):
            return (
                f"{name} holds NaN or infinity. Look for a division by zero, an overflow, "
                "or the root or logarithm of a negative number."
            )
    return ""


def _describe(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"

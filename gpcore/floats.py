"""Turning lists, tables, text and dates into arrays of finite floats."""

import datetime
import math
from typing import Any

import numpy as np

from .linalg import Array
from .objects import read_only

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_DAY = datetime.timedelta(days=1)


def read_floats(values: Any, name: str) -> tuple[Array, tuple[bool, ...]]:
    """A read-only copy as finite floats, and which columns held dates (empty if none did)."""
    try:
        raw = np.asarray(values)
    except ValueError:
        raise ValueError(f"The rows of {name} are not all the same length.") from None
    dated: tuple[bool, ...] = ()
    if raw.dtype.kind in "fiub":
        array = raw.astype(float, order="C")
    elif raw.dtype.kind in "Mm":
        is_date = raw.dtype.kind == "M"
        array = np.array((raw - np.datetime64(0, "D") if is_date else raw) / np.timedelta64(1, "D"))
        dated = (is_date,) * (raw.shape[1] if raw.ndim == 2 else 1)
    else:
        array, dated = _read_entries(raw, name)
    if isinstance(values, np.ma.MaskedArray):
        array[np.ma.getmaskarray(values)] = np.nan
    if np.count_nonzero(np.isfinite(array)) < array.size:
        if array.ndim == 0:
            raise ValueError(f"{name} must be a finite number, but got {values!r}.")
        rows = np.unique(np.nonzero(~np.isfinite(array))[0])
        others = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
        raise ValueError(
            f"{name} has a missing or infinite value in row {rows[0]} (counting from 0){others}."
        )
    return read_only(array), dated


def _read_entries(raw: np.ndarray, name: str) -> tuple[Array, tuple[bool, ...]]:
    """Convert text and Python objects one at a time."""
    array, dated = np.empty(raw.shape), np.zeros(raw.shape, dtype=bool)
    for index, entry in np.ndenumerate(raw):
        try:
            array[index], dated[index] = _read_entry(entry)
        except TypeError, ValueError:
            place = f" in row {index[0]} (counting from 0)" if index else ""
            entry = entry.item() if isinstance(entry, np.generic) else entry
            raise ValueError(
                f"{name} holds {entry!r:.60}{place}, which is neither a real number such as "
                "1234.5 nor a date such as 2024-12-31."
            ) from None
    if raw.size == 0:
        return array, ()
    table = dated.reshape(len(raw) if raw.ndim else 1, -1)
    if np.isfinite(array).all() and (mixed := (table != table[0]).any(axis=1)).any():
        raise ValueError(f"{name} mixes dates and plain numbers: see rows 0 and {mixed.argmax()}.")
    return array, tuple(table[0].tolist())


def _read_entry(entry: Any) -> tuple[float, bool]:
    """One entry as a float, and whether it was a date."""
    if entry is None or type(entry).__name__ in ("NAType", "NaTType"):
        return math.nan, False
    if isinstance(entry, str):
        text = entry.strip().replace("−", "-")
        try:
            return float(text or "nan"), False
        except ValueError:
            entry = datetime.datetime.fromisoformat(text + "-01" if len(text) == 7 else text)
    if isinstance(entry, np.datetime64):
        return (entry - np.datetime64(0, "D")) / np.timedelta64(1, "D"), True
    if hasattr(entry, "start_time"):  # a pandas Period
        entry = entry.start_time
    if isinstance(entry, datetime.datetime):
        return (entry.replace(tzinfo=entry.tzinfo or datetime.UTC) - _EPOCH) / _DAY, True
    if isinstance(entry, datetime.date):
        return (entry - _EPOCH.date()) / _DAY, True
    if isinstance(entry, datetime.timedelta):
        return entry / _DAY, False
    if isinstance(entry, complex | np.complexfloating):
        raise TypeError
    return float(entry), False

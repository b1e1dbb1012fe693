"""The book's data sets, each as a new pandas table. Sources and licences are in data/README.md."""

from pathlib import Path
from typing import Any

lazy import pandas as pd


def co2() -> pd.DataFrame:
    """Weekly CO₂ at Mauna Loa, 1958–2001: ``date``, and ``co2`` in ppm, which is NaN in the gaps.

    Examples
    --------
    >>> len(co2()), len(co2().dropna())
    (2284, 2225)
    """
    return _read("co2", parse_dates=["date"])


def co2_monthly() -> pd.DataFrame:
    """The means of `co2` in the 521 months that have a measurement.

    The columns are ``date`` (the first of the month), ``t`` (its middle, in years) and ``co2``.

    Examples
    --------
    >>> co2_monthly().head(1)
            date            t    co2
    0 1958-03-01  1958.208333  316.1
    """
    table = co2().resample("MS", on="date").mean().dropna().reset_index()
    table.insert(1, "t", table["date"].dt.year + (table["date"].dt.month - 0.5) / 12)
    return table


def nile() -> pd.DataFrame:
    """The Nile's flow at Aswan, 1871–1970: ``year``, and ``volume`` in 10⁸ m³."""
    return _read("nile")


def sunspots() -> pd.DataFrame:
    """Yearly sunspot numbers, 1700–2008: ``year`` and ``sunspots``."""
    return _read("sunspots")


def engel() -> pd.DataFrame:
    """235 households' ``income`` and spending on ``food``, whose scatter grows with income."""
    return _read("engel")


def penguins() -> pd.DataFrame:
    """344 penguins, a few with missing values.

    The columns are ``species`` (Adelie, Chinstrap or Gentoo), ``island``, ``bill_length_mm``,
    ``bill_depth_mm``, ``flipper_length_mm``, ``body_mass_g``, ``sex`` and ``year``.
    """
    return _read("penguins")


def two_optima() -> pd.DataFrame:
    """18 noisy values ``y`` of sin(1.5x) exp(−0.1x²) at ``x``, whose likelihood has two peaks."""
    return _read("two_optima")


def _read(name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "data" / f"{name}.csv", **options)

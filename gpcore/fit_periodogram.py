"""The frequencies at which y seems to repeat, in cycles over the range of t, which is 0 to 1."""

import numpy as np
lazy from scipy.signal import lombscargle  # slow to import

from .linalg import Array, row_blocks

SPACING = 0.125  # between the frequencies that are tried
FALSE_ALARM = 0.01  # the chance that noise is taken for a clear frequency


def strongest_frequencies(t: Array, y: Array) -> tuple[Array, float]:
    """The periodogram's four highest peaks, and its end: Nyquist's frequency for the median gap."""
    wiggle = y - np.polynomial.Polynomial.fit(t, y, 2)(t)
    gap = np.median(np.diff(np.unique(t)))
    cycles = np.arange(1, min(0.5 / gap, 2e7 / len(t)), SPACING)
    power = np.zeros(len(cycles))
    for rows in row_blocks(len(cycles), len(t)):
        power[rows] = np.abs(np.exp(2j * np.pi * np.outer(cycles[rows], t)) @ wiggle)
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    return cycles[peaks[np.argsort(-power[peaks])[:4]]], cycles.max(initial=1)


def clear_frequency(t: Array, y: Array, nyquist: float) -> float | None:
    """The frequency of the best sinusoid, if noise could hardly have fitted one as well.

    This finds what `strongest_frequencies` cannot: one or two cycles, which it takes for a trend,
    and a frequency beyond Nyquist's, which uneven gaps can reveal.
    """
    if np.ptp(y) == 0:
        return None
    gaps = np.diff(np.unique(t))
    furthest = min(0.5 / np.quantile(gaps, 0.1), 20 * nyquist, 1e5 / len(t))
    if furthest < 1.5 * nyquist:  # the gaps are nearly even, or very many
        furthest = min(nyquist, 4)
    cycles = np.arange(0.5, furthest, SPACING)
    angular, scaled = 2 * np.pi * cycles, (y - y.mean()) / np.ptp(y)
    explained = np.hstack(
        [
            lombscargle(t, scaled, angular[rows], normalize=True, floating_mean=True)
            for rows in row_blocks(len(cycles), len(t))
        ]
    )
    top = explained.argmax()
    false_alarm = len(cycles) * max(0.0, 1 - explained[top]) ** (len(gaps) / 2 - 1)
    return float(cycles[top]) if top > 0 and false_alarm < FALSE_ALARM else None

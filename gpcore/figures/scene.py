"""What a figure's function returns: panels of marks, and readouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import contourpy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..gaussian import Gaussian
from .axis import Axis
from .labels import number
from .palette import DRAW_COLORS, HEAT_HIGH, HEAT_LOW, PALETTE

type Array = NDArray[np.float64]
type AxisLike = Axis | tuple[str, float, float]
type Color = str | Sequence[str]


@dataclass(frozen=True)
class Mark:
    """One thing drawn. Arrays named x… and y… lie along those axes; z is a heat map's shade."""

    kind: str
    arrays: dict[str, Array]
    label: str
    colors: tuple[str, ...]
    style: dict[str, Any]


class Panel:
    """A pair of axes and the marks on them. Each method adds a mark and returns the panel.

    `height` is in pixels, and is the largest size of a `square` panel. `width` is the panel's
    share of its row. A mark with a `label` appears in the legend.
    """

    def __init__(
        self,
        x: AxisLike,
        y: AxisLike,
        title: str = "",
        height: int = 240,
        width: float = 1,
        square: bool = False,
    ) -> None:
        self.x = x if isinstance(x, Axis) else Axis(*x)
        self.y = y if isinstance(y, Axis) else Axis(*y)
        self.title, self.height, self.width, self.square = title, height, width, square
        self.marks: list[Mark] = []

    def _add(
        self, kind: str, arrays: Mapping[str, ArrayLike], label: str, color: Color, **style: Any
    ) -> Self:
        colors = (color,) if isinstance(color, str) else tuple(color)
        if unknown := set(colors) - PALETTE.keys():
            raise ValueError(f"There is no colour {unknown.pop()!r}; use {', '.join(PALETTE)}.")
        flat = {name: np.asarray(array, dtype=float).ravel() for name, array in arrays.items()}
        for name, array in flat.items():
            if np.isnan(array).any():
                raise ValueError(f"The {label or kind!r} mark has a NaN among its {name} values.")
        self.marks.append(Mark(kind, flat, label, colors, style))
        return self

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: str = "",
        color: Color = "blue",
        width: float = 2,
        dashed: bool = False,
        opacity: float = 1,
        fill: float = 0,
    ) -> Self:
        """A curve, or one for each row of `x` or `y`. `fill` is the opacity of its inside."""
        x, y = np.asarray(x), np.asarray(y)
        if x.ndim == 0 or y.ndim == 0 or x.shape[-1] != y.shape[-1]:
            raise ValueError(f"A line needs one y for each x, not shapes {x.shape} and {y.shape}.")
        if x.ndim > 1:
            x, y = np.broadcast_arrays(x, y)
        lengths = [y.shape[-1]] * (y.size // max(y.shape[-1], 1))
        style = dict(lengths=lengths, width=width, dashed=dashed, opacity=opacity, fill=fill)
        return self._add("line", {"x": x, "y": y}, label, color, **style)

    def segments(
        self,
        x0: ArrayLike,
        y0: ArrayLike,
        x1: ArrayLike,
        y1: ArrayLike,
        label: str = "",
        color: Color = "grey",
        **style: Any,
    ) -> Self:
        """Straight lines from each (x0, y0) to its (x1, y1), styled as `line` is."""
        ends = np.column_stack(_matched(x0, x1, y0, y1))
        return self.line(ends[:, :2], ends[:, 2:], label, color, **style)

    def rule(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        label: str = "",
        color: str = "grey",
        dashed: bool = True,
    ) -> Self:
        """Thin lines across the whole panel: upright at `x`, level at `y`."""
        style = dict(width=1.2, dashed=dashed)
        if x is not None:
            self.segments(x, self.y.start, x, self.y.end, label, color, **style)
        if y is not None:
            self.segments(self.x.start, y, self.x.end, y, label, color, **style)
        return self

    def band(
        self,
        x: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        label: str,
        color: str = "blue",
        opacity: float = 0.2,
    ) -> Self:
        """The region between two curves. Its label should say what it covers."""
        arrays = dict(zip(("x", "y", "y2"), _matched(x, lower, upper), strict=True))
        return self._add("band", arrays, label, color, opacity=opacity)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: str = "",
        color: Color = "ink",
        size: float = 4,
        hollow: bool = False,
        opacity: float = 1,
        edit: str | None = None,
    ) -> Self:
        """Dots of radius `size`. `edit` names the `Observations` control that they show."""
        arrays = dict(zip("xy", _matched(x, y), strict=True))
        style = dict(size=size, hollow=hollow, opacity=opacity, edit=edit)
        return self._add("points", arrays, label, color, **style)

    def handle(
        self, x: float, y: float, drives: tuple[str | None, str | None], color: str = "red"
    ) -> Self:
        """A point to drag. `drives` names the sliders that its x and its y set, or None."""
        return self._add("handle", {"x": x, "y": y}, "", color, drives=drives)

    def bars(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: str = "",
        color: Color = "blue",
        width: ArrayLike = 0.7,
        base: ArrayLike = 0,
        opacity: float = 0.85,
    ) -> Self:
        """Bars from `base` to `y`, centred on `x`, with `width` in the units of x."""
        x, y, half, base = _matched(x, y, np.divide(width, 2), base)
        arrays = {"x": x - half, "x2": x + half, "y": y, "y2": base}
        return self._add("bars", arrays, label, color, opacity=opacity)

    def text(
        self,
        x: ArrayLike,
        y: ArrayLike,
        text: str | Sequence[str],
        color: str = "ink",
        align: Literal["left", "center", "right"] = "center",
    ) -> Self:
        """Words at a point, or one string at each of several points."""
        texts = [text] if isinstance(text, str) else list(text)
        x, y, _ = np.broadcast_arrays(np.ravel(x), np.ravel(y), np.empty(len(texts)))
        return self._add("text", {"x": x, "y": y}, "", color, texts=texts, align=align)

    def heatmap(
        self,
        x: ArrayLike,
        y: ArrayLike,
        values: ArrayLike,
        limits: tuple[float, float],
        label: str = "",
        diverging: bool | None = None,
        smooth: bool = False,
        opacity: float = 0.9,
    ) -> Self:
        """Shade a cell by ``values[i, j]`` at ``(x[j], y[i])``, both evenly spaced on their axes.

        A `diverging` map is blank midway between its `limits`, as it is by default when they are
        opposite numbers. A `smooth` one blends its cells.
        """
        x, y, values = _on_grid(x, y, values)
        low, high = limits
        arrays = {
            "x": _outer_edges(x, self.x),
            "y": _outer_edges(y, self.y),
            "z": np.clip((values - low) / (high - low), 0, 1),
        }
        style = {
            "columns": len(x),
            "limits": [number(low, 3), number(high, 3)],
            "ramp": (HEAT_LOW, HEAT_HIGH),
            "diverging": bool(low == -high) if diverging is None else diverging,
        }
        return self._add("heatmap", arrays, label, "blue", smooth=smooth, opacity=opacity, **style)

    def contour(
        self,
        x: ArrayLike,
        y: ArrayLike,
        values: ArrayLike,
        levels: Sequence[float],
        label: str = "",
        color: str = "ink",
        width: float = 0.8,
        dashed: bool = False,
        opacity: float = 0.6,
    ) -> Self:
        """The curves on which ``values[i, j]``, given at ``(x[j], y[i])``, equals each level."""
        tracer = contourpy.contour_generator(*_on_grid(x, y, values), line_type="Separate")
        curves = [np.asarray(curve) for level in levels for curve in tracer.lines(level)]
        along, up = np.concatenate([np.empty((0, 2)), *curves]).T
        style = dict(width=width, dashed=dashed, opacity=opacity, fill=0)
        lengths = [len(curve) for curve in curves]
        return self._add("line", {"x": along, "y": up}, label, color, lengths=lengths, **style)

    def belief(self, x: ArrayLike, belief: Gaussian, of: str = "f", color: str = "blue") -> Self:
        """The mean of a Gaussian over the values at `x`, inside its pointwise 95% band."""
        lower, upper = belief.interval(0.95)
        self.band(x, lower, upper, f"95% band for {of}", color)
        return self.line(x, belief.mean, "mean", color, width=2.4)

    def draws(self, x: ArrayLike, draws: ArrayLike, label: str = "draws") -> Self:
        """A thin curve for each row of `draws`, each in its own colour."""
        return self.line(x, draws, label, DRAW_COLORS[: len(np.atleast_2d(draws))], width=1.4)

    def ellipse(
        self, pair: Gaussian, mass: float = 0.95, label: str = "", color: str = "blue"
    ) -> Self:
        """The contour of a two-dimensional Gaussian that holds `mass` of its probability."""
        angles = np.linspace(0, 2 * np.pi, 73)
        radius = np.sqrt(-2 * np.log1p(-mass))
        x, y = pair.from_normals(radius * np.column_stack([np.cos(angles), np.sin(angles)])).T
        return self.line(x, y, label, color, width=1.4, fill=0.13)

    def fractions(self, mark: Mark) -> dict[str, Array]:
        """A mark's arrays as fractions of this panel's axes."""
        axes = {"x": self.x, "y": self.y}
        return {
            name: array if name == "z" else axes[name[0]].fraction(array)
            for name, array in mark.arrays.items()
        }


def _matched(*values: ArrayLike) -> tuple[Array, ...]:
    """Broadcast, but pair a column (n, 1), such as a posterior's x, with a vector (n,)."""
    shapes = {np.shape(v) for v in values}
    return np.broadcast_arrays(
        *(np.ravel(v) if np.shape(v)[1:] == (1,) and (np.size(v),) in shapes else v for v in values)
    )


def _on_grid(x: ArrayLike, y: ArrayLike, values: ArrayLike) -> tuple[Array, Array, Array]:
    x, y, values = (np.asarray(array, dtype=float) for array in (x, y, values))
    if values.shape != (y.size, x.size):
        raise ValueError(
            f"{y.size} y and {x.size} x positions need values of shape {(y.size, x.size)}, "
            f"not {values.shape}."
        )
    return x, y, values


def _outer_edges(centres: Array, axis: Axis) -> ArrayLike:
    """Where the first cell starts and the last one ends. A lone cell fills the axis."""
    if len(centres) == 1:
        return [axis.start, axis.end]
    first, last = np.log(centres[[0, -1]]) if axis.log else centres[[0, -1]]
    half = (last - first) / (len(centres) - 1) / 2
    edges = [first - half, last + half]
    return np.exp(edges) if axis.log else edges


def matrix_panel(
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    limit: float,
    title: str = "",
    decimals: int = 2,
    height: int | None = None,
    width: float = 1,
) -> Panel:
    """A small matrix with its entries written out, shaded from −`limit` to `limit`."""
    values = np.reshape(values, (len(rows), len(columns)))
    across = Axis("", -0.5, len(columns) - 0.5, ticks=dict(enumerate(columns)))
    down = Axis("", len(rows) - 0.5, -0.5, ticks=dict(enumerate(rows)))
    panel = Panel(across, down, title, height or min(50 * len(rows), 260), width)
    panel.heatmap(range(len(columns)), range(len(rows)), values, (-limit, limit), opacity=0.6)
    row, column = np.indices(values.shape)
    return panel.text(column, row, [f"{entry:z.{decimals}f}" for entry in values.flat])


class Scene:
    """Rows of panels, above a line of readouts.

    Each row is a panel or a list of panels, which stack on a narrow screen. A readout is a
    string, or a number to be shown to four significant digits.
    """

    def __init__(
        self, *rows: Panel | Sequence[Panel], readouts: Mapping[str, float | str] | None = None
    ) -> None:
        self.rows = [[row] if isinstance(row, Panel) else list(row) for row in rows]
        self.readouts: dict[str, str] = {}
        for name, value in (readouts or {}).items():
            text = value if isinstance(value, str) else number(np.asarray(value).item())
            if "nan" in text.split():
                raise ValueError(f"The readout {name!r} is NaN.")
            self.readouts[name] = text

    @property
    def panels(self) -> list[Panel]:
        """Every panel, in reading order."""
        return [panel for row in self.rows for panel in row]

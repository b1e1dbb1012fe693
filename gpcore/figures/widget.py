"""A figure in JupyterLab: ipywidgets controls, and Python recomputing the scene at each move.

A widget sends one change at a time and merges those made while the kernel is busy, so stale
moves are dropped in the browser.
"""

import math
from typing import Any

import anywidget
import ipywidgets
import numpy as np
import traitlets
from numpy.typing import ArrayLike

from .assets import stylesheet, widget_module
from .controls import Choice, Control, LogSlider, Observations, Slider, Toggle
from .frame import to_frame
from .labels import to_html, to_plain
lazy from .figure import Figure

_SLIDER_STEPS = 400


class View(anywidget.AnyWidget):
    """Draws `frame`, and reports what the reader drags."""

    _esm = widget_module()
    _css = stylesheet()
    description = traitlets.Unicode().tag(sync=True)
    frame: traitlets.Dict = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    dragged: traitlets.Dict = traitlets.Dict().tag(sync=True)  # slider: value, from a handle
    observations: traitlets.Dict = traitlets.Dict().tag(sync=True)  # control: [[x, y], …]


# By default Python echoes each move to the browser, and the new frame would queue behind the echo.
class _LinearSlider(ipywidgets.FloatSlider):
    value = traitlets.CFloat().tag(sync=True, echo_update=False)


class _LogSlider(ipywidgets.FloatLogSlider):
    value = traitlets.CFloat(1).tag(sync=True, echo_update=False)


class LiveFigure(ipywidgets.VBox):
    """The view above its controls. `inputs` holds each control's widget by name."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._paused = figure, False
        self._first_points = {
            name: control.value.T.tolist()
            for name, control in figure.controls.items()
            if isinstance(control, Observations)
        }
        self.inputs = {
            name: _input_for(name, control).add_class("gp-input")
            for name, control in figure.controls.items()
            if name not in self._first_points
        }
        self._first_values = {name: widget.value for name, widget in self.inputs.items()}
        self.view = View(description=figure.description, observations=self._first_points)
        self._redraw()

        for widget in self.inputs.values():
            widget.observe(self._redraw, "value")
        self.view.observe(self._redraw, "observations")
        self.view.observe(self._follow_handle, "dragged")
        reset = ipywidgets.Button(description="Reset").add_class("gp-reset")
        reset.on_click(lambda _: self.reset())
        controls = ipywidgets.Box([*self.inputs.values(), reset]).add_class("gp-controls")
        super().__init__([self.view, controls] if figure.controls else [self.view])
        self.add_class("gp-figure")

    def reset(self) -> None:
        """Put every control and observation back where it began."""
        self._set_together(self._first_values, self._first_points)

    def _follow_handle(self, change: Any) -> None:
        values = {}
        for name, value in change.new["values"].items():
            control = self._figure.controls[name]
            if isinstance(control, Slider):
                values[name] = value
            elif direction := change.new["direction"]:  # an arrow key goes to the next stop
                position = self.inputs[name].value + direction
                values[name] = min(max(position, 0), len(control.stops) - 1)
            else:
                values[name] = int(np.argmin(np.abs(np.array(control.stops) - value)))
        self._set_together(values, self.view.observations)

    def _set_together(self, values: dict[str, Any], observations: dict[str, Any]) -> None:
        self._paused = True
        for name, value in values.items():
            self.inputs[name].value = value
        self.view.observations = observations
        self._paused = False
        self._redraw()

    def _redraw(self, _change: Any = None) -> None:
        if self._paused:
            return
        values = {
            name: np.array(points, dtype=float).reshape(-1, 2).T
            for name, points in self.view.observations.items()
        }
        for name, widget in self.inputs.items():
            values[name] = _value_of(self._figure.controls[name], widget.value)
        try:
            frame = to_frame(self._figure(**values))
        except Exception as error:  # whatever a student's code raises belongs in the figure
            self.view.error = f"{type(error).__name__}: {error}"
            return
        arrays = [values.astype("<f4").tobytes() for _, values in frame.arrays]
        with self.view.hold_sync():
            self.view.frame = {"rows": frame.rows, "readouts": frame.readouts, "arrays": arrays}
            self.view.error = ""


def _input_for(name: str, control: Control) -> ipywidgets.ValueWidget:
    """A slider holds its value; any other widget holds the position of its stop."""
    # ipywidgets strips <sub> and <sup>, so figure.css styles <i> and <b> to stand in for them.
    label = to_html(control.label(name)).replace("sub>", "i>").replace("sup>", "b>")
    shared = {"description": label, "description_allow_html": True}
    if isinstance(control, Slider):
        kind = _LogSlider if isinstance(control, LogSlider) else _LinearSlider
        low, start, high = _on_track(control, [control.low, control.value, control.high])
        # The browser rounds a slider to whole steps from its low end, so the start must be one.
        reach = start - low or high - low
        step = reach / math.ceil(_SLIDER_STEPS * reach / (high - low))
        return kind(control.value, min=low, max=high, step=step, readout_format=".3g", **shared)
    if isinstance(control, Toggle):
        return ipywidgets.Checkbox(control.value, indent=False, **shared)
    options = [(to_plain(text), i) for i, text in enumerate(control.names)]
    kind = ipywidgets.ToggleButtons if isinstance(control, Choice) else ipywidgets.SelectionSlider
    return kind(options=options, value=control.start, **shared)


def _value_of(control: Control, held: Any) -> Any:
    """The argument for what a widget holds. A slider within half a step of a stop is at the stop,
    so that it can reach the very values that the book's page shows."""
    if not isinstance(control, Slider):
        return control.stops[held]
    stops = _on_track(control, control.stops)
    gaps = np.abs(stops - _on_track(control, held))
    at_a_stop = gaps.min() <= 0.5 * np.ptp(stops) / _SLIDER_STEPS
    return control.stops[gaps.argmin()] if at_a_stop else held


def _on_track(slider: Slider, values: ArrayLike) -> np.ndarray:
    values = np.asarray(values)
    return np.log10(values) if isinstance(slider, LogSlider) else values

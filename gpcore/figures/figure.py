"""A figure: one function from control values to a scene, shown in whichever way suits."""

import base64
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._site import asset_folder
from ..linalg import one_thread
from .controls import Control
from .labels import to_plain
from .page import to_page
from .scene import Panel, Scene
from .still import WIDTH, to_png
from .widget import LiveFigure

type Drawing = Callable[..., Scene | Panel]


class Figure:
    """Made by `figure`. Display it, or call it to get the scene at any values of its controls."""

    def __init__(self, function: Drawing, description: str, controls: dict[str, Control]) -> None:
        self.name, self.description, self.controls = function.__name__, description, controls
        self._function = function
        for name, control in controls.items():
            if not isinstance(control, Control):
                raise ValueError(f"{name} must be a control, such as a Slider, not {control!r}.")
        try:
            inspect.signature(function).bind(**controls)
        except TypeError as error:
            raise ValueError(
                f"The controls do not match {self.name}'s arguments: {error}"
            ) from None

    def __call__(self, **values: Any) -> Scene:
        """The scene at these values, with the other controls where they start."""
        starting = {name: control.value for name, control in self.controls.items()}
        with one_thread():
            drawn = self._function(**starting | values)
        if not isinstance(drawn, Scene | Panel):
            raise ValueError(f"{self.name} must return a Scene or a Panel, not {drawn!r}.")
        return drawn if isinstance(drawn, Scene) else Scene(drawn)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        scene = self()
        png = to_png(scene)
        bundle: dict[str, Any] = {
            "text/plain": _summary(self.description, scene),
            "image/png": base64.b64encode(png).decode(),
        }
        if folder := asset_folder():
            with one_thread():
                bundle["text/html"] = to_page(self, png, folder)
        else:
            bundle = LiveFigure(self)._repr_mimebundle_() | bundle
        return bundle, {"image/png": {"width": WIDTH, "alt": self.description}}


def figure(description: str, /, **controls: Control) -> Callable[[Drawing], Figure]:
    """Turn a function that returns a `Scene` or a `Panel` into a live figure.

    `description` says in words what the figure shows, for readers who cannot see it. Each
    keyword gives the control for the function's argument of that name.

    >>> from gpcore.figures import LogSlider
    >>> x = np.linspace(-3, 3, 100)
    >>> @figure("A bump, as wide as the lengthscale.", lengthscale=LogSlider(0.1, 10, 1))
    ... def bump(lengthscale):
    ...     panel = Panel(("x", -3, 3), ("height", 0, 1))
    ...     return panel.line(x, np.exp(-0.5 * (x / lengthscale) ** 2))
    >>> len(bump(lengthscale=2).panels)
    1
    """
    return lambda function: Figure(function, description, controls)


def _summary(description: str, scene: Scene) -> str:
    """The scene in words and rounded numbers, so that a notebook test notices when it changes."""
    lines = [description]
    lines += [to_plain(f"{name} = {value}") for name, value in scene.readouts.items()]
    for panel in scene.panels:
        for mark in panel.marks:
            at = panel.fractions(mark)
            thirds = [part.mean() for part in np.array_split(at.get("z", at["y"]), 3) if part.size]
            # Rounding at an odd threshold keeps exact halves from falling either way.
            heights = " ".join(f"{np.floor(100 * third + 0.4877):.0f}%" for third in thirds)
            lines.append(f"{to_plain(mark.label) or mark.kind}: {heights}")
            lines += [to_plain("  ".join(mark.style["texts"]))] if mark.kind == "text" else []
    return "\n".join(lines)

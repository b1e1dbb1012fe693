"""A figure on the built page: every state is computed now, and the page looks them up."""

import hashlib
import html
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path

from .._site import ASSET_URL
from .controls import Choice, Control, Observations, Slider, Toggle
from .frame import Frame, to_frame
from .labels import to_html
from .packing import MAX_BYTES, pack
lazy from .figure import Figure

MAX_STATES = 10_000
_DATA_SCRIPT = 'document.currentScript.packed="{}";'


def to_page(figure: Figure, still: bytes, folder: Path) -> str:
    """Write the figure's data and picture into `folder`, and return the HTML that shows them."""
    try:
        script = _DATA_SCRIPT.format(pack(_every_frame(figure), MAX_BYTES - len(_DATA_SCRIPT)))
    except ValueError as error:
        raise ValueError(f"The figure {figure.name!r} cannot go in the book: {error}") from error
    stem = f"{figure.name}-{hashlib.sha256(script.encode() + still).hexdigest()[:10]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{stem}.js").write_text(script, encoding="ascii")
    (folder / f"{stem}.png").write_bytes(still)

    controls = "".join(
        _control_html(name, control)
        for name, control in figure.controls.items()
        if not isinstance(control, Observations)
    )
    if controls:
        reset = '<button type="reset" class="gp-reset">Reset</button>'
        controls = f'<form class="gp-controls" autocomplete="off">{controls}{reset}</form>'
    description = html.escape(figure.description)
    return (
        f'<div class="gp-figure" role="group" aria-label="{description}" data-name="{figure.name}" '
        f'data-states="{ASSET_URL}/{stem}.js" data-first="{pack([to_frame(figure())])}">'
        f'<img class="gp-still" src="{ASSET_URL}/{stem}.png" alt="{description}" loading="lazy">'
        f'<div class="gp-view"></div>{controls}</div>'
    )


def _every_frame(figure: Figure) -> Iterator[Frame]:
    """The last control varies fastest."""
    counts = [len(control.stops) for control in figure.controls.values()]
    if math.prod(counts) > MAX_STATES:
        raise ValueError(
            f"its controls make {' × '.join(map(str, counts))} = {math.prod(counts):,} states, "
            f"and the limit is {MAX_STATES:,}. Use fewer controls or fewer stops."
        )
    for positions in itertools.product(*map(range, counts)):
        chosen = list(zip(figure.controls.items(), positions, strict=True))
        try:
            frame = to_frame(figure(**{name: control.stops[i] for (name, control), i in chosen}))
            _refuse_empty_panels(frame)
        except ValueError as error:
            where = ", ".join(f"{name} = {control.names[i]}" for (name, control), i in chosen)
            raise ValueError(f"at {where or 'its only state'}: {error}") from error
        yield frame


def _refuse_empty_panels(frame: Frame) -> None:
    def in_view(mark: dict) -> bool:
        arrays = mark["arrays"]
        heights = [frame.arrays[arrays[name]][1] for name in ("y", "y2") if name in arrays]
        return any((h >= 0).any() for h in heights) and any((h <= 1).any() for h in heights)

    for number, panel in enumerate(itertools.chain(*frame.rows), start=1):
        if not any(map(in_view, panel["marks"])):
            raise ValueError(f"Panel {number} has nothing within its axes.")


def _control_html(name: str, control: Control) -> str:
    label, names = to_html(control.label(name)), [to_html(text) for text in control.names]
    tag = f'class="gp-control" data-control="{name}" data-count="{len(names)}"'
    if isinstance(control, Toggle):
        box = f'<input type="checkbox" name="{name}"{" checked" * control.start}>'
        return f'<div {tag}><label class="gp-toggle">{box}<span>{label}</span></label></div>'
    if isinstance(control, Choice):
        buttons = "".join(
            f'<label><input type="radio" name="{name}" value="{i}"'
            f"{' checked' * (i == control.start)}><span>{text}</span></label>"
            for i, text in enumerate(names)
        )
        return f"<fieldset {tag}><legend>{label}</legend>{buttons}</fieldset>"
    numeric = isinstance(control, Slider) or all(isinstance(v, int | float) for v in control.stops)
    stops = html.escape(json.dumps({"names": names, "values": control.stops if numeric else []}))
    return (
        f'<label {tag} data-stops="{stops}"><span>{label}</span>'
        f'<span class="gp-value" aria-hidden="true">{names[control.start]}</span>'
        f'<input type="range" name="{name}" min="0" max="{len(names) - 1}" value="{control.start}">'
        "</label>"
    )

"""The figures of the built book."""

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from gpcore.figures import Choice, Figure, Observations, Slider, Toggle
from gpcore.figures.frame import to_frame
from gpcore.figures.packing import MAX_BYTES
from tests.browser.drawing import assert_shows, read
from tools.browsing import wake
from tools.paths import BOOK

CHAPTERS = sorted(path.stem for path in BOOK.glob("[0-9]*.ipynb"))
HYPERPARAMETERS = {"lengthscale", "sigma_f", "sigma_n"}


def open_chapter(page, site, name):
    page.goto((site / f"book/{name}.html").as_uri())
    return page.locator(".gp-figure")


def move(shown, name, control, position):
    inputs = shown.locator(f"input[name={name}]")
    if isinstance(control, Toggle):
        inputs.set_checked(bool(position))
    elif isinstance(control, Choice):
        inputs.nth(position).check()
    else:
        inputs.fill(str(position))


@pytest.mark.parametrize("name", ["intro", *CHAPTERS])
def test_every_control_changes_the_drawing_to_pythons(name, site, page, chapter):
    cells = [c for c in nbformat.read(BOOK / f"{name}.ipynb", 4).cells if c.cell_type == "code"]
    figures = {i: v for i, v in chapter(name)["Out"].items() if isinstance(v, Figure)}
    assert len(figures) >= (1 if name == "intro" else 2)
    assert any(figure.controls.keys() >= HYPERPARAMETERS for figure in figures.values())

    on_page = open_chapter(page, site, name).all()
    for shown, (cell, figure) in zip(on_page, figures.items(), strict=True):
        varies_by_run = "nbval-ignore-output" in cells[cell - 1].metadata.get("tags", [])
        wake(shown)
        assert (site / "book" / shown.get_attribute("data-states")).stat().st_size <= MAX_BYTES
        first = read(shown)
        for argument, control in figure.controls.items():
            if isinstance(control, Observations):
                continue
            assert argument not in HYPERPARAMETERS or len(control.stops) >= 9
            changed = False
            for end in {0, len(control.stops) - 1}:
                move(shown, argument, control, end)
                drawn = read(shown)
                changed |= drawn != first
                if not varies_by_run:
                    assert_shows(drawn, figure(**{argument: control.stops[end]}))
            assert changed, f"{argument} does nothing to {figure.name}"
            move(shown, argument, control, control.start)


@pytest.mark.parametrize("name", ["intro", *CHAPTERS])
def test_figures_take_what_only_jupyterlab_can_give(name, chapter):
    """Values between a slider's stops, and any number of observations, some at one place."""
    rng = np.random.default_rng(0)

    def any_value(control, count):
        if isinstance(control, Observations):
            return control.value[:, rng.integers(control.value.shape[1], size=count)]
        if isinstance(control, Slider):
            positions = np.arange(len(control.stops))
            return float(np.interp(rng.uniform(0, positions[-1]), positions, control.stops))
        return control.stops[rng.integers(len(control.stops))]

    for figure in chapter(name)["Out"].values():
        for count in (0, 1, 2, 5, 12) if isinstance(figure, Figure) else ():
            values = {key: any_value(control, count) for key, control in figure.controls.items()}
            assert to_frame(figure(**values)).arrays, figure.name


def test_data_load_only_as_a_figure_nears_the_screen(site, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    figures = open_chapter(page, site, "01-conditioning")
    wake(figures.first)
    assert not any("one_reading" in url and url.endswith(".js") for url in requested)
    expect(figures.last.locator("path").first).to_be_attached()  # its first state is in the page
    wake(figures.last)
    assert any("one_reading" in url and url.endswith(".js") for url in requested)


def test_only_marks_that_change_are_redrawn(site, page):
    shown = open_chapter(page, site, "intro").first
    wake(shown)
    shown.evaluate("""(figure) => {
      window.touched = new Set();
      new MutationObserver((changes) => changes.forEach((c) => touched.add(c.target.localName)))
        .observe(figure, { subtree: true, attributes: true });
    }""")
    shown.locator("input[name=lengthscale]").fill("0")
    expect(shown.locator("circle").first).to_be_attached()
    assert {"path", "circle"} & set(page.evaluate("[...touched]")) == {"path"}


def test_keyboard_drag_and_reset(site, page, chapter):
    figure = chapter("01-conditioning")["slice_through"]
    shown = open_chapter(page, site, "01-conditioning").nth(2)
    wake(shown)
    mean = shown.locator("dd").first

    shown.locator("input[name=rho]").press("ArrowLeft")
    expect(shown.locator("input[name=rho]")).to_have_attribute("aria-valuetext", "0.8")
    shown.locator(".gp-handle").press("ArrowUp")
    assert_shows(read(shown), figure(observed=1.8, rho=0.8))

    plot = shown.locator(".gp-plot").first
    box = plot.bounding_box()  # x₂ runs from −4 to 4, so three quarters of the way down is −2
    target = {"x": box["width"] / 2, "y": 0.75 * box["height"]}
    shown.locator(".gp-handle").drag_to(plot, target_position=target)
    expect(mean).to_have_text("−1.6")

    shown.get_by_role("button", name="Reset").click()
    expect(mean).to_have_text("1.36")


def test_a_finger_moves_handles_and_sliders(site, new_page):
    page = new_page(has_touch=True, is_mobile=True, viewport={"width": 375, "height": 800})
    shown = open_chapter(page, site, "01-conditioning").nth(2)
    wake(shown)
    handle, plot = shown.locator(".gp-handle"), shown.locator(".gp-plot").first
    plot.scroll_into_view_if_needed()
    grip, box = handle.bounding_box(), plot.bounding_box()
    x, start = grip["x"] + grip["width"] / 2, grip["y"] + grip["height"] / 2
    session = page.context.new_cdp_session(page)
    for kind, y in [("Start", start), ("Move", start + 30), ("Move", box["y"] + box["height"] / 2)]:
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(shown.locator("dd").first).to_have_text("0")

    shown.locator("input[name=rho]").tap()  # in the middle, where ρ = 0
    expect(shown.locator("dd").nth(1)).to_have_text("1")

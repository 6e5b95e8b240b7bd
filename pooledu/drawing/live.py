"""An explorer as ipywidgets, redrawn by Python at every change."""

import functools
from html import escape
from typing import Any

import ipywidgets as widgets

from pooledu.drawing import svg
from pooledu.drawing.model import Control, Model
from pooledu.drawing.scene import Scene


def _classed(widget: Any, name: str) -> Any:
    widget.add_class(name)
    return widget


def _input(control: Control) -> Any:
    if control.kind == "checkbox":
        return widgets.Checkbox(bool(control.start), description=control.name)
    kind = widgets.SelectionSlider if control.kind == "slider" else widgets.Dropdown
    options = list(zip(control.labels, range(len(control.choices)), strict=True))
    return kind(options=options, value=control.start, description=control.name)


class Panel:
    """One grid: its title, its picture, and clear buttons over the cells that can be picked."""

    def __init__(self) -> None:
        self.title = _classed(widgets.HTML(), "pooledu-title")
        self.picture = widgets.HTML()
        self.buttons = _classed(widgets.GridBox(), "pooledu-buttons")
        board = _classed(widgets.Box([self.picture, self.buttons]), "pooledu-board")
        self.widget = _classed(widgets.VBox([self.title, board]), "pooledu-panel")


class LiveExplorer:
    def __init__(self, model: Model, scene: Scene) -> None:
        self._model, self._scene = model, scene
        self._busy = False  # true while the explorer moves its own controls
        self._panels: list[Panel] = []
        self._buttons: list[Any] = []

        self._inputs = [_input(control) for control in model.controls]
        for number, control in enumerate(self._inputs):
            control.observe(functools.partial(self._on_move, number), "value")
        self._picker = widgets.IntSlider(0, max=scene.picks - 1, description=model.picked)
        self._picker.observe(self._on_pick, "value")

        controls = _classed(widgets.Box([*self._inputs, self._picker]), "pooledu-controls")
        self._grids = _classed(widgets.Box(), "pooledu-grids")
        self._text = _classed(widgets.HTML(), "pooledu-text")
        hint = _classed(widgets.HTML(svg.stylesheet() + model.hint), "pooledu-hint")
        self.widget = _classed(widgets.VBox([controls, hint, self._grids, self._text]), "pooledu")
        self._paint()

    def _on_pick(self, _: object) -> None:
        if not self._busy:
            self._paint()

    def _on_move(self, moved: int, _: object) -> None:
        if self._busy:
            return
        state, scene = self._model.settle(tuple(int(i.value) for i in self._inputs), moved)
        if isinstance(scene, str):
            self._picker.disabled, self._grids.children = True, ()
            self._text.value = svg.paragraph(scene)
            return
        self._busy = True
        try:
            for control, choice in zip(self._inputs, state, strict=True):
                control.value = type(control.value)(choice)
            self._scene, self._picker.max, self._picker.disabled = scene, scene.picks - 1, False
        finally:
            self._busy = False
        self._paint()

    def _paint(self) -> None:
        scene, pick = self._scene, self._scene.pick(self._picker.value)
        self._panels += [Panel() for _ in scene.grids[len(self._panels) :]]
        self._buttons += map(self._button, range(len(self._buttons), scene.picks))
        for number, (grid, panel) in enumerate(zip(scene.grids, self._panels, strict=False)):
            under, over = svg.layers(grid)
            panel.title.value = escape(grid.title)
            panel.picture.value = "".join(under + svg.marks_on(number, grid, pick.marks) + over)
            panel.buttons.layout.grid_template_columns = f"repeat({grid.shape[1]}, 1fr)"
            panel.buttons.children = (
                self._buttons[: scene.picks] if number == scene.pickable else ()
            )
        self._grids.children = [panel.widget for panel in self._panels[: len(scene.grids)]]
        self._text.value = "".join(map(svg.paragraph, [scene.summary, *pick.lines]))

    def _button(self, number: int) -> Any:
        button = widgets.Button(tooltip=f"{self._model.picked} {number}")
        button.on_click(lambda _: setattr(self._picker, "value", number))
        return button

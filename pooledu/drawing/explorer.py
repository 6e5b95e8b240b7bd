"""An explorer: controls, and a function that draws a scene for their values.

A notebook cell returns it as HTML, which explorer.js brings to life. Python draws everything, and
the script only shows it.
"""

import functools
import itertools
import json
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from pooledu.drawing import notebook, svg
from pooledu.drawing.palette import STYLES
from pooledu.drawing.scene import Pick, Scene

State = tuple[int, ...]  # for each control, the number of its current choice

SLIDER = "<input type='range' min='0' max='{}' value='0' autocomplete='off'><output></output>"


@dataclass(frozen=True)
class Control:
    name: str
    choices: Sequence[Any]
    start: Any  # one of the choices

    @property
    def labels(self) -> list[str]:
        return [str(choice) for choice in self.choices]


@dataclass(eq=False, repr=False)
class Explorer:
    """Shows itself when it is the last thing in a notebook cell."""

    controls: Sequence[Control]
    draw: Callable[..., Scene]  # takes the controls by name; ValueError if they are invalid
    picked: str = "output"  # what the last slider picks
    hint: str = "Press play, or pick an output."
    # Where a failure is the thing to be seen, this puts it in words, and no control gives way.
    explain: Callable[[Exception], str] | None = None

    def __post_init__(self) -> None:
        self._id = uuid.uuid4().hex
        self._first = self.scene(self.start)  # bad settings fail here, not when it is shown

    @property
    def start(self) -> State:
        return tuple(control.choices.index(control.start) for control in self.controls)

    def states(self) -> Iterator[State]:
        return itertools.product(*(range(len(control.choices)) for control in self.controls))

    def scene(self, state: State) -> Scene:
        chosen = zip(self.controls, state, strict=True)
        return self.draw(**{control.name: control.choices[i] for control, i in chosen})

    @functools.cached_property
    def widget(self) -> Any:
        from pooledu.drawing.widget import ExplorerWidget  # late, since a web page needs none

        widget = ExplorerWidget(key=self._id, html=self._html())
        widget.on_msg(self._answer)
        return widget

    def _answer(self, widget: Any, asked: dict[str, Any], buffers: object) -> None:
        frame = Frames(self).after_a_move(tuple(asked["state"]), asked["moved"])
        widget.send(frame | {"number": asked["number"]})

    def __repr__(self) -> str:
        names = ", ".join(control.name for control in self.controls)
        lines = [*map(str, self._first.grids), self._first.summary, *self._first.pick(0).lines]
        return "\n".join([f"Explorer of {names}. Run this cell to use it.", *filter(None, lines)])

    _ipython_display_ = notebook.display

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if os.environ.get("POOLEDU_STATIC") == "1":  # the book's build sets it
            return {"text/plain": repr(self), "text/html": self._html(with_every_frame=True)}
        # Jupyter links the HTML to a widget that is never shown, so a saved notebook keeps its
        # picture, where a shown one would become an error. Colab and VS Code load only those shown.
        if "JPY_SESSION_NAME" in os.environ and "google.colab" not in sys.modules:
            return {"text/plain": repr(self), "text/html": self.widget.html}
        view = {"model_id": self.widget.model_id, "version_major": 2, "version_minor": 0}
        return {"text/plain": repr(self), "application/vnd.jupyter.widget-view+json": view}

    def _html(self, with_every_frame: bool = False) -> str:
        frames = Frames(self)
        if with_every_frame:
            data = frames.every() | {"start": self.start}
        else:
            data = frames.one(self.start, self._first) | {"key": self._id}
        data["labels"] = [control.labels for control in self.controls]
        payload = json.dumps(data, separators=(",", ":")).replace("</", "<\\/")
        controls = "".join(_labelled(control.name, _input(control)) for control in self.controls)
        rich = (
            f"<div class='pooledu{' pooledu-static' if with_every_frame else ''}' "
            "data-lm-suppress-shortcuts='true'>"
            f"<div class='pooledu-controls'>{controls}</div><div class='pooledu-player'>"
            "<button type='button' class='pooledu-play'>Play</button>"
            f"{_labelled(self.picked, SLIDER.format(0))}"
            "<button type='button' class='pooledu-zoom' hidden>Enlarge</button></div>"
            "<div class='pooledu-notice' role='status'></div>"
            "<div class='pooledu-stage'><div class='pooledu-grids'></div>"
            "<div class='pooledu-text' aria-live='polite'></div></div>"
            f"<div class='pooledu-footer'></div><div class='pooledu-hint'>{self.hint}</div>"
            "<noscript>This explorer needs JavaScript.</noscript>"
            f"<script type='application/json'>{payload}</script><script>{{"
            f"{notebook.asset('explorer.js')}explore(document.currentScript.parentElement)"
            "}</script></div>"
        )
        return notebook.output(rich, self._still(), "grids", "source", "explorer")

    def _still(self) -> str:
        scene, pick = self._first, self._first.pick(0)
        picture = notebook.with_images("".join(svg.panels(scene.grids, pick.marks)))
        text = paragraphs(*pick.lines, scene.summary)
        return f"{picture}{text}<p><em>Run this cell to get the explorer's controls.</em></p>"


def paragraphs(*texts: str) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


class Frames:
    """A frame is what is shown for one state of the controls, with every pick in it."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._scenes: dict[State, Scene | Exception] = {}
        self._numbers: dict[str, int] = {}
        self._pieces: list[Any] = []

    def every(self) -> dict[str, Any]:
        """For a web page. An invalid state names its stand-in, for each control that may move."""
        frames = {}
        for state in self._explorer.states():
            frame = self._frame(state, self._scene(state))
            if "grids" not in frame:
                frame["instead"] = [self._settled(state, moved) for moved in range(len(state))]
            frames[",".join(map(str, state))] = frame
        return {"frames": frames, "pieces": self._pieces}

    def one(self, state: State, scene: Scene | Exception) -> dict[str, Any]:
        return {"frame": self._frame(state, scene), "pieces": self._pieces}

    def after_a_move(self, wanted: State, moved: int) -> dict[str, Any]:
        state = self._settled(wanted, moved)
        return self.one(state, self._scene(state))

    def _scene(self, state: State) -> Scene | Exception:
        if state not in self._scenes:
            try:
                self._scenes[state] = self._explorer.scene(state)
            except Exception as error:  # raised from a widget, it would be seen by nobody
                self._scenes[state] = error
        return self._scenes[state]

    def _settled(self, wanted: State, moved: int) -> State:
        """If the settings are invalid, the other controls give way, as little as they can."""
        if self._explorer.explain or not isinstance(self._scene(wanted), ValueError):
            return wanted
        others = [state for state in self._explorer.states() if state[moved] == wanted[moved]]
        others.sort(key=lambda state: sum(abs(a - b) for a, b in zip(state, wanted, strict=True)))
        return next((state for state in others if isinstance(self._scene(state), Scene)), wanted)

    def _frame(self, state: State, scene: Scene | Exception) -> dict[str, Any]:
        if isinstance(scene, Exception):
            message = (self._explorer.explain or str)(scene)
            return {"state": state, "error": self._stored(escape(message))}
        return {
            "state": state,
            "grids": self._joined(svg.panels(scene.grids)),
            "summary": self._stored(paragraphs(scene.summary)),
            "footer": self._stored(scene.footer),
            "pickable": scene.pickable,
            "stacked": scene.stacked,
            "filling": list(scene.filling),
            "idle": [control.name in scene.idle for control in self._explorer.controls],
            "picks": [self._pick(scene, scene.pick(n)) for n in range(scene.picks)],
        }

    def _pick(self, scene: Scene, pick: Pick) -> int:
        marks = [self._joined(svg.marks_on(*pair, pick.marks)) for pair in enumerate(scene.grids)]
        links = [(link.source, link.target, STYLES[link.style].colour) for link in pick.links]
        text = self._joined(map(paragraphs, pick.lines))
        return self._stored([text, marks, self._stored(links), self._stored(pick.window)])

    def _joined(self, texts: Iterable[str]) -> int:
        return self._stored([self._stored(text) for text in texts])

    def _stored(self, piece: Any) -> int:
        number = self._numbers.setdefault(json.dumps(piece), len(self._pieces))
        if number == len(self._pieces):
            self._pieces.append(piece)
        return number


def _labelled(name: str, control: str) -> str:
    return f"<label><span>{escape(name)}</span>{control}</label>"


def _input(control: Control) -> str:
    """With autocomplete, a browser's Back would restore the controls but not the picture."""
    if [repr(choice) for choice in control.choices] == ["False", "True"]:
        return "<input type='checkbox' autocomplete='off'>"
    if all(type(choice) is int for choice in control.choices):
        return SLIDER.format(len(control.choices) - 1)
    options = "".join(f"<option>{escape(label)}</option>" for label in control.labels)
    return f"<select autocomplete='off'>{options}</select>"

"""An explorer as self-contained HTML. Python draws every scene; the script only shows them.

Scenes share most of their SVG, so each distinct piece is stored once and named by its number.
"""

import json
from collections.abc import Iterable
from html import escape
from typing import Any

from pooledu.drawing import svg
from pooledu.drawing.model import Control, Model
from pooledu.drawing.scene import Scene


def data(model: Model) -> dict[str, Any]:
    pieces: dict[str, int] = {}

    def stored(texts: Iterable[str]) -> list[int]:
        return [pieces.setdefault(text, len(pieces)) for text in texts]

    def frame(scene: Scene | str) -> dict[str, Any]:
        if isinstance(scene, str):
            return {"summary": stored([svg.paragraph(scene)])}
        return {
            "summary": stored([svg.paragraph(scene.summary)]),
            "grids": [[escape(g.title), *map(stored, svg.layers(g))] for g in scene.grids],
            "pickable": scene.pickable,
            "columns": scene.grids[scene.pickable].shape[1],
            "picks": [
                [stored(map(svg.paragraph, pick.lines))]
                + [stored(svg.marks_on(*pair, pick.marks)) for pair in enumerate(scene.grids)]
                for pick in map(scene.pick, range(scene.picks))
            ],
        }

    frames = [{"state": s, **frame(model.scene_or_error(s))} for s in model.states()]
    labels = [control.labels for control in model.controls]
    return {"labels": labels, "start": model.start, "frames": frames, "pieces": list(pieces)}


def _slider(last: int) -> str:
    return f"<input type='range' min='0' max='{last}' value='0'><output></output>"


def _input(control: Control) -> str:
    if control.kind == "menu":
        return (
            f"<select>{''.join(f'<option>{escape(t)}</option>' for t in control.labels)}</select>"
        )
    return (
        "<input type='checkbox'>"
        if control.kind == "checkbox"
        else _slider(len(control.choices) - 1)
    )


def page(model: Model) -> str:
    inputs = [(control.name, _input(control)) for control in model.controls]
    inputs.append((model.picked, _slider(0)))
    labels = "".join(f"<label><span>{escape(name)}</span>{html}</label>" for name, html in inputs)
    payload = json.dumps(data(model), separators=(",", ":")).replace("</", "<\\/")
    return (
        f"<div class='pooledu pooledu-static'>{svg.stylesheet()}"
        f"<div class='pooledu-controls'>{labels}</div><div class='pooledu-hint'>{model.hint}</div>"
        "<div class='pooledu-grids'></div><div class='pooledu-text' aria-live='polite'></div>"
        "<noscript>This explorer needs JavaScript.</noscript>"
        f"<script type='application/json'>{payload}</script>"
        f"<script>{svg.asset('explorer.js')}</script></div>"
    )

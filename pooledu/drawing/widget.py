"""The line from an explorer in the browser to Python."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from pooledu.drawing import notebook


class ExplorerWidget(anywidget.AnyWidget):
    _esm = notebook.asset("explorer.js") + notebook.asset("widget.js")
    key = traitlets.Unicode().tag(sync=True)
    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, frame_after: Callable[..., dict[str, Any]], **traits: str) -> None:
        super().__init__(**traits)
        self._frame_after = frame_after
        self.on_msg(self._answer)

    def _answer(self, _: object, asked: dict[str, Any], buffers: object) -> None:
        frame = self._frame_after(tuple(asked["state"]), asked["moved"])
        self.send(frame | {"number": asked["number"]})

"""The line from an explorer in the browser to Python."""

import anywidget
import traitlets

from pooledu.drawing import notebook


class ExplorerWidget(anywidget.AnyWidget):
    _esm = notebook.asset("explorer.js") + notebook.asset("widget.js")
    key = traitlets.Unicode().tag(sync=True)
    html = traitlets.Unicode().tag(sync=True)

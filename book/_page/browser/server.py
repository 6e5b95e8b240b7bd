"""Answer the page's requests. Each one, and each reply, is JSON."""

import json
from typing import Any

from book._page.browser import answers, playground
from book._page.browser.shims.absent import NOT_HERE
from pooledu.drawing import sheet
from pooledu.drawing.explorer import Explorer, Frames
from pooledu.exercises import Feedback

SIGNS_OF_A_LACK = (NOT_HERE, "ModuleNotFoundError")
PLAYGROUNDS = {"launches": playground.launches, "windows": playground.windows}
NO_TRACE = sheet.Sheet([sheet.paragraph("No thread has run, so there is nothing to step through.")])

# By editor, its last request and the explorers that it gave.
_on_show: dict[str, tuple[dict[str, Any], list[Explorer]]] = {}


def reply(request: str) -> str:
    asked = json.loads(request)
    editor = asked.get("exercise") or asked.get("playground")
    number, state, moved = (asked.pop(key, None) for key in ("explorer", "state", "moved"))
    # After Stop, a new Python has to make the explorer again before it can move it.
    if number is None or editor not in _on_show or _on_show[editor][0] != asked:
        shown = _shown(asked)
        _on_show[editor] = asked, [each for each in shown if isinstance(each, Explorer)]
    if number is not None:
        return json.dumps(Frames(_on_show[editor][1][number]).after_a_move(tuple(state), moved))
    html = "".join(e._html() if isinstance(e, Explorer) else e._repr_html_() for e in shown)
    passed = isinstance(shown[0], Feedback) and shown[0].passed
    lacks = any(sign in repr(each) for each in shown for sign in SIGNS_OF_A_LACK)
    return json.dumps({"html": html, "passed": passed, "needsNotebook": lacks})


def _shown(asked: dict[str, Any]) -> playground.Shown:
    match asked:
        case {"exercise": name, "source": source, "trace": True}:
            feedback, report = answers.check(name, source, trace=True)
            return [feedback, report._explorer if report else NO_TRACE]
        case {"exercise": name, "source": source}:
            return [answers.check(name, source)[0]]
        case {"playground": name, "source": source}:
            return PLAYGROUNDS[name](source)
    raise ValueError(f"This is no request: {str(asked)[:200]}")

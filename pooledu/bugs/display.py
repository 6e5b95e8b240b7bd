"""How an exhibit shows itself: the call, the answers side by side, the diff and the evidence."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pooledu.drawing import sheet
from pooledu.drawing.tables import Answer, side_by_side

if TYPE_CHECKING:
    from pooledu.bugs.exhibit import Exhibit


def outcome(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What the function returns, or how it refuses: some bugs and some fixes are errors."""
    try:
        return function(*args, **kwargs)
    except (TypeError, ValueError) as error:
        return error


def same(a: Any, b: Any) -> bool:
    if isinstance(a, Exception) or isinstance(b, Exception):
        return type(a) is type(b)
    return np.array_equal(a, b, equal_nan=True)


def _answer(result: Any) -> Answer:
    if isinstance(result, Exception):
        return f"{type(result).__name__}: {result}"
    if isinstance(result, tuple):
        return dict(zip(("values", "indices"), map(np.asarray, result), strict=True))
    return {"": np.asarray(result)}


def _verdict(result: Any, right: Any) -> str:
    if same(result, right):
        return "right"
    return "refuses" if isinstance(result, Exception) else "wrong"


def _call(arguments: Mapping[str, Any]) -> sheet.Block:
    def shown(value: Any) -> str:
        if not isinstance(value, np.ndarray):
            return repr(value)
        corners = np.array2string(value, separator=", ", threshold=40, edgeitems=2)
        return " ".join(corners.split()) + (f" of shape {value.shape}" if value.size > 40 else "")

    return sheet.code(", ".join(f"{name}={shown(value)}" for name, value in arguments.items()))


def comparison_sheet(bug: "Exhibit", arguments: Mapping[str, Any]) -> sheet.Sheet:
    old, new = outcome(bug.before, **arguments), outcome(bug.after, **arguments)
    if isinstance(old, Exception) and isinstance(new, Exception):
        raise new  # the fault is in the call, not in either side
    tables = side_by_side({"before": _answer(old), "after": _answer(new)})
    verdict = [sheet.paragraph("They agree.")] if same(old, new) else []
    return sheet.Sheet([_call(arguments), tables, *verdict])


def exhibit_sheet(bug: "Exhibit") -> sheet.Sheet:
    old, new = outcome(bug.before, **bug.example), outcome(bug.after, **bug.example)
    answers = {
        f"{side} ({_verdict(result, bug.right)})": _answer(result)
        for side, result in [("before", old), ("after", new)]
    }
    if not same(new, bug.right):
        answers["right answer"] = _answer(bug.right)
    return sheet.Sheet(
        [
            sheet.paragraph(bug.summary, label=bug.name),
            _call(bug.example),
            side_by_side(answers, right="right"),
            sheet.paragraph(bug.fix, label="Our remedy" if bug.fix_is_ours else "Upstream's fix"),
            sheet.diff(bug.diff()),
            *(sheet.paragraph(text, level.capitalize()) for level, text in bug.evidence.items()),
            sheet.links({_short(url): url for url in bug.sources}, label="Sources"),
        ]
    )


def _short(url: str) -> str:
    *_, repository, kind, number = url.split("/")
    return f"{repository}{'@' if kind == 'commit' else '#'}{number}"

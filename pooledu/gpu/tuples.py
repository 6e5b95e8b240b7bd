"""A kernel's arguments and constants may be tuples, nested to any depth."""

from collections.abc import Callable
from typing import Any


def leaves(value: Any) -> list[Any]:
    if not isinstance(value, tuple):
        return [value]
    found = []
    for item in value:
        found += leaves(item) if isinstance(item, tuple) else [item]
    return found


def mapped(change: Callable[[Any, str], Any], value: Any, name: str = "") -> Any:
    """The same tuples, named or not, with `change(leaf, its name)` for each leaf."""
    if not isinstance(value, tuple):
        return change(value, name)
    items = [mapped(change, item, f"{name}[{i}]") for i, item in enumerate(value)]
    return value._make(items) if hasattr(value, "_make") else tuple(items)

"""What a picture shows, apart from how it is painted."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

MOST_CELLS = 1024


class Cell(NamedTuple):
    text: str = ""
    style: str = "plain"
    note: str = ""  # small, in the corner


class Mark(NamedTuple):
    grid: int
    row: int
    column: int
    style: str


@dataclass(frozen=True)
class Grid:
    title: str
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, title: str, array: Any) -> "Grid":
        return cls(title, [[cell_of(value) for value in row] for row in np.atleast_2d(array)])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def is_noted(self, mark: Mark) -> bool:
        return bool(self.rows[mark.row][mark.column].note)

    def __str__(self) -> str:
        rows = (" ".join(cell.text or "_" for cell in row) for row in self.rows)
        return f"{self.title}: {' / '.join(rows)}"


@dataclass(frozen=True)
class Pick:
    """What to show when one cell is picked."""

    marks: Sequence[Mark] = ()
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Scene:
    grids: Sequence[Grid]
    summary: str
    pickable: int  # the grid whose cells can be picked
    pick: Callable[[int], Pick]  # takes the cell's number, counted row by row

    @property
    def picks(self) -> int:
        rows, columns = self.grids[self.pickable].shape
        return rows * columns


def check_size(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise ValueError(
            f"{name} has {cells:,} cells, but only {MOST_CELLS:,} can be drawn with their numbers. "
            "Take a corner, such as x[:8, :8], or use viz.images."
        )


def number(value: Any, digits: int = 4) -> str:
    if not isinstance(value, float | np.floating):
        return str(int(value))
    value = float(value)  # 1e6, below, would overflow a float16
    if np.isnan(value):
        return "NaN"
    if abs(value) < 1e6 and value == int(value):
        return str(int(value))
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.{digits}g}")  # 1e8, not 1e+08


def listed(items: Sequence[str]) -> str:
    """As in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def subscript(name: str, index: Any) -> str:
    """An access as it would be typed, such as x[1, 2:4]."""

    def typed(part: Any) -> str:
        ends = (part.start, part.stop) if isinstance(part, slice) else (part,)
        return ":".join("" if end is None else str(end) for end in ends)

    return f"{name}[{', '.join(map(typed, index if isinstance(index, tuple) else (index,)))}]"


def cell_of(value: Any, note: str = "") -> Cell:
    return Cell(number(value, digits=3), "nan" if np.isnan(value) else "plain", note)

"""What a picture shows, apart from how it is painted."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pooledu.drawing.palette import PALEST, STRONGEST
from pooledu.drawing.text import as_typed, number, told_apart

DIGITS = 3  # in a cell, unless it needs more


class Cell(NamedTuple):
    text: str = ""
    style: str = "plain"
    note: str = ""  # small, in the corner
    value: Any = None  # if it is to be compared with the picture's other numbers
    tint: float = 0  # how strongly it is coloured


class Mark(NamedTuple):
    grid: int
    row: int
    column: int
    style: str


class Box(NamedTuple):
    """Some neighbouring cells of a grid, from the top left one."""

    grid: int
    row: int
    column: int
    rows: int = 1
    columns: int = 1

    @classmethod
    def around(cls, marks: Sequence[Mark]) -> "Box":
        grids, rows, columns, _ = zip(*marks, strict=True)
        top, left = min(rows), min(columns)
        return cls(grids[0], top, left, max(rows) - top + 1, max(columns) - left + 1)


class Link(NamedTuple):
    """An arrow from one grid to another."""

    source: Box
    target: Box
    style: str = "chosen"


@dataclass(frozen=True)
class Grid:
    title: str
    rows: Sequence[Sequence[Cell]]

    @classmethod
    def of(cls, title: str, array: Any, numbered: bool = False) -> "Grid":
        """If `numbered`, each cell has its flat index as a note."""
        notes = map(str, itertools.count()) if numbered else itertools.repeat("")
        rows = np.atleast_2d(array)
        return cls(title, [[cell_of(value, next(notes)) for value in row] for row in rows])

    @classmethod
    def of_labels(cls, title: str, array: Any) -> "Grid":
        """For numbers that name something, such as indices, and so are not larger or smaller."""
        return cls(title, [[Cell(str(label)) for label in row] for row in np.atleast_2d(array)])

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
    links: Sequence[Link] = ()
    window: Box | None = None  # it slides from one pick to the next


@dataclass
class Scene:
    grids: Sequence[Grid]
    summary: str
    pickable: int  # the grid whose cells can be picked
    pick: Callable[[int], Pick]  # takes the cell's number, counted row by row
    stacked: bool = False  # for grids of one row: each under the last, and not beside it
    filling: Collection[int] = ()  # grids with a cell for each pick, which appear as it plays
    idle: Collection[str] = ()  # the controls that have no effect here
    footer: str = ""  # HTML

    def __post_init__(self) -> None:
        self.grids = compared(self.grids)

    @property
    def picks(self) -> int:
        rows, columns = self.grids[self.pickable].shape
        return rows * columns


def cell_of(value: Any, note: str = "") -> Cell:
    if np.isnan(value):
        return Cell("NaN", "nan", note)
    return Cell(number(value, DIGITS), "plain", note, value)


def compared(grids: Sequence[Grid]) -> list[Grid]:
    """In one picture, numbers that differ are written differently, and larger ones are stronger."""
    cells = [cell for grid in grids for row in grid.rows for cell in row if cell.value is not None]
    values = [cell.value for cell in cells]
    exact = [as_typed(v) if isinstance(v, float | np.floating) else int(v) for v in values]
    ranked = sorted(set(exact))  # by rank, so that one huge value does not wash out the rest
    tints = dict(zip(ranked, np.linspace(PALEST, STRONGEST, len(ranked)).round(2), strict=True))
    looks = zip(told_apart(values, DIGITS), map(tints.__getitem__, exact), strict=True)

    def finished(cell: Cell) -> Cell:
        if cell.value is None:
            return cell
        text, tint = next(looks)
        return cell._replace(text=text, tint=float(tint) if cell.style == "plain" else 0)

    return [Grid(grid.title, [list(map(finished, row)) for row in grid.rows]) for grid in grids]

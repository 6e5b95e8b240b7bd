"""Paint a scene as HTML with inline SVG, in small pieces that an explorer can reuse."""

from collections.abc import Iterable
from html import escape
from importlib import resources

from pooledu.drawing.palette import CELL, INSET, STYLES, font_size, ring
from pooledu.drawing.scene import Cell, Grid, Mark


def asset(name: str) -> str:
    return resources.files("pooledu.drawing").joinpath(name).read_text(encoding="utf-8")


def stylesheet() -> str:
    rules = [
        f".pooledu .is-{name}{{fill:{style.colour};fill-opacity:{style.fill};"
        f"stroke:{style.colour};stroke-width:{style.line};"
        f"stroke-dasharray:{' '.join(map(str, style.dashes or ['none']))}}}"
        for name, style in STYLES.items()
    ]
    return f"<style>{asset('explorer.css')}{''.join(rules)}</style>"


def shape(row: int, column: int, style: str, noted: bool = False) -> str:
    down, radius = ring(noted)
    x, y, side = column * CELL + INSET, row * CELL + INSET, CELL - 2 * INSET
    geometry = {
        "square": f"rect x='{x}' y='{y}' width='{side}' height='{side}' rx='3'",
        "circle": f"circle cx='{x + side // 2}' cy='{row * CELL + down:g}' r='{radius:g}'",
        "slash": f"path d='M{x} {y + side}l{side} -{side}'",
    }
    return f"<{geometry[STYLES[style].shape]} class='is-{style}'/>"


def _text(row: int, column: int, cell: Cell) -> str:
    x, y = column * CELL, row * CELL
    note = f"<text x='{x + 4}' y='{y + 9}' class='note'>{escape(cell.note)}</text>"
    return (
        f"<text x='{x + CELL // 2}' y='{y + CELL // 2 + (4 if cell.note else 0)}' "
        f"font-size='{font_size(cell.text):.0f}'>{escape(cell.text)}</text>"
    ) + (note if cell.note else "")


def layers(grid: Grid) -> tuple[list[str], list[str]]:
    """The pieces of a grid's picture that go under its marks, and those that go over them."""
    height, width = (CELL * size for size in grid.shape)
    cells = [(r, c, cell) for r, row in enumerate(grid.rows) for c, cell in enumerate(row)]
    opening = (
        f"<svg viewBox='0 0 {width} {height}' width='{width}' role='img' "
        f"aria-label='{escape(str(grid))}'>"
    )
    under = [opening, *(shape(r, c, cell.style) for r, c, cell in cells)]
    return under, [*(_text(r, c, cell) for r, c, cell in cells if cell.text), "</svg>"]


def marks_on(number: int, grid: Grid, marks: Iterable[Mark]) -> list[str]:
    return [shape(m.row, m.column, m.style, grid.is_noted(m)) for m in marks if m.grid == number]


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"

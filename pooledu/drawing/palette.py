"""One look for every picture.

Fills are translucent, so they suit a light or a dark page. Every style also has an outline or a
shape of its own, so none depends on colour.
"""

from dataclasses import dataclass

INK = "#1f2328"  # on a web page this becomes the page's own text colour
GREY, BLUE, ORANGE, PURPLE = "#8a8f98", "#2f8fdd", "#e8890c", "#c061cb"


@dataclass(frozen=True)
class Style:
    colour: str
    fill: float = 0  # opacity
    line: float = 1  # width, in the units of `CELL`
    dashes: tuple[float, float] | None = None
    shape: str = "square"  # or "circle" or "slash"


CELL, INSET = 44, 2  # a cell's side, and the gap around its outline

STYLES = {
    "plain": Style(GREY, fill=0.10),
    "shaded": Style(GREY, fill=0.40),
    "nan": Style(PURPLE, fill=0.25),
    "absent": Style(GREY, line=1.3, dashes=(5, 3)),
    "beyond": Style(GREY, line=1.3, dashes=(1.3, 3.7)),
    # Marks, laid over a cell.
    "chosen": Style(BLUE, fill=0.25, line=2.6),
    "chosen-absent": Style(BLUE, fill=0.10, line=2.6, dashes=(5, 3)),
    "chosen-beyond": Style(BLUE, line=2.6, dashes=(1.3, 3.7)),
    "ringed": Style(ORANGE, fill=0.30, line=2.6, shape="circle"),
    "struck": Style(ORANGE, line=2.6, shape="slash"),
}


def ring(noted: bool) -> tuple[float, float]:
    """How far down its cell a ring's centre is, and its radius. It keeps clear of a note."""
    return (26.5, 13.5) if noted else (CELL / 2, CELL / 2 - INSET - 3)


def font_size(text: str) -> float:
    """As large as fits in a cell."""
    return min(16, 54 / max(len(text), 1))

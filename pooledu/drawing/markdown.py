"""Text that a notebook shows as Markdown."""

from collections.abc import Iterable, Sequence


class Text(str):
    """A string that shows itself without quotes, and in a notebook as Markdown."""

    _markdown: str

    def __new__(cls, text: str, markdown: str = "") -> "Text":
        self = super().__new__(cls, text)
        self._markdown = markdown or text
        return self

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self._markdown


def fenced(source: str) -> str:
    return f"```python\n{source}\n```"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], align: str = ">") -> Text:
    """Padded, so that it reads in a terminal too. `align` is for all columns but the first."""
    cells = [list(map(str, row)) for row in [heads, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    aligns = "<" + align * (len(heads) - 1)
    ends = {"<": "--", ">": "-:", "^": "::"}
    rule = [f"{ends[a][0]}{'-' * (w - 2)}{ends[a][1]}" for a, w in zip(aligns, widths, strict=True)]
    lines = (
        " | ".join(f"{cell:{a}{w}}" for cell, a, w in zip(row, aligns, widths, strict=True))
        for row in [cells[0], rule, *cells[1:]]
    )
    return Text("\n".join(f"| {line} |" for line in lines))

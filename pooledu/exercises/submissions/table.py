"""The CSV file: a row for each submission, and a column for each exercise."""

import csv
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from pooledu.exercises.feedback import FAILED, NOT_ATTEMPTED, PASSED
from pooledu.exercises.submissions.supervising import Result

MOST_NOTES = 5


class Table:
    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self.file, self.names, self.writer = file, names, csv.writer(file)
        self.writer.writerow(["file", "status", "passed", "failed", "notes", *names])

    def add(self, path: Path, result: Result) -> None:
        absent = NOT_ATTEMPTED if result.status == "finished" else "not reached"
        grades = [result.grades.get(name, absent) for name in self.names]
        notes = [textwrap.shorten(error, 200) for error in result.errors[:MOST_NOTES]]
        if more := len(result.errors) - len(notes):
            notes.append(f"and {more} more")
        counts = grades.count(PASSED), grades.count(FAILED)
        self.writer.writerow(
            [as_text(str(path)), result.status, *counts, as_text(" | ".join(notes)), *grades]
        )
        self.file.flush()  # so that an interrupted run keeps its rows


def as_text(cell: str) -> str:
    """A spreadsheet would take some texts for formulas. After an apostrophe, it does not."""
    printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell)
    return f"'{printable}" if printable.lstrip().startswith(("=", "+", "-", "@")) else printable

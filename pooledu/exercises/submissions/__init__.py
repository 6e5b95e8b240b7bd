"""`python -m pooledu grade`: one process for each file, and one row of a table.

`reading` turns a file into cells. `student` runs them in a process of its own, which `supervising`
starts and stops. `table` writes what it reported.
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

import pooledu
from pooledu.exercises.submissions import table
from pooledu.exercises.submissions.reading import SUFFIXES, submissions_in
from pooledu.exercises.submissions.supervising import supervise


def main(
    files: Sequence[Path], output: Path, force: bool, timeout: float, exercises: list[str] | None
) -> int:
    try:
        names = [pooledu.exercises.get(n).name for n in exercises or pooledu.exercises.names()]
        if not 0 < timeout < math.inf:
            raise ValueError(f"--timeout {timeout:g} must be a positive number of seconds.")
        paths = submissions_in(files)
        _check_output(output, force)
        # With the BOM, Excel reads accents rightly. A file's name need not be valid Unicode.
        file = output.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="")
    except (ValueError, OSError) as error:
        print(f"pooledu grade: {error}", file=sys.stderr)
        return 2

    with file:
        grades, unfinished = table.Table(file, list(dict.fromkeys(names))), 0
        for path in tqdm(paths, unit="file"):
            result = supervise(path, names, timeout)
            grades.add(path, result)
            unfinished += result.status != "finished"
    more = f" {unfinished} did not finish: see the notes." if unfinished else ""
    print(f"Graded {len(paths)} into {output}.{more}")
    return 0


def _check_output(output: Path, force: bool) -> None:
    if output.suffix.lower() in SUFFIXES:
        raise ValueError(f"--output {output} looks like a submission. Name a .csv file.")
    if output.exists() and not force:
        raise ValueError(f"{output} exists. Name another with --output, or use --force.")

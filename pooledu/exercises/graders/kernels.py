"""A kernel's budget, and the verdicts on a launch, which draw its trace."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Array, Pair, Shape
from pooledu.drawing import sheet
from pooledu.drawing.text import subscript, told_apart
from pooledu.exercises.graders import Verdict, failed
from pooledu.exercises.graders.functions import compared
from pooledu.exercises.rules import Rule, holds, lines_run
from pooledu.gpu import Report, Traffic, emulate
from pooledu.windows import ceil_div


def _global(report: Report) -> dict[str, Traffic]:
    return {name: t for name, t in report.traffic.items() if t.space == "global"}


def _most_reads(report: Report, space: str) -> int:
    arrays = {name for name, traffic in report.traffic.items() if traffic.space == space}
    reads = Counter(a.thread for a in report.accesses if a.array in arrays and a.action != "write")
    return max(reads.values(), default=0)


def _most_outputs(report: Report) -> int:
    arrays = _global(report)
    written = (a for a in report.accesses if a.array in arrays and a.action != "read")
    writes = {(access.thread, access.cell) for access in written}
    return max(Counter(thread for thread, _ in writes).values(), default=0)


class Measure(NamedTuple):
    count: Callable[[Report], int]
    advice: str


MEASURES = {
    "global reads": Measure(
        lambda report: sum(t.reads for t in _global(report).values()),
        "Read each element once, and keep it in a variable or in shared memory.",
    ),
    "global writes": Measure(
        lambda report: sum(t.writes for t in _global(report).values()),
        "Collect the results in a variable or in shared memory, and write each of them once.",
    ),
    "global reads by one thread": Measure(
        lambda report: _most_reads(report, "global"),
        "Give each thread only its own share of the elements, and let it read no others.",
    ),
    "shared reads by one thread": Measure(
        lambda report: _most_reads(report, "shared"),
        "One thread is going through the elements while the others wait. Use a tree reduction.",
    ),
    "outputs for one thread": Measure(
        _most_outputs,
        "One thread is doing the work of others. Let its number decide which outputs are its own.",
    ),
    "sectors": Measure(
        lambda report: sum(t.sectors for t in _global(report).values()),
        "Let neighbouring threads touch neighbouring elements.",
    ),
    "bank conflicts": Measure(
        lambda report: sum(t.bank_conflicts for t in report.traffic.values()),
        "Words that lie 32 apart share a bank. Let the lanes of a warp ask different banks.",
    ),
    "requests": Measure(
        lambda report: sum(t.requests for t in report.traffic.values()),
        "A warp makes a request even if only one of its lanes wants it. Let neighbouring threads "
        "take the same branch.",
    ),
    "atomics": Measure(
        lambda report: sum(access.action == "atomic" for access in report.accesses),
        "Give each element one writer, and it needs no atomic.",
    ),
    "shared arrays": Measure(
        lambda report: sum(t.space == "shared" for t in report.traffic.values()),
        "The lanes of a warp can pass values with shuffles.",
    ),
}
Budget = Mapping[str, int]  # the most of each of `MEASURES`
ONE_OUTPUT_EACH = {"outputs for one thread": 1}


class LaunchCase(NamedTuple):
    """One launch. The kernel gets `inputs`, and then an output to fill for each `expected`."""

    grid: Any
    block: Any
    inputs: Mapping[str, Any]
    expected: Array | tuple[Array, ...]
    budget: Mapping[str, int] = {}
    start: Array | None = None  # what the output holds beforehand, if that matters


def per_output(
    block: int | Pair, inputs: Mapping[str, Any], expected: Any, budget: Budget | None = None
) -> LaunchCase:
    """A launch with a thread for each output, rounded up to whole blocks."""
    out = expected[0] if isinstance(expected, tuple) else expected
    grid = ceil_div(out.size, block) if isinstance(block, int) else tiles(out, block)
    return LaunchCase(grid, block, inputs, expected, {**(budget or {}), **ONE_OUTPUT_EACH})


def tiles(array: Array, tile: Pair) -> Shape:
    """The grid with a block for each tile: x along the columns, y the rows, and z any planes."""
    *planes, rows, columns = array.shape
    return ceil_div(columns, tile[0]), ceil_div(rows, tile[1]), *planes


def hazardous(hazards: str, is_wrong: bool, report: Report | None) -> Verdict:
    output = "The output is wrong" if is_wrong else "The output is right, but only by luck"
    blocks = [sheet.source(hazards)]
    if report:
        blocks += report._still(report.hazards[0].threads[-1], report.hazards[0].phase)
    return failed(f"{output}: the trace found a hazard.", *blocks)


def wrong_element(report: Report, name: str, out: Array, expected: Array, wrong: Array) -> Verdict:
    element = tuple(np.argwhere(wrong)[0].tolist())
    mine = (a for a in reversed(report.accesses) if (a.array, a.cell) == (name, element))
    writer = next((access for access in mine if access.action != "read"), None)
    place = subscript(name, element)
    if writer is None:
        return failed(f"No thread writes {place}.", *report._still(show="block"))
    got, wanted = told_apart([out[element], expected[element]])
    summary = f"{place} is {got}, and should be {wanted}. It was last written by {writer.thread}."
    table = compared(expected, np.where(wrong, out, expected))
    return failed(summary, table, *report._still(writer.thread, writer.phase))


def over_budget(counts: Mapping[str, int], budget: Budget, report: Report | None) -> Verdict | None:
    for name, most in budget.items():
        if (count := counts[name]) > most:
            summary = f"The output is right, but it takes {count} {name}, on a budget of {most}."
            advice = sheet.paragraph(MEASURES[name].advice, "To spend less")
            picture = report._still(show="warp") if report else []
            return failed(summary, advice, *picture)
    return None


def passed(launches: int, first: sheet.Block, report: Report | None) -> Verdict:
    summary = f"It is right on all {launches} launches on the emulator, with no hazards."
    picture = report._still(show="block") if report else []
    return Verdict(True, summary, [first, *picture], report)


def no_scan(run_of: Callable[[int], LaunchCase]) -> Rule:
    """A thread does no more as the arrays grow. `run_of` takes their size."""

    def lines_for_a_thread(kernel: Any, size: int) -> float:
        run = run_of(size)
        launch = functools.partial(emulate(kernel)[run.grid, run.block], *run.inputs.values())
        return lines_run(lambda: launch(np.copy(run.expected)), in_a_kernel=True) / size

    return holds(
        "Work out from an element's position which windows can cover it, and look at those alone.",
        lambda kernel: lines_for_a_thread(kernel, 192) <= 2 * lines_for_a_thread(kernel, 24),
        "Each thread does more as the arrays grow.",
    )

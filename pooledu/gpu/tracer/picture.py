"""A trace as an explorer: pick a thread, warp or block, and see the elements that it touched."""

import ast
import functools
import itertools
import linecache
import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from pooledu.drawing import sheet, source
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.scene import Cell, Grid, Mark, Pick, Scene
from pooledu.drawing.text import listed, subscript
from pooledu.gpu.configuration import ThreadId
from pooledu.gpu.emulator.source import Line
from pooledu.gpu.emulator.threads import WARP_SIZE
from pooledu.gpu.tracer.log import VERBS, Columns, Hazard, Integers, Log, Memory, alike
from pooledu.gpu.tracer.traffic import BANKS, SECTOR, WORD

LINE = 8  # a 1-D array is folded into rows this long: for float32, one sector each
MAX_ROWS, MAX_COLUMNS, MAX_NAMED, MAX_LISTED = 40, 36, 9, 40
MARKS = {"read": "chosen", "write": "ringed", "atomic": "ringed"}
KEY = (
    "A blue square is a read, an orange ring a write, and a red cell with ! a hazard. Elements "
    "show their flat index and not their value. Shading marks off sectors, or warps."
)
HINT = f"Press play, or pick a thread. {KEY}"


def explorer(log: Log, hazards: list[Hazard]) -> Explorer:
    blocks = range(math.prod(log.config.grid))
    phases = range(max(segment.phase for segment in log.segments) + 1)
    block = phase = 0
    if hazards:  # open where the first one is
        block, phase = log.config.grid.number(hazards[0].threads[-1].block), hazards[0].phase
    controls = [Control("block", blocks, block), Control("phase", phases, phase)]
    controls = [control for control in controls if len(control.choices) > 1]
    controls.append(Control("show", ["thread", "warp", "block"], "thread"))

    def draw(show: str, block: int = 0, phase: int = 0) -> Scene:
        return BlockPhase(log, hazards, block, phase, show).scene()

    return Explorer(controls, draw, picked="thread", hint=HINT)


def still(
    log: Log, hazards: list[Hazard], who: ThreadId | None, phase: int, show: str
) -> list[sheet.Block]:
    """One view of the explorer, for a report that has no controls."""
    who = who or log.config.who(0, 0)
    block, thread = log.config.grid.number(who.block), log.config.block.number(who.thread)
    scene = BlockPhase(log, hazards, block, phase, show).scene()
    pick = scene.pick(thread)
    caption = sheet.paragraph(" ".join([*pick.lines, KEY]))
    return [sheet.picture(scene.grids, pick.marks), caption._replace(text="")]


class Board:
    """The part of an array that is drawn: all of it, or if it is large, what a block touches."""

    def __init__(self, memory: Memory, touched: Columns) -> None:
        self.memory, self.size = memory, math.prod(memory.shape)
        self.width = memory.shape[-1] if len(memory.shape) > 1 else min(self.size, LINE)
        height = -(-self.size // self.width)
        rows, columns = np.divmod(touched.element, self.width)
        self.rows = _kept(height, rows, MAX_ROWS)
        self.columns = _kept(self.width, columns, MAX_COLUMNS)

    def grid(self, hazards: set[tuple[int, ...]]) -> Grid:
        memory, size = self.memory, self.size
        banks_repeat = memory.space == "shared" and size * memory.dtype.itemsize > BANKS * WORD

        def drawn(element: int) -> Cell:
            if element >= size:
                return Cell("", "beyond")
            if memory.index(element) in hazards:
                return Cell(str(element), "fault", "!")
            offset = memory.addresses(np.array([element]))[0] - memory.bounds[0]
            if banks_repeat:
                return Cell(str(element), "plain", f"bank {offset // WORD % BANKS}")
            odd = memory.space == "global" and offset // SECTOR % 2
            return Cell(str(element), "shaded" if odd else "plain")

        part = ", in part" if len(self.rows) * len(self.columns) < size else ""
        title = f"{memory.name} ({memory.space}, {' × '.join(map(str, memory.shape))}{part})"
        return Grid(title, [[drawn(r * self.width + c) for c in self.columns] for r in self.rows])

    def place(self, element: int) -> tuple[int, int] | None:
        row, column = divmod(element, self.width)
        if row in self.rows and column in self.columns:
            return self.rows.index(row), self.columns.index(column)
        return None


def _kept(count: int, touched: Integers, most: int) -> list[int]:
    return list(range(count)) if count <= most else np.unique(touched)[:most].tolist()


class BlockPhase:
    """One block in one phase."""

    def __init__(self, log: Log, hazards: list[Hazard], block: int, phase: int, show: str) -> None:
        self.log, self.block, self.phase, self.show = log, block, phase, show
        self.width = min(log.block_size, log.config.block.x if log.config.block.y > 1 else LINE)
        self.hazards = hazards
        self.rows = log.table.where((log.table.block == block) & (log.table.phase == phase))
        self.boards: dict[Memory, Board] = {}
        for memory in log.memories:
            rows = log.accesses_to(memory)
            rows = rows.where(rows.block == block)
            if len(rows.element) and memory.space != "local":
                self.boards[memory] = Board(memory, rows)
        self.culprits = {hazard: self._culprits(hazard) for hazard in hazards}
        self.present = [hazard for hazard in hazards if self.culprits[hazard]]

    def scene(self) -> Scene:
        grids = [self._threads(), *(b.grid(self._at_fault(m)) for m, b in self.boards.items())]
        here, everywhere = len(self.present), len(self.hazards)
        count = f"Hazards: {here:,} in this block and phase, {everywhere:,} in all."
        size = {"thread": 1, "warp": WARP_SIZE, "block": self.log.block_size}[self.show]
        of_group = functools.cache(lambda group: self._pick(group, size))

        def pick(thread: int) -> Pick:
            return of_group(min(thread, self.log.block_size - 1) // size)

        summary = count if self.hazards else "No hazards."
        if not self.log.is_complete:
            summary = f"The launch failed part way. Until then: {summary}"
        return Scene(grids, summary, 0, pick, footer=html(self.present))

    def _culprits(self, hazard: Hazard) -> set[int]:
        """Its threads here. A hazard names two, but any number may be in the same race."""
        config = self.log.config
        named = [who for who in hazard.threads if config.grid.number(who.block) == self.block]
        if hazard.phase != self.phase and len(named) == len(hazard.threads):
            return set()
        found = {config.block.number(who.thread) for who in named if hazard.phase == self.phase}
        if hazard.kind == "race":
            for space, line, thread in self._touches.get((hazard.array, hazard.cell), ()):
                if line in hazard._lines and (named or space == "global"):
                    found.add(thread)
        return found

    @functools.cached_property
    def _touches(self) -> dict[Any, set[tuple[str, Line, int]]]:
        """By array and index."""
        accesses, rows = defaultdict(set), self.rows
        touches = np.column_stack([rows.site, rows.element, rows.thread])
        for site, element, thread in touches.tolist():
            memory, _, line = self.log.sites[site]
            accesses[memory.name, memory.index(element)].add((memory.space, line, thread))
        return accesses

    def _at_fault(self, memory: Memory) -> set[tuple[int, ...]]:
        """Global memory is the same for every block, so its hazards are always marked."""
        hazards = self.hazards if memory.space == "global" else self.present
        on_elements = (h for h in hazards if h.kind != "out-of-bounds" and h.array == memory.name)
        return {hazard.cell for hazard in on_elements if hazard.cell is not None}

    def _threads(self) -> Grid:
        culprits = set().union(*self.culprits.values())

        def drawn(thread: int) -> Cell:
            if thread >= self.log.block_size:
                return Cell("", "beyond")
            if thread in culprits:
                return Cell(str(thread), "fault", "!")
            return Cell(str(thread), "shaded" if thread // WARP_SIZE % 2 else "plain")

        starts = range(0, self.log.block_size, self.width)
        return Grid("threads", [[drawn(s + t) for t in range(self.width)] for s in starts])

    def _pick(self, group: int, size: int) -> Pick:
        threads = range(group * size, min((group + 1) * size, self.log.block_size))
        marks = [Mark(0, *divmod(thread, self.width), "chosen") for thread in threads]
        rows, deeds = self.rows.where(self.rows.thread // size == group), []
        # In program order. An instruction in a loop is told once, where it first ran.
        ran = dict.fromkeys(rows.site.tolist())
        sites = [site for site in ran if self.log.sites[site].memory in self.boards]
        for (memory, action), run in itertools.groupby(sites, lambda s: self.log.sites[s][:2]):
            elements = np.unique(rows.element[np.isin(rows.site, list(run))]).tolist()
            places = filter(None, map(self.boards[memory].place, elements))
            grid = 1 + list(self.boards).index(memory)
            marks += [Mark(grid, *place, MARKS[action]) for place in places]
            deeds.append(f"{VERBS[action]} {_named(memory, elements)}")
        names = {"warp": f"warp {group}", "block": "the block"}
        who = names.get(self.show) or self.log.config.who(self.block, group)
        told = f"In phase {self.phase}, {who} {'; '.join(deeds) or 'touched nothing'}."
        return Pick(sorted(set(marks)), [told])


def _named(memory: Memory, elements: list[int]) -> str:
    if len(elements) > MAX_NAMED:
        return f"{len(elements)} elements of {memory.name}"
    return ", ".join(subscript(memory.name, memory.index(element)) for element in elements)


def html(hazards: Sequence[Hazard]) -> str:
    marked = defaultdict(set)
    for line in {line for hazard in hazards for line in hazard._lines}:
        marked[line.file].add(line.number)
    found = [(file, _functions_around(file, numbers), numbers) for file, numbers in marked.items()]
    listings = [source.html(*each) for each in sorted(found) if each[1]]
    return "".join([*listings, *map(_told, alike(hazards))])


def _functions_around(file: str, numbers: set[int]) -> list[source.Excerpt]:
    lines = linecache.getlines(file)
    try:
        nodes = list(ast.walk(ast.parse("".join(lines))))
    except SyntaxError:  # the file has been edited since
        return []
    spans = [range(n.lineno, (n.end_lineno or 0) + 1) for n in nodes if type(n) is ast.FunctionDef]
    innermost = {min((s for s in spans if n in s), key=len, default=range(0)) for n in numbers}
    return [
        source.Excerpt(span[0], textwrap.dedent("".join(lines[span[0] - 1 : span[-1]])).rstrip())
        for span in sorted(filter(None, innermost), key=min)
    ]


def _told(group: list[Hazard]) -> str:
    first, *others = group
    numbers = [str(number) for number in sorted({line.number for line in first._lines})]
    place = f"{'lines' if len(numbers) > 1 else 'line'} {listed(numbers)}"
    text = f"<p><b>{first.kind}, {place}:</b> {escape(first._story)}</p>"
    if not others:
        return text
    items = [escape(hazard._story) for hazard in others[:MAX_LISTED]]
    if len(others) > MAX_LISTED:
        items.append("The rest are in the report's hazards.")
    rest = "".join(f"<li>{item}</li>" for item in items)
    title = f"{len(others):,} more like it"
    return f"{text}<details><summary>{title}</summary><ul>{rest}</ul></details>"

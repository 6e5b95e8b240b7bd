"""Blocks on multiprocessors, the lanes of each request, a scheduler's turns, and a roofline."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from pooledu import gpu
from pooledu.chapters import ch22_models as models
from pooledu.chapters.ch22_models import KIB
from pooledu.drawing.canvas import Canvas, Picture
from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.palette import BLUE, GREY, INK, ORANGE, STYLES, Style
from pooledu.drawing.plotting import styled
from pooledu.drawing.scene import Cell, Grid, Mark, Pick, Scene
from pooledu.drawing.text import counted
from pooledu.gpu.emulator.threads import WARP_SIZE
from pooledu.windows import ceil_div

WIDTH, LABEL = 450, {"color": INK, "size": 11}
READS, WRITES = Style(BLUE, fill=0.75, line=0), Style(ORANGE, fill=0.8, line=0)
IDLE, HELD = Style(GREY, line=0.6), Style(BLUE, fill=0.25, line=1.2)


def waves(blocks: int, multiprocessors: int, room: int) -> Picture:
    """Each multiprocessor has `room` for so many blocks, and all blocks take equally long."""
    count = ceil_div(blocks, multiprocessors * room)
    left, top, tall = 136, 26, 25
    wide, pitch = (WIDTH - left) / count, room * tall + 14
    alt = f"{blocks} blocks run on {multiprocessors} multiprocessors in {counted(count, 'wave')}."
    canvas = Canvas(alt, WIDTH, top + multiprocessors * pitch + 16)
    for number in range(multiprocessors):
        y = top + number * pitch
        canvas.box(1, y - 4, WIDTH - 2, room * tall + 8, STYLES["plain"])
        canvas.write(9, y + room * tall / 2, f"multiprocessor {number}", 13)
    for block, (wave, slot, number) in enumerate(np.ndindex(count, room, multiprocessors)):
        x, y = left + wave * wide, top + number * pitch + slot * tall
        canvas.box(x, y + 2, wide - 7, tall - 4, HELD if block < blocks else STYLES["absent"])
        text = f"block {block}" if block < blocks else "idle"
        canvas.write(x + wide / 2 - 3, y + tall / 2 + 1, text, 13, "center")
    for wave in range(count):
        canvas.write(left + (wave + 0.5) * wide - 3, 9, f"wave {wave + 1}", 13, "center", bold=True)
    bottom = top + multiprocessors * pitch + 5
    canvas.write(left - 8, bottom, "time", 13, "right")
    canvas.arrow([(left, bottom), (WIDTH - 8, bottom)], GREY, down=False)
    return canvas.picture


def _requests_of_the_first_warp(report: gpu.Report) -> dict[tuple[int, int, str, str], list[int]]:
    """The lanes that make each, by its line, its turn on that line, its action and its array."""
    turns: Counter[object] = Counter()
    lanes = defaultdict(list)
    for access in report.accesses:
        lane, site = access.thread.thread[0], (access.action, access.array)
        if access.thread.block[0] == 0 and lane < WARP_SIZE:
            lanes[access.line, turns[lane, access.line], *site].append(lane)
            turns[lane, access.line] += 1
    return dict(sorted(lanes.items()))


def lanes(reports: dict[str, gpu.Report]) -> Picture:
    """For launches along x alone: a row for each request of the first warp."""
    panels = {title: _requests_of_the_first_warp(report) for title, report in reports.items()}
    left, pitch = 138, 19
    side = (WIDTH - left) / WARP_SIZE
    sizes = {title: [len(made) for made in panel.values()] for title, panel in panels.items()}
    alt = " ".join(f"{title}: requests of {found} lanes." for title, found in sizes.items())
    canvas = Canvas(alt, WIDTH, sum(len(panel) * pitch + 40 for panel in panels.values()) - 12)
    y = 0
    for title, panel in panels.items():
        canvas.write(1, y + 10, title, 13, bold=True)
        canvas.write(WIDTH - 1, y + 10, "lanes 0 to 31", 13, "right")
        y += 24
        for (line, _, action, array), active in panel.items():
            canvas.write(1, y + pitch / 2 - 1, f"line {line}: {action} {array}", 13)
            busy = READS if action == "read" else WRITES
            for lane in range(WARP_SIZE):
                style = busy if lane in active else IDLE
                canvas.box(left + lane * side, y, side - 2, pitch - 4, style)
            y += pitch
        y += 16
    return canvas.picture


def turns(counts: list[int], work: int, wait: int) -> Picture:
    """One scheduler's time, with each of these numbers of warps to choose from."""
    cycles, left, pitch = 2 * (work + wait), 62, 17
    side = (WIDTH - left) / cycles
    panels = {warps: models.schedule(warps, work, wait, cycles) for warps in counts}
    busy = {n: sum(row.count("runs") for row in rows) / cycles for n, rows in panels.items()}
    titles = [f"{counted(n, 'warp')}: busy {share:.0%} of the time" for n, share in busy.items()]
    canvas = Canvas(". ".join(titles) + ".", WIDTH, sum(counts) * pitch + 38 * len(counts) + 18)

    def draw(x: float, y: float, doing: str) -> None:
        if doing == "waits":
            canvas.line([(x, y + 6), (x + side, y + 6)], Style(BLUE, line=1.6))
        else:
            canvas.box(x + 0.5, y, side - 1, 12, WRITES if doing == "runs" else IDLE)

    y = 0
    for title, rows in zip(titles, panels.values(), strict=True):
        canvas.write(1, y + 10, title, 13, bold=True)
        y += 26
        for warp, row in enumerate(rows):
            canvas.write(1, y + 7, f"warp {warp}", 12)
            for cycle, doing in enumerate(row):
                draw(left + cycle * side, y, doing)
            y += pitch
        y += 12
    for x, doing, text in [
        (0, "runs", "runs"),
        (72, "waits", "waits for memory"),
        (226, "", "ready"),
    ]:
        draw(left + x, y + 2, doing)
        canvas.write(left + x + side + 6, y + 9, text, 13)
    return canvas.picture


def _occupancy_scene(gpu: str, block: int, registers: int, shared_KiB: int) -> Scene:
    most, warps = models.GPUS[gpu], block // WARP_SIZE
    allowed = models.blocks_allowed(gpu, block, registers, shared_KiB * KIB)
    blocks = min(allowed.values())
    quarter, of_a_warp = models.REGISTERS // models.SCHEDULERS, registers * WARP_SIZE
    reasons = {
        "registers": f"Its {models.SCHEDULERS} schedulers have {quarter:,} registers each, and a "
        f"warp takes {of_a_warp:,}. So each holds {quarter // of_a_warp} whole warps, and a block "
        f"is {warps}.",
        "warps": f"It has places for {most.warps} warps, and a block is {warps}.",
        "blocks": f"It keeps track of at most {most.blocks} blocks, however small.",
        "shared memory": f"It has {most.shared_bytes // KIB} KiB of shared memory, and a block "
        f"takes {shared_KiB + most.reserved_bytes // KIB}"
        + (", with 1 for the system." if most.reserved_bytes else "."),
    }

    def pick(which: int) -> Pick:
        limit = list(reasons)[which]
        room = f"That allows {counted(allowed[limit], 'block')}." if limit in allowed else ""
        return Pick([Mark(1, 0, which, "chosen")], [f"{reasons[limit]} {room}".strip()])

    places = [
        Cell(str(warp // warps), "chosen") if warp < blocks * warps else Cell("", "absent")
        for warp in range(most.warps)
    ]
    counts, notes = map(allowed.get, reasons), ["regs", "warps", "blocks", "shared"]
    limits = [
        Cell("any" if count is None else str(count), "fault" if count == blocks else "plain", note)
        for count, note in zip(counts, notes, strict=True)
    ]
    grids = [
        Grid("warps, by block", [places[start : start + 8] for start in range(0, most.warps, 8)]),
        Grid("blocks allowed by", [limits]),
    ]
    share = models.occupancy(gpu, block, registers, shared_KiB * KIB)
    filled = f"{counted(blocks, 'block')}, in {blocks * warps} of {most.warps} places"
    summary = f"Occupancy {share:.0%}: {filled}."
    return Scene(grids, summary if blocks else "Not one block fits, so the launch fails.", 1, pick)


def occupancy_explorer() -> Explorer:
    controls = [
        Control("gpu", list(models.GPUS), "A100"),
        Control("block", [32, 64, 128, 256, 512, 1024], 256),
        Control("registers", [32, 40, 64, 72, 128], 72),
        Control("shared_KiB", [0, 8, 24, 48], 0),
    ]
    hint = "A model of one multiprocessor. Pick a limit to see its arithmetic. The tightest is red."
    return Explorer(controls, _occupancy_scene, "limit", hint)


def roofline(needed: dict[str, float], compiled: dict[str, float]) -> Picture:
    """Each gives instructions for each byte: the least that a job needs, and what a kernel runs."""
    said = "; ".join(f"{name}: {value:.3g}" for name, value in (needed | compiled).items())
    alt = f"A roofline. Instructions for each byte: {said}."
    picture = Picture(alt, 4.8, 3.9, layout="constrained")
    axes: Any = picture.add_subplot(xscale="log", yscale="log")
    styled(axes, "instructions for each byte moved", "most instructions a second, in 10¹²")
    axes.yaxis.set_major_formatter("{x:g}")
    ridge = models.INSTRUCTIONS_A_SECOND / models.BYTES_A_SECOND
    corners = [0.08, ridge, 200]
    axes.set(xlim=corners[::2], ylim=(0.1, 90))
    axes.plot(corners, [models.roof(x) / 1e12 for x in corners], color=GREY, linewidth=2.5)
    axes.axvline(ridge, 0, 0.77, color=GREY, linestyle=":")
    for x, text, align in [
        (ridge / 1.2, "limited by\nmemory", "right"),
        (ridge * 1.2, "limited by\ninstructions", "left"),
    ]:
        axes.text(x, 0.125, text, ha=align, style="italic", **LABEL)
    for points, marker, colour, offset in [
        (needed, "o", BLUE, (4, -16)),
        (compiled, "s", ORANGE, (0, 10)),
    ]:
        for name, intensity in points.items():
            place = intensity, models.roof(intensity) / 1e12
            axes.plot(*place, marker, color=colour, markersize=8)
            align = "center" if points is compiled or intensity > ridge else "left"
            axes.annotate(name, place, offset, textcoords="offset points", ha=align, **LABEL)
    return picture

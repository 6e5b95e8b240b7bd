"""Max and average, on one to three axes: fold a window's rows down into a line, then fold across.

A k × k window then costs 2k steps and not k². Going down reads along memory whatever the stride,
and leaves fewer cells to pick from going across. A line has room for the padding at its ends.
"""

from typing import Any

from pooledu.arrays import Array
from pooledu.backends.simd.folding import Lanes, Summing, combined, load_every, scratch
from pooledu.backends.simd.lines import Lines
from pooledu.backends.simd.tiles import PackedAxis
from pooledu.cpu.access import Cells, at, load, prefetch, store
from pooledu.cpu.compiling import compiled, helper
from pooledu.cpu.threads import Work, jobs
from pooledu.cpu.vectors import LANES, evens, odds, repeat

AHEAD = 512  # cells

Taps = tuple[int, int]  # along one axis: how many there are, and how many cells apart


@helper
def fold_down(
    cell: Cells, lanes: int, planes: int, rows: int, taps: Any, neutral: Any, summing: Summing
) -> Lanes:
    """The loops stop early at an edge, so that their full lengths can be constants."""
    (depth, plane_apart), (height, row_apart) = taps
    total = load(cell, 0, lanes, neutral)
    for d in range(planes):
        for h in range(rows):
            below = at(cell, d * plane_apart + h * row_apart)
            if depth * height <= 4:  # a larger window finds most rows in the cache
                prefetch(at(below, AHEAD))
            if d or h:
                total = combined(total, load(below, 0, lanes, neutral), summing)
    return total


@helper
def down(
    row: Cells, size: int, planes: int, rows: int, taps: Any, neutral: Any, summing: Summing,
    line: Cells,
) -> None:  # fmt: skip
    i, how = 0, (planes, rows, taps, neutral, summing)
    while i + LANES < size:
        store(at(line, i), 0, LANES, fold_down(at(row, i), LANES, *how))
        i += LANES
    store(at(line, i), 0, LANES, fold_down(at(row, i), size - i, *how))


@helper
def pairs(a: Lanes, b: Lanes, summing: Summing) -> Lanes:
    """Fold each two neighbours, of two vectors laid end to end."""
    return combined(evens(a, b), odds(a, b), summing)


@helper
def every(cell: Cells, step: int, room: int, neutral: Any) -> Lanes:
    """Only for a long step can the lanes reach past the lines. Otherwise they need no mask."""
    return load_every(cell, 0, step, step * LANES if step <= 4 else room, neutral)


@helper
def fold_across(cell: Cells, step: int, room: int, taps: Taps, neutral: Any, summing: Summing) -> Lanes:
    count, apart = taps
    if (step == 2 or step == 4) and count >= step and apart == 1:
        a, b = load(cell, 0, LANES, neutral), load(at(cell, LANES), 0, LANES, neutral)
        total, done = pairs(a, b, summing), step  # several taps from the same loads
        if step == 4:
            c, d = load(at(cell, 2 * LANES), 0, LANES, neutral), load(at(cell, 3 * LANES), 0, LANES, neutral)
            total = pairs(total, pairs(c, d, summing), summing)
    else:
        total, done = every(cell, step, room, neutral), 1
    for tap in range(done, count):
        total = combined(total, every(at(cell, tap * apart), step, room - tap * apart, neutral), summing)
    return total


@helper
def across(
    step: int, line: Cells, length: int, run: int, size: int, taps: Taps, neutral: Any,
    summing: Summing, divisors: tuple[Cells, Cells], by_row: bool, out: Cells,
) -> None:  # fmt: skip
    """Fill `size` cells, in runs whose windows are evenly spaced: rows, or one pixel's channels.

    A run's last vector spills into the next run, which then writes over it. That saves a mask.
    """
    (of_row, of_columns), done = divisors, 0
    while done < size:
        o = 0
        while True:
            total = fold_across(at(line, o * step), step, length - o * step, taps, neutral, summing)
            if summing is not None:
                total = total / (repeat(of_row[0]) * load(at(of_columns, o), 0, LANES, neutral))
            prefetch(at(out, done + o + AHEAD))
            store(out, done + o, size, total)
            o += LANES
            if o >= run:
                break
        done, line = done + run, at(line, length)
        of_row, of_columns = (at(of_row, 1), of_columns) if by_row else (of_row, at(of_columns, run))


@compiled
def pool(
    work: Work, x: Array, packed: Any, row_table: Array, unrolled: Any, neutral: Any, summing: Summing,
    row_divisors: Array, column_divisors: Array, out: Array,
) -> None:  # fmt: skip
    width, lines = PackedAxis(*packed[0]), Lines(*packed[1])
    sides, apart = packed[2], packed[3]
    if unrolled is not None:
        sides = len(unrolled[0]), len(unrolled[1]), len(unrolled[2])
    taps = (sides[0], apart[0]), (sides[1], apart[1]), (sides[2], apart[2])
    channels, length, stride = lines.channels, lines.length, width.stride
    pitch, out_pitch = width.size * channels, width.outputs * channels
    buffer = scratch(lines.rows * length // LANES + 4, neutral)
    all_rows = len(out) // out_pitch
    for job in jobs(work):
        block, piece = divmod(job, lines.pieces)
        first, column = block * lines.rows, piece * lines.columns
        rows, columns = min(lines.rows, all_rows - first), min(lines.columns, width.outputs - column)
        n, in_image = divmod(first, lines.image_rows)

        left = (width.origin + column * stride) * channels  # where in the row a line begins
        start = max(left, 0)
        stop = min(left + ((columns - 1) * stride + width.span) * channels, pitch)
        if lines.pieces > 1:  # another piece may have had cells where this one has padding
            buffer[: start - left] = neutral
            buffer[stop - left :] = neutral
        image, entry = at(x, n * lines.image_cells + start), at(row_table, 3 * in_image)
        i = start - left
        while i < rows * length:
            row = at(image, entry[0])
            folding = taps[:2], neutral, summing, at(buffer, i)
            if entry[1] == sides[0] and entry[2] == sides[1]:  # given as constants, they are faster
                down(row, stop - start, sides[0], sides[1], *folding)
            else:
                down(row, stop - start, entry[1], entry[2], *folding)
            entry, i = at(entry, 3), i + length

        size, results = columns * channels, at(out, first * out_pitch + column * channels)
        divisors = at(row_divisors, in_image), at(column_divisors, column * channels)
        how = taps[2], neutral, summing
        by_rows = at(buffer, 0), length, size, rows * size, *how, divisors, True, results
        if stride == 1:  # given as a constant, it picks its way of loading once
            across(1, *by_rows)
        elif channels > 1:
            for r in range(rows):
                pixels = at(buffer, r * length), stride * channels, channels, size
                of_this_row = at(divisors[0], r), divisors[1]
                across(1, *pixels, *how, of_this_row, False, at(results, r * size))
        elif stride == 2:
            across(2, *by_rows)
        elif stride == 3:
            across(3, *by_rows)
        elif stride == 4:
            across(4, *by_rows)
        else:
            across(stride, *by_rows)

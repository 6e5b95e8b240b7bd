"""What is done with a window: indices, gradients, NaN, and whole arrays at once."""

import numpy as np

import pooledu
from pooledu._support.arrays import Array
from pooledu.exercises import rules
from pooledu.exercises.catalogue import exercise
from pooledu.exercises.graders.examples import Calls, Matches
from pooledu.exercises.graders.functions import Checked, Exposes
from pooledu.exercises.samples import hard_to_compare, signed


def positions() -> Calls:
    for shape in [(2, 2), (2, 3), (5, 2)]:
        yield from ((row, column, shape) for row, column in np.ndindex(shape))
    yield 299, 398, (300, 401)


@exercise(Matches(positions))
def flat_index(row: int, column: int, shape: tuple[int, int]) -> int:
    """Find the flat index (flat-index, chapter 4, warm-up)

    Return the index that argmax gives to element `[row, column]` of a plane of this shape.

    Hint: Flat indices are in row-major order: they count row by row, from 0.
    Hint: How many elements are in the rows above this one?
    Why: Each row above holds as many elements as the plane is wide. The height plays no part.
    Mutant: `shape[1]` -> `shape[0]`
        You multiply by the height, which works only on a square. How long is a row?
    Mutant: `row * shape[1] + column` -> `column * shape[0] + row`
        You count column by column. Count row by row.
    """
    return row * shape[1] + column


def suspect_indices(x: Array) -> Array:
    _, indices = pooledu.max_pool_with_argmax(x, 2)
    row, column = np.divmod(indices, x.shape[1])
    return row * x.shape[0] + column


@exercise(
    Exposes(
        lambda x: pooledu.max_pool_with_argmax(x, 2)[1],
        {"suspect_indices": suspect_indices},
        max_size=6,
        axes=2,
    )
)
def telling_plane() -> list[list[float]]:
    """Height for width (height-for-width, chapter 4, core)

    This has passed its tests for years. Return a plane, of at most six elements, on which its
    indices are wrong.

    Hint: When is `row * height` equal to `row * width`? There are two ways.
    Hint: The plane must not be square, and the winner must not be in row 0.
    Why: It takes two things at once: unequal sides, and a winner below the top row. Tests on square
        inputs never have the first.
    Mutant: `[[0, 0, 0], [9, 0, 0]]` -> `[[0, 0], [9, 0]]`
        The two formulas agree on a square plane, and for a winner in row 0. Avoid both.
    Mutant: `[[0, 0, 0], [9, 0, 0]]` -> `[[0, 9, 0]]`
        The window is 2 × 2, so the plane needs two rows and two columns at least.
    """
    return [[0, 0, 0], [9, 0, 0]]


@exercise(
    Checked("argmax", layouts="W", dtypes=["float32", "float64"], nan_policy=None),
    rules.BY_HAND,
)
def winners(x: Array, kernel_size: int, stride: int) -> Array:
    """The wrong winner (who-wins-a-tie, chapter 4, warm-up)

    These 1-D indices agree with `max_pool_with_argmax` on random floats, and not on a photograph.
    Fix them. There is no NaN.

    Bug: `x[i] > x` -> `x[i] >= x`
    Hint: What does a photograph have that random floats almost never do?
    Hint: Follow the loop through the window `[5, 5]`.
    Why: With `>`, a later element has to be better, so the first of a tie stays. Random floats
        never tie, which is why they are a poor test of an index.
    Mutant: `x[best]:` -> `x[start]:`
        Compare each element with the best so far, and not with the window's first.
    """
    indices = []
    for start in range(0, len(x) - kernel_size + 1, stride):
        best = start
        for i in range(start + 1, start + kernel_size):
            if x[i] > x[best]:
                best = i
        indices.append(best)
    return np.array(indices, np.int64)


def pooled_planes() -> Calls:
    apart = [signed(2, 2) - 6, signed(3, 5)]
    overlapping = [signed(2, 3), signed(5, 4), *hard_to_compare(3, 4)]
    for stride, planes in [(2, apart), (1, overlapping)]:
        for x in planes:
            yield *pooledu.max_pool_with_argmax(x, 2, stride), x.shape


@exercise(Matches(pooled_planes), rules.BY_HAND)
def unpool(values: Array, indices: Array, shape: tuple[int, int]) -> Array:
    """Unpool a plane (unpool, chapter 4, core)

    Write `max_unpool` for one plane: put each value back at its index, in an array of this shape
    that is 0 elsewhere. The windows may have overlapped.

    Hint: Indices are flat, so fill a flat array and reshape it.
    Hint: An element that won two windows appears twice. It should still hold its value once.
    Why: Unpooling assigns. The gradient of max pooling goes to the same elements, but it adds, and
        the two differ as soon as windows overlap.
    Mutant: `out[index] = value` -> `out[index] += value`
        An element that won several windows gets its value several times. Assign it.
    Mutant: `out[index] = value` -> `out[index] = max(out[index], value)`
        A negative winner loses to the 0 that was there. Just assign it.
    """
    out = np.zeros(shape[0] * shape[1], values.dtype)
    for index, value in zip(indices.flat, values.flat, strict=True):
        out[index] = value
    return out.reshape(shape)


@exercise(Checked("max_backward", layouts="W", nan_policy=None), rules.NO_BACKWARD)
def send_back(grad: Array, x: Array, kernel_size: int, stride: int) -> Array:
    """Send it back (send-it-back, chapter 5, core)

    Write the backward pass of 1-D max pooling, in the dtype of `x`. Windows may overlap, and the
    first of a tie wins.

    Hint: Start from zeros. For each output, find its winner again.
    Hint: `argmax` of a slice counts from the start of that slice.
    Why: Each gradient has one destination, but a destination may have several gradients. On a GPU
        that `+=` becomes a race: see chapter 10.
    Mutant: `dx[start + x` -> `dx[x`
        Every gradient lands in the first window. Add where its own window starts.
    """
    dx = np.zeros_like(x)
    for o in range(len(grad)):
        start = o * stride
        dx[start + x[start : start + kernel_size].argmax()] += grad[o]
    return dx


@exercise(
    Checked("avg_backward", layouts="W", stride=1, nan_policy=None), rules.NO_BACKWARD
)
def share_back(grad: Array, x: Array, kernel_size: int, padding: int) -> Array:
    """Share it out (share-it-out, chapter 5, core)

    This should be the gradient of a 1-D average with stride 1 and `divisor="input"`. But `dx` adds
    up to less than `grad`. Fix it.

    Bug: `len(elements)` -> `kernel_size`
    Hint: Where does the missing part go?
    Hint: The backward pass must divide by the same number as the forward pass did.
    Why: The padding's share was being thrown away. With `divisor="padded"` that would be right, so
        the two passes have to agree on the rule.
    """
    dx = np.zeros_like(x)
    for o in range(len(grad)):
        elements = dx[max(o - padding, 0) : o - padding + kernel_size]
        elements += grad[o] / len(elements)
    return dx


@exercise(Checked(layouts="W", dtypes=["float32", "float64"]), rules.BY_HAND)
def scan_rows(x: Array, kernel_size: int) -> Array:
    """Fix the scan (mend-the-scan, chapter 6, warm-up)

    A NaN anywhere in a window should give NaN. Fix it: changing one line is enough.

    Bug: ` or value != value` -> ``
    Hint: A NaN has to get in, and then nothing may get it out.
    Hint: Only NaN is unequal to itself.
    Why: The second test lets a NaN in. After that `value > best` is always false, so only another
        NaN can replace it.
    Mutant: `value != value` -> `value == np.nan`
        NaN still never gets in. It fails every comparison but !=, even == with itself.
    """
    out = []
    for start in range(0, len(x) - kernel_size + 1, kernel_size):
        best = -np.inf
        for value in x[start : start + kernel_size]:
            if value > best or value != value:
                best = value
        out.append(best)
    return np.array(out, x.dtype)


@exercise(
    Checked("avg", nan_policy="omit"),
    rules.calls(
        "Do it with avg_pool, and without nan_policy. Average the known elements, and a mask.",
        r"pooling\.avg_pool",
        lambda calls: all(call["nan_policy"] != "omit" for call in calls),
    ),
)
def average_known(x: Array, kernel_size: int) -> Array:
    """Average without NaN (average-without-nan, chapter 6, core)

    Average the 2-D array `x`, leaving out its NaNs, as `nan_policy="omit"` does. Use
    `pooledu.avg_pool`, but not that argument. A window of only NaN gives NaN, and infinities count
    as values. Keep the dtype.

    Hint: An element that is left out must leave both the sum and the count.
    Hint: Pool `x` with its NaNs set to 0, and pool a mask of the elements that are known.
    Why: Both averages have the same divisor, which cancels. A window with nothing known is 0 / 0,
        which is the NaN that we want.
    Mutant: `np.where(known, x, 0)` -> `x * known`
        NaN gets through. If you multiply by a mask: NaN times 0 is NaN. Use np.where.
    Mutant: `np.where(known, x, 0)` -> `np.nan_to_num(x)`
        The infinities come out finite. np.nan_to_num changes them too.
    Mutant: `~np.isnan(x)` -> `np.isfinite(x)`
        You leave out the infinities as well. They are values.
    """
    known = ~np.isnan(x)
    totals = pooledu.avg_pool(np.where(known, x, 0), kernel_size)
    return totals / pooledu.avg_pool(known.astype(x.dtype), kernel_size)


def rows_of_bytes() -> Calls:
    for row in ([2, 4], [1, 2], [200, 100], [255, 255, 0, 7, 128, 129]):
        yield (np.array(row, np.uint8),)


@exercise(Matches(rows_of_bytes), rules.BY_HAND)
def halve_bytes(x: Array) -> Array:
    """Bright goes dark (bright-goes-dark, chapter 6, core)

    This averages pairs of `uint8` pixels, and should return floats. It is right on a dark picture,
    but turns a bright sky grey. Fix it.

    Bug: `.astype(np.float64)` -> ``
    Hint: Which type does the sum have, before it is divided?
    Hint: 200 + 100 does not fit in 8 bits. Widen before you add.
    Why: A sum needs a wider type than its terms, and needs it before the first addition. The same
        mistake in float16 is harder to see, because it rounds and does not wrap.
    Mutant: `.astype(np.float64) + x[1::2])` -> ` + x[1::2]).astype(np.float64)`
        The sum has already wrapped round by the time that it is a float.
    Mutant: `(x[0::2].astype(np.float64) + x[1::2]) / 2` -> `x[0::2] // 2 + x[1::2] // 2`
        Nothing overflows now, but // throws away the halves.
    """
    return (x[0::2].astype(np.float64) + x[1::2]) / 2


@exercise(
    Checked("avg", layouts="NHWC", nan_policy=None),
    rules.BY_HAND,
    rules.no_loop(
        (signed(1, 3, 3, 1), 2),
        # A view, since every import makes it.
        (np.broadcast_to(signed(60), (60, 61, 62, 60)), 20),
        "Give each window axes of its own, and let one mean reduce them.",
    ),
)
def average_blocks(x: Array, kernel_size: int) -> Array:
    """Reshape a batch (reshape-a-batch, chapter 7, core)

    Average-pool an NHWC batch with no loop: one reshape will do. The stride is the kernel size, and
    elements may be left over.

    Hint: Crop H and W, and then split each into two axes where it stands.
    Hint: The result has six axes. Which two count the elements within a window?
    Why: N and C are only carried along. Each pooled axis becomes a pair, and the second of each
        pair is reduced.
    Mutant: `x[:, : rows * k, : columns * k]` -> `x`
        The reshape needs the windows to tile the input. Cut off what is left over.
    Mutant: `rows, k, columns, k` -> `rows, columns, k, k`, `(2, 4)` -> `(3, 4)`
        A reshape cannot bring elements together. Each k must stand right after its own axis.
    """
    k = kernel_size
    images, rows, columns = len(x), x.shape[1] // k, x.shape[2] // k
    whole = x[:, : rows * k, : columns * k]
    return whole.reshape(images, rows, k, columns, k, -1).mean(axis=(2, 4))


@exercise(
    Checked(layouts="W"),
    rules.BY_HAND,
    rules.no_loop(
        (signed(9), 3, 2),
        (signed(999), 3, 2),
        "Loop over the taps, and take each for all of the windows at once.",
    ),
)
def by_taps(x: Array, kernel_size: int, stride: int) -> Array:
    """Tap by tap (tap-by-tap, chapter 7, core)

    This max-pools a row with one step for each tap, and is right on a first try. But afterwards the
    caller's data has changed. Fix it, with no loop over the outputs.

    Bug: `out = np.maximum` -> `np.maximum`, `stride])` -> `stride], out=out)`
    Hint: Whose memory is `out`?
    Hint: A slice is a view. Copy it before you write to it, or do not write to it.
    Why: Slices cost nothing because they share memory, and that is also their danger. With overlap,
        writing to one can even spoil a later tap.
    Mutant: `np.maximum` -> `np.fmax`
        The input is safe now, but np.fmax leaves NaN out.
    Mutant: `tap + room : stride` -> `: stride`
        The slices differ in length. Each must stop after the last window's tap.
    """
    room = len(x) - kernel_size + 1
    out = x[:room:stride]
    for tap in range(1, kernel_size):
        out = np.maximum(out, x[tap : tap + room : stride])
    return out

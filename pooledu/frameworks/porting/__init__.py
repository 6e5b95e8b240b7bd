"""Write one framework's layer in another.

The source's twin says where its windows are. Each single call of the target is asked the same,
and if none matches, a `Recipe` pads by hand. Nothing here knows a rule of any framework.
"""

import functools
import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pooledu._support.arrays import Shape
from pooledu.drawing import sheet
from pooledu.drawing.sheet import side_by_side
from pooledu.frameworks import calls, onnx
from pooledu.frameworks.calls import INDICES, TITLES, TWINS, Call, Settings
from pooledu.frameworks.common import Placeholder
from pooledu.frameworks.porting import equivalence
from pooledu.frameworks.porting.codegen import AxisReduction, Recipe, program
from pooledu.frameworks.porting.equivalence import Counterexample, Effect, SizeSet, covers, effect
from pooledu.frameworks.quirks import QuirkWarning, VariesWarning, name_of, story
from pooledu.ops import arguments
from pooledu.ops.layout import Layout
from pooledu.windows import Windows

# Two layers are compared window by window, on every size up to a few windows long.
LONGEST_AXIS, LONGEST_WINDOW = 2**22, 2**14


@dataclass(frozen=True, repr=False, eq=False)
class Port(sheet.Sheet):
    """The result of `port`. The numbers agree to rounding, on finite input.

    Attributes:
        code: Imports, and ``def pool(x)`` for the target's tensors, in its default layout. For
            ONNX those are float32 NumPy arrays, and ONNX Runtime runs them. ONNX's reference
            evaluator gives the same numbers. On a size that it is not right for, it raises. If
            the source was asked for indices, it returns those too, counted through one plane.
        plain: Whether that is a single call.
        sizes: For which sizes of input it holds, in words.
        obvious: The call that copies each setting to the nearest that the target has.
        counterexample: None if that call is right for this input's size. Otherwise a named tuple
            of the smallest plane ``x`` that it gets wrong, the ``expected`` output, and what it
            ``got``, which is None if it is refused.
    """

    code: str
    plain: bool
    sizes: str
    obvious: str
    counterexample: Counterexample | None
    _layout: Layout
    _along: Sequence[SizeSet]
    _notes: Sequence[str]

    def holds_for(self, input_shape: Sequence[int]) -> bool:
        """Whether ``sizes`` covers another input, given in the source's layout."""
        shape = arguments.shape("input_shape", input_shape, least=1)
        Layout.of("the input", shape, self._layout.letters)
        return covers(self._along, self._layout.plane_shape(shape))

    def _blocks(self) -> list[sheet.Block]:
        blocks = [sheet.source(self.code), sheet.paragraph(f"{self.sizes}.", "Holds when")]
        if proof := self.counterexample:
            got: Any = "It is refused." if proof.got is None else {"": proof.got}
            blocks += [
                sheet.paragraph(self.obvious, "The obvious translation is wrong"),
                side_by_side({"x": {"": proof.x}}, compare=False),
                side_by_side({"expected": {"": proof.expected}, "got": got}),
            ]
        return [*blocks, *(sheet.paragraph(note, "Note") for note in self._notes)]


def port(
    source: str, function: str, /, *, to: str, input_shape: Sequence[int], **settings: Any
) -> Port:
    """Write the code that gives the same numbers in another framework.

    Args:
        source: ``"torch"``, ``"tensorflow"``, ``"keras"``, ``"paddle"`` or ``"onnx"``.
        to: Another of those.
        function: The name of one of its max or average poolings.
        input_shape: In the source's layout, with sizes up to 2**22.
        settings: That function's own keywords. A window and its stride may span 16,384 elements.

    >>> result = port("torch", "max_pool2d", to="keras", input_shape=(1, 3, 7, 7),
    ...               kernel_size=3, stride=2, padding=1)
    >>> print(result.code.splitlines()[-1].strip())
    return keras.ops.max_pool(x, pool_size=3, strides=2, padding="same")
    >>> result.sizes
    'H and W are odd'
    """
    call = _source(source, function, settings)
    indexed = "with_indices" in function or any(map(settings.get, INDICES.values()))
    shape = arguments.shape("input_shape", input_shape, least=1)
    to = arguments.choice("to", to, list(TITLES))
    arguments.at_most(LONGEST_AXIS, f"input_shape={shape}", *shape)
    layer, heard = call.run(Placeholder(shape))
    sized = re.match("adaptive|Global", function)
    windows = Windows(layer.axes)
    for axis in () if sized and windows.even and not indexed else layer.axes:
        arguments.at_most(LONGEST_WINDOW, "A window or its stride", axis.span, axis.stride)
    if effect(layer) is None:
        raise ValueError(f"For input_shape={shape}, {function} has no window at all.")
    if indexed and layer.has_empty_window:
        raise ValueError(f"For input_shape={shape}, an empty window has no index to port.")
    wanted = Settings.of(layer.op, layer.axes, settings.get("padding", settings.get("auto_pad")))
    plane = layer.layout.plane_shape(shape)
    warned: dict[Shape, list[QuirkWarning]] = {}

    @functools.cache
    def original(plane: Shape) -> Hashable:
        try:
            other, warned[plane] = call.run(Placeholder(layer.layout.with_plane(shape, plane)))
        except ValueError:
            return None
        return None if indexed and other.has_empty_window else effect(other)

    def widest(ways: Iterable[tuple[Any, Effect]]) -> tuple[Any, list[SizeSet]] | None:
        """Of the ways that are exact here, the first of those that hold for the most sizes."""
        best, most = None, -1.0
        for how, its in ways:
            if its(plane) == original(plane):
                sizes = equivalence.sizes_where_equal(original, its, layer.axes)
                if (share := math.prod(along.share for along in sizes)) > most:
                    best, most = (how, sizes), share
                if most == 1:
                    break
        return best

    alike = calls.to_size(to, layer.op, windows.output_shape) if sized else None
    larger = sized and call.layer(layer.layout.with_plane(shape, tuple(n + 1 for n in plane)))
    misplaced = indexed and to == "onnx" and onnx.evaluator_misplaces_indices(layer)
    sliding = windows.even and not misplaced
    found: tuple[Any, list[SizeSet]] | None
    if larger and not indexed and (reduction := AxisReduction.of(layer, larger)):
        every_axis = len(reduction.axes) == len(plane)
        way = alike if alike and every_axis and _effect(alike, plane) else reduction
        found = way, [equivalence.ANY_SIZE] * len(plane)
    else:
        candidates = [alike] if alike else []
        if sliding:
            candidates += {c.text(): c for c in calls.variations(to, wanted, layer)}.values()
        candidates = _with_indices(candidates, to) if indexed else candidates
        found = widest((c, functools.partial(_effect, c)) for c in candidates)
    if not found and sliding:
        found = widest((recipe, recipe.effect) for recipe in Recipe.each_for(layer))
    elif not found:
        found = Recipe.for_this_size(layer), [equivalence.ANY_SIZE._replace(only=n) for n in plane]
    if not found:
        raise ValueError(
            f"For input_shape={shape}, {function} has windows that hold no element, and give a "
            f"mix of NaN and 0. That cannot be ported to {TITLES[to]}."
        )
    how, sizes = found
    words = equivalence.in_words(layer.layout.pooled, sizes)
    caveats = _sides_taken(w for other in warned if covers(sizes, other) for w in warned[other])

    naive = alike or calls.obvious(to, wanted)
    its = functools.cache(functools.partial(_effect, naive, reliable=False))
    proof = None
    if its(plane) != original(plane):
        proof = equivalence.smallest(call, layer, naive, original, its)
    notes = [f"In {TITLES[source]}: {story(warning)}" for warning in heard]
    if (theirs := calls.default_layout(to, len(plane))) != layer.layout:
        notes.append(f"pool takes and returns {theirs.letters}, and not {layer.layout.letters}.")
    if layer.op == "max" and {source, to} != {"torch"}:
        notes.append("Frameworks differ on NaN, and on a window of nothing but -inf.")
    code, plain = program(to, wanted, how, indexed, sizes, caveats), not isinstance(how, Recipe)
    return Port(code, plain, words, naive.text(), proof, layer.layout, sizes, notes)


def _source(framework: str, function: str, settings: dict[str, Any]) -> Call:
    twin = TWINS[arguments.choice("source", framework, list(TWINS))]
    names = onnx.OPERATORS if twin is onnx else twin.__all__
    portable = [n for n in names if not re.search("(^|l)lp|unpool|argmax|roi", n.lower())]
    return Call(framework, arguments.choice("function", function, portable), settings)


def _with_indices(candidates: list[Call], to: str) -> list[Call]:
    """Those that can give indices too, asked to."""
    if to in INDICES:
        return [call.with_settings(**{INDICES[to]: True}) for call in candidates]
    return [call for call in candidates if call.function == "MaxPool"]


def _sides_taken(heard: Iterable[QuirkWarning]) -> list[str]:
    """A source that means two things can be ported as only one of them."""
    sides = {story(w): onnx.FOLLOWS[name_of(w)] for w in heard if name_of(w) in onnx.FOLLOWS}
    return [f"{text} This follows {side}." for text, side in sorted(sides.items())]


def _effect(call: Call, plane: Shape, reliable: bool = True) -> Hashable:
    """What the target really does. If `reliable`, a call that depends on what runs it is out."""
    try:
        layer, heard = call.run(Placeholder(calls.default_shape(call.framework, plane)))
    except ValueError:
        return None
    doubtful = any(isinstance(w, VariesWarning) or name_of(w) in onnx.FOLLOWS for w in heard)
    misread = call.framework == "onnx" and onnx.evaluator_misreads(layer, call.settings)
    return None if reliable and (doubtful or misread) else effect(layer)

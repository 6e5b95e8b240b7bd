"""The ways to write a layer that no single call gives, and the target framework's source."""

import functools
import math
import textwrap
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Pair, Shape
from pooledu.frameworks.calls import Call, Settings, default_layout, keywords, obvious
from pooledu.frameworks.common import Layer
from pooledu.frameworks.porting.equivalence import SizeSet, effect
from pooledu.windows import Axis, Uneven

IMPORTS = {
    "torch": "import torch\nimport torch.nn.functional as F",
    "tensorflow": "import tensorflow as tf",
    "keras": "import keras",
    "paddle": "import paddle\nimport paddle.nn.functional as F",
}
MODULES = {"torch": "torch", "tensorflow": "tf", "keras": "keras.ops", "paddle": "paddle"}
LARGEST = {"torch": "amax", "tensorflow": "reduce_max", "keras": "max", "paddle": "amax"}

ONNX = """\
import onnxruntime
from onnx import TensorProto, helper

nodes = [
{nodes}
]
ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, {axes})] for n in "xy"]{more_ends}
graph = helper.make_graph(nodes, "pool", *ends)
model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 22)])
session = onnxruntime.InferenceSession(model.SerializeToString())


def pool(x):
    return session.run(None, {{"x": x}}){which}
"""
ONNX_INDICES = '\nends[1].append(helper.make_tensor_value_info("i", TensorProto.INT64, {axes}))'


class AxisReduction(NamedTuple):
    """The maximum or the mean along whole axes. It needs no kernel, and so holds for any size."""

    op: str
    axes: tuple[int, ...]  # counted among the pooled axes

    @classmethod
    def of(cls, layer: Layer, larger: Layer) -> "AxisReduction | None":
        """`larger` is the same adaptive pooling, on an input that is longer along every axis."""
        whole = tuple(i for i, axis in enumerate(larger.axes) if axis.count == 1)
        rest = (a for each in (layer, larger) for i, a in enumerate(each.axes) if i not in whole)
        return cls(layer.op, whole) if whole and all(a.count == a.size for a in rest) else None


@dataclass(frozen=True)
class Recipe:
    """Any layer, anywhere: pad by hand, pool with no padding, and divide by a pooled mask."""

    source: Layer
    backs: tuple[int, ...]  # the padding behind each axis
    fill: float  # what a maximum is padded with, and so what an empty window gives
    apart: bool = False  # whether each window is then copied out, so that none overlaps another

    @classmethod
    def each_for(cls, source: Layer) -> Iterator["Recipe"]:
        """From the layer's own padding, by way of more, to just what this size needs."""
        needed = [max(a.taps(a.count - 1).stop - a.size, 0) for a in source.axes]
        for fill in dict.fromkeys([-math.inf, source.empty]):
            yield cls(source, tuple(a.after for a in source.axes), fill)
            yield cls(source, tuple(a.after + a.stride - 1 for a in source.axes), fill)
            yield cls(source, tuple(max(a.span - 1 - a.before, 0) for a in source.axes), fill)
            yield cls(source, tuple(needed), fill)

    @classmethod
    def for_this_size(cls, source: Layer) -> "Recipe":
        """Windows of unequal size are filled up with padding, of which one element is enough."""
        backs = (max(a.taps(a.count - 1).stop - a.size, 1) for a in source.axes)
        return cls(source, tuple(backs), -math.inf, apart=True)

    @property
    def padding(self) -> list[Pair]:
        return [(a.before, back) for a, back in zip(self.source.axes, self.backs, strict=True)]

    @property
    def counted(self) -> list[Pair]:
        """How much of that padding counts in an average."""
        rule = self.source.divisor
        if rule == "input":
            return [(0, 0)] * len(self.backs)
        return [
            (a.before, min(back, {"padded": a.after, "leading": a.before}.get(rule, back)))
            for a, back in zip(self.source.axes, self.backs, strict=True)
        ]

    @functools.cached_property
    def rest(self) -> float:
        """The mask's value elsewhere. Paddle may divide an empty sum by less than 0, and get 0."""
        negative = any(np.any(self.source.counts(axis) < 0) for axis in self.source.axes)
        return 1e-20 if negative else 0.0

    def effect(self, plane: Shape) -> Hashable:
        rule = "input" if self.source.divisor == "input" else "padded"
        axes, counts = [], []
        for i, a in enumerate(self.source.axes):
            axis = Axis(plane[i], a.kernel, a.stride, a.dilation, *self.padding[i])
            divisors = replace(axis, after=self.counted[i][1]).divisor(np.arange(axis.count), rule)
            axes.append(axis)
            counts.append(np.maximum(divisors, self.rest))
        return effect(replace(self.source, axes=tuple(axes), empty=self.fill), counts)


def _number(value: float) -> str:
    return 'float("-inf")' if value == -math.inf else repr(value)


def _taps(axis: Axis) -> str:
    """Python for a list of each window's positions on the padded axis, one window after another."""
    n, m, k = axis.size, axis.count, axis.kernel
    if isinstance(axis, Uneven):  # adaptive: the window ends at (o + 1) * n / m, rounded up
        start = f"o * {n} // {m}"
        position = f"i if i * {m} < (o + 1) * {n} else {n}"
        return f"[{position} for o in range({m}) for i in range({start}, {start} + {k})]"
    return f"[o * {axis.stride} + i * {axis.dilation} for o in range({m}) for i in range({k})]"


class Python:
    """Each method adds a step, and returns an expression for its result."""

    def __init__(self, framework: str, rank: int) -> None:
        self.framework, self.module = framework, MODULES[framework]
        self.layout = default_layout(framework, rank)
        self.helpers: list[str] = []
        self.lines: list[str] = []

    def _let(self, name: str, expression: str) -> str:
        self.lines.append(f"{name} = {expression}")
        return name

    def ones(self) -> str:
        return self._let("mask", f"{self.module}.ones_like(x)")

    def positions(self) -> str:
        letters = self.layout.letters
        shape = ["1" if a in "NC" else f"x.shape[{i}]" for i, a in enumerate(letters)]
        arange = "range" if self.framework == "tensorflow" else "arange"
        counted = f"{self.module}.{arange}({' * '.join(size for size in shape if size != '1')})"
        return self._let("positions", f"{self.module}.reshape({counted}, [{', '.join(shape)}])")

    def take(self, x: str, axis: int, taps: str) -> str:
        """Only TensorFlow and Keras ever need it, and their channels are last."""
        if (line := f"taps{axis} = {taps}") not in self.lines:
            self.lines.append(line)
        function = "gather" if self.framework == "tensorflow" else "take"
        return self._let(x, f"{self.module}.{function}({x}, taps{axis}, axis={1 + axis})")

    def pad(self, x: str, pairs: list[Pair], value: float) -> str:
        if self.framework in ("torch", "paddle"):  # the last axis comes first
            flat = [elements for pair in reversed(pairs) for elements in pair]
            return self._let(x, f"F.pad({x}, {flat}, value={_number(value)})")
        every = [[0, 0], *map(list, pairs), [0, 0]]
        return self._let(x, f"{self.module}.pad({x}, {every}, constant_values={_number(value)})")

    def call(self, call: Call, x: str, indexed: bool = False) -> str:
        return call.text(x)  # which asks for any indices itself

    def reduce(self, how: AxisReduction, x: str) -> str:
        mean = "reduce_mean" if self.framework == "tensorflow" else "mean"
        function = LARGEST[self.framework] if how.op == "max" else mean
        first, keep = (2, "keepdim") if self.framework in ("torch", "paddle") else (1, "keepdims")
        return f"{self.module}.{function}({x}, {[first + i for i in how.axes]}, {keep}=True)"

    def unpadded(self, wanted: Settings, x: str) -> str:
        if max(wanted.dilation) == 1 or (self.framework, wanted.op) == ("torch", "max"):
            return self.call(obvious(self.framework, wanted), x)
        largest = f"{self.module}.{LARGEST[self.framework]}({self.module}.stack(taps), 0)"
        result = largest if wanted.op == "max" else "sum(taps) / len(taps)"
        self.helpers = [f"def dilated(x):\n{self._by_taps(wanted)}\n    return {result}"]
        return f"dilated({x})"

    def argmax(self, wanted: Settings, x: str, positions: str) -> str:
        """Of the taps that hold the maximum, the first has the least position."""
        module, largest = self.module, LARGEST[self.framework]
        stack = f"    return {module}.stack(taps)"
        self.helpers = [f"def stacked(x):\n{self._by_taps(wanted)}\n{stack}"]
        self._let("values", f"{module}.{largest}(stacked({x}), 0)")
        self._let("at", f"{module}.where(stacked({x}) == values, stacked({positions}), 2**31 - 1)")
        return f"values, {module}.{largest.replace('max', 'min')}(at, 0)"

    def _by_taps(self, wanted: Settings) -> str:
        """One slice for each tap of the window, as the NumPy backend does it."""
        layout = self.layout.letters
        slices, loops = dict.fromkeys(layout, ":"), []
        for axis, k, s, d in zip(
            layout.strip("NC"), wanted.kernel, wanted.stride or (), wanted.dilation, strict=True
        ):
            i, last = axis.lower(), (k - 1) * d
            slices[axis] = f"{i} : x.shape[{layout.index(axis)}] - {last} + {i} : {s}"
            loops.append(f"        for {i} in range(0, {last + 1}, {d})\n")
        return f"    taps = [\n        x[{', '.join(slices.values())}]\n{''.join(loops)}    ]"

    def divide(self, a: str, b: str) -> str:
        return f"{self._let('total', a)} / {b}"

    def times(self, a: str, factor: float) -> str:
        return f"{a} * {factor!r}"

    def program(self, result: str) -> str:
        body = textwrap.indent("\n".join([*self.lines, f"return {result}"]), "    ")
        text = "\n\n\n".join([*self.helpers, f"def pool(x):\n{body}"])
        lines = IMPORTS[self.framework].split("\n")
        imports = [line for line in lines if f"{line.split()[-1]}." in text]
        return "\n".join(imports) + f"\n\n\n{text}\n"


class Onnx:
    """The same steps as nodes of a graph. Each returns the name of its output."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.nodes: list[str] = []
        self.indices = ""  # the name of the second output, if there is one

    def _node(
        self, op: str, *inputs: str, text: str = "", argmax: bool = False, **attributes: Any
    ) -> str:
        name, more = f"t{len(self.nodes)}", text or keywords(attributes)
        outputs = [name, "argmax"] if argmax else [name]
        ends = f"{list(inputs)}, {outputs}".replace("'", '"')
        given = f"{ends}, {more}" if more else ends
        self.nodes.append(f'    helper.make_node("{op}", {given}),')
        return name

    def _scalar(self, value: float) -> str:
        kind = "int" if isinstance(value, int) else "float"
        return self._node("Constant", text=f"value_{kind}={_number(value)}")

    def ones(self) -> str:
        return self._node("Expand", self._scalar(1.0), self._node("Shape", "x"))

    def positions(self) -> str:
        """Counted through the whole tensor, as MaxPool's own indices are."""
        counted = self._node("Range", self._scalar(0), self._node("Size", "x"), self._scalar(1))
        return self._node("Reshape", counted, self._node("Shape", "x"))

    def take(self, x: str, axis: int, taps: str) -> str:
        table = self._node("Constant", text=f"value_ints={taps}")
        return self._node("Gather", x, table, axis=2 + axis)

    def pad(self, x: str, pairs: list[Pair], value: float) -> str:
        pads = [elements for end in (0, 1) for elements in (0, 0, *(pair[end] for pair in pairs))]
        return self._node("Pad", x, self._node("Constant", value_ints=pads), self._scalar(value))

    def call(self, call: Call, x: str, indexed: bool = False, positions: str = "") -> str:
        """ONNX's indices count through the whole tensor. These count through one plane."""
        values, indices = self._node(call.function, x, argmax=indexed, **call.settings), "argmax"
        if positions:
            flat = self._node("Reshape", positions, self._node("Constant", value_ints=[-1]))
            indices = self._node("Gather", flat, indices)
        if indexed:
            plane = self._node("ReduceProd", self._node("Shape", "x", start=2))
            self.indices = self._node("Mod", indices, plane)
        return values

    def argmax(self, wanted: Settings, x: str, positions: str) -> str:
        return self.call(obvious("onnx", wanted), x, indexed=True, positions=positions)

    def reduce(self, how: AxisReduction, x: str) -> str:
        axes = self._node("Constant", value_ints=[2 + i for i in how.axes])
        return self._node("ReduceMax" if how.op == "max" else "ReduceMean", x, axes)

    def unpadded(self, wanted: Settings, x: str) -> str:
        return self.call(obvious("onnx", wanted), x)

    def divide(self, a: str, b: str) -> str:
        return self._node("Div", a, b)

    def times(self, a: str, factor: float) -> str:
        return self._node("Mul", a, self._scalar(factor))

    def program(self, result: str) -> str:
        nodes = "\n".join(self.nodes).replace(f'"{result}"', '"y"')
        axes, more_ends, which = f"[None] * {self.rank + 2}", "", "[0]"
        if self.indices:
            nodes = nodes.replace(f'"{self.indices}"', '"i"')
            more_ends, which = ONNX_INDICES.format(axes=axes), ""
        return ONNX.format(nodes=nodes, axes=axes, more_ends=more_ends, which=which)


def program(
    framework: str,
    wanted: Settings,
    how: Call | AxisReduction | Recipe,
    indexed: bool,
    sizes: list[SizeSet],
    caveats: Sequence[str],
) -> str:
    """The caveats and the test of sizes are inside `pool`, and so go wherever it is pasted."""
    head = "def pool(x):\n"
    lines = [f"# {line}" for caveat in caveats for line in textwrap.wrap(caveat, 82)]
    lines += _refusal_of_other_sizes(framework, sizes)
    start = "".join(f"    {line}\n" for line in lines)
    code = Onnx(len(sizes)) if framework == "onnx" else Python(framework, len(sizes))
    if isinstance(how, Recipe):
        result = _follow(how, code, wanted, indexed)
    else:
        result = code.call(how, "x", indexed) if isinstance(how, Call) else code.reduce(how, "x")
    return code.program(result).replace(head, head + start)


def _refusal_of_other_sizes(framework: str, sizes: list[SizeSet]) -> list[str]:
    layout = default_layout(framework, len(sizes))
    lines = []
    for axis, along in zip(layout.pooled, sizes, strict=True):
        if condition := along.excludes(f"x.shape[{layout.letters.index(axis)}]"):
            lines.append(f"if {condition}:")
            lines.append(f'    raise ValueError("This is right only if {axis} is {along}.")')
    return lines


def _follow(how: Recipe, code: Python | Onnx, wanted: Settings, indexed: bool) -> str:
    source, rank = how.source, len(wanted.kernel)
    valid = wanted._replace(padding=[(0, 0)] * rank, ceil_mode=False)
    if how.apart:
        valid = valid._replace(stride=wanted.kernel, dilation=[1] * rank)

    def padded(x: str, pairs: list[Pair], value: float) -> str:
        return code.pad(x, pairs, value) if any(map(any, pairs)) else x

    def laid_out(x: str, pairs: list[Pair], value: float) -> str:
        x = padded(x, pairs, value)
        for i, axis in enumerate(source.axes if how.apart else ()):
            x = code.take(x, i, _taps(axis))
        return x

    if indexed:  # each element's position goes wherever the element does
        positions = laid_out(code.positions(), how.padding, 0)
        return code.argmax(valid, laid_out("x", how.padding, how.fill), positions)
    if source.op == "max":
        return code.unpadded(valid, laid_out("x", how.padding, how.fill))
    mask = ""
    if how.counted != how.padding:
        others = [(a - c, b - d) for (a, b), (c, d) in zip(how.padding, how.counted, strict=True)]
        mask = laid_out(padded(code.ones(), how.counted, 1.0), others, how.rest)
    result = code.unpadded(valid, laid_out("x", how.padding, 0.0))
    result = code.divide(result, code.unpadded(valid, mask)) if mask else result
    return result if source.factor == 1 else code.times(result, float(source.factor))

"""What is added to a kernel while the compiler lowers it, so that it can do the process no harm.

Every index is checked, every loop looks whether it should stop, and every call leaves its line
where an error can find it. The functions that it calls are in `runtime.ll`.
"""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import cuda, types

from pooledu.gpu import numba_compat
from pooledu.gpu.configuration import MAX_SHARED_BYTES
from pooledu.gpu.emulator.allocations import garbage
from pooledu.gpu.emulator.source import Line

I64, BYTES, VOID = ir.IntType(64), ir.IntType(8).as_pointer(), ir.VoidType()
UNCHECKABLE = {types.CPointer: "a raw pointer", types.Optional: "an array that may be None"}
ALWAYS_INSIDE = types.SliceType, types.EllipsisType, types.StringLiteral  # the last names a field
GIVE_UP = ir.IntType(32)(-1)  # the status with which a function makes its callers return too


class ProgramPoint(NamedTuple):
    line: Line
    access: str = ""  # such as "read x[{}, :]", to be filled with the indices
    ndim: int = 0
    exception: Any = None


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    values = [I64(arg) if isinstance(arg, int) else arg for arg in args]
    kind = ir.FunctionType(returns, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, values)


class Instrument:
    """For one kernel and its device functions. `lower` is the compiler's own `Lower`."""

    def __init__(self) -> None:
        self.points: list[ProgramPoint] = []
        self.garbage = {"shared": bytearray(), "local": bytearray()}
        self.missing: list[str] = []
        self.has_while_loop = False

    def starts_loop(self, lower: Any, is_while: bool) -> None:
        self.has_while_loop |= is_while
        with lower.builder.if_then(_call(lower.builder, "stopped", ir.IntType(1)), likely=False):
            lower.builder.ret(GIVE_UP)

    def raises(self, lower: Any, kind: Any, args: Any) -> None:
        self._push(lower, exception=(kind or RuntimeError)(*args or ()))

    @contextlib.contextmanager
    def calls(self, lower: Any, function: Any, args: list[str]) -> Iterator[None]:
        if isinstance(function, np.ufunc) and any(hasattr(lower.typeof(a), "ndim") for a in args):
            self.missing.append(f"np.{function.__name__} of a whole array")
        if function in vars(cuda.atomic).values():
            _call(lower.builder, "atomic", VOID)
            index = None if function is cuda.atomic.compare_and_swap else args[1]
            self.indexes(lower, "read", args[0], index)
            if not getattr(lower.typeof(args[0]), "mutable", True):  # the compiler does not look
                self.missing.append("an atomic on a read-only array")
        if function in (operator.getitem, operator.setitem):
            self.indexes(lower, "read" if function is operator.getitem else "wrote", *args[:2])
        before = self._push(lower)
        yield
        _call(lower.builder, "pop", VOID, before)

    def declares(self, lower: Any, space: str, shape: list[int], kind: Any, value: Any) -> Any:
        """A shared or local array, with the emulator's garbage in it."""
        builder, pool = lower.builder, self.garbage[space]
        array = lower.context.make_helper(builder, kind, value)
        pool += bytes(-len(pool) % 16)
        offset, content = len(pool), garbage(shape, numba_compat.as_dtype(kind.dtype)).tobytes()
        pool += content
        if space == "shared":
            data = _call(builder, "shared.array", BYTES, offset if content else MAX_SHARED_BYTES)
            array.data = builder.bitcast(data, array.data.type)
        else:
            data = builder.bitcast(array.data, BYTES)
            _call(builder, "local.array", VOID, data, offset, len(content))
        return array._getvalue()

    def indexes(self, lower: Any, verb: str, name: str, index: str | None) -> None:
        """Report an index that is out of bounds, and give up."""
        builder, context, kind = lower.builder, lower.context, lower.typeof(name)
        if what := UNCHECKABLE.get(type(kind)):
            self.missing.append(what)
        if is_flat := isinstance(kind, types.NumpyFlatType):
            whole = context.make_helper(builder, kind, lower.loadvar(name)).array
            shape = [context.make_helper(builder, kind.array_type, whole).nitems]
        elif isinstance(kind, types.Array):
            sizes = context.make_array(kind)(context, builder, lower.loadvar(name)).shape
            shape = [builder.extract_value(sizes, axis) for axis in range(kind.ndim)]
        else:
            return

        parts, indices, is_inside = [], [], ir.IntType(1)(1)
        for axis, (part, value) in enumerate(self._parts(lower, index, len(shape))):
            parts.append(":" if value is None else "{}")
            if value is not None:
                indices.append(value := context.cast(builder, value, part, types.int64))
                if getattr(part, "signed", True) and not is_flat:  # x.flat[-1] does not wrap round
                    is_negative = builder.icmp_signed("<", value, I64(0))
                    value = builder.select(is_negative, builder.add(value, shape[axis]), value)
                is_inside = builder.and_(is_inside, builder.icmp_unsigned("<", value, shape[axis]))

        with builder.goto_entry_block():
            details = builder.alloca(I64, max(len(shape + indices), 1))
        with builder.if_then(builder.not_(is_inside), likely=False):
            shown = "a view" if name.startswith("$") else name.partition(".")[0]
            self._push(lower, access=f"{verb} {shown}[{', '.join(parts)}]", ndim=len(shape))
            for place, value in enumerate(shape + indices):
                builder.store(value, builder.gep(details, [I64(place)]))
            _call(builder, "report", VOID, 0, details)
            builder.ret(GIVE_UP)

    def _parts(self, lower: Any, index: str | None, ndim: int) -> list[tuple[Any, Any]]:
        """The type and the value of each axis's index. A slice is always safe, and has no value."""
        if index is None:
            return [(types.int64, I64(0))]
        kind, value = lower.typeof(index), lower.loadvar(index)
        parts = [(kind, value)]
        if isinstance(kind, types.BaseTuple):
            parts = [(part, lower.builder.extract_value(value, n)) for n, part in enumerate(kind)]
        parts = [(part, value) for part, value in parts if part != types.none]
        axes = []
        for part, value in parts:
            is_number = isinstance(part, types.Number | types.Boolean | types.IntEnumMember)
            if not (is_number or isinstance(part, ALWAYS_INSIDE)):
                self.missing.append(f"{part} as an index")
            count = ndim - len(parts) + 1 if part == types.ellipsis else 1
            axes += [(part, value if is_number else None)] * count
        return axes

    def _push(self, lower: Any, **details: Any) -> Any:
        line = Line(lower.loc.filename, lower.loc.line, lower.func_ir.func_id.func_name)
        self.points.append(ProgramPoint(line, **details))
        return _call(lower.builder, "push", I64, len(self.points))

    def along(self, path: int) -> list[ProgramPoint]:
        """Innermost first."""
        numbers = (path >> shift & 0xFFFF for shift in range(0, 64, 16))
        return [self.points[number - 1] for number in numbers if number]

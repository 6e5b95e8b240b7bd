"""Registers hold bits. These say what the bits mean for a type, and what instructions compute."""

import functools
import operator

import numpy as np

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
UNSIGNED = {"f16": np.uint16, "f32": np.uint32, "f64": np.uint64}


@functools.cache
def width(kind):
    return 1 if kind == "pred" else int(kind[1:])


def decode(bits, kind):
    size = width(kind)
    bits %= 2**size
    if kind in FLOATS:
        return UNSIGNED[kind](bits).view(FLOATS[kind])
    return bits - 2**size if kind[0] == "s" and bits >> (size - 1) else bits


def encode(value, kind):
    if kind in FLOATS:
        return int(FLOATS[kind](value).view(UNSIGNED[kind]))
    return int(value) % 2 ** width(kind)


def divide(a, b):
    if isinstance(a, np.floating):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)  # towards zero


OPERATIONS = {
    "mov": lambda a: a,
    "cvta": lambda a: a,  # there is one address space here
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "div": divide,
    "rem": lambda a, b: a - b * divide(a, b),
    "neg": operator.neg,
    "abs": abs,
    "sqrt": np.sqrt,
    "rcp": np.reciprocal,
    "copysign": lambda sign, a: np.copysign(a, sign),
    "min": lambda a, b: b if a != a or b < a else a,  # NaN is dropped
    "max": lambda a, b: b if a != a or b > a else a,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
}
TO_WHOLE_NUMBER = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}
ORDERED = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def compare(how, a, b):
    has_nan = a != a or b != b
    if how in ("nan", "num"):
        return has_nan == (how == "nan")
    return how.endswith("u") if has_nan else ORDERED[how[:2]](a, b)


def saturated(value, kind, source):
    """A float that is made an integer stops at its limits. NaN is 0, unless either has 64 bits."""
    if kind in FLOATS:
        return value
    limits = np.iinfo(f"{'u' * (kind[0] == 'u')}int{width(kind)}")
    if value != value:
        return 1 << width(kind) - 1 if 64 in (width(kind), width(source)) else 0
    return min(max(float(value), limits.min), limits.max)


@functools.lru_cache(maxsize=2**16)  # the threads of a launch repeat much of each other's work
def compute(name, suffixes, bits):
    """The bits of the result, given those of the operands."""
    *options, kind = suffixes
    if name == "selp":
        return bits[0] if bits[2] else bits[1]
    values = [decode(operand, kind) for operand in bits]
    if name == "setp" and len(options) == 1:
        return int(compare(options[0], *values))
    if name == "cvt" and (options[:-1] == ["rn"] or len(options) == 1):
        return encode(values[0], options[-1])
    if name == "cvt" and options[0] in TO_WHOLE_NUMBER:
        return encode(
            saturated(TO_WHOLE_NUMBER[options[0]](values[0]), options[1], kind), options[1]
        )
    if name in ("shl", "shr"):
        places = min(bits[1] % 2**32, 64)
        return encode(values[0] << places if name == "shl" else values[0] >> places, kind)
    if name == "bfi":  # put a field of the first into the second
        field = (2 ** values[3] - 1) << values[2]
        return encode(values[0] << values[2] & field | values[1] & ~field, kind)
    if name == "mul" and options == ["wide"]:
        return encode(values[0] * values[1], f"b{2 * width(kind)}")
    if name == "mul" and options == ["hi"]:
        return encode(values[0] * values[1] >> width(kind), kind)
    if name not in OPERATIONS or not set(options) <= {
        "lo",
        "rn",
        "to",
        "global",
        "shared",
        "local",
    }:
        raise NotImplementedError(".".join([name, *suffixes]))
    return encode(OPERATIONS[name](*values), kind)

"""How much of the input one output of a stack of layers can see."""

from collections.abc import Sequence
from typing import NamedTuple

from pooledu.ops import arguments
from pooledu.windows import Axis

LEAST = {"kernel_size": 1, "stride": 1, "padding": 0, "dilation": 1}


class Field(NamedTuple):
    size: int
    stride: int
    padding: int


def receptive_field(layers: Sequence[Sequence[int]]) -> Field:
    """The one window that a stack of poolings and convolutions amounts to, along one axis.

    Args:
        layers: From the input on, each layer's ``(kernel_size, stride)``, with its ``padding`` in
            front and its ``dilation`` if it has them.

    Returns:
        A named tuple. Output o depends on the ``size`` cells from ``o * stride - padding`` on.

    >>> receptive_field([(7, 2, 3), (3, 2, 1)])
    Field(size=11, stride=4, padding=5)
    """
    if not arguments.is_sequence(layers):
        raise TypeError(f"{arguments.given('layers', layers)} must be a list, such as [(3, 2, 1)].")
    size, step, front = 1, 1, 0
    for number, layer in enumerate(layers):
        axis = _axis(arguments.given(f"layers[{number}]", layer), layer)
        size += (axis.span - 1) * step
        front += axis.before * step
        step *= axis.stride
    return Field(size, step, front)


def _axis(context: str, layer: Sequence[int]) -> Axis:
    if not arguments.is_sequence(layer) or not 2 <= len(layer) <= 4:
        kind = ValueError if arguments.is_sequence(layer) else TypeError
        raise kind(f"{context} must be (kernel_size, stride), and perhaps padding and dilation.")
    given = [*layer, *[0, 1][len(layer) - 2 :]]
    kernel, stride, padding, dilation = (
        arguments.integer(value, least, f"{context}, its {name}")
        for value, (name, least) in zip(given, LEAST.items(), strict=True)
    )
    return Axis(1, kernel, stride, dilation, padding)

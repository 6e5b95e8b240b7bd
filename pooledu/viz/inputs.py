"""Checks on what is given to a picture."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pooledu._support.arrays import Array
from pooledu.drawing.explorer import Control
from pooledu.ops import arguments
from pooledu.ops.arguments import plain
from pooledu.ops.padded import check_size

MAX_SCENES = 100_000


def small_array(name: str, value: Any) -> Array:
    """A copy of an array that can be drawn element by element."""
    array = np.array(arguments.array(name, value))
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(
            f"{name} has shape {array.shape}, but a picture shows one row or one plane. "
            f"{_cure(array, for_an_image=False)}"
        )
    check_size(name, array.shape)
    return array


def image(name: str, value: Any) -> Array:
    array = arguments.array(name, value)
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in [(), (3,)]:
        raise ValueError(
            f"{name} has shape {array.shape}, but images are (H, W) or (H, W, 3). "
            f"{_cure(array, for_an_image=True)}"
        )
    return array


def _cure(array: Array, for_an_image: bool) -> str:
    match array.shape:
        case _ if array.size == 0:
            return "This one is empty."
        case ():
            return "This is one number."
        case (_,):
            return "For one row, use viz.arrays, or pass x[None]."
        case (_, _, 4) if for_an_image:
            return "If it is RGBA, leave out the alpha channel, with x[:, :, :3]."
        case (3, _, _) if for_an_image:
            return "If its colours come first, put them last, with x.transpose(1, 2, 0)."
        case (rows, _, 1 | 3 | 4 as channels) if rows > 1:
            whole = {3: " viz.images shows RGB.", 4: " viz.images shows x[:, :, :3] as RGB."}
            return f"Pick one channel, such as x[:, :, 0].{whole.get(channels, '')}"
        case (_, _, _, 1 | 3 | 4):
            return "Pick one plane, such as x[0, 0], or with channels last x[0, :, :, 0]."
    return f"Pick one plane, such as x[{', '.join('0' * (array.ndim - 2))}]."


def titled(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not value:
        example = "{'input': x}"
        raise TypeError(f"{arguments.given(name, value)} must map titles to arrays: {example}.")
    return {str(title): array for title, array in value.items()}


def controls(vary: object, settings: Mapping[str, Any]) -> list[Control]:
    """A control for each entry of `vary`, starting at its value in `settings`."""
    if not isinstance(vary, Mapping) or not all(map(arguments.is_sequence, vary.values())):
        example = f"{{{next(iter(settings))!r}: [1, 2, 3]}}"
        raise TypeError(f"{arguments.given('vary', vary)} must map names to choices: {example}.")
    for name in vary:
        arguments.choice("vary", name, list(settings))
    # Counted no further than the limit, since a range can be of any length.
    taken = {name: list(itertools.islice(each, MAX_SCENES + 1)) for name, each in vary.items()}
    if math.prod(max(len(choices), 1) for choices in taken.values()) > MAX_SCENES:
        raise ValueError(
            f"{arguments.given('vary', vary)} has too many choices. "
            f"An explorer takes at most {MAX_SCENES:,} combinations of them."
        )
    return [_control(n, list(map(plain, c)), plain(settings[n])) for n, c in taken.items()]


def _control(name: str, choices: list[Any], start: Any) -> Control:
    """`start` joins the choices if it is not one of them."""
    choices = choices if start in choices else [*choices, start]
    if all(isinstance(choice, int) for choice in choices):
        choices = sorted(set(choices))
    return Control(name, choices, start)

"""Two frameworks count their windows otherwise than `Axis` does."""

import functools

from pooledu.windows import Axis, ceil_div


class OnnxAxis(Axis):
    @functools.cached_property
    def count(self) -> int:
        return super().count if self.ceil_mode else _count_as_c_does(self, extra_room=0)


class PaddleAxis(Axis):
    """Ceil mode keeps even a last window that starts past the input."""

    @functools.cached_property
    def count(self) -> int:
        return _count_as_c_does(self, extra_room=self.stride - 1 if self.ceil_mode else 0)


def _count_as_c_does(axis: Axis, extra_room: int) -> int:
    """C's division rounds a negative quotient up, so a window that just fails to fit is kept."""
    room = axis.before + axis.size + axis.after - axis.span + extra_room
    return (ceil_div(room, axis.stride) if room < 0 else room // axis.stride) + 1

"""Find the smallest input that breaks someone's pooling function, and say what the bug is.

A `Contract` says what the function should do, and the `adapter` finds how to call it. `cases`
lists the calls to try, and the `oracle` judges each one. The smallest that fails is made smaller
still by the `shrinker`. Last, `diagnosis` looks among the known `mistakes` for one whose
`imitation` gives the function's answer on every call. For an operator that is not pooling,
`reference` lists the calls, and the rest is the same.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import DTypeLike

from pooledu.checking.adapter import Adapted, adapted, check_callable, settings_in, settings_of
from pooledu.checking.capture import quietly
from pooledu.checking.cases import fitted, search
from pooledu.checking.contract import OPERATORS, CheckCase, Contract, settings_for
from pooledu.checking.diagnosis import clues, diagnose
from pooledu.checking.oracle import run
from pooledu.checking.reference import LAYOUTS, reference_search
from pooledu.checking.report import CheckReport
from pooledu.checking.shrinker import shrink, size
from pooledu.ops import arguments
from pooledu.ops.arguments import PaddingLike, Sizes

__all__ = ["CheckReport", "check"]

FOLLOWED = 16  # one call in so many gets a sequel


def check(
    fn: Any,
    op: str = "max",
    *,
    divisor: str | int = "input",
    nan_policy: str | None = "propagate",
    ties: str = "first",
    layouts: str | Sequence[str] | None = None,
    dtypes: DTypeLike | Sequence[DTypeLike] = "float32",
    per_axis: bool = False,
    views: bool = False,
    kernel_size: Sizes | None = None,
    stride: Sizes | None = None,
    padding: PaddingLike | None = None,
    dilation: Sizes | None = None,
    ceil_mode: bool | None = None,
    output_size: Sizes | None = None,
    names: Mapping[str, Any] | None = None,
    only_if: str | Callable[..., object] | None = None,
    reference: Callable[[Any], Any] | None = None,
    ndim: int | None = None,
) -> CheckReport:
    """Search for the smallest input on which ``fn`` is wrong. The search never varies.

    ``fn`` is held to one of the pooling operators, or with ``reference`` to a function of yours.

    Args:
        fn: Takes a float32 array, or for a gradient ``grad`` and then the array. Of
            ``kernel_size``, ``stride``, ``padding``, ``dilation`` and ``ceil_mode``, those that it
            names are varied, and passed by keyword. It must name the first. The others are taken
            to have the defaults of `max_pool`. It may return ``(out, cache)``. It may be a class,
            which is made with the settings, or a layer that holds its own, such as PyTorch's. If it
            raises on a plain 2-D array, it is tried with other layouts, with any of its settings
            as tuples, and with tensors. The kernels that it launches on the emulator are traced,
            and a hazard fails it. So does writing to its input, or over an earlier result.
        op: ``"max"``, ``"avg"``, ``"argmax"``, ``"max_backward"``, ``"avg_backward"``,
            ``"adaptive_max"``, ``"adaptive_avg"``, ``"adaptive_max_backward"`` or
            ``"adaptive_avg_backward"``. For ``"argmax"``, ``fn`` gives the indices, or
            ``(values, indices)``. For the last four, its one setting is ``output_size``.
        divisor: What ``fn`` should divide by, as in `avg_pool`. It is not passed to ``fn``, and
            nor are the next two.
        nan_policy: ``"propagate"``, ``"omit"`` or ``"raise"``; or None to try no NaN.
        ties: Who should get the gradient, as in `max_pool_backward`.
        layouts: One layout or several, in place of ``"HW"``. If ``fn`` names ``layout``, it is
            told which.
        dtypes: One dtype or several.
        per_axis: Pass tuples, which differ from axis to axis, in place of integers.
        views: Pass arrays that are column-major and have gaps, in place of contiguous ones.
        kernel_size: Hold this setting at one value, up to 16,384, which ``fn`` then need not name.
            So too ``stride``, ``padding``, ``dilation``, ``ceil_mode`` and ``output_size``.
        names: Which setting each of its arguments is, as in ``{"w": "kernel_size"}``, or for a
            dict of them ``{"options": {"w": "kernel_size"}}``. Usual names are known already.
        only_if: Try only the calls that it is meant for: ``"sizes divide"``, or a function of
            ``x`` and of any settings, such as ``lambda x, kernel_size: len(x) % kernel_size == 0``.
        reference: A slow function that you trust. It and ``fn`` each take one NumPy array, and
            return one array or number. They must agree up to rounding, with the same NaNs and
            infinities. Of the options above, only ``dtypes``, ``views``, ``nan_policy=None`` and a
            function for ``only_if`` apply.
        ndim: With ``reference``, the input's number of axes, from 1 to 5. By default 2.

    >>> def last_element(x, kernel_size):
    ...     return x[kernel_size - 1 :: kernel_size, kernel_size - 1 :: kernel_size]
    >>> report = check(last_element)
    >>> report.passed, report.x.tolist(), report.settings
    (False, [[0.0, 0.0], [0.0, -1.0]], {'kernel_size': 2})
    >>> report.diagnosis
    "You take each window's last element, which is right only on a ramp. See chapter 1, Windows."
    >>> check(lambda x: x[:, :64].sum(axis=1), reference=lambda x: x.sum(axis=1), ndim=2).x.shape
    (1, 65)
    """
    check_callable("fn", fn)
    offered = settings_for(arguments.choice("op", op, list(OPERATORS)))
    held = {
        "kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation,
        "ceil_mode": ceil_mode, "output_size": output_size,
    }  # fmt: skip
    if reference is not None:
        _refuse_if_given(
            op=op != "max",
            divisor=divisor != "input",
            nan_policy=nan_policy not in ("propagate", None),
            ties=ties != "first",
            layouts=layouts is not None,
            per_axis=per_axis,
            names=names is not None,
            only_if=isinstance(only_if, str),
            **{name: value is not None for name, value in held.items()},
        )
        contract = Contract.of(
            (), op, nan_policy=nan_policy, dtypes=dtypes, views=views, only_if=only_if
        )
        return _against(reference, fn, contract, 2 if ndim is None else ndim)
    if ndim is not None:
        raise ValueError(f"ndim={ndim!r} goes with a reference. For pooling, name the layouts.")
    arrays = ["grad", "x"] if op.endswith("backward") else ["x"]
    with quietly():
        own = settings_of(fn, offered)
        has_window = held[offered[0]] is not None or offered[0] in own
        passable = (*offered, "layout") if layouts else offered
        called = adapted(fn, arrays, passable, names, has_window)
        passed = settings_in(called.spelling)
        if held[offered[0]] is None and offered[0] not in passed:  # so it is a layer, ready made
            held |= {name: value for name, value in own.items() if held[name] is None}
        contract = Contract.of(
            passed, op, divisor, nan_policy, ties, layouts, dtypes, per_axis, views, only_if, **held
        )
        called, contract = fitted(called, contract, any_layout=layouts is None)
        return examine(called, search(contract))


def _refuse_if_given(**options: bool) -> None:
    if name := next((name for name, is_given in options.items() if is_given), None):
        raise ValueError(f"That value of {name} is for pooling. With a reference, leave it out.")


def _against(reference: Any, fn: Any, contract: Contract, ndim: int) -> CheckReport:
    check_callable("reference", reference)
    given = arguments.given("ndim", ndim)
    arguments.at_most(len(LAYOUTS), given, ndim := arguments.integer(ndim, 1, given))
    contract = replace(contract, reference=reference, layouts=(LAYOUTS[ndim - 1],))
    with quietly():
        cases, left_out = reference_search(contract)
        return examine(Adapted(fn, ["x"], {}), cases, left_out=left_out)


def examine(
    fn: Adapted, cases: Sequence[CheckCase], with_options: bool = True, left_out: int = 0
) -> CheckReport:
    """`with_options` if the diagnosis may offer those of `check`."""
    cases = [case if n % FOLLOWED else replace(case, followed=True) for n, case in enumerate(cases)]
    trials = [run(fn, case) for case in cases]
    worst = min(trials, key=lambda trial: (-trial.severity, size(trial.case)))
    if not worst.fault:
        return CheckReport(fn, trials, left_out=left_out)
    smallest = shrink(fn, worst, cases)
    diagnosis = diagnose([smallest, *trials], with_options)
    return CheckReport(fn, trials, smallest, diagnosis, clues(trials), left_out)

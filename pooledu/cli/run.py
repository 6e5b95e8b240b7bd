"""`python -m pooledu run`: run a numba.cuda program as it is, with or without a GPU."""

import os
import runpy
import sys
from pathlib import Path
from typing import Any

from pooledu._support.toolkit import advice_on

UNSEEN_READS = (
    "No missing wait was found, but a trace cannot rule one out here: NumPy can read pinned, "
    "mapped and managed memory unseen. A read that came too early got NaN or garbage."
)


def main(script: Path, arguments: list[str], trace: bool) -> int:
    if not script.is_file():
        print(f"python -m pooledu run: there is no file {script}.", file=sys.stderr)
        return 2
    os.environ.pop("NUMBA_ENABLE_CUDASIM", None)  # Numba's simulator would take over the kernels
    from pooledu.gpu import Report, fallback, tracer
    from pooledu.gpu.tracer.log import one_of_each

    if not trace:
        try:
            fallback.enable_fallback()
        except RuntimeError as error:  # a GPU is required, and there is none
            print(error, file=sys.stderr)
            return 1
        return _run(script, arguments)

    hazards_by_launch: list[int] = []

    def tell(kernel: Any, report: Report) -> None:
        hazards_by_launch.append(len(report.hazards))
        title = f"pooledu: launch {len(hazards_by_launch)}, of {kernel.py_func.__name__}"
        print(f"{title}: {report._verdict}.", *one_of_each(report.hazards), sep="\n", flush=True)

    fallback.install()
    with tracer.every_launch(tell) as watch:
        status = _run(script, arguments)
    for hazard in one_of_each(watch.missing_waits):
        print(f"pooledu: {hazard}")
    faulty, launches = sum(map(bool, hazards_by_launch)), len(hazards_by_launch)
    summary = f"pooledu: launches traced on the emulator: {launches:,}. With hazards: {faulty:,}."
    waits = len(watch.missing_waits)
    if watch.timeline.may_miss_a_read and not waits:
        print(f"pooledu: {UNSEEN_READS}", file=sys.stderr)
    print(f"{summary} Missing waits: {waits:,}." if waits else summary)
    return 1 if faulty or waits else status


def _run(script: Path, arguments: list[str]) -> int:
    """As `python script.py` would, and give its exit status."""
    sys.argv = [str(script), *arguments]
    sys.path[0] = str(script.resolve().parent)
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except (Exception, KeyboardInterrupt) as error:
        for words in advice_on(error):
            error.add_note(words)
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(script):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 130 if isinstance(error, KeyboardInterrupt) else 1  # as a shell reports Ctrl-C
    return 0

"""The command line: `python -m pooledu COMMAND`.

Each command has a function here that lists its options, with its help as the docstring, and a
module whose `main` takes them. The module is imported only when it is wanted, so that `doctor` runs
even where Numba is broken.
"""

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m pooledu")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for add_options in (_doctor, _run, _bench, _grade, _handout, _port, _compare):
        name = add_options.__name__.removeprefix("_")
        summary, _, description = (add_options.__doc__ or "").partition("\n\n")
        command = commands.add_parser(name, help=summary, description=description or None)
        command.set_defaults(module=name)
        add_options(command)

    parsed, more = parser.parse_known_args(arguments)
    if more and (not hasattr(parsed, "settings") or any(word[:1] == "-" for word in more)):
        parser.error(f"unrecognized arguments: {' '.join(more)}")
    if more:  # settings that came after an option
        parsed.settings += more
    options = vars(parsed)
    module = options.pop("module")
    return importlib.import_module(f"pooledu.cli.{module}").main(**options)


def _doctor(parser: argparse.ArgumentParser) -> None:
    """print versions, and whether kernels run on a GPU"""


def _run(parser: argparse.ArgumentParser) -> None:
    """run a numba.cuda program, with or without a GPU

    Run an unmodified numba.cuda program: on a GPU if one works, and otherwise on the emulator.
    """
    add = parser.add_argument
    add("--trace", action="store_true", help="emulate, print hazards, and exit with 1 if any")
    add("script", type=Path, metavar="SCRIPT")
    add("arguments", nargs=argparse.REMAINDER, metavar="ARG", help="passed on to the script")


def _bench(parser: argparse.ArgumentParser) -> None:
    """run a benchmark

    By default, time the Numba backend beside the frameworks that are installed.
    """
    which = parser.add_mutually_exclusive_group().add_argument
    which("--gpu", action="store_true", help="check and time the ladder of kernels on a GPU")
    which("--trace", action="store_true", help="time the ways to run a kernel with no GPU")
    add = parser.add_argument
    add("--only", nargs="+", metavar="WORD", help="only cases with all of these words, such as VGG")
    add("--json", dest="record", type=Path, metavar="FILE", help="also write the times here")
    add("--chart", type=Path, metavar="FILE", help="also draw them, as .png, .svg or .pdf")


def _grade(parser: argparse.ArgumentParser) -> None:
    """grade submitted exercises into one CSV file

    Grade submitted notebooks and scripts. Each runs in a sandbox, away from your files and the
    network.
    """
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help=".ipynb or .py, or a folder or zip")
    add("-o", "--output", type=Path, default=Path("grades.csv"), help="default: %(default)s")
    add("--force", action="store_true", help="replace the output if it exists")
    timeout = "for each statement and each answer; default: 20"
    add("--timeout", type=float, default=20, metavar="SECONDS", help=timeout)
    add("--exercises", nargs="+", metavar="NAME", help="grade only these; default: all")
    add("--define", action="append", default=[], type=Path, metavar="FILE", help="your exercises")
    add("--per-student", action="store_true", help="one row for each student's folder or zip")
    add("--student-pattern", metavar="REGEX", help="one row for each name that it finds in a path")
    add("--feedback", type=Path, metavar="DIR", help="also write each row's feedback here")
    add("--memory", type=float, default=4, metavar="GIB", help="per file, on Linux; default: 4")
    add("--unconfined", action="store_true", help="no sandbox: submissions run with your rights")


def _handout(parser: argparse.ArgumentParser) -> None:
    """write notebooks of exercises, with no solutions"""
    add = parser.add_argument
    add("chapters", nargs="+", metavar="CHAPTER", help="a number, or a .py file of exercises")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--force", action="store_true", help="replace notebooks that exist")


def _port(parser: argparse.ArgumentParser) -> None:
    """write a framework's pooling layer in another"""
    parser.set_defaults(command="port")
    parser.add_argument("source", help="torch, tensorflow, keras, paddle or onnx")
    parser.add_argument("function", help="such as max_pool2d")
    parser.add_argument("settings", nargs="*", metavar="NAME=VALUE", help="such as kernel_size=3")
    parser.add_argument("--to", required=True, help="the other framework")
    parser.add_argument("--input-shape", required=True, metavar="SIZES", help="such as 1,3,8,8")


def _compare(parser: argparse.ArgumentParser) -> None:
    """show what each framework makes of one layer"""
    parser.set_defaults(module="port", command="compare")
    example = "such as x=1,2,3 kernel_size=2"
    parser.add_argument("settings", nargs="+", metavar="NAME=VALUE", help=example)

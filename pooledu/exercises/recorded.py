"""An instructor's exercise as students get it: its text, its calls and their results, in JSON.

Handouts hold this, so every version of it must go on loading.
"""

import inspect
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from pooledu.exercises import rules, sources
from pooledu.exercises.graders import rounding_error
from pooledu.exercises.graders.examples import Example, Output, Recorded
from pooledu.exercises.task import Task

Record = dict[str, Any]

VERSION = 2
COLUMNS = ("file", "status", "passed", "failed", "notes")  # of `grade`, before the exercises'


loaded: dict[str, Task] = {}


def encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        shape = value.shape if isinstance(value, np.ndarray) else None
        return {"dtype": value.dtype.name, "shape": shape, "values": value.ravel().tolist()}
    if isinstance(value, tuple | list):
        return {"tuple" if isinstance(value, tuple) else "list": list(map(encoded, value))}
    if isinstance(value, int | float | str | None):
        return value
    raise TypeError(f"A call may hold arrays, numbers, strings, tuples and lists, not {value!r}.")


def decoded(value: Any) -> Any:
    match value:
        case {"dtype": dtype, "shape": shape, "values": values} if np.dtype(dtype).kind in "biuf":
            array = np.array(values, dtype)
            return array[0] if shape is None else array.reshape(shape)
        case {"tuple": items}:
            return tuple(map(decoded, items))
        case {"list": items}:
            return list(map(decoded, items))
    return value


def converted(how: Callable[[Any], Any], seen: Record) -> Record:
    """An `Observation`'s fields, `encoded` or `decoded`. Its report stays in its own process."""
    arrays = {name: how(array) for name, array in seen["arrays"].items()}
    return seen | {"returned": how(seen["returned"]), "arrays": arrays, "report": None}


def load(text: str) -> None:
    """Make an instructor's exercise known to `get`. The first cell of a handout calls this.

    >>> load('{"version": 99}')
    Traceback (most recent call last):
    ValueError: This exercise is in version 99 of the format, and pooledu reads 2. Upgrade it.
    """
    try:
        record = json.loads(text)
        if (version := record["version"]) not in range(1, VERSION + 1):
            raise ValueError(
                f"This exercise is in version {version} of the format, and pooledu reads "
                f"{VERSION}. Upgrade it."
            )
        task = task_of(_from_version_1(record) if version == 1 else record)
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise ValueError(f"This exercise is damaged ({error}). Fetch the handout again.") from None
    loaded[task.name] = task


def _from_version_1(record: Record) -> Record:
    """It had no tolerances, and one output: what is returned, or a kernel's last argument."""

    def upgraded(case: Record) -> Record:
        expected = np.asarray(decoded(case["expected"]))
        # A lone number says nothing of the size of its terms, so the inputs have to.
        scale = [expected, *decoded(case["arguments"])] if expected.size == 1 else [expected]
        tolerance = rounding_error(scale) if expected.dtype.kind == "f" else None
        output = {"values": case["expected"], "tolerance": tolerance}
        if record["cuda"]:
            return case | {"returns": [], "writes": {record["parameters"][-1]: output}}
        return case | {"launch": None, "returns": [output], "writes": {}}

    cases = {key: list(map(upgraded, record.get(key, []))) for key in ("cases", "unseen")}
    return record | cases | {"signature": f"({', '.join(record['parameters'])})"}


def for_a_handout(record: Record) -> Record:
    return record | {"unseen": []}


def without_results(record: Record) -> Record:
    """Every call, and nothing of what it should give."""
    cases = [case | {"returns": [], "writes": {}} for case in record["cases"] + record["unseen"]]
    return record | {"cases": cases, "unseen": []}


def task_of(record: Record) -> Task:
    stub = f"def {record['function']}{record['signature']}:\n    pass"
    if record["cuda"]:
        stub = f"@cuda.jit\n{stub}"
    answer = sources.defined(stub, f"{record['name']}, signature")
    names = list(inspect.signature(getattr(answer, "py_func", answer)).parameters)
    cases = record["cases"] + record["unseen"]
    examples = [_example(case, names, record["budget"]) for case in cases]
    text = record["text"]
    if limits := [f"{count} {measure}" for measure, count in record["budget"].items()]:
        gap = "\n\n" if "\n" in text else " "
        text += f"{gap}A launch may take at most {', '.join(limits)}."
    return Task(
        name=record["name"],
        chapter=0,
        title=record["name"].replace("-", " ").capitalize(),
        level="core",
        text=text,
        answer=answer,
        grader=Recorded(examples),
        rules=[rules.BY_HAND] if record["by_hand"] else [],
        hints=record["hints"],
        why="",
    )


def _example(case: Record, names: list[str], budget: dict[str, int]) -> Example:
    def output(written: Record) -> Output:
        return Output(np.asarray(decoded(written["values"])), decoded(written["tolerance"]))

    return Example(
        arguments=dict(zip(names, decoded(case["arguments"]), strict=False)),
        launch=decoded(case["launch"]),
        budget=budget,
        returns=list(map(output, case["returns"])),
        writes={name: output(written) for name, written in case["writes"].items()},
    )

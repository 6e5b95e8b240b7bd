import ast
import doctest
import importlib
import json
import pkgutil
from collections import Counter
from pathlib import Path

import pytest

import pooledu
from pooledu.bench import report


def test_importing_and_a_first_example_load_numpy_alone(python):
    script = """
import sys, pooledu
pooledu.max_pool([1, 2], 2)
print(*sorted({"numba", "matplotlib", "ipywidgets", "greenlet", "IPython"} & set(sys.modules)))
print(*[name for name in sys.modules if name.startswith(("pooledu.checking", "pooledu.drawing"))])
"""
    result = python("-c", script)
    assert (result.returncode, result.stdout.strip()) == (0, "")


@pytest.mark.parametrize(
    "package", [pooledu, pooledu.bugs, pooledu.exercises, pooledu.gpu, pooledu.viz]
)
def test_no_module_hides_an_export(package):
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
    assert not modules & set(package.__all__)
    assert all(callable(getattr(package, name)) for name in package.__all__)


@pytest.mark.parametrize("name", ["", ".bugs", ".exercises", ".frameworks", ".gpu", ".viz"])
def test_every_public_function_and_twin_has_an_example_that_runs(name):
    package = importlib.import_module(f"pooledu{name}")
    public = [getattr(package, each) for each in package.__all__]
    texts = {
        each.__name__: getattr(each, "run", each).__doc__  # the ONNX twin is its one function
        for each in public
        if not isinstance(each, type)
    }
    assert [name for name, text in texts.items() if ">>>" not in text] == []


def test_the_name_of_a_class_means_one_thing():
    files = Path(pooledu.__file__).parent.rglob("*.py")
    statements = (each for file in files for each in ast.parse(file.read_bytes()).body)
    names = Counter(each.name for each in statements if isinstance(each, ast.ClassDef))
    assert names and [name for name, count in names.items() if count > 1] == []


def test_the_readme_example():
    readme = Path(__file__).parents[1] / "README.md"
    results = doctest.testfile(str(readme), module_relative=False)
    assert results.attempted and not results.failed


def test_the_readme_counts_the_exhibits():
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    assert f"re-enacts {len(pooledu.bugs.names())} real bugs" in readme


def test_the_readme_repeats_the_recorded_headline():
    root = Path(__file__).parents[1]
    run = json.loads((root / "book" / "speed.json").read_text("utf-8"))
    ratio = float(report.summary(run).splitlines()[2].split("|")[2].split("×")[0])
    assert f"is {ratio:.1f} times as fast" in (root / "README.md").read_text("utf-8")

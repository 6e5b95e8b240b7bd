"""Find the submissions, and the code in each."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

SUFFIXES = (".ipynb", ".py")


def submissions_in(given: Sequence[Path]) -> list[Path]:
    """A folder stands for the files under it, less hidden ones such as Jupyter's checkpoints."""
    paths = []
    for path in given:
        if not path.is_dir():
            paths.append(path)
            continue
        found = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in SUFFIXES
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not found:
            raise ValueError(f"The folder {path} holds no .ipynb or .py file.")
        paths += found
    if not any(path.exists() for path in paths):
        raise ValueError(f"{paths[0]} does not exist.")
    return list(dict.fromkeys(paths))


def cells_of(path: Path) -> dict[str, str]:
    """Each piece of code, by where it is. A ValueError or an OSError says why there is none."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError("It is neither an .ipynb nor a .py file.")
    data = path.read_bytes()
    # A stray byte, in a name in a comment, should not cost a submission.
    text = data.decode(json.detect_encoding(data), errors="replace")
    cells = _notebook_cells(text) if path.suffix.lower() == ".ipynb" else _script_cells(text)
    return {place: re.sub(r"\r\n?", "\n", source) for place, source in cells.items()}


def _notebook_cells(text: str) -> dict[str, str]:
    """Only the code is looked at, so that no editor's metadata can be at fault."""
    try:
        cells = enumerate(json.loads(text)["cells"], start=1)
        return {f"cell {n}": "".join(c["source"]) for n, c in cells if c["cell_type"] == "code"}
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not a notebook, or is cut short. {error}.") from None
    except (KeyError, TypeError, RecursionError):
        raise ValueError("It is JSON, but not a notebook in format 4.") from None


def _script_cells(text: str) -> dict[str, str]:
    """An exported notebook marks its cells. Kept apart, a syntax error costs only its own."""
    parts = re.split(r"^(?=# ?%%(?:\s|$)|# In\[)", text, flags=re.MULTILINE)
    parts = [part for part in parts if part.strip()]
    if len(parts) == 1:
        return {"the script": text}
    return {f"cell {n}": part for n, part in enumerate(parts, start=1)}

"""What a real compiler made of the ladder, recorded so that the book builds without one."""

import json
from pathlib import Path

from pooledu.drawing import markdown

FILE = Path(__file__).with_suffix(".json")


def table(window: str, *rungs: str) -> markdown.Text:
    """The counts for a window such as "3/1", which is its size and its stride."""
    record = json.loads(FILE.read_text(encoding="utf-8"))
    counts = record["windows"][window]
    rows = [[rung, *(f"{count:,}" for count in counts[rung].values())] for rung in rungs]
    body = markdown.table([f"Max {window}", "Registers", "PTX written", "Run per output"], rows)
    return markdown.Text(f"{body}\n\nCompiled for float32 with {record['compiler']}.")


def per_byte() -> markdown.Text:
    """The instructions that `backend="cuda"` runs for each byte of a call's input and output."""
    calls = json.loads(FILE.read_text(encoding="utf-8"))["per byte"]
    rows = [[call, *map(str, counts.values())] for call, counts in calls.items()]
    return markdown.table(["Instructions for each byte", "NCHW", "NHWC"], rows)

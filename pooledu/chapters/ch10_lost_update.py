"""Two threads add to one element, a step at a time."""

from pooledu.drawing.explorer import Control, Explorer
from pooledu.drawing.scene import Box, Cell, Grid, Link, Mark, Pick, Scene

# Which thread takes each step. A thread's steps are to read, to add and to write.
ORDERS = {"in step": "010101", "in step, 1 first": "101010", "one after the other": "000111"}
ROW_OF_THREAD, MEMORY = (0, 2), 1


def explorer(first: int, second: int) -> Explorer:
    def draw(order: str) -> Scene:
        return _scene((first, second), list(map(int, ORDERS[order])))

    hint = "Time runs to the right. Press play, or pick a step in the middle row."
    return Explorer([Control("order", list(ORDERS), "in step")], draw, "step", hint)


def _scene(grads: tuple[int, int], order: list[int]) -> Scene:
    memory, held = 0, [0, 0]
    rows = [[Cell(style="beyond") for _ in order] for _ in range(3)]
    links, lines = [], []
    for step, thread in enumerate(order):
        action = ("read", "add", "write")[order[:step].count(thread)]
        mine, shared = Box(ROW_OF_THREAD[thread], 0, step), Box(MEMORY, 0, step)
        style = "plain"
        if action == "read":
            held[thread] = memory
            links.append((step, Link(shared, mine)))
            lines.append(f"Thread {thread} reads {memory}.")
        elif action == "add":
            held[thread] += grads[thread]
            lines.append(f"Thread {thread} adds {grads[thread]} to its copy. dx[2] is unchanged.")
        else:
            lost = memory + grads[thread] - held[thread]
            memory, style = held[thread], "fault" if lost else "plain"
            links.append((step, Link(mine, shared, "ringed")))
            over = f", over the {lost} that it never saw" if lost else ""
            lines.append(f"Thread {thread} writes {memory}{over}.")
        rows[mine.grid][step] = Cell(str(held[thread]), note=action)
        rows[MEMORY][step] = Cell(str(memory), style)

    def pick(step: int) -> Pick:
        marks = [Mark(row, 0, step, "chosen") for row in (ROW_OF_THREAD[order[step]], MEMORY)]
        return Pick(marks, [lines[step]], [link for when, link in links if when <= step])

    titles = "thread 0", "dx[2]", "thread 1"
    grids = [Grid(title, [row]) for title, row in zip(titles, rows, strict=True)]
    verdict = "which is right" if memory == sum(grads) else f"and should be {sum(grads)}"
    summary = f"dx[2] ends as {memory}, {verdict}."
    return Scene(grids, summary, MEMORY, pick, stacked=True, filling=range(3))

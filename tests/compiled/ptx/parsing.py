"""PTX text as a list of instructions."""

import functools
import re
from typing import NamedTuple


class Instruction(NamedTuple):
    guard: str | None  # such as "%p1" or "!%p1"
    name: str
    suffixes: tuple[str, ...]
    operands: list[str]  # a vector is several registers with spaces between


class Program(NamedTuple):
    parameters: list[str]
    shared: dict[str, int]  # each shared array's size in bytes
    instructions: list[Instruction]
    labels: dict[str, int]
    local: dict[str, int]  # as `shared`


@functools.cache
def parse(ptx):
    ptx = re.sub(r"//.*", "", ptx)
    header, body = re.search(r"\.entry [^(]*\((.*?)\)[^{]*\{(.*)\}", ptx, re.DOTALL).groups()
    parameters = re.findall(r"\.param \.\w+ ([^,\s]+)", header)
    shared, local = (
        {name: int(size) for name, size in re.findall(rf"\.{space} .*\s(\S+)\[(\d+)\];", ptx)}
        for space in ("shared", "local")
    )
    instructions, labels = [], {}
    body = re.sub(r"\{[%\w, ]+\}", lambda vector: vector[0][1:-1].replace(",", ""), body)
    for statement in re.split(r"[;{}]", body):
        *names, statement = statement.split(":")
        labels |= {name.strip(): len(instructions) for name in names}
        if parts := re.fullmatch(r"\s*(?:@(\S+)\s+)?([a-z]\S*)(.*)", statement, re.DOTALL):
            name, *suffixes = parts[2].split(".")
            operands = [operand.strip() for operand in parts[3].split(",")]
            instructions.append(Instruction(parts[1], name, tuple(suffixes), operands))
    return Program(parameters, shared, instructions, labels, local)

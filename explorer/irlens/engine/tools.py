"""The helpers beside the compiler: MLIR's parser and bytecode reader, and Graphviz."""

from irlens.engine import calls
from irlens.model.errors import InputError, Refused
from irlens.model.table import Table
from irlens.workers import limits


def read_table(snapshot: str) -> Table:
    seconds = limits.default_seconds(snapshot)
    table: Table = calls.call("parser.read_table", snapshot, seconds=seconds)
    return table


def op_names(dialects: tuple[str, ...]) -> list[str]:
    """The ops that jaxlib's bindings know."""
    return list(calls.call("parser.op_names", dialects, seconds=120))


def lay_out(dot: str) -> str:
    """A DOT graph as SVG."""
    svg: str = calls.call("layout.to_svg", dot, seconds=120)
    return svg


def read_bytecode(data: bytes, name: str) -> str:
    try:
        text: str = calls.call("formats.from_bytecode", data, seconds=120)
    except Refused as error:
        raise InputError(
            f"{name} is MLIR bytecode that jaxlib cannot read, so it is damaged or holds Enzyme's "
            f"own ops; print it as text with the tool that wrote it. ({error})"
        ) from None
    return text


def read_hlo(text: str) -> str:
    """HLO text as StableHLO. XLA's complaint, if it has one, is an EngineError."""
    converted: str = calls.call("formats.from_hlo", text, seconds=120)
    return converted

"""A best-effort op table for text that no compiler will parse.

It goes by lines and braces, which is how both people and printers lay out IR. It is used only
to show a module, never to judge one.
"""

import re
from dataclasses import dataclass, field

from irlens.ir import syntax
from irlens.ir.syntax import SYMBOL, VALUE
from irlens.model.table import INPUT_FILE, NONE, Block, Frame, Listing, Op, Place, Table, Value
from irlens.model.types import Type

RESULTS = rf"{VALUE}(?::\d+)?(?:\s*,\s*{VALUE}(?::\d+)?)*"
_DOTTED = r"[A-Za-z_]\w*+(?>\.[\w$]++)++"
OP = re.compile(
    rf'(?:(?P<results>{RESULTS})\s*=\s*)?(?:"(?P<generic>{_DOTTED})"(?=\s*\()'
    rf"|(?P<custom>{_DOTTED}|(?:module|return|call)\b)(?!\s*=))"
)
UNMISTAKABLE_OP = re.compile(
    rf'(?:{RESULTS}\s*=\s*(?:"?{_DOTTED}|call\b)|"{_DOTTED}"\(|{_DOTTED}(?: \w++)* @'
    rf"|(?:builtin\.)?module\s*(?:@|attributes\b|\{{))"
)
"""Matches at the start of a line that is IR and could hardly be prose or another language."""

LEAD_IN = re.compile(
    r'(?:.{0,2000}?see current operation: |\s*+Module: *|\s*+[\w.]*Error: (?=module ))(?=\S)|"""'
)
"""What a diagnostic, a REPL or a string's quotes may put before an op, on the op's own line."""

_USE = re.compile(rf"({VALUE})(?:#(\d+))?")
_ARGUMENT = re.compile(rf"({VALUE}):\s*")
_BOUND = re.compile(rf"({VALUE})\s*=\s*(?=[%\d(])|\(((?>{VALUE}(?:, )?)++)\)\s*=\s*\(")
_LABEL = re.compile(r"\^[\w$.\-]+")
_FULL_NAMES = {"module": "builtin.module", "return": "func.return", "call": "func.call"}


@dataclass
class _Op:
    name: str
    parent: int
    block: int
    line: int
    text: str = ""
    results: list[tuple[str, int]] = field(default_factory=list)
    uses: list[tuple[str, int]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    pending: list[tuple[str, str]] = field(default_factory=list)
    """Arguments that the header names for the regions to come."""
    regions: int = 0


@dataclass
class _Block:
    op: int
    region: int
    label: str = ""
    arguments: list[tuple[str, str]] = field(default_factory=list)
    used: bool = False


def has_ops(text: str) -> bool:
    lines = (
        line[lead.end() :] if (lead := LEAD_IN.match(line)) else line for line in text.split("\n")
    )
    return any(UNMISTAKABLE_OP.match(line.lstrip()) for line in lines)


def sketch(text: str, file: str | None = INPUT_FILE, skipped: int = 0) -> tuple[Table, Listing]:
    """The listing starts at the first line that is not blank; rows count from the text's top."""
    blank = text.count("\n", 0, len(text) - len(text.lstrip()))
    lines = text.rstrip().split("\n")[blank:]
    indent = len(lines[0]) - len(lines[0].lstrip())
    lines = [line[indent:] if line[:indent].isspace() else line for line in lines]
    reader = _Reader()
    for number, line in enumerate(syntax.without_locations("\n".join(lines)).split("\n")):
        reader.read(number, syntax.without_comment(line).strip())
    starts = tuple(op.line for op in reader.ops)
    return reader.table(file, skipped + blank), Listing(tuple(lines), starts)


class _Reader:
    def __init__(self) -> None:
        self.ops = [_Op("builtin.module", NONE, NONE, NONE, regions=1)]
        self.blocks = [_Block(0, 0)]
        self.open = [0]
        """The blocks being filled, innermost last."""
        self.current = NONE
        """The op that a line continues if it starts none of its own."""

    def read(self, number: int, line: str) -> None:
        if not line or (line[0] in "#!" and len(self.open) == 1):
            return
        if line.startswith("^"):
            self._start_block(line)
            return
        if line.startswith("}"):
            self.current = self.blocks[self.open.pop()].op if len(self.open) > 1 else NONE
            line = line[1:]
        elif head := OP.match(line):
            self._start_op(number, head)
            line = line[head.end() :]
        if self.current != NONE:
            self._continue_op(line)

    def _start_block(self, line: str) -> None:
        last = self.blocks[self.open[-1]]
        if last.used or last.label:
            self.open[-1] = len(self.blocks)
            self.blocks.append(last := _Block(last.op, last.region))
        label = _LABEL.match(line)
        last.label, last.arguments = label[0] if label else "^", _typed_arguments(line)

    def _start_op(self, number: int, head: re.Match[str]) -> None:
        name = head["generic"] or _FULL_NAMES.get(head["custom"], head["custom"])
        if name == "builtin.module" and len(self.ops) == 1 and self.ops[0].line == NONE:
            self.ops[0].line = number
            self.blocks, self.open, self.current = [_Block(0, 0)], [0], 0
            return
        block = self.blocks[self.open[-1]]
        block.used = True
        op = _Op(name, block.op, self.open[-1], number)
        for result in syntax.split(head["results"] or ""):
            value, _, count = result.partition(":")
            op.results += [(value, i) for i in range(min(int(count[:6] or 1), 1 << 12))]
        self.current = len(self.ops)
        self.ops.append(op)

    def _continue_op(self, line: str) -> None:
        op = self.ops[self.current]
        code = syntax.STRING_OR_COMMENT.sub('""', line)
        opens = code.count("{") > code.count("}")
        op.text += line
        if opens or op.name.endswith((".func", ".while")):
            bound = [
                name for one, many in _BOUND.findall(code) for name in (one or many).split(", ")
            ]
            op.pending += [(name, "") for name in bound] + _typed_arguments(code)
        declared = {name for name, _ in op.pending}
        op.uses += [
            (name, int(n[:6] or 0)) for name, n in _USE.findall(code) if name not in declared
        ]
        op.labels += _LABEL.findall(code)
        if opens and self.current != 0:
            self.open.append(len(self.blocks))
            self.blocks.append(_Block(self.current, op.regions, arguments=list(op.pending)))
            op.regions += 1

    def table(self, file: str | None, skipped: int) -> Table:
        values: list[Value] = []
        scopes: dict[tuple[int, int], dict[tuple[str, int], int]] = {}
        labels = {(b.op, b.region, b.label): i for i, b in enumerate(self.blocks)}

        def define(block: _Block, name: tuple[str, int], value: Value) -> int:
            scopes.setdefault((block.op, block.region), {})[name] = len(values)
            values.append(value)
            return len(values) - 1

        blocks = [
            Block(
                block.op,
                block.region,
                tuple(
                    define(block, (name, 0), Value(Type(type_), block.op, index, position))
                    for position, (name, type_) in enumerate(block.arguments)
                ),
            )
            for index, block in enumerate(self.blocks)
        ]
        results = [
            tuple(
                define(self.blocks[op.block], name, Value(Type(type_), index, NONE, position))
                for position, (name, type_) in enumerate(zip(op.results, _types(op), strict=False))
            )
            for index, op in enumerate(self.ops)
        ]

        def lookup(block: int, name: tuple[str, int]) -> int:
            while block != NONE:
                holder = self.blocks[block]
                if name in (scope := scopes.get((holder.op, holder.region), {})):
                    return scope[name]
                block = self.ops[holder.op].block
            return NONE

        ops = []
        for op, defined in zip(self.ops, results, strict=True):
            home = self.blocks[op.block]
            operands = (lookup(op.block, use) for use in op.uses)
            successors = (labels.get((home.op, home.region, label), NONE) for label in op.labels)
            ops.append(
                Op(
                    op.name,
                    op.parent,
                    op.block,
                    tuple(value for value in operands if value != NONE),
                    defined,
                    tuple(block for block in successors if block != NONE),
                    op.regions,
                    _symbol_property(op),
                    _USE.sub("%", op.text),
                )
            )
        rows = tuple(0 if op.line == NONE else op.line + skipped + 1 for op in self.ops)
        places = tuple(Place(frames=(Frame(file, row),) if row and file else ()) for row in rows)
        return Table(tuple(ops), tuple(values), tuple(blocks), places, rows)


def _typed_arguments(line: str) -> list[tuple[str, str]]:
    """The `%name: type` pairs of a function header or block label."""
    # A long header may be written over several lines, each with parentheses left open.
    groups = _groups(line) or [line.rpartition("(")[2]]
    items = (item for group in groups for item in syntax.split(group))
    return [
        (found[1], item[found.end() :].partition(" {")[0])
        for item in items
        if (found := _ARGUMENT.match(item))
    ]


def _groups(line: str) -> list[str]:
    groups, position = [], 0
    while (start := line.find("(", position)) >= 0 and (end := syntax.closing(line, start)):
        groups.append(line[start + 1 : end - 1])
        position = end
    return groups


def _types(op: _Op) -> list[str]:
    """A guess at the result types: what follows the last arrow, `to` or colon."""
    signature = op.text.rpartition(" : ")[2].rstrip(" {")
    last = re.split(r" -> | to ", signature)[-1].strip()
    types = syntax.split(last[1:-1] if last.startswith("(") else last)[-len(op.results) :]
    return types + [""] * (len(op.results) - len(types))


def _symbol_property(op: _Op) -> str:
    found = re.match(rf"(?:\s*\w+)*\s*({SYMBOL})", op.text)
    if not found or not op.name.endswith((".func", ".module")):
        return ""
    return f"sym_name = {syntax.quote(syntax.unquote(found[1]))}"

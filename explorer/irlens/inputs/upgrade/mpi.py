"""The first `comm.mpi` ops, which took `i32` scalars and spelled out few of their types.

Today's take `tensor<i32>`, and the other process's rank comes before the tag, not after it.
"""

import re
from collections.abc import Iterator

from irlens.inputs.upgrade.edits import Edit, ParseError, in_code
from irlens.ir import syntax
from irlens.ir.syntax import USE

_COMM, _INTEGER = "!comm.mpi.comm", "tensor<i32>"
_OPERANDS = {
    "allreduce": ("buffer", "comm"),
    "barrier": ("comm",),
    "bcast": ("buffer", "rank", "comm"),
    "comm_split": ("comm", "color", "key"),
    "irecv": ("tag", "rank", "comm"),
    "isend": ("buffer", "tag", "rank", "comm"),
    "recv": ("tag", "rank", "comm"),
    "send": ("buffer", "tag", "rank", "comm"),
}
"""In their old order."""

_TYPE = r"(?:tensor<(?>[^<>\n]|<[^<>\n]*>)*+>|![\w.]++)"
_CALL = re.compile(
    rf"(?P<results>(?:{syntax.VALUE}(?::\d+)?[ ,]*+){{1,2}}= *)?"
    rf"comm\.mpi\.(?P<name>{'|'.join(_OPERANDS)}) +"
    rf"(?P<operands>{USE}(?>\s*,\s*(?:{USE}|#comm\.mpi\.op<\w+>))*+)"
    r"(?P<attributes> *\{[^{}]*\})?"
    rf"(?: *: *(?P<types>\({_TYPE}\) *-> *{_TYPE}|{_TYPE}(?> *, *{_TYPE})*+)|(?! *[:{{]))"
)
_QUERY = re.compile(
    rf"({syntax.VALUE}) *= *"
    rf"(comm\.mpi\.comm_(?:rank|size) +{USE}(?: *\{{[^{{}}]*\}})?) *: *i32\b"
)
_PREDEFINED = re.compile(
    r"comm\.mpi\.predefined_(?:comm|op) *\{ *(value *= *#comm\.mpi\.\w+<\w+>) *\} *: *"
)


def fix(problem: ParseError) -> Iterator[list[Edit]]:
    text, common = problem.text, []
    for found in in_code(_PREDEFINED, text):
        common.append(Edit(*found.span(), f'"comm.mpi.constant"() <{{{found[1]}}}> : () -> '))
    for found in in_code(_QUERY, text):
        name = f"%mpi_{found.start()}"
        call = f"{name} = {found[2]} : {_INTEGER}"
        common.append(
            Edit(*found.span(), f"{call} {found[1]} = tensor.extract {name}[] : {_INTEGER}")
        )
    # For a while the integers were tensors already, in the old order.
    for scalars in (True, False):
        calls = (_call(found, scalars) for found in in_code(_CALL, text))
        yield [*common, *filter(None, calls)]


def _call(found: re.Match[str], scalars: bool) -> Edit | None:
    """None for an op that has today's form."""
    name, parts = found["name"], found.groupdict("")
    values = re.findall(USE, parts["operands"])
    ins, _, outs = parts["types"].partition("->")
    if name in ("recv", "irecv"):
        ins, outs = "", ins
    if len(values) != len(_OPERANDS[name]) or len(syntax.split(ins)) == len(values):
        return None
    roles = dict(zip(_OPERANDS[name], values, strict=True))
    order = list(roles)
    if "tag" in roles:
        order[-3:-1] = "rank", "tag"
    types = {"buffer": ins.strip("() "), "comm": _COMM}
    conversions = ""
    for role in order:
        if scalars and role not in types:
            tensor = f"%mpi_{role}_{found.start()}"
            conversions += f"{tensor} = tensor.from_elements {roles[role]} : {_INTEGER} "
            roles[role] = tensor
    operands = [roles[role] for role in order]
    operands[1:1] = re.findall(r"#comm\.mpi\.op<\w+>", parts["operands"])
    signature = ", ".join(types.get(role, _INTEGER) for role in order)
    if outs:
        signature = f"({signature}) -> ({outs.strip()})"
    call = f"comm.mpi.{name} {', '.join(operands)}{parts['attributes']} : {signature}"
    return Edit(*found.span(), conversions + parts["results"] + call)

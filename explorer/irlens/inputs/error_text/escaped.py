"""An exception that was printed as a value, on one line and with its message in a string.

Julia's `show`, `repr` and `"$e"` do that, and so does Python's `repr`.
"""

import re

from irlens.inputs.text.strings import unescaped
from irlens.inputs.text.tidy import tidy

HINT = re.compile(r"CompilationError\(")
"""Any other such exception says in words what has failed."""

_BODY = r'(?>[^"\\]|\\.)*+'
_EXCEPTION = r"(?<![\w.])(?P<name>[\w.]++)(?:(?<=Error)|(?<=Exception))"
_STRUCT = re.compile(rf'\bCompilationError\("(?P<key>{_BODY})",')
_FIELD = re.compile(
    rf'MlirDiagnostic(?P<severity>Error|Warning|Note|Remark)\b[^"]{{0,60}}+"(?P<message>{_BODY})'
    rf'|StackFrame\("(?P<name>{_BODY})", "(?P<location>{_BODY})"'
)
_MESSAGE = re.compile(
    rf"""{_EXCEPTION}\((?P<quote>["'])(?P<body>(?>(?!(?P=quote))[^\\]|\\.)*+)(?!(?P=quote),)"""
)
_IN_A_STRING = re.compile(rf'"(?=(?:ERROR: )?[\w.]++(?<=Error)[:(][^"\\]*+\\)(?P<body>{_BODY})')
_NOT_PRINTED = re.compile(r"\b(?:throw\(|raise $|loc\()|@test_throws|^%|(?:^|: )(?:error|note): ")
"""What stands before such text in source code, in IR and in a diagnostic."""
_COLOUR = re.compile(r"\\(?:e|x1b|u001b)\[[\d;]*+m")
_MOST_LEVELS = 4


def spelled_out(line: str, levels: int = _MOST_LEVELS) -> list[str]:
    """The lines that the exception prints when it is not caught; for any other line, that line."""
    if not levels or not ("Error" in line or "Exception" in line):
        return [line]
    starts = filter(None, (form.search(line) for form in (_STRUCT, _MESSAGE, _IN_A_STRING)))
    found = min(starts, key=re.Match.start, default=None)
    if found is None or _NOT_PRINTED.search(line[: found.start()]):
        return [line]
    if "key" in found.groupdict():
        return _compilation_error(found["key"], line[found.end() :])
    name = found.groupdict().get("name", "").replace("ErrorException", "ERROR")
    text = f"{name}: {_text(found['body'])}" if name else _text(found["body"])
    return [spelled for one in text.split("\n") for spelled in spelled_out(one, levels - 1)]


def _compilation_error(key: str, fields: str) -> list[str]:
    """As Reactant's `showerror` writes it."""
    named = f' "{key}"' if key else ""
    lines = [f"CompilationError: MLIR pass pipeline{named} failed"]
    for field in _FIELD.finditer(fields):
        if field["severity"]:
            message = f"{field['severity'].lower()}: {_text(field['message'])}"
            lines += [*message.split("\n"), "Stacktrace:"]
        elif field["location"]:
            lines.append(f"@ {_text(field['location'])}")
    return lines


def _text(body: str) -> str:
    """Tidying has left it alone, since it was in a string."""
    return tidy(unescaped(_COLOUR.sub("", body), "", "\n"))

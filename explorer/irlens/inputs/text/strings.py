"""IR inside a string literal of Julia, Python or JSON. The code around it is never run."""

import re
from collections.abc import Iterator

from irlens.ir.sketch import UNMISTAKABLE_OP

_IR = (
    rf"(?:{UNMISTAKABLE_OP.pattern}|[#!][\w.]++ = |// *+(?:RUN|ARGUMENT|Pass pipeline):|HloModule )"
)
_OPENER = re.compile(rf"""("{{3}}|'{{3}}|(?<![\\"])")(?=\\?\s*+(?://[^"\n]*+\n\s*+)*{_IR})""")
_PREFIX = re.compile(r"\w*$")
_BODY = {
    quote: re.compile(rf"(?>(?!{quote}|\n[ \t]*+```)(?:[^\\]|\\.))*+", re.DOTALL)
    for quote in ('"""', "'''", '"')
}
_REST_OF_CALL = re.compile(r".*(?:\n\s*+[)\]].*)*")
_LITERAL = re.compile(r"""(?<!\w)(\w{0,8})(?:"((?>[^"\\]|\\.)*+)"?|'((?>[^'\\]|\\.)*+)'?)""")
_ONE_LINE_OF_MANY = re.compile(r"""[^"'%]*+(["'])((?>(?!\1)[^\\]|\\[^n])*+)(\\n)?\1[^"']*+$""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "r": "", "\n": "\n", **{mark: mark for mark in "\"'\\$/"}}
_DEFINITION = re.compile(
    r'^\s?[ \t]*+(?:module\b.*\{|"?\w+\.func\b.*\(|HloModule \w)', re.MULTILINE
)

OPENED = '"""'
"""Stays before IR on a string's first line, to part it from the IR of the string before."""


def unwrapped(text: str) -> str:
    """Put the IR of each string that spans lines in the string's place, line for line."""
    if '\\n"' in text or "\\n'" in text:
        text = "\n".join(_without_quotes_on_each_line(text.split("\n")))
    kept, done, cursor = [], 0, 0
    while opener := _OPENER.search(text, cursor):
        quote = opener[1]
        body = _BODY[quote].match(text, opener.end())
        assert body is not None
        cursor = body.end() + len(quote)
        first_line, newline, _ = body[0].partition("\n")
        if not newline or (quote == '"' and "\\n" in first_line):
            cursor = min(cursor, opener.end() + len(first_line) + len(quote))
            continue
        start = max(done, text.rfind("\n", done, opener.start()) + 1)
        code = text[start : opener.start()]
        if UNMISTAKABLE_OP.match(code.lstrip()) or code.lstrip().startswith("//"):
            continue
        if quote == '"' and code.count('"') % 2:  # it closes a string
            cursor = opener.end()
            continue
        prefix = _PREFIX.search(code[-8:])
        content = unescaped(body[0].removeprefix("\\"), prefix[0] if prefix else "", " ")
        kept += [text[done:start], OPENED, content]
        rest = _REST_OF_CALL.match(text, body.end())
        assert rest is not None
        kept.append("\n" * rest[0].count("\n"))
        done = cursor = rest.end()
    return "".join([*kept, text[done:]])


def on_one_line(line: str) -> Iterator[str]:
    """The contents of the strings on a line that hold a module or a function."""
    if "func" not in line and "HloModule" not in line:
        return
    for literal in _LITERAL.finditer(line.replace('"""', '"').replace("'''", "'")):
        content = unescaped(literal[2] or literal[3] or "", literal[1], "\n")
        if _DEFINITION.search(content):
            yield content


def _without_quotes_on_each_line(lines: list[str]) -> list[str]:
    """For a text written as one literal for each of its lines."""
    inside = False
    for number, line in enumerate(lines):
        literal = _ONE_LINE_OF_MANY.match(line)
        content = unescaped(literal[2], "", " ") if literal else ""
        if literal and inside and line.lstrip().startswith(literal[1]):
            lines[number], inside = content, bool(literal[3])
        elif (
            literal and literal[3] and re.match(_IR, content) and "//" not in line[: literal.end(1)]
        ):
            lines[number], inside = OPENED + content, True
        elif inside:
            inside = False
            if line.lstrip().startswith((")", "]")):
                lines[number] = ""
    return lines


def unescaped(body: str, prefix: str, newline: str) -> str:
    """The text of a literal. An escape that only MLIR knows, such as `\\22`, stays."""
    if prefix.lower() in ("f", "rf", "fr"):
        body = body.replace("{{", "{").replace("}}", "}")
    if prefix.lower() in ("r", "rf", "fr", "rb", "br"):
        return body
    if prefix == "raw":
        return body.replace('\\"', '"')

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) > 1:
            meant = chr(int(code[1:], 16))
            return meant if meant.isprintable() else "\ufffd"
        return newline if code == "n" else _ESCAPED.get(code, escape[0])

    return _ESCAPE.sub(character, body)

"""Small lexical facts about MLIR text that hold in both its custom and its generic form."""

import re
from collections.abc import Iterator

# An escaped quote opens no string. Else a string that is cut off is searched anew from each.
STRING = r'(?<!\\)"(?>[^"\\\n]|\\.)*+"'
OPEN_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
"""Also one that is cut off, or a search would start again at each of its escaped quotes."""
STRING_OR_COMMENT = re.compile(rf"{OPEN_STRING}|//.*")
VALUE = r"%[\w$.\-]++"
USE = rf"{VALUE}(?:#\d++)?"
"""A value as an operand, where it may be one result of several."""
SYMBOL = rf"@(?:{STRING}|[\w$.]++)"

_BRACKETS = re.compile(rf"{STRING}|->|[<>]=|[()\[\]{{}}<>,]")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_LOCATION = re.compile(rf"{STRING}|//.*|( ?(?<![\w.#!@%])loc\()")
_PARENTHESES = re.compile(rf"{STRING}|[()]")
_NAME_INSIDE = re.compile(rf"{STRING}|(#\w+)<(\w+) (?=\w+>)")
_ALIAS_WITHOUT_LOCATION = re.compile(r"^[ \t]*#[\w$.]+ *= *$", re.MULTILINE)


def _depths(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """Each bracket and comma outside strings, with the nesting depth after it."""
    depth = 0
    for token in _BRACKETS.finditer(text, start):
        if token[0] in "([{<":
            depth += 1
        elif token[0] in ")]}>":
            depth -= 1
        elif token[0] != ",":
            continue
        yield token, depth


def closing(text: str, start: int) -> int | None:
    """The position just past the bracket that closes the one at `start`."""
    return next((token.end() for token, depth in _depths(text, start) if depth == 0), None)


def split(text: str) -> list[str]:
    """The items of a comma-separated list, with brackets and strings kept whole."""
    items, start = [], 0
    for token, depth in _depths(text, 0):
        if token[0] == "," and depth == 0:
            items.append(text[start : token.start()].strip())
            start = token.end()
    return [item for item in (*items, text[start:].strip()) if item]


def entries(dictionary: str) -> dict[str, str]:
    """The entries of an attribute dictionary without its braces. A unit attribute maps to ''."""
    pairs = (item.partition("=") for item in split(dictionary))
    return {key.strip(): value.strip() for key, _, value in pairs}


def dictionary(items: dict[str, str]) -> str:
    """The inverse of `entries`."""
    return ", ".join(f"{key} = {value}" if value else key for key, value in items.items())


def unquote(text: str) -> str:
    """The characters that a string literal or a symbol reference stands for."""
    text = text.removeprefix("@")
    if not text.startswith('"'):
        return text

    def byte(found: re.Match[bytes]) -> bytes:
        code = found[1]
        if len(code) == 2:
            return bytes([int(code, 16)])
        return {b"n": b"\n", b"t": b"\t"}.get(code, code)

    return _ESCAPE.sub(byte, text[1:-1].encode()).decode(errors="replace")


def quote(text: str) -> str:
    """A string literal, escaped the way MLIR prints one."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode()
    )
    return '"' + "".join(plain) + '"'


def in_one_spelling(text: str) -> str:
    """`#dialect<name case>` as `#dialect.name<case>`. Releases differ in which they print."""
    return _NAME_INSIDE.sub(lambda found: f"{found[1]}.{found[2]}<" if found[1] else found[0], text)


def without_comment(line: str) -> str:
    return STRING_OR_COMMENT.sub(lambda found: "" if found[0].startswith("//") else found[0], line)


def without_locations(text: str) -> str:
    """Remove every `loc(...)` and location alias, keeping all else on its line."""
    kept, position, cursor = [], 0, 0
    while found := _LOCATION.search(text, cursor):
        cursor = found.end()
        if not found[1]:
            continue
        depth = 1
        for token in _PARENTHESES.finditer(text, cursor):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if depth == 0:
                newlines = "\n" * text.count("\n", cursor, token.end())
                kept += [text[position : found.start()], newlines]
                position = cursor = token.end()
                break
        else:
            break
    return _ALIAS_WITHOUT_LOCATION.sub("", "".join([*kept, text[position:]]))

"""The passes that a shell command gives to opt tools. The command itself is never run."""

import re
from typing import NamedTuple

from irlens.model.errors import InputError
from irlens.pipeline import tree

TOOL = r"(?:(?!-)\S*?[\w%]-opt(?:-\d+|\.exe)?|[%$]\{?[\w-]*(?i:opt)\}?)"
"""An opt tool's path, or a lit substitution or shell variable for one, such as `%eopt`."""

_WORD = re.compile(r"""[|&]++|(?>[^\s|&"'\\]++|\\.|"(?>[^"\\]|\\.)*+"?|'[^']*+'?)++""")
_QUOTED = re.compile(r"""\\(.)|"((?>[^"\\]|\\.)*+)("?)|'([^']*+)('?)""")
_FILE_OR_SHELL = re.compile(
    r"%[sStTp](?![A-Za-z])|\d?[<>]|[-&\d;)]++$|(?:then|else|fi);?$|[^(){},]*[./]"
)
_NOT_A_PASS = re.compile(
    r"mlir-.*|verify-(?:diagnostics|each|roundtrip)|split-input-file|output-split-marker|o|debug(?:-only)?"
    r"|allow-unregistered-dialects?|emit-bytecode.*|no-implicit-module|run-reproducer|dump-pass-pipeline"
    r"|print-.*(?:debuginfo|generic)|disable-.*"
)


class OptCommand(NamedTuple):
    passes: str
    splits: bool
    unread: list[str]
    """Arguments of an opt tool that are neither flags nor files."""


def read(command: str) -> OptCommand | None:
    """None if it calls no opt tool. An InputError if its passes make no pipeline."""
    words = iter(_WORD.findall(command))
    passes: list[str] = []
    unread: list[str] = []
    in_tool = seen_tool = splits = False
    for written in words:
        if written in ("&&", "||") and seen_tool:
            break
        if written in ("|", "|&"):
            in_tool = False
        elif not in_tool:
            in_tool = bool(re.fullmatch(TOOL, written.strip("\"'")))
            seen_tool |= in_tool
        elif (word := _unquoted(written)).startswith("-") and word.strip("-"):
            name, equals, value = word.lstrip("-").partition("=")
            splits |= name == "split-input-file"
            if name in ("pass-pipeline", "p", "o") and not equals:
                value = _unquoted(next(words, ""))
            if name in ("pass-pipeline", "p"):
                if not value:
                    raise InputError("--pass-pipeline has no value.")
                passes.append(tree.unparse(tree.parse_for_module(value)))
            elif not _NOT_A_PASS.fullmatch(name):
                braced = value.startswith("{") and value.endswith("}")
                passes.append(str(tree.Pass(name, value[1:-1] if braced else value)))
        elif not _FILE_OR_SHELL.match(word):
            unread.append(word)
    return OptCommand(",".join(filter(None, passes)), splits, unread) if seen_tool else None


def _unquoted(word: str) -> str:
    def content(found: re.Match[str]) -> str:
        escaped, double, double_end, single, single_end = found.groups()
        if "" in (double_end, single_end):
            raise InputError("A quote is never closed.")
        return escaped or single or re.sub(r'\\(["\\])', r"\1", double or "")

    return _QUOTED.sub(content, word)

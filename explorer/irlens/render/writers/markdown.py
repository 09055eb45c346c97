"""A Document as Markdown that GitHub takes. No name in it becomes a link, a mention or markup."""

import re
from collections.abc import Iterator

from irlens.model.document import (
    Block,
    Code,
    Columns,
    Document,
    Items,
    Name,
    Sentence,
    Words,
    parts,
)
from irlens.model.finding import Finding, inert

_LONGEST_NAME = 1000
_CODE_OR_MARKUP = re.compile(
    r"`([^`]+)`|(\S*(?:[@#<>\[\]*_\\&|`~$]|://|www\.)\S*?)(?=[.,;:]?(?:\s|$))"
)


def markdown(document: Document) -> str:
    return "\n\n".join(_paragraphs(document, 1)) + "\n"


def _paragraphs(block: Block, depth: int) -> Iterator[str]:
    match block:
        case Document():
            if block.title:
                yield f"{'#' * depth} {_inline(block.title)}"
            for inner in block.blocks:
                yield from _paragraphs(inner, depth + 1)
        case Sentence(words, _, label):
            yield f"**{label}:** {_inline(words)}".strip() if label else _inline(words)
        case Items(items):
            yield "\n".join(f"- {_inline(item)}" for item in items)
        case Code(lines, language):
            yield _fenced("\n".join(map("".join, lines)), language)
        case Columns(headings, rows):
            every = [headings, ["---"] * len(headings), *rows]
            cells = ([_inline(cell).replace("|", "\\|") for cell in row] for row in every)
            yield "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Finding():
            yield _fenced(str(block), "text")


def _inline(words: Words) -> str:
    def one(part: str) -> str:
        if isinstance(part, Name):
            return _code(part)
        flat = re.sub(r"\s+", " ", inert(part))
        return _CODE_OR_MARKUP.sub(lambda found: _code(found[1] or found[2]), flat)

    return "".join(map(one, parts(words)))


def _code(text: str) -> str:
    text = " ".join(inert(text).split())[:_LONGEST_NAME]
    ticks = "`" * (1 + _most_ticks(text))
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _fenced(text: str, language: str) -> str:
    text = re.sub("`{12,}", "```", inert(text))
    fence = "`" * max(3, 1 + _most_ticks(text))
    return f"{fence}{language}\n{text}\n{fence}"


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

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
_CODE_OR_WORD = re.compile(r"(\(?)`([^`]+)`|\S+")
_MARKUP = re.compile(r"[@#<>\[\]*_\\&|`~$]|://|www\.")
_IN_PARENTHESES = re.compile(r"\([^()]*\)")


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
        return _CODE_OR_WORD.sub(
            lambda found: found[1] + _code(found[2]) if found[2] else _word(found[0]), flat
        )

    return "".join(map(one, parts(words)))


def _word(word: str) -> str:
    """As code if GitHub would act on it, with the sentence's own punctuation left outside."""
    if not _MARKUP.search(word):
        return word
    start, end = 0, len(word)
    unopened = word.count(")") - word.count("(")
    while word[end - 1] in ".,;:" or (word[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= word[end] == ")"
    if _IN_PARENTHESES.fullmatch(word, 0, end):
        start, end = 1, end - 1
    elif word[0] == "(" and unopened < 0:
        start = 1
    return word[:start] + _code(word[start:end]) + word[end:]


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

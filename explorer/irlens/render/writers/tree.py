"""A Document as JSON, with its code coloured. The explorer and the HTML writer draw this."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from irlens.model.document import (
    Block,
    Code,
    Columns,
    Document,
    Items,
    Picture,
    Sentence,
    Tone,
    parts,
)
from irlens.model.finding import Finding, Severity
from irlens.render import colouring

_MOST_LINES = 500


class SentenceNode(TypedDict):
    type: Literal["sentence"]
    words: str
    tone: Tone
    label: str


class ItemsNode(TypedDict):
    type: Literal["items"]
    items: list[str]


class CodeNode(TypedDict):
    type: Literal["code"]
    lines: list[colouring.Painted]
    more: int  # lines that are left out


class TableNode(TypedDict):
    type: Literal["table"]
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int]
    bars: Sequence[float]


class PictureNode(TypedDict):
    type: Literal["picture"]
    svg: str


class FindingNode(TypedDict):
    type: Literal["finding"]
    kind: str
    severity: Severity
    message: str
    excerpt: str | None
    below: list[tuple[str, str]]


class Section(TypedDict):
    type: Literal["section"]
    title: str
    tone: Tone
    shown: Literal["always", "folded", "on request"]
    blocks: list["Node"]
    copies: Mapping[str, str]
    download: tuple[str, str] | None


Node = Section | SentenceNode | ItemsNode | CodeNode | TableNode | PictureNode | FindingNode


def tree(document: Document) -> Section:
    return Section(
        type="section",
        title="".join(parts(document.title)),
        tone=document.tone,
        shown=document.shown,
        blocks=list(map(_node, document.blocks)),
        copies=document.copies,
        download=document.download,
    )


def _node(block: Block) -> Node:
    match block:
        case Document():
            return tree(block)
        case Sentence(words, tone, label):
            return SentenceNode(
                type="sentence", words="".join(parts(words)), tone=tone, label=label
            )
        case Items(items):
            return ItemsNode(type="items", items=["".join(parts(item)) for item in items])
        case Code(lines, language):
            shown = [
                colouring.painted(sign, text) if language == "mlir" else (sign, [(text, "")])
                for sign, text in lines[:_MOST_LINES]
            ]
            return CodeNode(type="code", lines=shown, more=len(lines) - len(shown))
        case Columns(headings, rows, numeric, bars):
            return TableNode(
                type="table", headings=headings, rows=rows, numeric=list(numeric), bars=bars
            )
        case Picture(svg):
            return PictureNode(type="picture", svg=svg)
        case Finding():
            return FindingNode(
                type="finding",
                kind=block.kind,
                severity=block.severity,
                message=block.message,
                excerpt=block.excerpt,
                below=block.below,
            )

"""A result as headings, sentences, code, tables and findings, for `render/writers` to draw."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Union

from irlens.model.finding import Finding

Tone = Literal["plain", "muted", "good", "warning", "error"]
Line = tuple[str, str]
"""Its sign in a diff, or "", and its text."""


class Name(str):
    """A part of a sentence that came from the user or a compiler, and is set as code."""


Words = str | tuple[str, ...]


class Sentence(NamedTuple):
    words: Words
    tone: Tone = "plain"
    label: str = ""
    """Stands before it, as in `Cost: …`."""


class Items(NamedTuple):
    items: Sequence[Words]


class Code(NamedTuple):
    """Code, or with signs a diff."""

    lines: Sequence[Line]
    language: str = "mlir"

    @staticmethod
    def of(text: str, language: str = "text") -> "Code":
        return Code([("", line) for line in text.strip("\n").split("\n")], language)


class Columns(NamedTuple):
    """A table."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """The columns that are set flush right."""
    bars: Sequence[float] = ()
    """For each row, the length of a bar beside it, from 0 to 1."""


class Picture(NamedTuple):
    svg: str
    """Of our own making. Markdown leaves it out."""
    text: str = ""
    """What a terminal shows in its place."""


Block = Union[Sentence, Items, Code, Columns, Picture, Finding, "Document"]


class Document:
    """A title and its blocks. Among the blocks of another, it is a section."""

    def __init__(
        self,
        title: Words = "",
        blocks: Iterable[Block | Literal[False, ""] | None] = (),
        *,
        tone: Tone = "plain",
        shown: Literal["always", "folded", "on request"] = "always",
        copies: Mapping[str, str] | None = None,
        download: tuple[str, str] | None = None,
    ) -> None:
        """A `folded` section opens on a click. So does one `on request`, which text leaves out.

        The explorer has a button for each of `copies`, by its label, and one to `download` a
        text under a name.
        """
        self.copies, self.download = copies or {}, download
        self.title, self.tone, self.shown = title, tone, shown
        self.blocks: list[Block] = [block for block in blocks if block]


def parts(words: Words) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else words

"""A Document as JSON, with its code coloured. The explorer and the HTML writer draw this."""

from typing import Any

from irlens.model.document import Block, Code, Columns, Document, Items, Picture, Sentence, parts
from irlens.model.finding import Finding
from irlens.render import colouring

_MOST_LINES = 500


def tree(block: Block) -> dict[str, Any]:
    match block:
        case Document():
            own = {"title": "".join(parts(block.title)), "blocks": list(map(tree, block.blocks))}
            return vars(block) | own | {"type": "section"}
        case Sentence(words, tone, label):
            return {
                "type": "sentence",
                "words": "".join(parts(words)),
                "tone": tone,
                "label": label,
            }
        case Items(items):
            return {"type": "items", "items": ["".join(parts(item)) for item in items]}
        case Code(lines, language):
            shown = [
                colouring.painted(sign, text) if language == "mlir" else (sign, [(text, "")])
                for sign, text in lines[:_MOST_LINES]
            ]
            return {"type": "code", "lines": shown, "more": len(lines) - len(shown)}
        case Columns():
            return {"type": "table", **block._asdict()}
        case Picture(svg):
            return {"type": "picture", "svg": svg}
        case Finding():
            names = ("kind", "severity", "message", "excerpt", "below")
            return {"type": "finding", **{name: getattr(block, name) for name in names}}

"""Refuse passes that would write files or load code, wherever a stranger may have put them."""

import re

from irlens.enzyme.reactant_dumps import TRITON_OP
from irlens.ir.syntax import STRING, unquote
from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.pipeline import tree

# Any option of any pass may hold a pipeline, so these look at the whole text and not at a tree.
_WRITES = "write files"
_LOADS = "load code"
_PASSES = (
    (r"snapshot-op-locations", _WRITES),
    (r"transform-preload-library|load-(?:pass|dialect)-plugin|irdl-file", _LOADS),
    (r"[\w-]*gpu-module-to-binary|gpu-lower-to-\w+-pipeline|lower-triton", _LOADS),
    (r"lower-jit", _LOADS),
)
_FILE_OPTION = re.compile(
    r"(?<![\w-])([\w-]*?(?:file|path|dir(?!ect(?:ion|ive))|folder|librar|toolkit)[\w-]*+)\"?\s*="
    # A reproducer prints every option, also those that are empty or switches.
    r"(?!(?:\{\}|\"\"|''|true|false|)(?:\s*\}|\s+[\w-]+=|\s*$))",
    re.IGNORECASE,
)
_LAST_PASS = re.compile(r"([\w-]++)\s*\{[^{}]*+$")
_WITHOUT_JIT = re.compile(r"lower-jit\{(?=[^{}]*\bjit=false\b)(?![^{}]*\bjit(?!=false\b))")
_WAY_OUT = "if you trust it, pass trust=True or --trust."


_JIT_OUTSIDE = ("toolkitPath", "linkFiles", "dump_final_module")


def made_harmless(pipeline: str, module: str) -> tuple[str, tuple[Finding, ...]]:
    """One of Reactant's pipelines without the parts that load code, where no finding needs them."""
    changes: dict[str, str] = {}

    def edit(original: tree.Pass) -> tree.Pipeline:
        if original.name == "lower-triton" and not TRITON_OP.search(module):
            changes[original.name] = "was left out: the module has no Triton kernel."
            return ()
        if original.name != "lower-jit":
            return (original,)
        kept = original.without_options("jit", *_JIT_OUTSIDE)
        if original.option("jit") != "false":
            changes[original.name] = (
                "ran with jit=false, so it made and loaded no machine code; "
                "a fault in that code generation would not show."
            )
        return (kept.with_option("jit", "false"),)

    harmless = tree.unparse(tree.rewrite(tree.parse_for_module(pipeline), edit))
    return harmless, tuple(
        Finding(Kind.LEFT_OUT, "note", f"Pass {name} {what}", pass_name=name)
        for name, what in changes.items()
    )


def is_harmless(pipeline: str, module: str) -> bool:
    return "apply_registered_pass" not in module and _danger(pipeline) is None


def check_pipeline(text: str, where: str) -> None:
    if reason := _danger(text):
        raise InputError(f"{where} {reason}; {_WAY_OUT}")


def check_module(text: str, where: str) -> None:
    """A transform script inside a module can run any pass."""
    if "\\" in text:
        text = re.sub(
            STRING, lambda found: f'"{unquote(found[0])}"' if "\\" in found[0] else found[0], text
        )
    if "apply_registered_pass" in text and (reason := _danger(text)):
        raise InputError(f"A transform script in {where} {reason}; {_WAY_OUT}")


def _danger(text: str) -> str | None:
    harmless = _WITHOUT_JIT.sub("lowered{", text)
    for names, harm in _PASSES:
        if found := re.search(rf"(?<![\w-])(?:{names})(?![\w-])", harmless):
            return f"runs {found[0]}, which can {harm}"
    if option := _FILE_OPTION.search(text):
        owner = _LAST_PASS.search(text[max(0, option.start() - 2000) : option.start()])
        return f"runs {owner[1] if owner else 'a pass'} with {option[1]}=, which can touch files"
    return None

"""What to paste to give a loop a checkpointing setting, in the language that it was written in."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from irlens.enzyme import checkpoints
from irlens.enzyme.checkpoints import Setting
from irlens.ir import syntax
from irlens.model.program import Program
from irlens.record.sources import Source

_LOOP = r"(?:jax\.)?lax\.(?:scan|fori_loop|while_loop|map)"
_JAX_LOOP = re.compile(
    rf"(?<![\w.])(?:(?:irlens\.)?checkpointed\(\s*({_LOOP})\s*(?:,[^()]*)?\)|({_LOOP}))(?=\()"
)
"""The function that is called to make a loop, with or without a setting on it."""

_JAX_PIPELINE = (
    "enzyme_jax_ir(pipeline_options=JaXPipeline("
    f'full_optimization_pass_pipeline() + ",{checkpoints.BINOMIAL_LOWERING}"))'
)
_FIXED_TRIPS = " The number of steps has to be known at compile time."


class Paste(NamedTuple):
    line: str
    where: str
    """Where it goes, and what else it needs, in sentences."""
    unquoted: "Paste | None" = None
    """The same for a page that may not quote the user's code, if this one does."""


class Loop(NamedTuple):
    """The loop as it was measured."""

    source: Source | None
    attributes: Mapping[str, str]
    is_x64: bool
    """Whether it carries 64-bit numbers, which JAX makes only when told to."""


def paste(setting: Setting, program: Program, loop: Loop) -> Paste:
    at = f" at {loop.source.label}" if loop.source else ""
    lowering = checkpoints.BINOMIAL_LOWERING
    lacks_pass = setting.kind == "binomial" and lowering not in program.pipeline
    append = f" Append {lowering} to the pipeline." if lacks_pass else ""
    needs = append + (_FIXED_TRIPS if setting.kind in ("period", "square root") else "")
    if program.host == "reactant":
        return Paste(
            _julia(setting),
            f"It replaces the `@trace` of the `for` or `while`{at}, since a second one is an "
            f"error; keep that one's other options.{needs} Julia was not run: what was measured "
            "is your module, with the attributes that Reactant gives such a loop.",
        )
    if program.host == "jax" and (
        program.file is None or (loop.source and ".py" in loop.source.label)
    ):
        return _python(setting, loop, at)
    if not (attributes := syntax.dictionary(setting.applied_to(loop.attributes))):
        return Paste("", f"Take Enzyme's attributes off the stablehlo.while{at}.")
    where = f"It goes on the stablehlo.while{at}, just before `cond`"
    instead = ", in place of the attributes that are there" if loop.attributes else ""
    return Paste(f"attributes {{{attributes}}}", f"{where}{instead}.{needs}")


def _julia(setting: Setting) -> str:
    options = ["mincut=true"] if setting.mincut else []
    if setting.number:
        strategy = "Binomial" if setting.kind == "binomial" else "Periodic"
        options.append(f"checkpointing=Reactant.{strategy}({setting.number})")
    elif setting.kind != "none":
        options.append("checkpointing=true")
    return " ".join(["@trace", *options])


def _python(setting: Setting, loop: Loop, at: str) -> Paste:
    if setting.kind == "none":
        return Paste("", f"Take irlens.checkpointed off the loop{at}.")
    option = f", {setting.kind}={setting.number}" if setting.number else ""
    code = loop.source.code.strip() if loop.source else ""
    needs = " It needs `import irlens`"
    needs += ", and jax_enable_x64, as when it was measured." if loop.is_x64 else "."
    needs += " It acts only where Enzyme differentiates: under enzyme_jax_ir or irlens.grad."
    if setting.kind == "binomial":
        needs += f" It needs one more pass: {_JAX_PIPELINE}, with the names of enzyme_ad.jax."
    else:
        needs += _FIXED_TRIPS
    if len(loops := _JAX_LOOP.findall(code)) == 1:
        call = f"irlens.checkpointed({''.join(loops[0])}{option})"
        unquoted = Paste(call, f"It replaces the loop's function{at}.{needs}")
        return Paste(_JAX_LOOP.sub(call, code), f"It replaces the line{at}.{needs}", unquoted)
    if checkpoints.setting_of(loop.attributes).kind != "none":
        needs = f" Take off the irlens.checkpointed that the loop has now.{needs}"
    where = (
        f"Call it in place of `loop`, the function that makes the loop{at}, such as "
        f"jax.lax.scan. It reaches only the outermost loops of that function.{needs}"
    )
    return Paste(f"irlens.checkpointed(loop{option})", where)

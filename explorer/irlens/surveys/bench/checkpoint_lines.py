"""What to paste to give a loop a checkpointing setting, in the language that it was written in."""

import re
from typing import NamedTuple

from irlens.enzyme import checkpoints
from irlens.enzyme.checkpoints import Setting
from irlens.ir import syntax
from irlens.model.program import Program
from irlens.record.sources import Source

_JAX_LOOP = re.compile(r"(?<![\w.])(?:jax\.)?lax\.(?:scan|fori_loop|while_loop|map)(?=\()")

_JAX_PIPELINE = (
    "enzyme_jax_ir(pipeline_options=JaXPipeline("
    f'full_optimization_pass_pipeline() + ",{checkpoints.BINOMIAL_LOWERING}"))'
)


class Paste(NamedTuple):
    line: str
    where: str
    """Where it goes, and what else it needs, in sentences."""
    unquoted: "Paste | None" = None
    """The same for a page that may not quote the user's code, if this one does."""


def paste(setting: Setting, program: Program, source: Source | None) -> Paste:
    at = f" at {source.label}" if source else ""
    if program.host == "reactant":
        return Paste(
            _julia(setting),
            f"It goes before the `for` or `while`{at}. Julia was not run: what was measured is "
            "your module, with the attributes that Reactant gives such a loop.",
        )
    if program.host == "jax" and (program.file is None or (source and ".py" in source.label)):
        return _python(setting, source, at)
    attributes = syntax.dictionary(setting.attributes)
    if not attributes:
        return Paste("", f"Take Enzyme's attributes off the stablehlo.while{at}.")
    where = f"It goes on the stablehlo.while{at}, just before `cond`."
    if setting.kind == "binomial" and checkpoints.BINOMIAL_LOWERING not in program.pipeline:
        where += f" Append {checkpoints.BINOMIAL_LOWERING} to the pipeline."
    return Paste(f"attributes {{{attributes}}}", where)


def _julia(setting: Setting) -> str:
    options = ["mincut=true"] if setting.mincut else []
    if setting.number:
        strategy = "Binomial" if setting.kind == "binomial" else "Periodic"
        options.append(f"checkpointing=Reactant.{strategy}({setting.number})")
    elif setting.kind != "none":
        options.append("checkpointing=true")
    return " ".join(["@trace", *options])


def _python(setting: Setting, source: Source | None, at: str) -> Paste:
    if setting.kind == "none":
        return Paste("", f"Take irlens.checkpointed off the loop{at}.")
    option = f", {setting.kind}={setting.number}" if setting.number else ""
    code = source.code.strip() if source else ""
    more = ""
    if setting.kind == "binomial":
        more = f" It needs one more pass: {_JAX_PIPELINE}, with the names of enzyme_ad.jax."
    if len(loops := _JAX_LOOP.findall(code)) == 1:
        call = f"irlens.checkpointed({loops[0]}{option})"
        unquoted = Paste(call, f"It replaces the loop's function{at}.{more}")
        return Paste(_JAX_LOOP.sub(call, code), f"It replaces the line{at}.{more}", unquoted)
    where = (
        f"Call it in place of `loop`, the function that makes the loop{at}, such as "
        f"jax.lax.scan. It reaches only the outermost loops of that function.{more}"
    )
    return Paste(f"irlens.checkpointed(loop{option})", where)

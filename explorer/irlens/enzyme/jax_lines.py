"""The Python texts of workarounds. Each rebinds a function `f`, and changes nothing else."""

import textwrap
from collections.abc import Sequence

_BUILDER = "full_optimization_pass_pipeline"
DEFAULT = f"{_BUILDER}()"

REBINDING = "f = with_workaround(f)"
_FRAME = "def with_workaround(f):\n{body}\n\n\n" + REBINDING

_WITH_PASSES = """\
import jax
from enzyme_ad.jax import JaXPipeline, enzyme_jax_ir{imports}

passes = {passes}
return jax.jit(enzyme_jax_ir(pipeline_options=JaXPipeline(passes))(f))"""

_WITHOUT_PATTERN = r"""import re
import jax
from enzyme_ad.jax import JaXPipeline, enzyme_jax_ir{imports}

class Passes(str):
    # For a derivative, Enzyme-JAX cuts this text up and adds passes of its own.
    # The pattern is taken out of those too.
    def __radd__(self, added):
        return Passes(re.sub(r"\b{name}\b[^;}}]*;?", "", added + str(self)))

    def __getitem__(self, part):
        return Passes(str(self)[part])

passes = "" + Passes({passes})
return jax.jit(enzyme_jax_ir(pipeline_options=JaXPipeline(passes))(f))"""

_WITH_X64 = """\
import jax
from enzyme_ad.jax import hlo_call{imports}

def wide(*args):
    args = jax.tree.map(jax.numpy.asarray, args)
    with jax.enable_x64(True):
        lowered = jax.jit(f, keep_unused=True).lower(*args)
    passes = {passes}
    results = hlo_call(*jax.tree.leaves(args), source=lowered.as_text(), passes=passes)
    return jax.tree.unflatten(jax.tree.structure(lowered.out_info), results)

return jax.jit(wide)"""


def with_passes(passes: str) -> str:
    """`passes` is a Python expression, here and below."""
    return _filled(_WITH_PASSES, passes)


def without_patterns(names: Sequence[str], passes: str) -> str:
    name = f"(?:{'|'.join(names)})" if len(names) > 1 else names[0]
    return _filled(_WITHOUT_PATTERN, passes, name=name)


def with_x64(passes: str) -> str:
    return _filled(_WITH_X64, passes)


def with_ending(text: str, last_line: str) -> str:
    """One of these texts, with another line in place of the one that rebinds `f`."""
    return f"{text.removesuffix(REBINDING).rstrip()}\n\n\n{last_line}"


def _filled(template: str, passes: str, **others: str) -> str:
    imports = f", {_BUILDER}" if passes.startswith(_BUILDER) else ""
    body = template.format(imports=imports, passes=passes, **others)
    return _FRAME.format(body=textwrap.indent(body, "    "))

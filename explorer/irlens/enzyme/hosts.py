"""Which of Enzyme's two hosts printed a module, by the marks that each leaves on it."""

import re

from irlens.model.program import Host

_REACTANT = re.compile(
    r'module @"?reactant_|sym_name = "reactant_'  # only once the pipelines have run
    r"|\(path=\(:"  # an argument's location
    r'|\.jl":\d|"REPL\[\d+\]":\d'
    r'|@"Const\{|_broadcast_scalar\w*"?\('
)
_REACTANT_PIPELINE = re.compile(r"\s*any\((?:mark-func-memory-effects|raise-triton-custom-call)\b")
_JAX = re.compile(r'module @"?jit_|sym_name = "jit_|jax\.result_info|jax\.uses_shape_polymorphism')


def of(module: str, pipeline: str = "") -> Host | None:
    """`pipeline` is the one in the file's header."""
    if _REACTANT.search(module) or _REACTANT_PIPELINE.match(pipeline):
        return "reactant"
    return "jax" if _JAX.search(module) else None

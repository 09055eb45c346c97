"""The lines of Julia that irlens offers for Reactant."""

import json
import re

from irlens.enzyme.reactant_options import Options, Setting

RELEASE = "Reactant 0.2.280"
_ADDED_SINCE = """
    add_terms_to_reduce broadcasting_elementwise_all_transpose_operands_simplify case_remove_unused
    compare_bool_const concat_dot_general concat_periodic concat_reduce concat_reshape_broadcast
    concat_rotate concat_slice_stack concat_view_cse cse_dot_general_transposed cse_reduce
    cse_reduce_transposed dot_general_no_contraction_to_mul dot_general_unbatch_broadcast
    dus_reshape gather_of_broadcast_batching_dims gather_of_masked_scatter no_nan_compare_abs
    parallel_while_to_batched_scatter reduce_const_prop reduce_halving_reduce_window
    reduce_min_max_iota_like reduce_or_and reduce_or_and_pad reshape_gather rotate_rotate
    scatter_masked_index_simplify scatter_masked_index_slice scatter_of_gather_identity
    scatter_out_of_bounds_noop select_known_predicate_operand select_select_common_branch
    slice_gather slice_iota slice_reduce slice_reshape_concat_window transpose_gather
    transpose_like_broadcast_concat transpose_scatter while_duplicate_carried
    while_slice_elementwise_carry wrap_to_broadcast
    discard-unreferenced-linkonce eliminate-vector-masks fuse-jit hoist-loop-allocations
    invoke-to-call map-symbol raise-scf-to-affine sink-checkpoint-views split-branched-accesses
    strip-dead-personality unroll-small-loops xla-megakernelize
"""
TOO_NEW = frozenset(_ADDED_SINCE.split())
"""The patterns and passes of enzyme-ad 0.0.16 that the Enzyme-JAX of RELEASE, 51a4cd6, lacks."""

_OF_THE_MACRO = {
    "optimization_passes": "optimize",
    **{key: key for key in ("raise", "raise_first", "no_nan")},
    **{key: key for key in ("transpose_propagate", "reshape_propagate")},
}
"""The options that `@compile` takes itself. It has the others only in a `CompileOptions`."""


def string(text: str) -> str:
    """Julia refuses the marks of writing direction in a literal, unless they are escaped."""
    quoted = json.dumps(text, ensure_ascii=False).replace("$", "\\$")
    return re.sub("[\u202a-\u202e\u2066-\u2069]", lambda mark: f"\\u{ord(mark[0]):04x}", quoted)


def compiling(options: Options) -> str:
    given = {key: _literal(key, value) for key, value in options.changed.items()}
    if given.keys() <= _OF_THE_MACRO.keys():
        words = [f"{_OF_THE_MACRO[key]}={value}" for key, value in given.items()]
    else:
        fields = ", ".join(f"{key}={value}" for key, value in given.items())
        words = [f"compile_options=Reactant.CompileOptions(; {fields})"]
    return " ".join(["@compile", *words, "f(args...)"])


def compiling_with(passes: str) -> str:
    return f"@compile optimize={string(passes)} f(args...)"


def calling(file: str) -> list[str]:
    """For a module that Reactant printed, whose arrays all have their axes reversed."""
    call = f"Reactant.Ops.hlo_call(read({string(file)}, String), map(flip, xs)...)"
    return [
        "flip(x) = ndims(x) < 2 ? x : permutedims(x, ndims(x):-1:1)",
        f"repaired(xs...) = map(flip, {call})",
        "@jit repaired(args...)",
    ]


def _literal(key: str, value: Setting) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(string, value))}]"
    return string(value) if key == "raise" else f":{value}"

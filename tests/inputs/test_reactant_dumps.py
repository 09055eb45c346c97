"""Where each of Reactant's macros ends its dumps, after `compile_mlir!` of Reactant 0.2.280."""

import itertools

import pytest

import irlens
import reactant_files as files
import support
from irlens.enzyme import reactant_dumps
from reactant_files import T, pipelines_run

RAISE, LOWER, MARK = "raise_triton_custom_call", "lower_triton", "mark-func-memory-effects"
STRIP, DROP, XLA = "strip-debuginfo", "drop_enzymexla_attributes", "xla_compile"
OPTIMISED = (RAISE, "all", "post_op_transpose_reshape", LOWER)
PADDED = ("padding", "mid_pad_opts", "inline_pad_opts")
SHARDY = ("sdy_prop", "sdy_close_shardings", "sdy_prop", "sdy_export")
FINISHED = {
    "code_hlo": (*OPTIMISED, MARK),
    "code_hlo strip=:all": (*OPTIMISED, MARK, STRIP),
    "code_hlo optimize=:only_enzyme": (RAISE, "only_enzyme", LOWER, MARK),
    "code_hlo optimize=passes": (RAISE, "custom_pass", LOWER, MARK),
    "code_hlo optimize=false": (RAISE, LOWER),
    "code_hlo optimize=false, padded": ("", RAISE, LOWER, "padding", "inline_pad_opts"),
    "code_hlo optimize=false strip=:all": (RAISE, LOWER, STRIP),
    "code_hlo optimize=false strip=[...]": (RAISE, LOWER, "trim-callsites"),
    "code_mhlo, sharded": (*OPTIMISED, "sdy_prop_capture_res_shardings", "to_mhlo_shardings", MARK),
    "export": (RAISE, LOWER, STRIP, DROP),
    "compile": (*OPTIMISED, MARK, STRIP, DROP, XLA),
    "compile optimize=false": (RAISE, LOWER, STRIP, DROP, XLA),
    "compile, padded and sharded": ("", "", *OPTIMISED, *PADDED, *SHARDY, MARK, STRIP, DROP, XLA),
    "resharding": ("", XLA),
}
BROKEN = [
    (RAISE,),
    (RAISE, "all"),
    (RAISE, "custom_pass"),
    OPTIMISED[:3],
    OPTIMISED,
    (*OPTIMISED, *PADDED),
    (*OPTIMISED, *SHARDY[:3]),
    (RAISE, LOWER, "padding"),
    (RAISE, LOWER, "multifloat"),
]
INVALID = f"""\
"builtin.module"() ({{
  "func.func"() <{{function_type = ({T}) -> tensor<f64>, sym_name = "f"}}> ({{
  ^bb0(%x: {T} loc("arg1 (path=(:args, 1))")):
    "func.return"(%x) : ({T}) -> ()
  }}) : () -> ()
}}) : () -> ()
"""


def read(*compilations, name="Ab3x"):
    dumps = enumerate(itertools.chain(*compilations))
    texts = {f"module_{n:03}_{name}_{mode}.mlir": text for n, (mode, text) in dumps}
    return [(len(one.files), one.ended_early) for one in reactant_dumps.compilations(texts)]


def test_any_two_compilations_are_told_apart_and_each_is_judged():
    cases = [(pipelines_run(*keys), False) for keys in FINISHED.values()]
    cases += [(pipelines_run(*keys), True) for keys in BROKEN]
    for (first, failed), (second, fails) in itertools.product(cases, repeat=2):
        assert read(first, second) == [(len(first), failed), (len(second), fails)]


@pytest.mark.parametrize("keys", FINISHED.values(), ids=FINISHED)
def test_a_crash_or_an_invalid_module_in_any_pipeline_is_a_failure(keys):
    dumps = pipelines_run(*keys)
    for end, (mode, _) in enumerate(dumps, 1):
        if mode.startswith("pre_"):
            assert read(dumps[:end]) == [(end, True)]
        elif mode != f"post_{XLA}":
            assert read([*dumps[: end - 1], (mode, INVALID)]) == [(end, True)]


def test_a_functions_name_is_not_taken_for_a_key():
    assert read(pipelines_run(DROP, XLA), name="reactant_fit_post_warmup_pre") == [(4, False)]


def test_missing_files_do_not_pass_for_optimize_false():
    dumps = enumerate(pipelines_run(*OPTIMISED))
    texts = {
        f"module_{n:03}_Ab3x_{mode}.mlir": text for n, (mode, text) in dumps if n not in (2, 3)
    }
    assert [one.ending for one in reactant_dumps.compilations(texts)] == ["failed in"]


def test_lowering_a_triton_kernel_may_have_failed():
    kernel = files.named(f"%0 = enzymexla_tt_ext.call @k::@m::@add(%x) : ({T}) -> {T}")
    assert read(pipelines_run(RAISE, LOWER, module=kernel)) == [(4, True)]


def test_an_unoptimised_compilation_gets_no_warning(tmp_path):
    files.write(tmp_path, pipelines_run(RAISE, LOWER))
    trace = irlens.load(tmp_path)
    assert len(trace) == 4 and {finding.severity for finding in trace.findings} == {"note"}


def test_a_failure_after_an_unoptimised_compilation_is_its_own(tmp_path):
    failed = files.compilation(files.gradient("tan"), "failed")
    files.write(tmp_path, pipelines_run(RAISE, LOWER), failed)
    done = support.command("check", tmp_path)
    assert done.returncode == 1 and "sim.jl:11" in done.stdout
    assert "0: dumps 000 to 003, ran to its end" in done.stdout
    assert '1: dumps 004 to 007, failed in pipeline "all"' in done.stdout


def test_an_invalid_module_in_the_last_pipeline_is_reported(tmp_path):
    files.write(tmp_path, pipelines_run(RAISE, LOWER, module=INVALID)[2:])
    assert support.first_error(irlens.load(tmp_path)).kind == "invalid-ir"


def test_a_module_that_xla_refused_shows_though_both_its_dumps_are_there(tmp_path):
    module = files.named(f"%0 = math.sin %x : {T}")
    files.write(tmp_path, pipelines_run(RAISE, LOWER, STRIP, DROP, XLA, module=module))
    done = support.command("check", tmp_path)
    assert done.returncode == 1 and "math.sin" in done.stdout

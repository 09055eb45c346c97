"""What is to be compared: for each variant, a module and a pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from irlens.engine.compiler import Compiler
from irlens.enzyme import ad_request
from irlens.execute import arguments
from irlens.inputs.pipelines import Resolved
from irlens.ir.tensors import Array
from irlens.model.errors import InputError
from irlens.model.program import Mode, Program
from irlens.record.run import Run
from irlens.surveys.bench import variants
from irlens.surveys.bench.variants import Specs, Variant

DIRECTIONS: dict[Mode | None, str] = {None: "forward", "reverse": "backward", "forward": "tangent"}


class VariantGroup(NamedTuple):
    """Variants that compute the same thing, and so can be timed against each other."""

    model: str
    direction: str
    programs: dict[str, Program]
    reference: Program
    """What their results have to agree with."""
    arguments: list[Array | None]
    by_jax: Callable[[], str] | None = None


def of_function(
    model: str | None,
    f: Callable[..., Any],
    args: tuple[Any, ...],
    chosen: Sequence[Variant],
    backend: str,
    argnums: int | Sequence[int] = 0,
    cotangent: Any = None,
) -> list[VariantGroup]:
    from irlens.inputs.jax import function

    groups = []
    for mode in dict.fromkeys(variant.mode for variant in chosen):
        call = function.call(f, args, mode, argnums, cotangent if mode == "reverse" else None)
        call = call if backend == "cpu" else replace(call, platform=None)
        name = model or call.name
        with_enzyme = function.program(call, Resolved(""), None)
        if with_enzyme.pipeline:
            raise InputError(
                "bench takes the plain function; the variants stand for enzyme_jax_ir."
            )
        with_jax = replace(with_enzyme, text=call.lowering_by_jax()()) if mode else with_enzyme
        own = [variant for variant in chosen if variant.mode == mode]
        # Alone in its mode, a variant would have nothing to be compared with.
        own = [Variant("XLA", mode, "", True)] * (len(own) == 1 and own[0].name != "XLA") + own
        programs = {}
        for variant in own:
            program = with_jax if variant.by_jax else with_enzyme
            if variant.function:
                program = replace(
                    program, text=replace(call, function=variant.function).lowering_by_jax()()
                )
            programs[variant.name] = _as_variant(program, variant, name)
        by_jax = call.lowering_by_jax() if mode else None
        direction = DIRECTIONS[mode]
        groups.append(VariantGroup(name, direction, programs, with_jax, call.arrays(), by_jax))
    return groups


def of_module(
    run: Run, specs: Specs | None, compiler: Compiler, args: Sequence[Any]
) -> VariantGroup:
    first = run.stages[0]
    mode = max(ad_request.modes(first.counts), default=None)  # reverse, if it has both
    host = run.program.host
    usual = variants.usual(mode, is_function=False, host=host)
    chosen = variants.resolve(specs or usual, mode, compiler, host)
    for variant in chosen:
        if variant.mode != mode or variant.function or (variant.by_jax and mode):
            raise InputError(f"Variant {variant.name} needs the JAX function itself, not a trace.")
    plain = run.program.derived(first.whole(run.program.text), "")
    programs = {variant.name: _as_variant(plain, variant, plain.title) for variant in chosen}
    given = arguments.for_stage(first, args)[0].arrays
    return VariantGroup(plain.title, DIRECTIONS[mode], programs, plain, list(given))


def of_suite(
    names: str, full: bool, specs: Specs | None, compiler: Compiler, backend: str
) -> list[VariantGroup]:
    """Each model forward and backward. `names` is `all`, `small`, `full` or a list with commas."""
    import jax

    from irlens.surveys.bench.suite import MODELS

    wanted = list(MODELS) if names in ("all", "small", "full") else names.lower().split(",")
    if unknown := [name for name in wanted if name not in MODELS]:
        raise InputError(f"The suite has no model {unknown[0]!r}, only all, {', '.join(MODELS)}.")
    modes: tuple[Mode | None, ...] = (None, "reverse")
    chosen = [
        v for m in modes for v in variants.resolve(specs or variants.usual(m, True), m, compiler)
    ]
    groups = []
    for model in map(MODELS.__getitem__, wanted):
        with jax.enable_x64(model.x64):
            label, loss, args = model.build(full or names == "full")
            groups += of_function(label, loss, args, list(dict.fromkeys(chosen)), backend)
    return groups


def _as_variant(program: Program, variant: Variant, model: str) -> Program:
    title = f"{model}, {variant.name}"
    return replace(program, pipeline=variant.pipeline, title=title, pipeline_choice="")

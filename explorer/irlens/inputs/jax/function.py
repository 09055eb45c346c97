"""A JAX function and its arguments as a Program."""

import functools
from dataclasses import replace
from typing import Any

import jax
from jaxlib.mlir import ir

from irlens.enzyme import ad_call
from irlens.inputs import programs
from irlens.inputs.jax import calling, enzyme_jax, own_route, rules, source_lines
from irlens.inputs.jax.calling import Call, call, is_inexact, with_x64
from irlens.inputs.pipelines import Resolved
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.model.program import Primal, Program, Rule, TracedFunction
from irlens.model.types import Type

__all__ = ["call", "program", "with_x64"]


def program(traced: Call, pipeline: Resolved, seconds: float | None) -> Program:
    """If the function gives a module and a pipeline to Enzyme-JAX, those are the Program."""
    lowered = None
    try:
        with enzyme_jax.intercepted(seconds) as compilations:
            staged = traced.staged(traced.flat, traced.leaves.arrays)
            first = calling.lowered(staged)
            seeds = calling.seeds(traced, jax.tree.leaves(first.out_info))
            if compilations and traced.mode:
                compilations.clear()
                first = calling.lowered(
                    traced.staged(traced.by_jax, [*traced.leaves.arrays, *seeds])
                )
            lowered = first
    except (InputError, EngineError, Cancelled):
        raise
    except Exception as error:
        if refused := own_route.refused(traced, error):
            return refused
        raise
    if compilations:
        return own_route.program(traced, compilations, lowered)
    text = _module_text(traced, lowered)
    return Program(
        text,
        pipeline.text,
        traced.name,
        mode=traced.mode,
        sources=source_lines.collect(text),
        notes=pipeline.notes,
        host="jax",
        pipeline_choice=programs.ENZYME_JAX_DEFAULT,
        traced=_questions(traced, staged.jaxpr, lowered) if traced.mode else TracedFunction(),
    )


def _questions(traced: Call, jaxpr: Any, lowered: Any) -> TracedFunction:
    """They are answered from the jaxpr, since a variable that the function reads may change."""
    lower = traced.lowering()

    @functools.cache
    def without(dropped: frozenset[Rule]) -> str:
        return lower(replace(traced, body=rules.without(jaxpr, dropped)))

    primal = Primal(
        lambda: str(lowered.as_text(debug_info=True)),
        [leaf in traced.active for leaf in range(len(traced.leaves.arrays))],
        list(map(is_inexact, jaxpr.out_avals)),
    )
    return TracedFunction(
        by_jax=lambda: without(frozenset()),
        rules=functools.cache(lambda: rules.of(jaxpr)),
        without=without,
        primal=primal,
    )


def _module_text(traced: Call, lowered: Any) -> str:
    module = lowered.compiler_ir("stablehlo").operation.clone()
    with module.context:
        table = ir.SymbolTable(module.operation)
        main = table["main"]
        block = main.regions[0].blocks[0]
        # Effects such as debug printing add tokens that are not the user's arguments.
        if len(block.arguments) != len(traced.leaves.names):
            raise InputError(f"{traced.name} has side effects or hidden arguments; remove them.")
        for argument, label in zip(block.arguments, traced.leaves.names, strict=True):
            argument.set_location(ir.Location.name(label))
        if traced.mode is None:
            return str(module.get_asm(enable_debug_info=True))
        name = traced.symbol
        while name in table:
            name += "_"
        ir.SymbolTable.set_symbol_name(main, name)
        ir.SymbolTable.set_visibility(main, "private")
        arguments = [Type(argument.type) for argument in block.arguments]
        results = [
            Type(value.type) for value in block.operations[len(block.operations) - 1].operands
        ]
        given: Any = main.attributes["arg_attrs"] if "arg_attrs" in main.attributes else ()  # noqa: SIM401
        shardings = [
            next((f"{a.name} = {a.attr}" for a in own if a.name.endswith(".sharding")), "")
            for own in given
        ]
        text: str = module.get_asm(enable_debug_info=True)
    signature = ad_call.Signature(
        name, arguments, traced.leaves.names, results, traced.active, shardings
    )
    if traced.mode == "forward":
        entry = ad_call.forward(signature)
    else:
        entry = ad_call.reverse(signature, seeded=traced.cotangents is not None)
    end = text.rindex("\n} loc(")
    return f"{text[:end]}\n{entry}{text[end:]}"

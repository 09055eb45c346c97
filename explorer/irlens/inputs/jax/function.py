"""A JAX function and its arguments as a Program."""

import functools
import threading
from dataclasses import replace
from typing import Any

import jax
from jax.extend.core import jaxpr_as_fun
from jaxlib.mlir import ir

from irlens.enzyme import ad_call
from irlens.inputs import programs
from irlens.inputs.jax import (
    calling,
    dials,
    enzyme_jax,
    flattening,
    freezing,
    own_route,
    rules,
    source_lines,
    static_arguments,
)
from irlens.inputs.jax.calling import Call, is_inexact, with_x64
from irlens.inputs.jax.request import call
from irlens.inputs.pipelines import Resolved
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.model.program import FromFunction, Primal, Program, Replay, Rule, TracedFunction
from irlens.model.types import Type

__all__ = ["call", "program", "with_x64"]


def program(traced: Call, pipeline: Resolved, seconds: float | None) -> Program:
    """If the function gives a module and a pipeline to Enzyme-JAX, those are the Program."""
    lowered = None
    try:
        with enzyme_jax.intercepted(seconds) as compilations:
            staged = traced.staged(traced.flat, traced.leaves.arrays)
            first = traced.lowered(staged)
            seeds = calling.seeds(traced, jax.tree.leaves(first.out_info))
            if compilations and traced.mode:
                compilations.clear()
                first = traced.lowered(
                    traced.staged(traced.by_jax, [*traced.leaves.arrays, *seeds])
                )
            lowered = first
    except (InputError, EngineError, Cancelled):
        raise
    except Exception as error:
        if refused := own_route.refused(traced, error):
            return refused
        if explained := static_arguments.explain(traced, error):
            raise explained from error
        raise
    if compilations:
        return own_route.program(traced, compilations, lowered)
    text = _module_text(traced, lowered)
    jaxpr = freezing.frozen(traced, staged.jaxpr)
    questions = _questions(traced, jaxpr, lowered) if traced.mode else TracedFunction()
    questions = replace(
        questions,
        call=traced,
        flatten=flattening.of(traced, jaxpr),
        replay=_replay(traced, jaxpr, pipeline, seconds),
    )
    return Program(
        text,
        pipeline.text,
        traced.name,
        mode=traced.mode,
        sources=source_lines.collect(text),
        notes=pipeline.notes,
        host="jax",
        pipeline_choice=programs.ENZYME_JAX_DEFAULT,
        origin=FromFunction(questions, traced.static),
    )


def _replay(traced: Call, jaxpr: Any, pipeline: Resolved, seconds: float | None) -> Replay:
    as_now = calling.as_now()

    def lower(other: Any) -> str:
        variant = replace(traced, body=jaxpr_as_fun(other))
        with as_now():
            staged = variant.staged(variant.flat, traced.shapes())
            return _module_text(traced, traced.lowered(staged))

    def in_forward_mode() -> Program:
        other = replace(traced, body=jaxpr_as_fun(jaxpr), mode="forward", cotangents=None)
        with as_now():
            return replace(program(other, pipeline, seconds), arguments=tuple(other.arrays()))

    return Replay(jaxpr, traced.varied, lower, in_forward_mode, as_now)


def _questions(traced: Call, jaxpr: Any, lowered: Any) -> TracedFunction:
    """They are answered from the jaxpr, since a variable that the function reads may change."""
    lower = traced.lowering()

    lock, texts = threading.Lock(), dict[frozenset[Rule], str]()

    def without(dropped: frozenset[Rule]) -> str:
        with lock:
            if dropped not in texts:
                texts[dropped] = lower(replace(traced, body=rules.without(jaxpr, dropped)))
        return texts[dropped]

    outputs, aux = traced.returned.split(jaxpr.out_avals)
    primal = Primal(
        lambda: str(lowered.as_text(debug_info=True)),
        traced.varied,
        [*map(is_inexact, outputs), *[False] * len(aux)],
    )
    return TracedFunction(
        by_jax=lambda: without(frozenset()),
        rules=functools.cache(lambda: rules.of(jaxpr)),
        without=without,
        with_dials=functools.partial(dials.lowered, traced, jaxpr, lower),
        checkpoints=lambda: rules.checkpoints(jaxpr),
        primal=primal,
    )


def _module_text(traced: Call, lowered: Any) -> str:
    module = lowered.compiler_ir("stablehlo").operation.clone(ip=False)
    with module.context:
        table = ir.SymbolTable(module.operation)
        main = table["main"]
        block = main.regions[0].blocks[0]
        # Effects such as debug printing add tokens that are not the user's arguments.
        if len(block.arguments) != len(traced.leaves.names):
            raise InputError(
                f"{traced.name} has side effects or hidden arguments, such as a tracer that it "
                "or a custom rule closes over; remove them."
            )
        for argument, label in zip(block.arguments, traced.leaves.names, strict=True):
            argument.set_location(ir.Location.name(label))
        _name_results(main, traced.returned.leaves.names)
        if traced.mode is None:
            return str(module.get_asm(enable_debug_info=True))
        name = _unused(traced.symbol, table)
        gradient = _unused(f"{name}_gradient", table)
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
        name, arguments, traced.leaves.names, results, traced.active, shardings, traced.returned.aux
    )
    if traced.mode == "forward":
        entry = ad_call.forward(signature)
    elif traced.mode == "hvp":
        entry = ad_call.hvp(signature, gradient)
    else:
        entry = ad_call.reverse(signature, seeded=traced.cotangents is not None)
    end = text.rindex("\n} loc(")
    return f"{text[:end]}\n{entry}{text[end:]}"


def _unused(name: str, table: ir.SymbolTable) -> str:
    while name in table:
        name += "_"
    return name


def _name_results(function: Any, names: list[str]) -> None:
    """JAX has named them by their places in the flat list."""
    if names == ["result"] or "res_attrs" not in function.attributes:
        return
    named = []
    for own, name in zip(function.attributes["res_attrs"], names, strict=True):
        attributes = {attribute.name: attribute.attr for attribute in own}
        named.append(ir.DictAttr.get({**attributes, "jax.result_info": ir.StringAttr.get(name)}))
    function.attributes["res_attrs"] = ir.ArrayAttr.get(named)

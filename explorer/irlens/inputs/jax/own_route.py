"""A call that uses `enzyme_jax_ir`: the module to show, and the same call in plain JAX."""

import functools
import inspect
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import jax

from irlens.enzyme import ad_request
from irlens.inputs.jax import enzyme_jax, rules, source_lines, static_arguments
from irlens.inputs.jax.calling import Call, is_inexact, name_of
from irlens.model.errors import Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.program import (
    EnzymeJaxModule,
    FromFunction,
    Program,
    Rule,
    TracedFunction,
    WholeCall,
)
from irlens.model.table import Frame

Flat = Callable[..., list[Any]]
StandIn = Callable[[Callable[..., Any], Flat, Sequence[Any]], list[Any]]
"""From the wrapped function, the same from leaves to leaves, and those leaves, to its results."""

_experiment = jax.make_user_context(None)
"""Is set in one thread only, and keeps what is traced there apart in JAX's caches."""


def program(traced: Call, compilations: list[EnzymeJaxModule], lowered: Any) -> Program:
    """`lowered` is the whole call, or None if its last compilation failed."""
    shown = max(reversed(compilations), key=_ad_depth)
    modules = tuple(dict.fromkeys([shown, *compilations]))
    notes = []
    if len(modules) > 1:
        message = f"Enzyme-JAX compiles {len(modules)} modules for this call, and one is shown."
        notes.append(not_checked(message, "All of them compile, and verify checks the whole call."))
    questions = TracedFunction(whole=WholeCall(None, modules=modules), call=traced)
    if lowered is not None:
        plain = _Plain(traced)
        whole = WholeCall(
            lambda: str(lowered.as_text(debug_info=True)),
            tuple(traced.arrays()),
            traced.leaves.names,
            plain.result_names,
            modules,
        )
        questions = TracedFunction(
            rules=lambda: plain.rules,
            without=plain.without,
            checkpoints=lambda: plain.checkpoints,
            whole=whole,
            call=traced,
        )
    return Program(
        shown.text,
        shown.pipeline,
        traced.name,
        mode=traced.mode,
        sources=source_lines.collect(shown.text),
        notes=tuple(notes),
        host="jax",
        pipeline_choice="the pipeline that Enzyme-JAX ran",
        origin=FromFunction(questions, traced.static),
    )


def refused(traced: Call, error: Exception) -> Program | None:
    """None unless the error is Enzyme-JAX's, which shows in that plain JAX takes the same call."""
    if enzyme_jax.loaded() is None:
        return None
    plain = _Plain(traced)
    if plain.text is None or not plain.functions:
        return None
    refusal = _refusal(error, plain.functions[0])
    return Program(
        plain.text,
        "",
        traced.name,
        sources=source_lines.collect(plain.text),
        notes=(refusal,),
        host="jax",
        pipeline_choice="no passes: this is the call in plain JAX, since Enzyme-JAX refuses it",
        origin=FromFunction(TracedFunction(whole=WholeCall(None, refusal=refusal), call=traced)),
    )


def _ad_depth(compilation: EnzymeJaxModule) -> int:
    return len(ad_request.in_pipeline(compilation.pipeline))


def _refusal(error: Exception, wrapped: Callable[..., Any]) -> Finding:
    # JAX takes its own frames out of an error's traceback, and leaves Enzyme-JAX's in.
    stack = traceback.extract_tb(error.__traceback__)[::-1]
    said = f"{type(error).__name__}: {error}".partition("\n")[0]
    if "Batching rule" in said:
        kind = Kind.UNBATCHABLE_OP
        message = "Enzyme-JAX has no rule for vmap, which jacfwd, jacrev and hessian use too."
        advice = "Move the vmap inside the function that enzyme_jax_ir wraps."
    elif isinstance(error, enzyme_jax.SecondDerivative) or (
        isinstance(error, KeyError) and stack[0].name in ("enzyme_jvp", "primal_partial_eval")
    ):
        kind = Kind.MISSING_DERIVATIVE
        message = "Enzyme-JAX has no rule for a second derivative."
        advice = "Take the first one inside the function that enzyme_jax_ir wraps."
    else:
        kind, advice = Kind.PASS_FAILURE, ""
        message = f"Enzyme-JAX fails on this call, which plain JAX takes: {said[:240]}"
    frame = static_arguments.raised_at(error)
    if frame is None and (code := getattr(inspect.unwrap(wrapped), "__code__", None)):
        frame = Frame(code.co_filename, code.co_firstlineno)
    source = f"{frame.file}:{frame.line}" if frame else None
    return Finding(kind, "error", message, source=source, detail=said).plus(advice=advice)


class _Plain:
    """The call with each function that `enzyme_jax_ir` wraps standing for itself."""

    def __init__(self, traced: Call) -> None:
        self._call, self._lower = replace(traced, body=self._flat), traced.lowering()
        self.functions: list[Callable[..., Any]] = []
        self.rules: list[Rule] = []
        self.checkpoints: list[Frame | None] = []
        self.result_names: list[str] = []
        self.text: str | None = None
        self._texts: dict[frozenset[Rule], str] = {}
        self._why_not = ""
        try:  # now, since a variable that the function reads may change
            self.text = self.without(frozenset())
        except Exception as error:  # noqa: BLE001 - the user's code may raise anything
            self._why_not = str(error).partition("\n")[0] or type(error).__name__

    def without(self, dropped: frozenset[Rule]) -> str:
        if self._why_not:
            raise Refused(self._why_not)
        if dropped not in self._texts:
            with standing_in(functools.partial(self._without_rules, dropped)):
                self._texts[dropped] = self._lower(self._call)
        return self._texts[dropped]

    def _flat(self, *arrays: Any) -> list[Any]:
        call = replace(self._call, body=None)
        results = call.flat(*arrays)
        outputs, aux = call.returned.split(call.returned.leaves.names)
        names = [f"the {name}" for name in outputs]
        if call.mode == "forward":
            pairs = zip(names, results, strict=False)
            names += [f"the tangent of {name}" for name, result in pairs if is_inexact(result)]
        elif call.mode:
            what = "the gradient of" if call.mode == "reverse" else "the Hessian-vector product for"
            names = [f"{what} {call.leaves.names[leaf]}" for leaf in call.active]
        self.result_names[:] = [*names, *aux]
        return results

    def _without_rules(
        self, dropped: frozenset[Rule], f: Callable[..., Any], flat: Flat, arrays: Sequence[Any]
    ) -> list[Any]:
        jaxpr = self._call.staged(flat, arrays).jaxpr
        self.functions.append(f)
        self.rules[:] = dict.fromkeys([*self.rules, *rules.of(jaxpr)])
        self.checkpoints[:] = dict.fromkeys([*self.checkpoints, *rules.checkpoints(jaxpr)])
        return rules.without(jaxpr, dropped)(*arrays)


def plainly(_: Callable[..., Any], flat: Flat, arrays: Sequence[Any]) -> list[Any]:
    """A stand-in that leaves Enzyme-JAX out."""
    return flat(*arrays)


@contextmanager
def standing_in(stand_in: StandIn) -> Iterator[None]:
    """In this thread, `stand_in` computes each call of a function that `enzyme_jax_ir` wraps."""
    if (primitives := enzyme_jax.loaded()) is None:
        yield
        return

    def lower(_: Any, args: Any, kwargs: Any) -> Any:
        """Enzyme-JAX zeroes an argument that the value does not use, though a rule may."""
        return enzyme_jax.Uncompiled(None, range(len(jax.tree.leaves((args, kwargs)))))

    def call(*arrays: Any, source: Any, **_: Any) -> list[Any]:
        structure, _, _, function, _ = source

        def flat(*leaves: Any) -> list[Any]:
            args, kwargs = jax.tree.unflatten(structure, leaves)
            return jax.tree.leaves(function(*args, **kwargs))

        flat.__name__ = name_of(function)
        return stand_in(function, flat, arrays)

    with enzyme_jax.lock, _experiment(stand_in):
        real = primitives.lower, primitives.ffi_call
        primitives.lower = functools.partial(_in_experiment, lower, real[0])
        primitives.ffi_call = functools.partial(_in_experiment, call, real[1])
        try:
            yield
        finally:
            primitives.lower, primitives.ffi_call = real


def _in_experiment(
    ours: Callable[..., Any], real: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Another thread, such as a notebook's next cell, still gets the real Enzyme-JAX."""
    return (real if _experiment.value is None else ours)(*args, **kwargs)

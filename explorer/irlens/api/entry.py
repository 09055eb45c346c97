"""The calls that start things: trace, load, paste, code_hlo and diff."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from irlens.api.diff import Diff
from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.enzyme import ad_request
from irlens.inputs import pipelines, programs
from irlens.model.errors import EngineError, InputError
from irlens.model.program import Program, TracedFunction
from irlens.record.comparison import Comparison
from irlens.record.starting import start
from irlens.state.opening import Engine, Input, compiler_for

if TYPE_CHECKING:
    from irlens.api.showing import PasteForm


def trace(
    f: Callable[..., Any],
    *args: Any,
    ad: str | None = None,
    argnums: int | Sequence[int] = 0,
    cotangent: Any = None,
    pipeline: str | None = None,
    timeout: float | None = None,
    engine: Engine = None,
    has_aux: bool = False,
    static_argnums: int | Sequence[int] | None = (),
) -> Trace:
    """Lower a JAX function, and record its way through an Enzyme pipeline.

    `ad` is None, "reverse", "forward" or "hvp". `argnums` and `has_aux` are as in `jax.grad`, and
    `static_argnums` as in `jax.jit`. `pipeline` is a name such as "all" or "none", or a string of
    passes. `timeout` limits each run of a compiler, in seconds. `engine` is another release, such
    as "0.0.15", or your own enzymexlamlir-opt. `cotangent` is needed if `f` is not scalar. A
    function argument is static without being listed. When tracing fails, `f` is called again with
    some numbers fixed, to find which must be static.
    """
    from irlens.inputs.jax import function

    compiler = compiler_for(engine, timeout)
    call = function.call(f, args, ad, argnums, cotangent, has_aux, static_argnums)
    resolved = pipelines.resolve("all" if pipeline is None else pipeline, compiler)

    def lower() -> Program:
        program = function.program(call, resolved, timeout)
        if pipeline is not None:
            why = programs.describe_given(pipeline)
            program = replace(program, pipeline=resolved.text, pipeline_choice=why)
        traced = replace(program.traced or TracedFunction(), with_x64=function.with_x64(lower))
        if ad_request.in_pipeline(program.pipeline):  # it changes what the entry function computes
            traced = replace(traced, by_jax=None)
        return replace(program.with_function(traced), arguments=tuple(call.arrays()))

    return Trace.of(start(lower(), compiler, timeout))


def load(
    path_or_text: str | bytes | os.PathLike[str],
    pipeline: str | None = None,
    timeout: float | None = None,
    module: int | None = None,
    trust: bool = False,
    *,
    engine: Engine = None,
) -> Trace:
    """Open IR in any form that people have it in, a folder or log of dumps, or a saved trace.

    `pipeline` defaults to the one that the input names, else "reactant:all" for a module that
    Reactant printed, else "all". `module` chooses among several modules, RUN lines or compilations;
    the default is the last compilation that failed, else 0. `trust` allows passes that write files
    or load code, and runs any kernel. Dumps and saved traces are not compiled unless `pipeline` is
    given. An unknown pass in `pipeline` is an InputError; one that the file names is left out with
    a warning.
    """
    opened = Input(path_or_text, timeout, trust, engine)
    if module is None and len(opened) > 1:
        only = f"only module={opened.default} was opened and checked."
        warnings.warn(f"{opened.summary}, and {only}{opened.listing}", stacklevel=2)
    return Trace.of(opened.open(module, pipeline))


def paste(*, timeout: float | None = None, engine: Engine = None) -> "PasteForm":
    """A form to paste or upload IR into. Its `trace` is what it opened last."""
    from irlens.api.showing import PasteForm

    if engine is None:
        compiler_for(None, None).offer_install()
    return PasteForm(engine, timeout)


def code_hlo(
    f: Callable[..., Any],
    *args: Any,
    ad: str | None = None,
    optimize: bool | str = True,
    argnums: int | Sequence[int] = 0,
    cotangent: Any = None,
    has_aux: bool = False,
    static_argnums: int | Sequence[int] | None = (),
) -> Stage:
    """A function's module, like Reactant's `@code_hlo`: as traced, or after a pipeline.

    `optimize` is True, False or a pipeline. Raises EngineError if the last stage is not reached.
    """
    pipeline = optimize if isinstance(optimize, str) else None if optimize else "none"
    if pipeline != "none":
        compiler_for(None, None).require()
    traced = trace(
        f,
        *args,
        ad=ad,
        argnums=argnums,
        cotangent=cotangent,
        pipeline=pipeline,
        has_aux=has_aux,
        static_argnums=static_argnums,
    )
    if traced.final is None:
        raise EngineError(
            f"{traced.findings[0].in_full} irlens.trace shows the stages before that point."
        )
    return traced.final


def diff(a: Stage, b: Stage) -> Diff:
    """What differs between two stages, which may be of different traces."""
    if not (isinstance(a, Stage) and isinstance(b, Stage)):
        raise InputError(f"diff takes two stages, not {type(a).__name__} and {type(b).__name__}.")
    return Diff(Comparison(a.record, b.record))

"""Shardy's passes, which are in jaxlib and not in the Enzyme wheel."""

import sys
from collections.abc import Iterator

from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import chlo, sdy, stablehlo

from irlens.engine.jobs import compiler
from irlens.engine.protocol import Event, Request
from irlens.model.snapshot import Outcome


def run(request: Request) -> Iterator[Event]:
    yield from compiler.in_child(request, _outcome)


def expand(pipeline: str) -> str:
    """The passes that a registered pipeline stands for."""
    with _context():
        try:
            return str(passmanager.PassManager.parse(f"builtin.module({pipeline})"))
        except ValueError:
            return pipeline  # running it gives the reason


def _context() -> ir.Context:
    """Without threads, because the process forks."""
    context = ir.Context()
    context.enable_multithreading(False)
    context.append_dialect_registry(mlir.upstream_dialects)
    context.load_all_available_dialects()
    sdy.register_dialect(context)
    chlo.register_dialect(context)
    stablehlo.register_dialect(context)
    context.allow_unregistered_dialects = True
    return context


def _outcome(request: Request) -> Outcome:
    """Its diagnostics go to standard error in the form that the wheel's have."""
    with _context():
        try:
            manager = passmanager.PassManager.parse(f"builtin.module({request.pipeline})")
        except ValueError as error:
            return Outcome("bad-pipeline", str(error))
        try:
            module = ir.Module.parse(request.text)
            manager.run(module.operation)
        except ir.MLIRError as error:
            for said in error.error_diagnostics:
                print(f"{said.location}: error: {said.message}", file=sys.stderr, flush=True)
            return Outcome("failed")
        text = module.operation.get_asm(enable_debug_info=True) if request.want_text else ""
        return Outcome("ok", text=str(text), entry="main")

"""A stage, or a module made from one, in a form that can be run."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from irlens.engine import runtimes
from irlens.engine.protocol import ToCompile
from irlens.enzyme import ad_request
from irlens.enzyme.ad_ops import IGNORE
from irlens.enzyme.ad_request import AdRequest
from irlens.enzyme.lowerings import KERNEL_CALLS
from irlens.execute import check_ops, holding, lowering, stand_ins
from irlens.execute.kernels import calling, wrapping
from irlens.inputs.upgrade import upgrading
from irlens.ir import dense, surgery, symbols, tensors, unshard, widen
from irlens.ir.draft import Draft, Op
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, KernelStopped, Refused
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start

Edit = Callable[[Draft], Op]
"""Changes a draft of the stage, and returns the function to run."""

_INTERPRETER_SECONDS = 20
_WORTH_OPTIMISING = 400_000
"""XLA takes about as long to optimise an op as that saves on so many of its elements."""
_MANY_RUNS = 200


class Execution(NamedTuple):
    results: list[Array]
    failed_checks: list[tuple[check_ops.Check, str]]
    notes: tuple[str, ...] = ()
    on_interpreter: bool = False
    """Whether XLA could not give these results."""


def parsed(stage: StageRecord) -> StageRecord:
    """The stage itself or, for one that was read from a dump, the compiler's reading of it."""
    if stage.snapshot:
        return stage
    if not stage.run.from_dumps:
        raise Refused(f"Stage {stage.index} ({stage.name}) is not MLIR that the compiler reads.")
    return stage.remember(_read_by_compiler)


def _read_by_compiler(stage: StageRecord) -> StageRecord:
    program = stage.run.program.derived(stage.written.text, "")
    run = Run(upgrading.upgraded(program, stage.run.compiler, None), stage.run.compiler).start()
    return parsed(run.stages[0])


def stage_of(text: str, run: Run) -> StageRecord:
    """A module of JAX's from outside the run's pipeline, as the compiler reads it."""
    program = Program(text, "", run.program.title, sources=run.program.sources, host="jax")
    return parsed(start(program, run.compiler, run.seconds).stages[0])


def entry_function(draft: Draft) -> Op:
    if (entry := symbols.entry(draft.table)) == NONE:
        raise Refused("The module has no function to run.")
    return draft.ops[entry]


def only(*ops: int, per_use: bool = False) -> Edit:
    """Runs these ops alone, as `surgery.isolate` sets them apart."""
    return lambda draft: surgery.isolate([draft.ops[op] for op in ops], per_use=per_use).function


def wraps_ahead(stage: StageRecord) -> list[AdRequest]:
    """Those of the steps after this stage that replace its entry function."""
    name = symbols.symbol(stage.table.ops[symbols.entry(stage.table)])
    later = ad_request.in_steps(stage.run.steps[stage.index :])
    return [request for request in later if request.name == request.result_name == name]


def _began_with_kernels(run: Run) -> bool:
    """Then `arith` on tensors comes from raising, and `arith-raise` is a pass to be checked."""
    names = run.stages[0].counts
    return any(name in KERNEL_CALLS or name.startswith("affine.") for name in names)


def is_little_work(text: str, like: StageRecord, runs: int = _MANY_RUNS) -> bool:
    """Whether optimising a module with values like a stage's costs more than it saves."""
    return "stablehlo.while" not in text and like.remember(_mean_size) * runs <= _WORTH_OPTIMISING


def _mean_size(stage: StageRecord) -> float:
    shapes = [value.type.shape or () for value in stage.table.values]
    sizes = (math.inf if None in shape else math.prod(filter(None, shape)) for shape in shapes)
    return sum(sizes) / max(len(shapes), 1)


def with_ad(stage: StageRecord, is_reference: bool = False) -> "Runnable":
    """The stage with the signature that it ends with, and so comparable with any other."""
    return Runnable(stage, ahead=wraps_ahead(parsed(stage)), is_reference=is_reference)


class Runnable:
    def __init__(
        self,
        stage: StageRecord,
        edit: Edit = entry_function,
        ahead: Sequence[AdRequest] = (),
        wide: bool = False,
        one_device: bool = False,
        is_reference: bool = False,
        raises_kernels: bool = False,
    ) -> None:
        """`ahead` are requests still to come in the pipeline, which change the signature.

        A module that `is_reference` is not what the user runs, so XLA may skip optimising it.
        Kernels run as they are written where that can be done, unless it `raises_kernels`.
        """
        self._is_reference, self._runs = is_reference or wide, _MANY_RUNS
        self.stage, self._edit, self._ahead, self._is_wide = parsed(stage), edit, ahead, wide
        self.seconds = stage.run.seconds
        self._draft = draft = self.stage.draft()
        self.is_sharded = self.stage.is_sharded
        if self.is_sharded and (one_device or wide or edit is not entry_function):
            self.is_sharded = not unshard.is_possible(draft)
        main = edit(draft)
        self.is_scalar_code = wrapping.is_scalar_code(main)
        if self.is_scalar_code:
            main = wrapping.as_call(draft, main)
        self._raises_kernels = raises_kernels
        if self.stage.is_sharded and not self.is_sharded:
            if main not in draft.module.body.ops:
                draft.module.body.ops.append(main)
            unshard.unshard(draft)
        surgery.make_main(draft, main)
        calling.prune(draft)
        self.parameters = [argument.type for argument in main.body.arguments]
        self.arity = len(self.parameters)
        results = surgery.returned(main)
        results[:] = [v for v in results if tensors.parse(v.type) or v.type.startswith("tuple")]
        self.result_types = [value.type for value in results]
        self.checks, self.dropped_checks = check_ops.extract(draft, main)
        surgery.update_signature(main)
        self.stand_ins = stand_ins.fill(draft)
        names = {op.name for op in draft.module.walk()}
        self.has_kernels = bool(names & KERNEL_CALLS)
        self.has_ad = bool(ahead or ad_request.modes(names))
        self._stays_narrow = wide and self.has_kernels and widen.has_narrow_floats(draft.module)
        if wide:
            widen.widen(draft.module)

    @lazy
    def wide(self) -> "Runnable":
        """The same in float64."""
        return self if self._is_wide else Runnable(self.stage, self._edit, self._ahead, wide=True)

    @lazy
    def for_one_run(self) -> "Runnable":
        """The same as a reference, which XLA may skip optimising even if its tensors are large."""
        twin = copy.copy(self)
        vars(twin).update(_is_reference=True, _runs=1, prepared=self.prepared)
        return twin

    @lazy
    def held(self) -> "Runnable | None":
        """In float64, as `holding.held` makes it. None if no derivative is ignored."""
        if not any(map(holding.is_meant, self._draft.module.walk())):
            return None
        if self._ahead:
            raise Refused(f"{IGNORE} cannot be held fixed inside another derivative.")
        return Runnable(self.stage, lambda draft: holding.held(draft, self._edit(draft)), wide=True)

    @lazy
    def on_one_device(self) -> "Runnable":
        """Still sharded if it holds code that is written for each device."""
        if not self.is_sharded:
            return self
        return Runnable(self.stage, self._edit, self._ahead, one_device=True)

    @property
    def text(self) -> str:
        return self._printed(self._draft)

    def _printed(self, draft: Draft) -> str:
        def named(op: Op) -> str:
            """XLA keeps a location's name through all its passes, but not always its line."""
            at = self.stage.locate(op)
            return at if op.origin == NONE else f'"{at.replace(chr(34), "")}"({at})'

        return self.stage.whole(draft.text(named))

    @lazy
    def lowered(self) -> lowering.Lowered:
        """For XLA alone, so that any kernel is raised."""
        if wrapping.OF_SCALARS in surgery.symbols(self._draft):
            raise Refused("XLA takes no function of scalars.")
        self._require_its_precision()
        return self._lower(self._draft)

    def _require_its_precision(self) -> None:
        """A kernel may count in bytes, and a raised one would vouch for a fault of raising."""
        if self._stays_narrow:
            raise Refused("A kernel cannot be made to compute in float64.")

    def _lower(self, draft: Draft) -> lowering.Lowered:
        wraps = [str(request.on_main()) for request in self._ahead]
        names, compiler = {op.name for op in draft.module.walk()}, self.stage.run.compiler
        return lowering.lower(self._printed(draft), names, compiler, self.seconds, wraps)

    @lazy
    def prepared(self) -> lowering.Lowered:
        """What is run on the CPU."""
        self._require_its_precision()
        if isinstance(self.as_written, lowering.Lowered):
            return self.as_written
        try:
            return self.lowered
        except Refused as error:
            if self.as_written is None or self.has_ad:
                raise
            raise self.as_written from error

    @lazy
    def as_written(self) -> lowering.Lowered | Refused | None:
        """With kernels left to the JIT; or why they cannot be; or None if it has none."""
        if not (self.has_kernels or _began_with_kernels(self.stage.run)):
            return None
        if self.has_ad or self.is_sharded or self._raises_kernels:
            where = "under AD" if self.has_ad else "but on one CPU"
            refusal = Refused(f"A kernel cannot run as it is written {where}.")
            return refusal if self.has_kernels else None
        draft = copy.copy(self._draft)
        draft.module = surgery.clone(draft.module)
        calling.make_kernels_of_arith(draft)
        if not any(op.name in KERNEL_CALLS for op in draft.module.walk()):
            return None
        try:
            self.stage.run.compiler.require()
            kernels = calling.replace_calls(
                draft, self.stage.run.program.is_trusted, self.stage.whole
            )
        except Refused as error:
            return error if self.has_kernels else None
        return self._lower(draft)._replace(kernels=kernels)

    def fit(self, arguments: Sequence[Array]) -> list[Array]:
        if not self._is_wide:
            return list(arguments)
        return [
            tensors.widest(a, copy=False) if tensors.kind(a.dtype) in "fc" else a for a in arguments
        ]

    def results(
        self, *calls: Sequence[Array], seconds: float | None = None, backend: str = "cpu"
    ) -> list[list[Array]]:
        """On XLA, for each list of arguments. The operands of checks come last."""
        (text, unoptimised, _), kernels = self.to_compile, self.prepared.kernels
        inputs = list(map(self.fit, calls))
        return runtimes.run(text, inputs, backend, seconds or self.seconds, unoptimised, kernels)

    @property
    def to_compile(self) -> ToCompile:
        text = self.prepared.text
        if not self._is_reference:
            return ToCompile(text)
        if not is_little_work(text, self.stage):
            text = lowering.without_window_reversal(text)
        return ToCompile(text, is_little_work(text, self.stage, self._runs))

    def interpret(
        self, arguments: Sequence[Array], seconds: float = _INTERPRETER_SECONDS
    ) -> list[Array]:
        if self.has_kernels and self.prepared.kernels:
            raise Refused("The reference interpreter cannot run a kernel.")
        literals = [dense.literal(array, tensors.type_of(array)) for array in self.fit(arguments)]
        return runtimes.interpret(
            lowering.without_chlo(self.on_one_device.lowered.text, seconds), literals, seconds
        )

    def execute(
        self, arguments: Sequence[Array], backend: str | None = None, seconds: float | None = None
    ) -> Execution:
        """With no backend named: the CPU, and the interpreter where that fails or fails a check."""
        seconds = seconds or self.seconds
        if backend == "interpreter":
            return self._judged(self.interpret(arguments, seconds))
        _ = self.prepared  # the interpreter needs it too, so it is no way around a refusal here
        try:
            (arrays,) = self.results(arguments, seconds=seconds, backend=backend or "cpu")
            first = self._judged(arrays)
        except KernelStopped:
            raise
        except Refused as error:
            second = None if backend else self._second_opinion(arguments)
            if second is None:
                raise
            return second._replace(
                notes=(f"It ran on the reference interpreter. {error}",), on_interpreter=True
            )
        second = self._second_opinion(arguments) if first.failed_checks and not backend else None
        if second is None or second.failed_checks:
            return first
        note = f"It ran on the reference interpreter, because on XLA {first.failed_checks[0][1]}."
        return second._replace(notes=(note,), on_interpreter=True)

    def _second_opinion(self, arguments: Sequence[Array]) -> Execution | None:
        try:
            return self._judged(self.interpret(arguments))
        except EngineError:  # the first opinion then stands, with its own error or failed check
            return None

    def _judged(self, arrays: list[Array]) -> Execution:
        count = len(arrays) - 2 * len(self.checks)
        return Execution(arrays[:count], check_ops.failures(self.checks, arrays[count:]))

    def caveats(self) -> list[str]:
        """What a run of this module does not show."""
        notes = []
        if self.stand_ins:
            notes.append(f"{self.stand_ins} elided constant(s) got stand-in values.")
        if isinstance(self.as_written, Refused):
            raised = "Kernels were raised to StableHLO to run, so the raising is not checked."
            notes.append(f"{raised} {self.as_written}")
        if self.dropped_checks:
            notes.append(
                f"{self.dropped_checks} check op(s) outside the entry block were not evaluated."
            )
        return notes

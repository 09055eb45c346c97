"""From one call of a kernel to a module that the JIT may be given.

Only MLIR's plain lowerings are used, and none of the passes that raise.
"""

import copy
import re
from functools import lru_cache
from importlib import resources

from irlens.engine.compiler import Compiler
from irlens.engine.protocol import Kernel
from irlens.engine.tools import read_table
from irlens.execute.kernels import gpu, guarding, safe_ops, sites
from irlens.execute.kernels.guarding import POINTER
from irlens.execute.kernels.safe_ops import GUARD
from irlens.execute.kernels.wrapping import ELEMENTWISE
from irlens.execute.lowering import why_it_failed
from irlens.ir import literals, surgery
from irlens.ir.draft import Block, Draft, Op, Value
from irlens.model.errors import Refused, UnsafeKernel
from irlens.model.table import NONE
from irlens.model.types import Type
from irlens.pipeline import tree

_TO_LOOPS = "lower-kernel{backend=cpu},lower-affine"
_TO_LLVM = "convert-math-to-llvm,convert-math-to-libm,convert-scf-to-cf,convert-polygeist-to-llvm"
_BUFFER = re.compile(r"!llvm\.ptr(?:<\d+>)?|!llvm\.array<1 x ptr(?:<\d+>)?>")
_MOST_ALLOCAS = 4096


def alone(draft: Draft, call: Op, constants: dict[Value, Op]) -> str:
    """A module of only this call, its kernel, and what that needs."""
    own = copy.copy(draft)
    defined = [op for op in draft.module.body.ops if op.get("sym_name")]
    main = surgery.isolate([call], constants).function
    for op in main.body.ops:
        op.origin = NONE  # so that calls of one kernel give one text
    own.module = Op("builtin.module", regions=[[Block([], [*defined, main])]])
    surgery.prune(own, [main], [op.name for op in defined])
    own.module = surgery.clone(own.module)
    gpu.fill_in_sizes(own.module, call, constants)
    return own.text(sites.location)


@lru_cache(maxsize=256)
def built(text: str, is_trusted: bool) -> Kernel:
    """For a text from `alone`. Raises Refused, and UnsafeKernel where only trust is lacking."""
    draft = _lowered(text, _TO_LOOPS)
    name = _keep_only_the_kernel(draft)
    if any(op.name.startswith(("nvvm.read.", "gpu.")) for op in draft.module.walk()):
        # Only the launched function learns which thread it is, and Reactant launches a wrapper.
        draft = _lowered(text, f"inline{{default-pipeline=}},{_TO_LOOPS}")
        name = _keep_only_the_kernel(draft)
    if taken := [other for other in surgery.symbols(draft) if other.startswith(GUARD)]:
        raise Refused(f"The name @{taken[0]} is one that irlens needs.")
    gpu.replace_libdevice(draft)
    unguarded = draft.text(sites.location)
    guarding.watch_loops_and_indices(draft)
    guarded = _lowered(draft.text(sites.location), _TO_LLVM)
    parameters = _parameters(guarded, name)
    if unsafe := safe_ops.first_unsafe(guarded):
        if unsafe[1].startswith(("nvvm.", "gpu.", "enzymexla.")):
            raise Refused(f"A kernel holds {unsafe[1]}, which needs a GPU.")
        if not is_trusted:
            raise UnsafeKernel(unsafe[1], unsafe[0].origin)
        return Kernel(_with_entry(_lowered(unguarded, _TO_LLVM), name, parameters), len(parameters))
    allocas = guarding.check_accesses(guarded, len(parameters), name.startswith(ELEMENTWISE))
    if allocas > _MOST_ALLOCAS:
        raise Refused(f"The kernel has more than {_MOST_ALLOCAS:,} allocas.")
    # The code generator calls the likes of memcpy by name, and must not find the kernel's own.
    bodies = [other for other, op in surgery.symbols(guarded).items() if op.regions[0]]
    renamed = {other: f"irlens.kernel.{number}" for number, other in enumerate(bodies)}
    surgery.rename(guarded, renamed)
    return Kernel(_with_entry(guarded, renamed[name], parameters), len(parameters), allocas)


def _lowered(text: str, passes: str) -> Draft:
    outcome, captured = Compiler().capture(text, tree.parse(passes))
    outcome.raise_unless_definite()
    if captured is None:
        raise Refused(f"Lowering the kernel for the CPU failed: {why_it_failed(outcome)}")
    return sites.restore(
        Draft(read_table(literals.restore(captured.snapshot.text, captured.literals)))
    )


def _keep_only_the_kernel(draft: Draft) -> str:
    defined = surgery.symbols(draft)
    calls = (op for op in defined["irlens.op"].walk() if op.name == "enzymexla.jit_call")
    name = next((name for call in calls for name in surgery.references(call)), None)
    if name is None:
        raise Refused("The kernel's launch sizes are not constants.")
    surgery.prune(draft, [defined[name]], [op.name for op in defined.values()])
    return name


def _parameters(draft: Draft, name: str) -> list[Type]:
    kernel = surgery.symbols(draft)[name]
    if kernel.name != "llvm.func" or not kernel.regions[0]:
        raise Refused(f"The kernel @{name} is not in the module.")
    types = [argument.type for argument in kernel.body.arguments]
    if other := [type_ for type_ in types if not _BUFFER.fullmatch(type_)]:
        raise Refused(f"The kernel takes a {other[0][:60]}, and not only buffers.")
    if not (kernel.get("function_type") or "").startswith("!llvm.func<void "):
        raise Refused(f"The kernel @{name} returns a value.")
    return types


def _with_entry(draft: Draft, kernel: str, parameters: list[Type]) -> str:
    """`lower-jit` compiles what a `jit_call` names. Its first buffer is the guard's words."""
    words, *buffers = arguments = [Value(type_) for type_ in (POINTER, *parameters)]
    begin = Op("func.call", [words], properties=f"callee = @{GUARD}begin")
    entry = surgery.function(
        "irlens.entry", arguments, [begin, guarding.llvm_call(kernel, buffers, [])], []
    )
    any_tensor = Value(Type("tensor<i8>"))
    call = Op("enzymexla.jit_call", [any_tensor] * len(arguments), properties="fn = @irlens.entry")
    main = surgery.function("irlens.main", [any_tensor], [call], [])
    draft.module.body.ops += [entry, main]
    return draft.text(extra=resources.files(__package__).joinpath("guard.mlir").read_text())

"""The least that has to be done to a module before XLA can take it."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from irlens.engine.compiler import Compiler, snapshot_pass
from irlens.engine.protocol import KernelCall, SnapshotWritten
from irlens.enzyme import ad_ops, ad_request, diagnostics, lowerings
from irlens.model.errors import Refused
from irlens.model.snapshot import MARK_PREFIX, Outcome
from irlens.pipeline import tree

_MOST_ROUNDS = 12
_REVERSING = re.compile(
    r"^(?P<head> *%\w+ = stablehlo\.convolution\(%[\w#]+, )(?P<kernel>%[\w#]+)"
    r"(?P<window>\) dim_numbers = \[[^]]*\]x\[(?P<layout>[^]]*)\][^{}]*\{[^{}]*), "
    r"reverse = \[(?P<flags>[^]]*true[^]]*)\]"
    r"(?P<tail>\}.* : \(tensor<\S+>, (?P<type>tensor<\S+>)\) -> )",
    re.MULTILINE,
)
"""A convolution with `window_reversal`, as the compiler prints it."""


class Lowered(NamedTuple):
    text: str
    passes: str
    kernels: tuple[KernelCall, ...] = ()
    """What its callbacks run."""


def lower(
    text: str, ops: Collection[str], compiler: Compiler, seconds: float, wraps: Sequence[str] = ()
) -> Lowered:
    """`ops` are the names of the module's ops; `wraps` are `enzyme-wrap` passes to apply."""
    names = set(ops)
    differentiates = bool(wraps or ad_request.modes(names))
    passes = [lowerings.BEFORE_LOOPS] if differentiates and "stablehlo.while" in names else []
    if differentiates and not passes and names >= {ad_ops.IGNORE, "func.call"}:
        # Enzyme takes that op for an access to memory, which no call may have.
        passes.append("inline")
    passes += [f"{wrap},{lowerings.AFTER_AD}" for wrap in wraps]
    if not wraps and (needed := lowerings.needed(names)):
        passes.append(needed)
    if compiler.is_missing and not passes:
        return Lowered(text, "")
    compiler.require()
    for _ in range(_MOST_ROUNDS):
        outcome, names = _run(text, passes, compiler, seconds)
        if (more := lowerings.needed(names)) is None or more == passes[-1]:
            break
        passes.append(more)
    if stuck := sorted(name for name in names or set(ops) if name.startswith(lowerings.NEVER_RUN)):
        raise Refused(f"No lowering that runs on the CPU is known for {stuck[0]}.")
    return Lowered(outcome.text, ",".join(passes))


def without_chlo(text: str, seconds: float) -> str:
    """The reference interpreter knows StableHLO alone."""
    if "chlo." not in text:
        return text
    Compiler().require()
    return _run(text, ["func.func(chlo-legalize-to-stablehlo)"], Compiler(), seconds)[0].text


def without_window_reversal(text: str) -> str:
    """XLA's CPU takes ten times as long over such a convolution as with a reversed kernel."""

    def plain(found: re.Match[str]) -> str:
        layout, flags = (found[name].split(", ") for name in ("layout", "flags"))
        axes = [layout.index(str(n)) for n, flag in enumerate(flags) if flag == "true"]
        kernel = f"%reversed_{found.start()}"
        reverse = f"{kernel} = stablehlo.reverse {found['kernel']}, dims = {axes} : {found['type']}"
        return f"{reverse}\n{found['head']}{kernel}{found['window']}{found['tail']}"

    return _REVERSING.sub(plain, text) if "reverse = [" in text else text


def why_it_failed(outcome: Outcome) -> str:
    said = diagnostics.last_words(outcome.log) or f"{outcome.status} {outcome.cause}"
    return said.partition(" %")[0][:300]


def _run(
    text: str, passes: list[str], compiler: Compiler, seconds: float
) -> tuple[Outcome, set[str]]:
    names: set[str] = set()
    mark = MARK_PREFIX + "lowered"
    pipeline = tree.parse(",".join([*passes, "drop-unsupported-attributes"]))
    # With a tag the ops keep their locations, which lead from XLA's ops back to ours.
    outcome = compiler.run(
        text,
        (*pipeline, snapshot_pass(mark, tag="lowered")) if passes else pipeline,
        seconds=seconds,
        snapshots=(mark,) if passes else (),
        want_text=True,
        on_event=lambda event: (
            names.update(event.snapshot.counts) if isinstance(event, SnapshotWritten) else None
        ),
    )
    if not compiler.is_usual and outcome.status in ("bad-pipeline", "bad-module"):
        return _run(text, passes, Compiler(), seconds)  # a plain mlir-opt has none of these
    outcome.raise_unless_definite()
    if outcome.status != "ok":
        raise Refused(f"Lowering it for XLA failed: {why_it_failed(outcome)}")
    return outcome, names

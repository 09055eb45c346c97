"""The named variants: the hosts' own switches, where the optimiser runs, and who does the AD."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from irlens.engine.compiler import Compiler
from irlens.enzyme import jax_pipelines, reactant_pipelines
from irlens.enzyme.reactant_options import Options
from irlens.inputs import pipelines
from irlens.model.errors import InputError
from irlens.model.program import Host, Mode
from irlens.pipeline import tree

Spec = str | tuple[str, str | Callable[..., Any]]
Specs = Iterable[Spec] | Mapping[str, str | Callable[..., Any]]

_SWITCHES: dict[str, dict[str, object]] = {
    "ScatterGather": {"enable_scatter_gather_optimization_passes": False},
    "Pad": {"enable_pad_optimization_passes": False},
    "TransposeReshape": {"transpose_propagate": "none", "reshape_propagate": "none"},
}
_REACTANT_SWITCHES: dict[str, dict[str, Any]] = {
    "ScatterGather": {"disable_scatter_gather_optimization_passes": True},
    "Pad": {"disable_pad_optimization_passes": True},
    "TransposeReshape": _SWITCHES["TransposeReshape"],
}
_REACTANT_ONLY = {
    "NoOpt": Options("noopt"),
    "StructuredTensors": Options(disable_structured_tensors_detection_passes=False),
}
_BASES = (
    "Default",
    "DisablePad",
    "DisableScatterGather",
    "DisableScatterGatherPad",
    "DisableTransposeReshape",
)
_PLACES = {"BeforeEnzyme": "before_enzyme", "AfterEnzyme": "after_enzyme", "All": "all"}
_MODES: dict[str, Mode | None] = {
    "Primal": None,
    "Forward": "forward",
    "PreRev": "reverse",
    "PostRev": "reverse",
    "BothRev": "reverse",
}
_NAME = re.compile(
    rf"(?:Default|(?:Disable(?=[A-Z]))?(?P<off>(?<=Disable)(?:{'|'.join(_SWITCHES)})+))?"
    rf"(?P<place>{'|'.join(_PLACES)})?(?P<mode>{'|'.join(_MODES)})?"
)


class Variant(NamedTuple):
    name: str
    mode: Mode | None
    pipeline: str
    by_jax: bool = False
    """Whether JAX differentiates, before the pipeline runs."""
    function: Callable[..., Any] | None = None
    """Another way to compute the same, in place of the function."""


def usual(mode: Mode | None, is_function: bool, host: Host | None = None) -> list[str]:
    if mode is None:
        return ["NoOpt" if host == "reactant" else "XLA", *_BASES]
    placed = [base + place for base in _BASES for place in _PLACES]
    if not is_function:
        return ["NoOpt" if host == "reactant" else "OnlyEnzyme", *placed]
    return ["XLA", *placed, "PostRev", "BothRev"] if mode == "reverse" else ["XLA", *placed]


def resolve(
    specs: Specs, mode: Mode | None, compiler: Compiler, host: Host | None = None
) -> list[Variant]:
    """For a module that Reactant printed, a name means what it means in Reactant's benchmarks."""
    if isinstance(specs, str):
        specs = [specs]
    given = specs.items() if isinstance(specs, Mapping) else specs
    found: dict[str, Variant] = {}
    for spec in given:
        name, what = (spec, spec) if isinstance(spec, str) else spec
        if callable(what):
            variant = Variant(name, mode, "", True, what)
        else:
            variant = _one(what, mode, compiler, host)
        unique, number = str(name), 1
        while unique in found:
            number += 1
            unique = f"{name} #{number}"
        found[unique] = variant._replace(name=unique)
    if not found:
        raise InputError("variants is empty.")
    return list(found.values())


def _one(name: str, mode: Mode | None, compiler: Compiler, host: Host | None) -> Variant:
    if name == "XLA":
        return Variant(name, mode, "", by_jax=True)
    if name in _REACTANT_ONLY:
        passes = reactant_pipelines.build(_REACTANT_ONLY[name], compiler.reactant_patterns)
        return Variant(name, mode, _fitted(passes, compiler))
    if name == "OnlyEnzyme":
        return Variant(name, mode, pipelines.resolve("only_enzyme", compiler).text)
    if not (parts := name and _NAME.fullmatch(name)):
        known = ["XLA", "OnlyEnzyme", *_REACTANT_ONLY, *_BASES, *_MODES]
        if not name or name[0].isupper() or name in map(str.lower, known):
            raise InputError(
                f"There is no variant {name!r}. The known ones are {', '.join(known)}; a Default "
                f"or Disable one may end in {', '.join(_PLACES)} or a mode. "
                "Any pipeline will do too."
            )
        return Variant(name, mode, pipelines.resolve(name, compiler).text)
    place = _PLACES[parts["place"] or "All"]
    table = _REACTANT_SWITCHES if host == "reactant" else _SWITCHES
    switches: dict[str, Any] = {}
    for group in (group for group in table if group in (parts["off"] or "")):
        switches |= table[group]
    if host == "reactant":
        options = Options(place, no_nan=True, all_finite=True, **switches)
        passes = reactant_pipelines.build(options, compiler.reactant_patterns)
    else:
        passes = jax_pipelines.build(place, lambda: compiler.recipes(**switches))
    text = _fitted(passes * (2 if parts["mode"] == "BothRev" else 1), compiler)
    return Variant(name, _MODES.get(parts["mode"], mode), text, by_jax=parts["mode"] == "PostRev")


def _fitted(passes: tree.Pipeline, compiler: Compiler) -> str:
    """Less what the user's own compiler lacks."""
    text = tree.unparse(passes)
    return text if compiler.is_usual else pipelines.resolve(text, compiler, from_file=True).text

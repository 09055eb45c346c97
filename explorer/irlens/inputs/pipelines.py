"""From a pipeline's name or text to a pipeline that the compiler at hand will run."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.enzyme import diagnostics, jax_pipelines, reactant_options, reactant_pipelines
from irlens.model.errors import InputError
from irlens.model.finding import Finding, not_checked
from irlens.model.kinds import Kind
from irlens.model.words import listed
from irlens.pipeline import shardy, steps, tree
from irlens.pipeline.tree import Nest, Pass, Pipeline

NAMES = (*jax_pipelines.NAMES, *reactant_pipelines.NAMES)
_ANCHORS = ("func.func", "gpu.module", "llvm.func")


class Resolved(NamedTuple):
    text: str
    notes: tuple[Finding, ...] = ()
    lacking: tuple[str, ...] = ()
    """A sentence for each pass, option or pattern that was left out."""


def resolve(
    pipeline: str, compiler: Compiler, from_file: bool = False, is_sharded: bool = False
) -> Resolved:
    """An unknown pass that the user typed is an error. One from elsewhere is left out.

    Reactant's pipelines differ for a module that `is_sharded`.
    """
    if not isinstance(pipeline, str):
        raise InputError(f"A pipeline is a name or a string of passes, not {pipeline!r}.")
    name = pipeline.strip().removeprefix(":").replace("reactant::", reactant_options.PREFIX)
    if has_passes := name not in ("none", "reactant:none", ""):
        compiler.offer_install()
    if compiler.is_missing and has_passes:
        if not (from_file or name in ("all", reactant_pipelines.DEFAULT)):
            compiler.require()
        return Resolved(
            "", (not_checked("No pass was run.", enzyme_home.MISSING, severity="warning"),)
        )
    named = None if from_file else as_named(name)
    passes = _built(named, compiler, is_sharded) if named else tree.parse_for_module(pipeline)
    if named and compiler.is_usual and named.option("raise") in (None, "true", "false"):
        return Resolved(tree.unparse(passes))
    fitter = _Fitter(compiler, lenient=from_file or bool(named))
    passes = tuple(
        part for element in passes for part in _expanded(element, compiler, from_file, is_sharded)
    )
    fitted: list[Pass | Nest] = []
    for step in steps.split(passes):
        kept = tree.rewrite(step.pipeline, fitter.fit)
        if step.name != "patterns" or len(kept) == len(step.pipeline):
            fitted += (_anchored(element, compiler) for element in kept)
    return Resolved(tree.unparse(tuple(fitted)), fitter.findings(), tuple(fitter.lacking))


def as_named(pipeline: str) -> Pass | None:
    """If the text is one name, perhaps with Reactant's options."""
    match tree.parse(pipeline) if pipeline.partition("{")[0].strip() in NAMES else ():
        case (Pass() as named,) if _is_named(named):
            return named
    return None


def _is_named(element: Pass) -> bool:
    """`canonicalize` with options is the pass."""
    return element.name in (reactant_pipelines.NAMES if element.options else NAMES)


def _built(named: Pass, compiler: Compiler, is_sharded: bool) -> Pipeline:
    if named.name in reactant_pipelines.NAMES:
        options = reactant_options.read(named)
        return reactant_pipelines.build(options, compiler.reactant_patterns, is_sharded)
    return jax_pipelines.build(named.name, compiler.recipes)


def _expanded(
    element: Pass | Nest, compiler: Compiler, from_file: bool, is_sharded: bool
) -> Pipeline:
    """A named pipeline among other passes, or one of Shardy's, as its single passes."""
    if isinstance(element, Nest):
        return (element,)
    if _is_named(element) and not from_file:
        return _built(element, compiler, is_sharded)
    if shardy.owns(element) and element.name.endswith("-pipeline") and not compiler.has_shardy():
        return compiler.expand(element)
    return (element,)


def is_pipeline(comment: str, compiler: Compiler) -> bool:
    """Whether a comment is the pipeline that Enzyme-JAX puts above a dump, and not prose."""
    try:
        names = [p.name for p in tree.passes(tree.parse_for_module(comment))]
    except InputError:
        return False
    known = [name for name in names if _exists(name, compiler)]
    return bool(known) and 2 * len(known) >= len(names)


class _Fitter:
    def __init__(self, compiler: Compiler, lenient: bool) -> None:
        self._compiler, self._lenient = compiler, lenient
        self.notes: list[Finding] = []
        self.lacking: dict[str, tuple[str, str]] = {}
        """For each sentence on a part that was left out, that part in words and its step."""

    def findings(self) -> tuple[Finding, ...]:
        """All that was left out is one warning: an older release lacks dozens of patterns."""
        notes = tuple(dict.fromkeys(self.notes))
        if not self.lacking:
            return notes
        parts, passes = zip(*self.lacking.values(), strict=True)
        if len(parts) == 1:
            message = f"This build has no {parts[0]}, so it was left out."
        else:
            message = f"This build lacks {listed(parts, 2)}, so they were left out."
        step = passes[0] if len(set(passes)) == 1 else None
        detail = "\n".join(self.lacking)
        return *notes, Finding(Kind.LEFT_OUT, "warning", message, pass_name=step, detail=detail)

    def fit(self, original: Pass) -> Pipeline:
        newer = shardy.RENAMED.get(original.name)
        if newer and not _exists(original.name, self._compiler):
            message = f"Pass {original.name} was read as {newer}, which is its name now."
            self.notes.append(Finding(Kind.SYNTAX_UPGRADE, "note", message, pass_name=newer))
            original = Pass(newer, original.options)
        if not _exists(original.name, self._compiler):
            if not self._lenient:
                raise InputError(self._unknown_pass(original.name))
            self._leave_out(
                f"pass {original.name}", self._nearest_pass(original.name), original.name
            )
            return ()
        fitted = original
        while (smaller := self._without_unknown(fitted)) != fitted:
            fitted = smaller
        return (fitted,)

    def _without_unknown(self, whole: Pass) -> Pass:
        """The compiler names one unknown option or pattern at a time."""
        faults = _faults(self._compiler, whole) if whole.options else {}
        if key := faults.get("option") or faults.get("value"):
            is_unknown = "option" in faults
            what = f"option {key!r}" if is_unknown else f"value {whole.option(key)!r} for {key}"
            if not self._lenient:
                raise InputError(f"Pass {whole.name} has no {what}.")
            self._leave_out(f"{what} of pass {whole.name}", None, whole.name)
            return whole.with_option(key, None)
        if missing := faults.get("pattern"):
            nearest = _nearest(missing, self._compiler.names().patterns)
            self._leave_out(f"pattern {missing}", next(iter(nearest), None), "patterns")
            kept = [p for p in steps.patterns(whole) if steps.pattern_name(p) != missing]
            return whole.with_option("patterns", ";".join(kept))
        return whole

    def _leave_out(self, what: str, nearest: str | None, step: str) -> None:
        hint = f" The nearest name is {nearest}." if nearest else ""
        self.lacking[f"This build has no {what}.{hint}"] = what, step

    def _unknown_pass(self, name: str) -> str:
        if name.startswith(reactant_options.PREFIX):
            return f"Reactant has no pipeline {name!r}, only {', '.join(reactant_pipelines.NAMES)}."
        nearest = self._nearest_pass(name)
        if "-" in name:
            hint = f"; the nearest name is {nearest!r}" if nearest else ""
            return f"This compiler has no pass named {name!r}{hint}."
        closest = _nearest(name, [*NAMES, *filter(None, [nearest])])[0]
        return (
            f"{name!r} is neither a pass nor a named pipeline ({', '.join(jax_pipelines.NAMES)}, "
            f"and {reactant_pipelines.DEFAULT} with the others of Reactant); "
            f"the nearest name is {closest!r}."
        )

    def _nearest_pass(self, name: str) -> str | None:
        candidates = _nearest(name, self._compiler.names().passes)
        return next((c for c in candidates if _exists(c, self._compiler)), None)


def _exists(name: str, compiler: Compiler) -> bool:
    # Under an anchor that the module lacks, the pass is looked up but never run.
    return "pass" not in _faults(compiler, Nest("func.func", (Pass(name),)))


def _nearest(name: str, names: list[str]) -> list[str]:
    ranked = process.extract(name, names, scorer=DamerauLevenshtein.normalized_distance, limit=60)
    return [candidate for candidate, *_ in ranked]


def _anchored(element: Pass | Nest, compiler: Compiler) -> Pass | Nest:
    """Nest a function pass, as an opt tool does for a flag."""
    if isinstance(element, Nest) or "anchor" not in _faults(compiler, element):
        return element
    nests = (Nest(anchor, (element,)) for anchor in _ANCHORS)
    return next((n for n in nests if "anchor" not in _faults(compiler, n)), element)


@lru_cache(maxsize=1024)
def _faults(compiler: Compiler, element: Pass | Nest) -> Mapping[diagnostics.PipelineFault, str]:
    """What the compiler says to one pass on an empty module. It has no list of its passes."""
    outcome = compiler.run("module {}", (element,), seconds=30)
    outcome.raise_unless_definite()
    return diagnostics.pipeline_faults(outcome.log)

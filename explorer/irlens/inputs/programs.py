"""From a module that was read to a Program: settle which pipeline it gets."""

import re
from pathlib import PurePath

from irlens.engine.compiler import Compiler
from irlens.enzyme import hosts, reactant_dumps, reactant_pipelines
from irlens.inputs import pipelines, safety
from irlens.inputs.pipelines import Resolved
from irlens.inputs.text.reading import Choice
from irlens.ir import devices
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import FromText, Host, Program

_PRIVATE_MAIN = re.compile(
    r'(?<=func\.func )private (?=@main\()|(?<=sym_name = "main"), sym_visibility = "private"'
)

_USE_OF_MAIN = re.compile(r"(?:call |= |diff |batch )@main(?![\w$.])")

ENZYME_JAX_DEFAULT = "pipeline all, Enzyme-JAX's default"

_ONLY_A_PRELUDE = "any(raise-triton-custom-call)"
"""Reactant runs this pass alone at the start of each compilation, and dumps that too."""


def program(choice: Choice, pipeline: str | None, compiler: Compiler, trust: bool) -> Program:
    """`pipeline` is the one that the user asked for, if any."""
    header = _header(choice, compiler)
    host = hosts.of(choice.text, header or "")
    if not trust:
        safety.check_module(choice.text, choice.file)
    uses_header = pipeline is None and header is not None and header.strip() != _ONLY_A_PRELUDE
    if pipeline is None and reactant_dumps.is_input_of_xla(choice.file):
        resolved, why = Resolved(""), "no passes, because Reactant gave this module to XLA"
    elif uses_header:
        resolved = _from_header(header or "", choice, host, compiler, trust)
        why = "the pipeline that the file names"
    else:
        name, why = (pipeline, describe_given(pipeline)) if pipeline is not None else _default(host)
        if not trust and isinstance(name, str):
            safety.check_pipeline(name, "The pipeline")
        is_sharded = devices.device_count(choice.text) > 1
        resolved = pipelines.resolve(name, compiler, is_sharded=is_sharded)

    module, notes = choice.text, choice.notes + resolved.notes
    if resolved.text and not uses_header and not _USE_OF_MAIN.search(module):
        module, count = _PRIVATE_MAIN.subn("", module)
        message = (
            "@main was read as public: Enzyme-JAX prints it private, and passes would delete it."
        )
        if count:
            notes += (Finding(Kind.SYNTAX_UPGRADE, "note", message),)
    failed_before = reactant_dumps.sign_of_failure(choice.file) if pipeline is None else None
    return Program(
        module,
        resolved.text,
        PurePath(choice.file).name,
        FromText(choice.file, choice.allows_unregistered, choice.reported or failed_before),
        notes=notes,
        host=host,
        pipeline_choice=why,
        is_trusted=trust,
    )


def describe_given(pipeline: str) -> str:
    is_name = isinstance(pipeline, str) and pipelines.as_named(pipeline)
    return f"pipeline {pipeline.strip()}, as you asked" if is_name else "the passes that you gave"


def _default(host: Host | None) -> tuple[str, str]:
    """A pipeline's name, and the words for that choice."""
    if host == "reactant":
        name = reactant_pipelines.DEFAULT
        return name, f"pipeline {name}, because Reactant printed this"
    return "all", ENZYME_JAX_DEFAULT


def _header(choice: Choice, compiler: Compiler) -> str | None:
    named = choice.pipeline
    if named is None or not (named.certain or pipelines.is_pipeline(named.text, compiler)):
        return None
    return named.text


def _from_header(
    header: str, choice: Choice, host: Host | None, compiler: Compiler, trust: bool
) -> Resolved:
    notes: tuple[Finding, ...] = ()
    # The wheel cannot link what Reactant compiles, so trust would only buy a false failure.
    if host == "reactant" and not (trust and compiler.program):
        header, notes = safety.made_harmless(header, choice.text)
    if not trust:
        safety.check_pipeline(header, f"The pipeline in {choice.file}")
    resolved = pipelines.resolve(header, compiler, from_file=True)
    return Resolved(resolved.text, notes + resolved.notes)

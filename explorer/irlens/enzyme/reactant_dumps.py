"""The dumps of a Julia process: one folder and one counter for all that it compiled.

Reactant writes `module_NNN_NAME_pre_KEY_pm.mlir` before each pipeline and `..._post_KEY_pm.mlir`
after it. By default it writes only the `post` file of a pipeline that failed. Nothing in a file
marks a failure, so that is read from which files there are.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

_FILE = re.compile(
    r"module_(?P<number>\d{3,18})_(?P<name>.+?)_(?P<when>pre|post)_"
    r"(?:(?P<xla>xla_compile)|(?P<padding>padding)|(?:(?P<key>.+)_)?pm)\.mlir(?:\.\w+)*"
)
_XLA = "xla_compile"
_FIRST_KEY = "raise_triton_custom_call"
_MAIN_KEYS = (
    "all",
    "after_enzyme",
    "before_enzyme",
    "only_enzyme",
    "no_enzyme",
    "before_kernel",
    "before_jit",
    "before_raise",
    "impulse",
    "canonicalize",
    "enzyme-batch",
    "custom_pass",
)
_LAST_KEYS = (
    _XLA,
    "drop_enzymexla_attributes",
    "strip-debuginfo",
    "trim-callsites",
    "mark-func-memory-effects",
)
"""`@compile` ends with the first of these. `@code_hlo` ends with one of the others."""


class DumpFile(NamedTuple):
    number: int
    path: str
    name: str
    is_post: bool
    key: str


@dataclass(frozen=True)
class DumpedCompilation:
    files: tuple[DumpFile, ...]

    @property
    def ended_early(self) -> bool:
        last = self.files[-1]
        return not (last.is_post and last.key in _LAST_KEYS and len(self.files) > 1)

    @property
    def last_input(self) -> DumpFile:
        """The best file to run its last pipeline on: a `post` file is half transformed."""
        last = self.files[-1]
        return self.files[-2] if last.is_post and len(self.files) > 1 else last

    @property
    def label(self) -> str:
        first, last = self.files[0], self.files[-1]
        span = f"{first.number:03}" if first is last else f"{first.number:03} to {last.number:03}"
        names = (file.name for file in self.files if file.name.startswith("reactant_"))
        title = next(names, "").removeprefix("reactant_")
        where = "XLA" if last.key == _XLA else f'pipeline "{last.key}"'
        ending = f"failed in {where}" if self.ended_early else "ran to its end"
        return ", ".join(filter(None, [f"dumps {span}", title, ending]))


def parse_name(path: str) -> DumpFile | None:
    found = _FILE.fullmatch(PurePath(path).name)
    if found is None:
        return None
    key = found["xla"] or found["padding"] or found["key"] or ""
    return DumpFile(int(found["number"]), path, found["name"], found["when"] == "post", key)


def compilations(paths: Iterable[str]) -> list[DumpedCompilation]:
    """Of those among these files that Reactant named."""
    files = sorted(
        filter(None, map(parse_name, paths)), key=lambda f: (PurePath(f.path).parent, f.number)
    )
    groups: list[list[DumpFile]] = []
    for file in files:
        if not groups or _starts_another(groups[-1], file):
            groups.append([])
        groups[-1].append(file)
    return [DumpedCompilation(tuple(group)) for group in groups]


def _starts_another(so_far: list[DumpFile], file: DumpFile) -> bool:
    last = so_far[-1]
    if PurePath(last.path).parent != PurePath(file.path).parent:
        return True
    if file.is_post:
        return last.is_post or last.key != file.key  # alone, as a failure leaves it
    if last.key == "padding":
        return False
    if not last.is_post or last.key == _XLA or len(so_far) == 1:
        return True
    # Tracing runs small pipelines too, which belong to the compilation that follows them.
    had_main_pipeline = any(earlier.key in (*_MAIN_KEYS, *_LAST_KEYS) for earlier in so_far)
    return had_main_pipeline and file.key in (_FIRST_KEY, *_MAIN_KEYS)


def is_input_of_xla(path: str) -> bool:
    """Such a module has been through every pass."""
    file = parse_name(path)
    return file is not None and file.key == _XLA


def sign_of_failure(path: str) -> str | None:
    """What it says that a file with this name was written at all."""
    file = parse_name(path)
    if file is None or not file.is_post:
        return None
    what = "XLA refuses a module" if file.key == _XLA else "a pipeline fails"
    return f"Unless DUMP_MLIR_ALWAYS is set, Reactant writes such a dump only when {what}."

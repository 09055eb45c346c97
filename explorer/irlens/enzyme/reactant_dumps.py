"""The dumps of a Julia process: one folder and one counter for all that it compiled.

Reactant writes `module_NNN_NAME_pre_KEY_pm.mlir` before each pipeline and `..._post_KEY_pm.mlir`
after it, even if it failed. By default it writes only the `post` file of a pipeline that failed.
No name marks a failure, so that is read from which files there are, and from what the last holds.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal, NamedTuple

_FILE = re.compile(
    r"module_(?P<number>\d{3,18})_"
    r"(?P<name>reactant_.+(?=_(?:pre|post)_(?:drop|xla)_)|.+?)_(?P<when>pre|post)_"
    r"(?:(?P<xla>xla_compile)|(?P<padding>padding)|(?:(?P<key>.+)_)?pm)\.mlir(?:\.\w+)*"
)
TRITON_OP = re.compile(r"\b(?:tt|ttg|enzymexla_tt_ext|triton_ext)\.\w")
_NOT_VERIFIED = re.compile(r'^"builtin\.module"\(', re.MULTILINE)
"""MLIR falls back to the generic form for a module that does not verify."""

_XLA = "xla_compile"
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
"""One for each value of `optimize=` but `false`."""
_LAST_KEYS = (
    ("mark-func-memory-effects",),  # `@code_hlo` and `@code_mhlo`, unless `optimize=false`
    ("strip-debuginfo", "trim-callsites"),  # the same with `strip=`
    ("drop_enzymexla_attributes",),  # an export, and `@code_xla before_xla_optimizations=true`
    (_XLA,),  # `@compile`, `@jit` and `@code_xla`
)
_ORDER = (
    ("",),  # a sharding's small pipelines, while tracing or outside any compilation
    ("raise_triton_custom_call",),
    _MAIN_KEYS,
    ("post_op_transpose_reshape",),
    ("cudnn-hlo-opt",),
    ("lower_triton",),
    ("padding",),
    ("mid_pad_opts",),
    ("inline_pad_opts",),
    ("multifloat",),
    *_LAST_KEYS,
)
"""A compilation runs at most one of each row. Shardy's pipelines repeat, so they are left out."""
_PLACES = {key: place for place, keys in enumerate(_ORDER) for key in keys}

Ending = Literal["ran to its end", "reached", "failed in", "ended or failed in"]


class DumpFile(NamedTuple):
    number: int
    path: str
    name: str
    is_post: bool
    key: str


@dataclass(frozen=True)
class DumpedCompilation:
    files: tuple[DumpFile, ...]
    ending: Ending

    @property
    def ended_early(self) -> bool:
        """Also if its dumps leave that open."""
        return self.ending in ("failed in", "ended or failed in")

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
        ending = self.ending if self.ending == "ran to its end" else f"{self.ending} {where}"
        return ", ".join(filter(None, [f"dumps {span}", title, ending]))


def parse_name(path: str) -> DumpFile | None:
    found = _FILE.fullmatch(PurePath(path).name)
    if found is None:
        return None
    key = found["xla"] or found["padding"] or found["key"] or ""
    return DumpFile(int(found["number"]), path, found["name"], found["when"] == "post", key)


def compilations(texts: Mapping[str, str]) -> list[DumpedCompilation]:
    """Of those among these files that Reactant named. `texts` is by path."""
    files = sorted(
        filter(None, map(parse_name, texts)), key=lambda f: (PurePath(f.path).parent, f.number)
    )
    groups: list[list[DumpFile]] = []
    for file in files:
        if not groups or _starts_another(groups[-1], file, texts[groups[-1][-1].path]):
            groups.append([])
        groups[-1].append(file)
    return [DumpedCompilation(tuple(one), _ending(one, texts[one[-1].path])) for one in groups]


def _starts_another(so_far: list[DumpFile], file: DumpFile, last_text: str) -> bool:
    last = so_far[-1]
    if PurePath(last.path).parent != PurePath(file.path).parent:
        return True
    if file.is_post:
        return last.is_post or last.key != file.key  # alone, as a failure leaves it
    if last.key != "padding" and _surely_failed(so_far, last_text):
        return True
    reached = max(_PLACES.get(earlier.key, 0) for earlier in so_far)
    return last.key == _XLA or (reached > 0 and _PLACES.get(file.key, len(_ORDER)) <= reached)


def _surely_failed(files: Sequence[DumpFile], last_text: str) -> bool:
    last = files[-1]
    # XLA converts the module in place, so that what it leaves need not verify.
    is_invalid = last.key != _XLA and _NOT_VERIFIED.search(last_text)
    return not last.is_post or len(files) == 1 or bool(is_invalid)


def _ending(files: Sequence[DumpFile], last_text: str) -> Ending:
    key = files[-1].key
    if _surely_failed(files, last_text):
        return "failed in"
    if key == _XLA:  # the files are the same whether or not it took the module
        return "reached"
    if any(key in keys for keys in _LAST_KEYS):
        return "ran to its end"
    is_whole = files[-1].number - files[0].number == len(files) - 1
    if not is_whole or any(file.key in _MAIN_KEYS for file in files):
        return "failed in"
    # With `optimize=false` no pipeline comes last for certain. These two do by default.
    if key == "inline_pad_opts" or (key == "lower_triton" and not TRITON_OP.search(last_text)):
        return "ran to its end"
    return "ended or failed in"


def is_input_of_xla(path: str) -> bool:
    """Such a module has been through every pass."""
    file = parse_name(path)
    return file is not None and file.key == _XLA


def is_stage_of_xla(name: str) -> bool:
    """The same for a stage, which is named after its file."""
    return name.endswith(f"_{_XLA}")


def sign_of_failure(path: str) -> str | None:
    """What it says that a file with this name was written at all."""
    file = parse_name(path)
    if file is None or not file.is_post:
        return None
    what = "XLA refuses a module" if file.key == _XLA else "a pipeline fails"
    return f"Unless DUMP_MLIR_ALWAYS is set, Reactant writes such a dump only when {what}."

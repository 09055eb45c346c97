"""How a process died, and its native stack, as Julia, gdb, lldb or LLVM printed it."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from irlens.inputs.error_text import cpp_symbols
from irlens.inputs.error_text.cpp_symbols import Symbol

HINT = re.compile(
    r"signal|SIG[A-Z]|LLVM ERROR|Assertion|UNREACHABLE|Stack dump|fault|Abort|mlir|xla|Killed"
    r"|Check failed|Bus error|Illegal instruction|EXCEPTION_"
)
"""Text without any of these holds no crash."""

_SIGNAL = re.compile(
    r"(?:\[\d+\] )?signal \(?(?P<number>\d+)[-\d. ()]*+: (?P<name>[A-Z][\w /]++)"
    r"|(?:Program|Thread .{0,80}) (?:received|terminated with) signal (?P<symbol>SIG[A-Z]+)"
    r"|Exception: (?P<windows>EXCEPTION_[A-Z_]++)"
    r"|(?:Fatal Python error: |\S+: line \d+: +\d+ )?"
    r"(?P<shell>Segmentation fault|Aborted|Bus error|Illegal instruction|Killed)"
    r"(?:$|: \d| +\(core|  )"
)
_LAST_WORDS = re.compile(
    r"^LLVM ERROR: .*|Assertion [`'].*' failed|^Assertion failed: .*|^UNREACHABLE executed.*"
    r"|\] Check failed: .*|^what\(\): .*"
)
_STACK_DUMP = re.compile(r"Stack dump|PLEASE submit a bug report")
_OURS = re.compile(
    r"mlir|Reactant|stablehlo|xla::|3xla|/xla/|/jax(?:lib)?/|enzyme_(?:ad|call)|llvm::|^LLVM ERROR"
)
_LIBRARY = re.compile(r"(?<![\w.+-])lib([\w+-]++)[\d.]*?\.(?:so|dylib|dll)\b")
_SYSTEM = re.compile(r"c(?:-\d+)?|pthread.*|system_\w+|stdc\+\+|c\+\+(?:abi)?|gcc_s|julia.*")
_FOR_DEVICES = re.compile(r"cu[a-z]|nccl|MIOpen|roc|amdhip|tpu")
_DYING = re.compile(r"_*(?:GI_+)?(?:pthread_kill\w*|gsignal|raise|abort|assert\w*|restore_rt)")
_NUMBERED = re.compile(r"(?:\* )?(?:frame )?#\d++:? ++(?:0x[0-9a-f]++ ++)?(?:in )?(?:\S+`)?(.*)")
_BY_LIBRARY = re.compile(r"(?:\d++ ++\S++|@) ++0x[0-9a-f]++ ++(.*)")
_NATIVE_FILE = re.compile(r"([\w.+-]++)(?<=\.cpp):\d+")
_BY_JULIA = re.compile(r"(?:\(unknown line\)|\.(?:cpp|cc|h|inc):\d+(?: \[inlined\])?)$")
_UNNAMED = "unknown function (ip:"
_MANGLED = re.compile(r"(?<![A-Za-z0-9])_Z(?:[NLZ\d]|St|Th)[\w$]++")
_MOST_WRAPS = 12


class NativeFrame(NamedTuple):
    line: int
    """In the paste, counted from 1."""
    symbol: Symbol
    file: str
    """The stem of its C++ file, which a debug build gives in place of the class."""
    library: str = ""
    """Its shared library, without `lib` and the ending."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.symbol.names

    @property
    def is_the_systems(self) -> bool:
        """Whether any program's stack could begin with it."""
        if self.library:
            return bool(_SYSTEM.fullmatch(self.library))
        return not self.names or bool(_DYING.fullmatch(self.names[0]))


@dataclass(frozen=True)
class Crash:
    line: int
    signal: str
    """In the log's own terms; empty if it names none."""
    words: str
    """The failed assertion or the fatal error, if there is one."""
    frames: tuple[NativeFrame, ...]
    """Innermost first."""
    is_ours: bool
    """Whether the log names these compilers at all."""

    @property
    def is_cut(self) -> bool:
        """Whether its stack ends before the first frame that could tell where it was."""
        return all(frame.is_the_systems for frame in self.frames)

    @property
    def is_abort(self) -> bool:
        return bool(re.search("Abort|ABRT", self.signal))

    @property
    def was_killed(self) -> bool:
        return bool(re.search("Killed|SIGKILL", self.signal))

    @property
    def was_stopped(self) -> bool:
        """Whether a person or a time limit ended it. The stack then shows where it was busy."""
        return bool(re.search(r"Terminated|Interrupt|Quit|SIG(?:TERM|INT|QUIT)", self.signal))


def tells_of_death(line: str) -> bool:
    """Whether the line says that some process died, whatever program it ran."""
    return bool(_SIGNAL.match(line) or _LAST_WORDS.search(line[:5000]) or _STACK_DUMP.match(line))


def find(lines: list[str]) -> Crash | None:
    """None also if the log names another program and none of these compilers."""
    frames = tuple(_frames(lines))
    signal = words = ""
    starts = []
    for number, line in enumerate(lines, 1):
        if not signal and (found := _SIGNAL.match(line)):
            numbered = f"signal {found['number']}, {found['name']}"
            signal = found["symbol"] or found["windows"] or found["shell"] or numbered
        elif not words and (found := _LAST_WORDS.search(line[:5000])):
            words = found[0].removeprefix("] ")
            if words.endswith(":"):
                words = " ".join([words, *lines[number : number + 1]])
        elif not _STACK_DUMP.match(line):
            continue
        starts.append(number)
    if not starts:  # people often leave out the top of a long log
        starts = [frame.line for frame in frames if {"mlir", "xla"} & {*frame.names}]
        if len(starts) < 2 or any("error: " in line for line in lines):
            return None
    crash = Crash(starts[0], signal, words, frames, any(map(_OURS.search, lines)))
    in_a_device = any(_FOR_DEVICES.match(frame.library) for frame in frames)
    may_be_ours = signal and not words and (crash.is_cut or in_a_device)
    return crash if crash.is_ours or may_be_ours else None


def _frames(lines: list[str]) -> list[NativeFrame]:
    frames = []
    for number, line in enumerate(lines):
        if _MANGLED.fullmatch(line):
            line = _unwrapped(lines[number : number + _MOST_WRAPS])
        if mangled := _MANGLED.search(line):
            symbol = cpp_symbols.mangled(mangled[0])
        elif listed := _NUMBERED.match(line) or _BY_LIBRARY.match(line):
            symbol = _plain_symbol(listed[1])
        elif line.startswith(_UNNAMED):
            symbol = Symbol()
        elif _BY_JULIA.search(line[-40:]):
            symbol = _plain_symbol(line)
        else:
            continue
        file = _NATIVE_FILE.match(line.rpartition("/")[2].rpartition(" at ")[2])
        stem = PurePosixPath(file[1]).stem if file else ""
        library = _LIBRARY.search(line[:200]) or _LIBRARY.search(line[-200:])
        frames.append(NativeFrame(number + 1, symbol, stem, library[1] if library else ""))
    return frames


def _unwrapped(lines: list[str]) -> str:
    """A terminal breaks a long symbol anywhere."""
    end = next((n for n, line in enumerate(lines) if n and line.startswith("_Z")), None)
    return "".join(lines[:end])


def _plain_symbol(frame: str) -> Symbol:
    return cpp_symbols.plain(frame.partition(" at ")[0].partition(" /")[0])

"""Say why a host failed in its own code, which as a rule is before it has made a module."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import NamedTuple

from irlens.inputs.error_text import stacks
from irlens.model.frames import Owner, owner, user_frame

_EXCEPTION = re.compile(r"(?:ERROR|caused by):|[A-Z]\w*Error: |Got exception outside of a @test")
_OF_REACTANT = re.compile(r"Reactant|TracedR(?:Array|Number)|Concrete(?:R|PJRT|IFRT)|_reactant\b")
_IN_REACTANT = re.compile(r"/Reactant(?:Core)?(?:\.jl)?/(?:\w{5}/)?((?:src|ext|lib)/.*)")
_NO_METHOD = re.compile(r"no method matching ([^(\s]{1,200}+)\((.*)")
_UNTRACED = re.compile(r"should be (?:traced|returned) but were not: (\S{1,100}) \(path")
_ELEMENT_TYPE = re.compile(r"MLIR\.IR\.Type\(T?::Type\{(.{1,200}?)\}[;)]")
_CLANG = re.compile(r"/enzyme_call/source\.cpp:\d+:\d+: (?:fatal )?error: (.*)")
_CONCRETE = re.compile(r"Concrete(?:R|PJRT|IFRT)Array")
_NO_TOP = (
    "It holds a stack through Reactant, without the lines that say what failed. Paste the log "
    "from its `ERROR:` or its signal on."
)
_LONGEST_LINE = 2000
_MOST_QUOTED = 200


class _Error(NamedTuple):
    message: str
    """From the exception's first line to its stack, or to the methods that Julia suggests."""
    stack: list[str]
    """Innermost first."""

    @property
    def innermost(self) -> str:
        return "\n".join(self.stack[:12])


def explain(lines: list[str]) -> str | None:
    """The cause, the user's line and the next step. None if the text holds no such error."""
    lines = [line[:_LONGEST_LINE] for line in lines]
    if said := _in_cpp(lines):
        return said
    start = next((n for n, line in enumerate(lines) if _EXCEPTION.match(line)), None)
    if start is None:
        in_reactant = (_IN_REACTANT.search(frame.file) for frame in stacks.callers(lines))
        return _NO_TOP if sum(map(bool, in_reactant)) > 1 else None
    if not any(map(_OF_REACTANT.search, lines)):
        return None
    error = _error(lines[start:])
    if (cause := next(filter(None, (rule(error) for rule in _RULES)), None)) is None:
        return None
    own = user_frame(stacks.callers(error.stack))
    at = f" Your line is {own.file}:{own.line}." if own else ""
    return f"Reactant failed in its Julia code.{at} {cause}"


def _error(lines: list[str]) -> _Error:
    stack = next((n for n, line in enumerate(lines) if re.match(r"Stacktrace:|\[1\] ", line)), None)
    message = "\n".join(lines[:stack][:30]).partition("Closest candidates")[0]
    return _Error(message, [] if stack is None else lines[stack:])


def _in_cpp(lines: list[str]) -> str | None:
    for number, line in enumerate(lines):
        if found := _CLANG.match(line):
            code = "".join(lines[number + 1 : number + 2]).partition("| ")[2].strip()
            at = f", at `{code[:_MOST_QUOTED]}`" if code else ""
            return (
                f"Clang refused the C++ that `cpp_call` was given{at}: {found[1][:_MOST_QUOTED]}. "
                "Correct that source. An `enzyme::tensor` is indexed as `x[i][j]`."
            )
    return None


def _by_its_words(error: _Error) -> str | None:
    known = {
        r"non-boolean \((?:Reactant\.)?TracedRNumber": "A branch depends on a traced value, which "
        "is not known yet. Put `@trace` before that `if` or `while`; for `?:`, `&&` and `||`, use "
        "`ifelse`, `&` and `|`.",
        r"Scalar indexing is disallowed": "Code reads or writes one element of a traced array, "
        "often in a generic method that Reactant does not replace. Use operations on whole "
        "arrays, or put `@allowscalar` before it.",
        r"no method matching (?:Reactant\.)?ka_with_reactant": "Reactant compiles kernels through "
        "CUDA.jl, also for the CPU. Restart Julia, and add `using CUDA`.",
        r"could not load library .*libReactantExtra": "Its compiled library does not load. Update "
        "Reactant and Reactant_jll, and start Julia without LD_LIBRARY_PATH.",
    }
    return next((cause for words, cause in known.items() if re.search(words, error.message)), None)


def _loop_variables(error: _Error) -> str | None:
    if "Types do not match between function arguments and results" not in error.message:
        return None
    found = _UNTRACED.search(error.message)
    name = found[1] if found else "x"
    return (
        f"The body of a `@trace` loop changes what {f'`{name}`' if found else 'a variable'} is: "
        "either it shares its value with another variable before the loop, or it is not traced "
        f"there. Write `{name} = copy({name})` before the loop, and give it its final type."
    )


def _compiled_function(error: _Error) -> str | None:
    if "The Reactant-compiled function" not in error.message:
        return None
    if "TracedR" in error.message.partition("You passed in")[2].partition("However")[0]:
        return (
            "A function that is already compiled was called while tracing. Give the plain "
            "function to `@compile`, `@jit` or `@code_hlo`."
        )
    return "A compiled function takes only the types that it was compiled for. Compile it again."


def _element_type(error: _Error) -> str | None:
    if not (found := _ELEMENT_TYPE.search(error.innermost)):
        return None
    return (
        f"MLIR has no element type for {found[1]}. Keep such data as arrays of plain numbers, one "
        "for each field."
    )


def _structure(error: _Error) -> str | None:
    in_stack = re.search(r"\] #?(?:make_tracer|traced_type)", "\n".join(error.stack[:6]))
    if not (in_stack or re.search("NoFieldMatchError|in new, expected DataType", error.message)):
        return None
    return (
        "It could not build an argument again with its own arrays as the fields. Give "
        "each such field a type parameter that allows any AbstractArray, or pass plain Arrays; "
        "for a package's type, extend `Reactant.traced_type_inner` and `Reactant.make_tracer`."
    )


def _no_method(error: _Error) -> str | None:
    if re.search(r"Cannot `convert` an object of type\s++(?:Reactant\.)?TracedR", error.message):
        return _INTO_A_PLAIN_TYPE
    found = _NO_METHOD.search(error.message)
    if not found or "TracedR" not in found[2]:
        return None
    function, arguments = found[1], found[2]
    if _CONCRETE.search(arguments):
        return _concrete_and_traced(function)
    if re.search(r"Type\{(?:Reactant\.)?TracedRNumber", arguments):
        return (
            f"`{function}` got a traced number's type, which is what `eltype` gives of a traced "
            "array. Use `Reactant.unwrapped_eltype`."
        )
    if re.fullmatch(r"(?:Float|U?Int|ComplexF)\d++|Bool", function):
        return _INTO_A_PLAIN_TYPE
    return (
        f"`{function}` has no method for traced values. If it is yours, loosen its argument "
        "types to Number and AbstractArray; else write it with other functions."
    )


_INTO_A_PLAIN_TYPE = (
    "A traced value was converted to a plain type, as by a store into an Array or a typed field. "
    "Make such arrays with `similar` of a traced one, and give such fields a type parameter."
)


def _concrete_and_traced(function: str) -> str:
    return (
        f"`{function}` got a concrete array beside a traced value: one that is global, or that "
        "`to_rarray` made while tracing. Pass it as an argument, or make it with `similar`."
    )


def _recursion(error: _Error) -> str | None:
    frames = [line for line in error.stack[:12] if line.startswith("[")]
    mixed = (line for line in frames if _CONCRETE.search(line) and "TracedR" in line)
    first = re.match(r"\[1\] ([^(\s]++)", frames[0]) if frames else None
    if "StackOverflowError" in error.message and first and any(mixed):
        return _concrete_and_traced(first[1])
    return None


def _inside_reactant(error: _Error) -> str | None:
    """The innermost frame past Julia's Base is Reactant's own."""
    for frame in stacks.callers(error.stack):
        if found := _IN_REACTANT.search(frame.file):
            if re.search(r"/(?:xla|mlir)/", frame.file):
                return None  # a compiler may have failed, in words that are not known here
            words = " ".join(error.message.split()).removeprefix("ERROR: ")
            return (
                f"The error is from Reactant's own {PureWindowsPath(found[1]).name}:{frame.line}: "
                f"`{words[:_MOST_QUOTED]}`. Unless that says what to change, try the newest "
                "release, and else report it to Reactant.jl with the stack."
            )
        if owner(frame.file) != Owner.HOST:
            return None
    return None


_RULES: tuple[Callable[[_Error], str | None], ...] = (
    _by_its_words,
    _loop_variables,
    _compiled_function,
    _element_type,
    _structure,
    _no_method,
    _recursion,
    _inside_reactant,
)

"""Modules and dump folders in the form that Reactant.jl writes them."""

from irlens.engine.compiler import Compiler
from irlens.inputs import pipelines

T = "tensor<3xf64>"
PACKAGES = "/home/me/.julia/packages"


def gradient(op, line=11, depth=0):
    """The gradient of `op.(x)`, called from `line` of sim.jl through `depth` frames of Lux."""
    frames = [
        f'"{PACKAGES}/Reactant/aB3de/src/Ops.jl":80:0',
        '"broadcast.jl":892:0',
        *(f'"{PACKAGES}/Lux/Zz91k/src/layers.jl":{n + 1}:0' for n in range(depth)),
        f'"/home/me/sim.jl":{line}:0',
        '"REPL[2]":1:0',
    ]
    location = frames[-1]
    for frame in reversed(frames[:-1]):
        location = f'callsite("f"({frame}) at {location})'
    return f"""module {{
  func.func private @"Const{{typeof(f)}}(Main.f)_autodiff"(%x: {T} loc("arg1 (path=(:args, 1))")) -> {T} {{
    %0 = stablehlo.{op} %x : {T} loc({location})
    return %0 : {T}
  }}
  func.func @gradient(%x: {T}, %seed: {T}) -> {T} {{
    %0 = enzyme.autodiff @"Const{{typeof(f)}}(Main.f)_autodiff"(%x, %seed) <{{activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}}> : ({T}, {T}) -> {T}
    return %0 : {T}
  }}
}}
"""


def named(*lines, arguments=f"%x: {T}", result=T):
    """As `@code_hlo` prints a function. The last line's result is returned."""
    body = "".join(f"    {line}\n" for line in lines)
    last = lines[-1].split()[0].rstrip(",")
    return f"module @reactant_f {{\n  func.func @main({arguments}) -> {result} {{\n{body}    return {last} : {result}\n  }}\n}}\n"


def header(toolkit=""):
    passes = pipelines.resolve("reactant:before_enzyme", Compiler()).text
    passes = passes.replace("jit=false", f"jit=true linkFiles= toolkitPath={toolkit}")
    return f"// Pass pipeline:\n// any({passes})\n"


PRELUDE = "// Pass pipeline:\n// any(raise-triton-custom-call)\n"
COMPILED = named(f"%0 = stablehlo.cosine %x : {T}")


def compilation(module, ends):
    """The names and texts of its dumps. It `ends` as "fine", "failed" or "crashed"."""
    files = [
        ("pre_raise_triton_custom_call_pm", PRELUDE + module),
        ("post_raise_triton_custom_call_pm", PRELUDE + module),
        ("pre_all_pm", header() + module),
        ("post_all_pm", header() + (COMPILED if ends == "fine" else module)),
        ("pre_xla_compile", COMPILED),
        ("post_xla_compile", COMPILED),
    ]
    return files[: {"fine": 6, "failed": 4, "crashed": 3}[ends]]


def pipelines_run(*keys, module=COMPILED):
    """The dumps of the pipelines with these keys, each of which returned."""
    files = []
    for key in keys:
        ending = {"xla_compile": key, "": "pm"}.get(key, f"{key}_pm")
        if key == "padding":
            files.append(("pre_padding", module))
            continue
        passes = "lower-triton" if key == "lower_triton" else "canonicalize"
        head = "" if key == "xla_compile" else f"// Pass pipeline:\n// any({passes})\n"
        files += [(f"{when}_{ending}", head + module) for when in ("pre", "post")]
    return files


def write(folder, *compilations):
    files = [file for one in compilations for file in one]
    for number, (mode, text) in enumerate(files):
        (folder / f"module_{number:03}_x{number}Yz_{mode}.mlir").write_text(text)
    return folder

"""Kernels that Enzyme raises rightly, each with what it computes in NumPy."""

from typing import NamedTuple

import numpy as np

from irlens.enzyme import jax_pipelines

RAISE = f"{jax_pipelines.RAISE_KERNELS},inline,symbol-dce"
ALIAS = "output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]"
F8, F44 = "memref<8xf32, 1>", "memref<4x4xf32, 1>"


def _main(types, call):
    names = ", ".join(f"%a{n}" for n in range(len(types)))
    arguments = ", ".join(f"%a{n}: tensor<{type_}>" for n, type_ in enumerate(types))
    signature = f"({', '.join(f'tensor<{type_}>' for type_ in types)}) -> tensor<{types[0]}>"
    return f"func.func @main({arguments}) -> tensor<{types[0]}> {{\n{call.replace('ARGUMENTS', names)} : {signature}\n  return %r : tensor<{types[0]}>\n}}\n"


def called(body, *types, before=""):
    """A kernel of the memrefs %out, %x and %y, and a @main that returns the first."""
    buffers = ", ".join(
        f"%{n}: memref<{t}, 1>" for n, t in zip(("out", "x", "y"), types, strict=False)
    )
    kernel = f"{before}func.func private @kernel({buffers}) {{{body}\n  return\n}}\n"
    return kernel + _main(types, f"  %r = enzymexla.jit_call @kernel (ARGUMENTS) <{{{ALIAS}}}>")


def launched(body, *types, blocks=1, threads=8, before=""):
    """The same for a GPU kernel of pointers."""
    buffers = ", ".join(f"%{name}: !llvm.ptr<1>" for name in ("out", "x", "y")[: len(types)])
    kernel = f'{before}llvm.func ptx_kernelcc @kernel({buffers}) attributes {{sym_visibility = "private"}} {{{body}\n  llvm.return\n}}\n'
    sizes = {"none": 0, "one": 1, "blocks": blocks, "threads": threads}
    constants = "".join(
        f"  %{n} = stablehlo.constant dense<{v}> : tensor<i64>\n" for n, v in sizes.items()
    )
    launch = "blocks in (%blocks, %one, %one) threads in (%threads, %one, %one) shmem = %none"
    return kernel + _main(
        types, f"{constants}  %r = enzymexla.kernel_call @kernel {launch} (ARGUMENTS) <{ALIAS}>"
    )


def place(name, buffer, index="%i", element="f32"):
    return f"%{name} = llvm.getelementptr inbounds %{buffer}[{index}] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, {element}"


THREAD = """
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %i = llvm.zext %thread : i32 to i64"""


class Program(NamedTuple):
    text: str
    in_numpy: object
    shapes: tuple

    def arguments(self, seed=5):
        random = np.random.default_rng(seed)
        return [
            random.permutation(8).astype("i8")
            if shape == "indices"
            else random.normal(size=shape).astype("f4")
            for shape in self.shapes
        ]


PROGRAMS = {
    "stencil": Program(called(f"""
  %half = arith.constant 0.5 : f32
  affine.parallel (%i) = (1) to (7) {{
    %left = affine.load %x[%i - 1] : {F8}
    %right = affine.load %x[%i + 1] : {F8}
    %step = arith.subf %right, %left : f32
    %slope = arith.mulf %step, %half : f32
    affine.store %slope, %out[%i] : {F8}
  }}""", "8xf32", "8xf32"), lambda out, x: np.r_[out[0], (x[2:] - x[:-2]) / 2, out[7]], (8, 8)),
    "matvec": Program(called(f"""
  %zero = arith.constant 0.0 : f32
  affine.parallel (%i) = (0) to (4) {{
    %sum = affine.for %j = 0 to 4 iter_args(%so_far = %zero) -> f32 {{
      %a = affine.load %x[%i, %j] : {F44}
      %b = affine.load %y[%j] : memref<4xf32, 1>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %so_far, %product : f32
      affine.yield %next : f32
    }}
    affine.store %sum, %out[%i] : memref<4xf32, 1>
  }}""", "4xf32", "4x4xf32", "4xf32"), lambda out, x, y: x @ y, (4, (4, 4), 4)),
    "transpose": Program(called(f"""
  affine.parallel (%i, %j) = (0, 0) to (4, 4) {{
    %a = affine.load %x[%j, %i] : {F44}
    %old = affine.load %out[%i, %j] : {F44}
    %wave = math.sin %a : f32
    %new = arith.subf %old, %wave : f32
    affine.store %new, %out[%i, %j] : {F44}
  }}""", "4x4xf32", "4x4xf32"), lambda out, x: out - np.sin(x.T), ((4, 4), (4, 4))),
    "gather": Program(called(f"""
  affine.parallel (%i) = (0) to (8) {{
    %which = affine.load %y[%i] : memref<8xi64, 1>
    %at = arith.index_cast %which : i64 to index
    %a = memref.load %x[%at] : {F8}
    %old = affine.load %out[%i] : {F8}
    %more = arith.cmpf ogt, %a, %old : f32
    %gap = arith.subf %old, %a : f32
    %new = arith.select %more, %a, %gap : f32
    affine.store %new, %out[%i] : {F8}
  }}""", "8xf32", "8xf32", "8xi64"), lambda out, x, y: np.where(x[y] > out, x[y], out - x[y]), (8, 8, "indices")),
    "running sum": Program(called(f"""
  %keep = arith.constant 0.75 : f32
  affine.parallel (%i) = (0) to (4) {{
    affine.for %j = 1 to 4 {{
      %before = affine.load %out[%i, %j - 1] : {F44}
      %a = affine.load %x[%i, %j] : {F44}
      %kept = arith.mulf %before, %keep : f32
      %new = arith.addf %kept, %a : f32
      affine.store %new, %out[%i, %j] : {F44}
    }}
  }}""", "4x4xf32", "4x4xf32"), lambda out, x: np.c_[out[:, 0], x[:, 1:]] @ np.triu(0.75 ** np.subtract.outer(range(4), range(4)).T), ((4, 4), (4, 4))),
    "halo": Program(called(f"""
  %wall = arith.constant 2.0 : f32
  affine.parallel (%i) = (0) to (4) {{
    %near = affine.load %x[%i, 1] : {F44}
    %far = affine.load %x[%i, 2] : {F44}
    %mirrored = arith.subf %wall, %far : f32
    affine.store %near, %out[%i, 0] : {F44}
    affine.store %mirrored, %out[%i, 3] : {F44}
  }}""", "4x4xf32", "4x4xf32"), lambda out, x: np.c_[x[:, 1], out[:, 1:3], 2 - x[:, 2]], ((4, 4), (4, 4))),
    "axpy": Program(launched(f"""{THREAD}
  %scale = llvm.mlir.constant(2.5 : f32) : f32
  {place("from", "x")}
  {place("to", "out")}
  %a = llvm.load %from : !llvm.ptr<1> -> f32
  %old = llvm.load %to : !llvm.ptr<1> -> f32
  %scaled = llvm.fmul %a, %scale : f32
  %new = llvm.fsub %old, %scaled : f32
  llvm.store %new, %to : f32, !llvm.ptr<1>""", "8xf32", "8xf32"), lambda out, x: out - 2.5 * x, (8, 8)),
    "rows": Program(launched(f"""
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %block = nvvm.read.ptx.sreg.ctaid.x : i32
  %column = llvm.zext %thread : i32 to i64
  %row = llvm.zext %block : i32 to i64
  %width = llvm.mlir.constant(5 : i64) : i64
  %first = llvm.mul %row, %width : i64
  %i = llvm.add %first, %column : i64
  %below = llvm.add %i, %width : i64
  {place("here", "x")}
  {place("there", "x", "%below")}
  {place("to", "out")}
  %a = llvm.load %here : !llvm.ptr<1> -> f32
  %b = llvm.load %there : !llvm.ptr<1> -> f32
  %new = llvm.fsub %b, %a : f32
  llvm.store %new, %to : f32, !llvm.ptr<1>""", "3x5xf32", "4x5xf32", blocks=3, threads=5), lambda out, x: x[1:] - x[:-1], ((3, 5), (4, 5))),
    "guarded": Program(launched(f"""
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %block = nvvm.read.ptx.sreg.ctaid.x : i32
  %width = llvm.mlir.constant(4 : i32) : i32
  %count = llvm.mlir.constant(7 : i32) : i32
  %first = llvm.mul %block, %width : i32
  %number = llvm.add %first, %thread : i32
  %inside = llvm.icmp "slt" %number, %count : i32
  llvm.cond_br %inside, ^work, ^done
^work:
  %i = llvm.zext %number : i32 to i64
  {place("from", "x")}
  {place("to", "out")}
  %a = llvm.load %from : !llvm.ptr<1> -> f32
  %grown = llvm.call @__nv_expf(%a) : (f32) -> f32
  %new = llvm.fadd %grown, %a : f32
  llvm.store %new, %to : f32, !llvm.ptr<1>
  llvm.br ^done
^done:""", "7xf32", "7xf32", blocks=2, threads=4, before='llvm.func @__nv_expf(f32) -> f32 attributes {sym_visibility = "private"}\n'), lambda out, x: np.exp(x) + x, (7, 7)),
}  # fmt: skip

"""The options that every reader of an input takes, on the command line and in `%%mlir`."""

from argparse import ArgumentParser


def add_input_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--pipeline", help="a name such as all or none, or passes; default: the input's own")
    add("--module", type=int, metavar="N", help="which of several modules or RUN lines, from 0")
    add("--timeout", type=float, metavar="SECONDS", help="for each run of a compiler")
    add("--engine", help="a release such as 0.0.15, or your own enzymexlamlir-opt or mlir-opt")
    add("--without", action="append", metavar="NAME", help="a pass or pattern to leave out")
    add("--trust", action="store_true", help="allow any pass, and run any kernel")

"""The `%%mlir` cell magic."""

import argparse
import shlex
from typing import Any, NoReturn

from irlens.cli.inputs import less
from irlens.cli.options import add_input_options
from irlens.model.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"%%mlir: {message}.")


def register(shell: Any) -> None:
    def mlir(line: str, cell: str) -> object:
        """Open the cell's IR: %%mlir [NAME] [--pipeline P] [--without N] [--engine E] ...

        With NAME, the trace is also kept in that variable.
        """
        from IPython.core.error import UsageError

        from irlens.api.trace import Trace
        from irlens.inputs.files import File
        from irlens.state.opening import Input

        parser = _Parser(add_help=False)
        parser.add_argument("name", nargs="?")
        add_input_options(parser)
        try:
            options = parser.parse_args(shlex.split(line))
            # The magic's own line is the cell's first.
            source = File("<cell>", f"\n{cell}".encode(errors="replace"))
            opened = Input(source, options.timeout, options.trust, options.engine)
            trace = less(Trace.of(opened.open(options.module, options.pipeline)), options)
        except ValueError as error:
            raise UsageError(str(error)) from None
        if options.name:
            shell.user_ns[options.name] = trace
        return trace

    # Pipelines are full of braces, which IPython would take for variables.
    from IPython.core.magic import no_var_expand

    shell.register_magic_function(no_var_expand(mlir), "cell", "mlir")

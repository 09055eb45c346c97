"""irlens: step through an Enzyme, MLIR or XLA pipeline and find the op at fault."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irlens import testing
    from irlens.api.checkpointed import checkpointed
    from irlens.api.comparing import compare
    from irlens.api.entry import code_hlo, diff, load, paste, trace
    from irlens.api.gradient import grad, value_and_grad
    from irlens.api.stage import Stage
    from irlens.api.surveys.bench import bench
    from irlens.api.surveys.op_table import ops
    from irlens.api.symptoms import more_of, slower_than
    from irlens.api.trace import Trace
    from irlens.model.errors import EngineError, InputError
    from irlens.model.finding import Finding
    from irlens.workers.parallel import cluster

__all__ = [
    "EngineError",
    "Finding",
    "InputError",
    "Stage",
    "Trace",
    "bench",
    "checkpointed",
    "cluster",
    "code_hlo",
    "compare",
    "diff",
    "grad",
    "load",
    "more_of",
    "ops",
    "paste",
    "slower_than",
    "testing",
    "trace",
    "value_and_grad",
]

# Every worker imports this package, and should not pay for the layers above its own.
_HOMES = {
    "EngineError": "model.errors",
    "InputError": "model.errors",
    "Finding": "model.finding",
    "bench": "api.surveys.bench",
    "checkpointed": "api.checkpointed",
    "compare": "api.comparing",
    "grad": "api.gradient",
    "value_and_grad": "api.gradient",
    "cluster": "workers.parallel",
    "more_of": "api.symptoms",
    "slower_than": "api.symptoms",
    "ops": "api.surveys.op_table",
    "Stage": "api.stage",
    "Trace": "api.trace",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'irlens' has no attribute {name!r}")
        if name == "testing":
            return import_module("irlens.testing")
        return getattr(import_module(f"irlens.{_HOMES.get(name, 'api.entry')}"), name)

    def __dir__() -> list[str]:
        return __all__


def load_ipython_extension(shell: object) -> None:
    """Add the `%%mlir` magic. Importing irlens in a notebook does this too."""
    import_module("irlens.cli.magic").register(shell)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)

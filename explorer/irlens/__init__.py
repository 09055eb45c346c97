"""irlens: step through an Enzyme, MLIR or XLA pipeline and find the op at fault."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from irlens import testing as testing
    from irlens.api.activity import Activity as Activity
    from irlens.api.bench import Bench as Bench
    from irlens.api.bench import bench as bench
    from irlens.api.blame import Blame as Blame
    from irlens.api.checkpointed import checkpointed as checkpointed
    from irlens.api.checkpointing import Checkpointing as Checkpointing
    from irlens.api.comparing import Compared as Compared
    from irlens.api.comparing import compare as compare
    from irlens.api.diff import Diff as Diff
    from irlens.api.entry import code_hlo as code_hlo
    from irlens.api.entry import diff as diff
    from irlens.api.entry import load as load
    from irlens.api.entry import paste as paste
    from irlens.api.entry import trace as trace
    from irlens.api.experiments import Experiments as Experiments
    from irlens.api.findings import Findings as Findings
    from irlens.api.findings import Verified as Verified
    from irlens.api.gradient import grad as grad
    from irlens.api.gradient import value_and_grad as value_and_grad
    from irlens.api.graph import Graph as Graph
    from irlens.api.hunt import Hunt as Hunt
    from irlens.api.hunt import HuntFault as HuntFault
    from irlens.api.hunt import hunt as hunt
    from irlens.api.op import Op as Op
    from irlens.api.op_table import OpTable as OpTable
    from irlens.api.op_table import ops as ops
    from irlens.api.profile import Profile as Profile
    from irlens.api.recall import recall as recall
    from irlens.api.repair import Repair as Repair
    from irlens.api.repair import RepairStep as RepairStep
    from irlens.api.stage import Stage as Stage
    from irlens.api.symptoms import more_of as more_of
    from irlens.api.symptoms import slower_than as slower_than
    from irlens.api.tape import Tape as Tape
    from irlens.api.trace import Trace as Trace
    from irlens.api.values import Values as Values
    from irlens.model.errors import EngineError as EngineError
    from irlens.model.errors import InputError as InputError
    from irlens.model.finding import Finding as Finding
    from irlens.model.kinds import Kind as Kind
    from irlens.repair.workarounds import Fix as Fix
    from irlens.report.bundle import Report as Report
    from irlens.workers.parallel import cluster as cluster

# Every worker imports this package, and should not pay for the layers above its own.
_HOMES = {
    "api.activity": "Activity",
    "api.bench": "Bench bench",
    "api.blame": "Blame",
    "api.checkpointed": "checkpointed",
    "api.checkpointing": "Checkpointing",
    "api.comparing": "Compared compare",
    "api.diff": "Diff",
    "api.entry": "code_hlo diff load paste trace",
    "api.experiments": "Experiments",
    "api.findings": "Findings Verified",
    "api.gradient": "grad value_and_grad",
    "api.graph": "Graph",
    "api.hunt": "HuntFault Hunt hunt",
    "api.op": "Op",
    "api.op_table": "OpTable ops",
    "api.profile": "Profile",
    "api.recall": "recall",
    "api.repair": "Repair RepairStep",
    "api.stage": "Stage",
    "api.symptoms": "more_of slower_than",
    "api.tape": "Tape",
    "api.trace": "Trace",
    "api.values": "Values",
    "model.errors": "EngineError InputError",
    "model.finding": "Finding",
    "model.kinds": "Kind",
    "repair.workarounds": "Fix",
    "report.bundle": "Report",
    "workers.parallel": "cluster",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted([*_HOME_OF, "testing"])

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'irlens' has no attribute {name!r}")
        if name == "testing":
            return import_module("irlens.testing")
        return getattr(import_module(f"irlens.{_HOME_OF[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


def load_ipython_extension(shell: object) -> None:
    """Add the `%%mlir` magic. Importing irlens in a notebook does this too."""
    import_module("irlens.cli.magic").register(shell)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)

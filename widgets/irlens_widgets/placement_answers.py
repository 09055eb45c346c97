"""What the inspector shows of calls, kernels and shardings."""

from irlens.analyses import collectives as partitioning
from irlens.analyses import kernels, sharding
from irlens.checks import blame
from irlens.ir import symbols
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render import drawing
from irlens_widgets.wire import Json, pooled


def of(stage: StageRecord) -> Json:
    table, shardings = stage.table, sharding.of_stage(stage)[0]
    functions = drawing.functions(table)
    scopes = symbols.SymbolTable(table)
    callees = {
        op: f for op in range(len(table.ops)) for f in scopes.callees(op) if f in table.blocks_of
    }
    launches = ((op, kernels.launch(table, op, stage.value_names)) for op in callees)
    return {
        "parameters": {
            op: table.blocks[table.blocks_of[op][0]].arguments for op in functions.values()
        },
        "callees": callees,
        "launches": {op: launch._asdict() for op, launch in launches if launch},
        "shardings": pooled(map(shardings.get, range(len(table.values)))) if shardings else None,
    }


def collectives(run: Run) -> Json:
    def cause(op: int) -> str:
        return blame.subject(run.stages[-1], op).removeprefix("stablehlo.") if op > 0 else "no op"

    return {
        "collectives": [{**one._asdict(), "cause": cause(one.op)} for one in partitioning.find(run)]
    }

"""Turn the ops that Shardy's passes make back into the one that XLA takes."""

from jaxlib.mlir import ir

_SHARDING_OF = {
    "sdy.reshard": "sharding",
    "sdy.all_gather": "out_sharding",
    "sdy.all_reduce": "out_sharding",
    "sdy.all_slice": "out_sharding",
    "sdy.all_to_all": "out_sharding",
    "sdy.collective_permute": "out_sharding",
    "sdy.reduce_scatter": "out_sharding",
}
"""Each gives its operand's value another sharding, which this attribute holds."""


def to_constraints(module: ir.Module) -> None:
    """XLA expects a module from before Shardy's passes, and runs them itself."""
    found: list[ir.Operation] = []

    def collect(op: ir.Operation) -> ir.WalkResult:
        if op.name in _SHARDING_OF:
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for op in found:
        constraint = ir.Operation.create(
            "sdy.sharding_constraint",
            results=[op.result.type],
            operands=[op.operands[0]],
            attributes={"sharding": op.attributes[_SHARDING_OF[op.name]]},
            loc=op.location,
            ip=ir.InsertionPoint(op),
        )
        op.result.replace_all_uses_with(constraint.result)
        op.erase()

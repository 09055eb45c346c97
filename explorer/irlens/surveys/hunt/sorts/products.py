"""Dots and convolutions."""

from irlens.ir.draft import Value
from irlens.surveys.hunt.building import Node, Sort
from irlens.surveys.hunt.sorts.reductions import padding


def _dot(node: Node) -> Value:
    batch = node.draw.choice([0, 0, 0, node.draw.randint(0, node.rank)])
    middle = node.draw.choice([(batch + node.rank) // 2, node.draw.randint(batch, node.rank)])
    summed = [node.size() for _ in range(node.draw.choice([1, 1, 1, 1, 2, 0]))]
    shapes, fields = [], {}
    for side, free in (("lhs", node.shape[batch:middle]), ("rhs", node.shape[middle:])):
        shared = node.shape[:batch] + summed
        axes = node.shuffled(len(shared) + len(free))
        axes[len(shared) :] = sorted(axes[len(shared) :])
        shapes.append([size for _, size in sorted(zip(axes, shared + free, strict=True))])
        fields[f"{side}_batching_dimensions"] = axes[:batch]
        fields[f"{side}_contracting_dimensions"] = axes[batch : len(shared)]
    listed = ", ".join(f"{key} = {axes}" for key, axes in fields.items() if axes)
    left, right = node.operands(*map(node.like, shapes))
    right = left if left.type == right.type and node.sketch.random() < 0.3 else right
    return node.emit(
        "dot_general", [left, right], dot_dimension_numbers=f"#stablehlo.dot<{listed}>"
    )


def _convolution(node: Node) -> Value:
    if 0 in node.shape:
        return node.leaf()
    spatial = list(map(str, range(node.rank - 2)))
    layouts = [node.draw.sample([*letters, *spatial], node.rank) for letters in ("bf", "io", "bf")]
    made = dict(zip(layouts[2], node.shape, strict=True))
    groups = node.draw.choice([count for count in (1, 1, 2, 3) if made["f"] % count == 0])
    by_feature, by_batch = node.draw.choice([(groups, 1), (groups, 1), (1, groups)])
    kernel = {"i": node.draw.randint(1, 2), "o": made["f"]}
    image = {"b": made["b"] * by_batch, "f": kernel["i"] * by_feature}
    strides, image_steps, kernel_steps, edges = [], [], [], []
    for axis in spatial:
        stride, image_step, kernel_step = (node.draw.choice([1, 1, 1, 2]) for _ in range(3))
        kernel[axis], low = node.draw.randint(1, 3), node.draw.choice([0, 0, 1, 2, -1])
        reach = (made[axis] - 1) * stride + (kernel[axis] - 1) * kernel_step + 1
        reach += node.draw.randrange(stride)
        image[axis] = max(1, (reach - low - node.draw.choice([0, 0, 1]) - 1) // image_step + 1)
        edges.append([low, reach - low - (image[axis] - 1) * image_step - 1])
        strides.append(stride)
        image_steps.append(image_step)
        kernel_steps.append(kernel_step)
    sizes = zip((image, kernel), layouts, strict=False)
    return node.emit(
        "convolution",
        [node.operand([own[axis] for axis in layout]) for own, layout in sizes],
        dimension_numbers="#stablehlo.conv<[{}]x[{}]->[{}]>".format(*map(", ".join, layouts)),
        feature_group_count=by_feature,
        batch_group_count=by_batch,
        window_strides=strides,
        lhs_dilation=image_steps,
        rhs_dilation=kernel_steps,
        padding=padding(edges),
    )


SORTS = (Sort(_dot, "fci", 6), Sort(_convolution, "f", 3, least_rank=3))

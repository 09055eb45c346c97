"""The sorts of op that a random program is made of.

None leaves its result to the implementation, on any input: no integer is divided by zero, no
scatter writes an element twice, and a sum starts from zero.
"""

from irlens.surveys.hunt.sorts import control, elementwise, indexing, products, reductions, shapes

SORTS = tuple(
    sort
    for family in (elementwise, shapes, indexing, reductions, products, control)
    for sort in family.SORTS
)

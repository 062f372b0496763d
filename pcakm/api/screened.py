"""A table as the default search sees it."""

from dataclasses import replace
from functools import partial

import numpy as np

from pcakm.choose.points import Observed
from pcakm.choose.screening import Limits, any_outside, screen
from pcakm.engine.rows import Block, stack
from pcakm.engine.sample import distinct
from pcakm.table.reading import reshaped
from pcakm.table.table import SAMPLE_ROWS, Table


def screened(table: Table) -> tuple[Table, Block | None, bool]:
    """The table with logarithms and fences, the rows of its far groups, and whether to scale it."""
    names = table.encoding.numeric
    found = screen(table.sample, len(names), partial(_beyond, table))
    transforms = {names[place]: each for place, each in found.transforms.items()}
    fences = {names[place]: each for place, each in found.fences.items()}
    after = reshaped(table, transforms, fences)
    if not found.remote:
        return after, None, found.scale
    same = after.encoding.variables == table.encoding.variables
    inside = np.flatnonzero(~replace(table.encoding, fences=fences).outlying(found.remote.columns))
    return after, found.remote.take(inside) if same else None, found.scale


def observed(table: Table, remote: Block | None) -> Observed:
    """What the rule sees of a table whose features are complete numbers."""
    encoding = table.encoding

    def transformed(block: Block) -> Block:
        return Block(encoding.transformed(block.columns), block.weights)

    features = replace(encoding, transforms={}).features
    levels = tuple(encoding.level_counts)
    return Observed(transformed(table.sample), levels, features, remote and transformed(remote))


def _beyond(table: Table, limits: Limits) -> Block | None:
    """The rows outside `limits`, if there are any and the table's sample may have missed them."""
    survey = table.survey
    inside = (survey.low >= limits[0]).all() and (survey.high <= limits[1]).all()
    if inside or table.intake.used <= SAMPLE_ROWS:
        return None
    return distinct(stack(table.map_values(partial(_outside, limits))))


def _outside(limits: Limits, block: Block) -> Block:
    return block.take(np.flatnonzero(any_outside(block, limits)))

"""`irlens hunt`."""

from argparse import Namespace
from pathlib import Path

from irlens.api import hunt as hunting
from irlens.cli import outputs
from irlens.model.errors import EngineError


def hunt(options: Namespace) -> int:
    found = hunting.hunt(
        options.seconds,
        options.seed,
        options.ad,
        options.pipeline,
        options.engine,
        near=options.near and Path(options.near),
        folder=options.output,
    )
    try:
        status = int(bool(found.faults))
    except KeyboardInterrupt:
        status = 130
    result = found.as_json()
    if not (status or result["programs"]):
        raise EngineError("No program was tried in that time; give it more --seconds.")
    outputs.answer(options, found.document(), result)
    return status

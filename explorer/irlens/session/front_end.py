"""What a front end needs of the layers below, besides a Session."""

from irlens.engine.calls import warm
from irlens.inputs.files import File
from irlens.inputs.pipelines import NAMES as PIPELINE_NAMES
from irlens.render.writers import html
from irlens.report.privacy import Scrubber
from irlens.state.opening import Engine, Input
from irlens.workers.job import Job, explain

__all__ = [
    "PIPELINE_NAMES",
    "Engine",
    "File",
    "Input",
    "Job",
    "Scrubber",
    "explain",
    "html",
    "warm",
]

"""Fills the templates. Every value is escaped."""

from typing import Any

import jinja2

from worker import wording
from worker.pages.axes import Axis
from worker.scoreboard import gain

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("worker.pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(around=Axis.around, Axis=Axis, gain=gain, zip=zip)
_TEMPLATES.filters.update(
    count="{:,}".format,
    star="{:g}".format,
    ago=wording.ago,
    counted=wording.counted,
    density=wording.density,
    duration=wording.duration,
    error=wording.error,
    first_of=wording.first_of,
    some_of=wording.some_of,
    rate=wording.rate,
    share=wording.share,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)

"""Results as HTML, for the page and for reports. Templates escape whatever they are given."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from sentilab.metrics import with_interval
from sentilab.views import chart, palette

STYLE = Path(__file__).with_name("style.css")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(chart=chart, palette=palette, with_interval=with_interval, zip=zip)
    environment.filters.update(
        percent=lambda share, digits=1: f"{share:.{digits}%}",
        chance=lambda p: ">99%" if p > 0.99 else "<1%" if p < 0.01 else f"{p:.0%}",
        grouped="{:,}".format,
        seconds=lambda s: f"{s:.{int(s < 10)}f} s" if s < 120 else f"{s / 60:.0f} min",
    )
    return environment

"""A report as HTML, Markdown or JSON. Whatever a template prints is escaped, unless it is `Markup`."""

import json
from base64 import b64encode
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ledger.events.division import spell_time
from ledger.exports import text
from ledger.exports.report import Report


def as_html(report: Report, *, full: bool = False) -> str:
    templates = _templates(lambda words: escape(text.inline(words)), full=full)
    styles = "".join(templates.get_template(name).render() for name in ("base.css", "report.css"))
    return templates.get_template("report.html.jinja").render(
        vars(report),
        styles=Markup(styles),
        styles_hash=b64encode(sha256(styles.encode()).digest()).decode(),
    )


def as_markdown(report: Report, *, full: bool = False) -> str:
    templates = _templates(text.markdown_words, full=full)
    templates.filters["code"] = lambda words: Markup(text.markdown_code(words))
    templates.filters["cell"] = lambda words: Markup(text.markdown_code(words, in_table=True))
    return templates.get_template("report.md.jinja").render(vars(report))


def as_json(report: Report) -> str:
    return json.dumps(asdict(report), indent=2, default=lambda time: spell_time(time.astimezone(UTC))) + "\n"


def _templates(escaped: Callable[[str], str], *, full: bool) -> Environment:
    templates = Environment(
        loader=PackageLoader("ledger.exports"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escaped(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals["full"] = full
    templates.filters.update(number="{:,}".format, counted=text.counted, utc=text.utc, short_id=text.short_id)
    return templates

"""A report as HTML, Markdown or JSON."""

import json
from dataclasses import asdict
from datetime import UTC

from ledger.audit.report.gathering import Report
from ledger.events.serialization import format_time
from ledger.render.templating import hash_of, html_templates, markdown_templates, stylesheet


def as_html(report: Report, *, full: bool = False) -> str:
    templates = html_templates()
    templates.globals["full"] = full
    styles = stylesheet(templates, "base.css", "report.css")
    return templates.get_template("report.html.jinja").render(
        vars(report), styles=styles, styles_hash=hash_of(styles)
    )


def as_markdown(report: Report, *, full: bool = False) -> str:
    templates = markdown_templates()
    templates.globals["full"] = full
    return templates.get_template("report.md.jinja").render(vars(report))


def as_json(report: Report) -> str:
    return json.dumps(asdict(report), indent=2, default=lambda time: format_time(time.astimezone(UTC))) + "\n"

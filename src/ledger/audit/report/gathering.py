"""`Report`, and the function that builds one from an audit."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from jinja2 import Environment

from ledger.audit.findings import audit
from ledger.audit.report.clauses import Framework, framework
from ledger.audit.report.figures import Figure, Interval, Source, measure
from ledger.audit.report.grouping import Acknowledgement, Chapter, acknowledgements, chapters
from ledger.audit.report.summary import (
    FRAMEWORK_CAVEAT,
    LIMITS,
    ROOT_CAVEAT,
    Summary,
    policy_changes,
    summarise,
)
from ledger.audit.report.tallies import Tally, tally
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse
from ledger.entry_fields import format_time
from ledger.render.templating import hash_of, html_templates, markdown_templates, stylesheet
from ledger.store.tokens import Token, devices


@dataclass(frozen=True)
class TreeHead:
    """The log's size and root when the report was made."""

    size: int
    """Above the figure `log_entries` if entries arrived while the report was being made."""
    root: str
    caveat: str = ROOT_CAVEAT


@dataclass(frozen=True, kw_only=True)
class Report:
    """An audit written up for somebody else. Its fields are the keys of the JSON."""

    made_at: datetime
    version: str
    scope: Scope
    summary: Summary
    figures: dict[str, Figure]
    activity: list[Interval]
    sources: list[Source]
    devices: list[Token]
    """All that write through a server, as they stand now, whatever the scope."""
    rules: dict[str, Tally]
    policy_changes: list[str]
    chapters: list[Chapter]
    acknowledgements: list[Acknowledgement]
    frameworks: list[Framework]
    log: TreeHead
    limits: tuple[str, ...] = LIMITS
    framework_caveat: str = FRAMEWORK_CAVEAT

    def as_html(self, *, full: bool = False) -> str:
        """One page that needs no other file. `full` lists every finding, however many."""
        templates = _templates(html_templates, full)
        styles = stylesheet(templates, "base.css", "report.css")
        return templates.get_template("report.html.jinja").render(
            vars(self), styles=styles, styles_hash=hash_of(styles)
        )

    def as_markdown(self, *, full: bool = False) -> str:
        return _templates(markdown_templates, full).get_template("report.md.jinja").render(vars(self))

    def as_json(self) -> str:
        return (
            json.dumps(asdict(self), indent=2, default=lambda time: format_time(time.astimezone(UTC))) + "\n"
        )


@cache
def _templates(make: Callable[[], Environment], full: bool) -> Environment:
    """Kept, so that a server compiles them once. Imported macros see `full` only as a global."""
    templates = make()
    templates.globals["full"] = full
    return templates


def gather(warehouse: Warehouse, frameworks: Iterable[str] = ()) -> Report:
    with warehouse.log.snapshot() as snapshot:
        tree = snapshot.frontier()
    found = audit(warehouse)
    tallies = tally(found)
    figures, sources, activity = measure(warehouse)
    return Report(
        made_at=datetime.now(UTC),
        version=version("delegation-ledger"),
        scope=warehouse.scope,
        summary=summarise(found, warehouse.policy),
        figures=figures,
        activity=activity,
        sources=sources,
        devices=devices(warehouse.log.home, warehouse.log.url),
        rules=tallies,
        policy_changes=policy_changes(warehouse.policy),
        chapters=chapters(warehouse, found),
        acknowledgements=acknowledgements(found),
        frameworks=[framework(name, figures, tallies) for name in dict.fromkeys(frameworks)],
        log=TreeHead(tree.size, tree.root().hex()),
    )

"""`Report`, and the function that builds one from an audit."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from jinja2 import Environment
from markupsafe import Markup

from ledger.audit.findings import audit
from ledger.audit.model import PastAcknowledgement
from ledger.audit.report.clauses import Framework, framework
from ledger.audit.report.figures import Figure, Interval, Source, measure
from ledger.audit.report.grouping import Acknowledgement, Chapter, acknowledgements, chapters
from ledger.audit.report.integrity import NOT_VERIFIED, Integrity
from ledger.audit.report.summary import (
    FRAMEWORK_CAVEAT,
    LIMITS,
    ROOT_CAVEAT,
    Summary,
    period_in_words,
    policy_changes,
    summarise,
)
from ledger.audit.report.tallies import Tally, tally
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse, retried_after_erasure
from ledger.config.settings import Settings
from ledger.entry_fields import format_time, token_of
from ledger.proofs.notes import to_base64
from ledger.render.templating import hash_of, html_templates, markdown_templates, stylesheet
from ledger.store.tokens import Token, devices


@dataclass(frozen=True)
class TreeHead:
    """The log's size and root when the report was made."""

    size: int
    """Unlike the figure `log_entries`, this counts the entries of originals too."""
    root: str
    """In hexadecimal."""
    root_base64: str
    """As checkpoints and `ledger verify` spell it."""
    arrived: int
    """How many of the entries came while the report was being made, and may not be in it."""
    caveat: str = ROOT_CAVEAT


@dataclass(frozen=True, kw_only=True)
class Report:
    """An audit written up for somebody else. Its fields are the keys of the JSON."""

    made_at: datetime
    version: str
    scope: Scope
    integrity: Integrity = NOT_VERIFIED
    retention_days: int | None
    """The retention period in the settings when the report was made."""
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
    past_acknowledgements: list[PastAcknowledgement]
    frameworks: list[Framework]
    log: TreeHead
    limits: tuple[str, ...] = LIMITS
    framework_caveat: str = FRAMEWORK_CAVEAT

    def as_html(self, *, full: bool = False) -> str:
        """One page that needs no other file. `full` lists every finding, however many."""
        template = _templates(html_templates, full).get_template("report.html.jinja")
        return template.render(vars(self), styles=_styles(), content_policy=Markup(content_policy()))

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
    templates.filters["period"] = period_in_words
    templates.filters["pick"] = lambda known, names: [known[name] for name in names]
    return templates


def _styles() -> Markup:
    return stylesheet(_templates(html_templates, False), "base.css", "report.css")


def content_policy() -> str:
    """The content security policy of the HTML, which admits its own styles and nothing else."""
    return f"default-src 'none'; style-src 'sha256-{hash_of(_styles())}'; base-uri 'none'; form-action 'none'"


@retried_after_erasure
def gather(warehouse: Warehouse, frameworks: Iterable[str] = ()) -> Report:
    with warehouse.log.snapshot() as snapshot:
        tree = snapshot.frontier()
    found = audit(warehouse)
    tallies, retention = tally(found), Settings.load(warehouse.log.home).retention
    figures, sources, activity = measure(warehouse)
    return Report(
        made_at=datetime.now(UTC),
        version=version("delegation-ledger"),
        scope=warehouse.scope,
        retention_days=retention.days if retention else None,
        summary=summarise(found, warehouse.policy),
        figures=figures,
        activity=activity,
        sources=sources,
        devices=_devices(warehouse),
        rules=tallies,
        policy_changes=policy_changes(warehouse.policy),
        chapters=chapters(warehouse, found),
        acknowledgements=acknowledgements(found),
        past_acknowledgements=found.past_acknowledgements,
        frameworks=[framework(name, figures, tallies) for name in dict.fromkeys(frameworks)],
        limits=(*_confinement(warehouse.log.projects), *LIMITS),
        log=TreeHead(
            tree.size, tree.root().hex(), to_base64(tree.root()), tree.size - warehouse.size_at_start
        ),
    )


def _devices(warehouse: Warehouse) -> list[Token]:
    """A reader of some projects learns only of the tokens that wrote there."""
    found = devices(warehouse.log.home, warehouse.log.url)
    if not warehouse.log.projects:
        return found
    writing = {token_of(row["writer"]) for row in warehouse.rows("SELECT DISTINCT writer FROM events")}
    return [replace(each, projects=()) for each in found if each.name in writing]


def _confinement(projects: Collection[str]) -> list[str]:
    said = f"It was made with a token for {', '.join(projects)} only, and counts nothing of other projects."
    return [said] if projects else []

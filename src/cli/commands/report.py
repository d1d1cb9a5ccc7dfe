"""The `ledger report` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ledger.errors import DamagedLog

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import AuditFilters, explain_no_match, with_filters
from ..options import Checkpoints, Home, Json, Key, PolicyFile, TaskScope, TsaCertificate, Witnesses
from ..saving import save_document
from ..terminal import complain

DETAILS = """
The report has a summary, the findings, what the record covers, and evidence for compliance frameworks.
"""
EXAMPLES = """
ledger report --since 30d -o report.html
ledger report --verify --framework soc2 -o report.html
"""


class Format(StrEnum):
    """The choices of `--format`."""

    HTML = "html"
    MARKDOWN = "markdown"
    JSON = "json"


class Framework(StrEnum):
    """The choices of `--framework`."""

    EU_AI_ACT = "eu-ai-act"
    NIST_800_53 = "nist-800-53"
    SOC2 = "soc2"
    ISO_42001 = "iso-42001"


_FORMAT_BY_SUFFIX = {
    ".html": Format.HTML,
    ".htm": Format.HTML,
    ".md": Format.MARKDOWN,
    ".markdown": Format.MARKDOWN,
    ".json": Format.JSON,
}


@with_filters
def run(
    task: TaskScope = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write to this .html, .md or .json file."),
    ] = None,
    frameworks: Annotated[
        list[Framework] | None,
        typer.Option(
            "--framework",
            metavar="NAME",
            case_sensitive=False,
            help=f"Add evidence for one of: {', '.join(Framework)}. Repeatable.",
        ),
    ] = None,
    *,
    filters: AuditFilters,
    policy: PolicyFile = None,
    asked_format: Annotated[
        Format | None,
        typer.Option(
            "--format",
            metavar="NAME",
            case_sensitive=False,
            help="html, markdown or json. By default, -o decides; without it, a pipe gets HTML.",
        ),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="List every finding, however many.")] = False,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Verify the ledger first, and state the outcome. Damage exits with 1."),
    ] = False,
    checkpoints: Checkpoints = None,
    key: Key = None,
    witnesses: Witnesses = None,
    tsa_certificate: TsaCertificate = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    chosen = _choose_format(asked_format, output, as_json=as_json)
    verify = verify or bool(checkpoints or key or witnesses or tsa_certificate)
    with session.reader(home) as ledger:
        try:
            report = ledger.report(
                task,
                frameworks=frameworks or (),
                policy=policy,
                verify=verify,
                checkpoints=checkpoints or (),
                key=key,
                witnesses=witnesses or (),
                tsa_certificate=tsa_certificate,
                **filters,
            )
        except DamagedLog as damage:
            if not verify:
                raise
            complain("Error", f"the ledger is too damaged for a report, so none was written: {damage}")
            raise typer.Exit(FOUND_SOMETHING) from None
    if chosen is Format.JSON:
        document = report.as_json()
    else:
        render = report.as_html if chosen is Format.HTML else report.as_markdown
        document = render(full=full)
    if output is None:
        sys.stdout.buffer.write(document.encode())
    else:
        save_document(document, output, ledger_home=ledger.home)
        typer.echo(f"Wrote the report. {report.summary.headline}", err=True)
    if not report.figures["tasks"].value:
        explain_no_match(home, filters, task, below_agent=True)
    if report.integrity.failed:
        complain("Warning", f"{report.integrity.headline} The report says so. Run `ledger verify` for more.")
        raise typer.Exit(FOUND_SOMETHING)


def _choose_format(asked: Format | None, output: Path | None, *, as_json: bool) -> Format:
    by_suffix = _FORMAT_BY_SUFFIX.get(output.suffix.lower()) if output else None
    named = {each for each in (asked, by_suffix, Format.JSON if as_json else None) if each}
    to_terminal = output is None and sys.stdout.isatty()
    if len(named) > 1:
        raise typer.BadParameter(f"the options ask for {' and '.join(sorted(named))}; choose one")
    if output and not named:
        raise typer.BadParameter("end the file's name in .html, .md or .json, or give --format")
    if to_terminal and Format.HTML in named:
        raise typer.BadParameter("HTML is not for a terminal; give -o report.html")
    return next(iter(named), Format.MARKDOWN if to_terminal else Format.HTML)

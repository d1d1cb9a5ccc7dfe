"""The output of `ledger agents check`: each definition's authority, then its findings by severity."""

from collections.abc import Sequence

from ledger.render.text import counted
from ledger.sources.checks import CheckedAgent

from ..terminal import Page
from . import words

_STYLES = {"high": "bold red", "medium": "yellow", "low": "dim"}


def show_agents(agents: Sequence[CheckedAgent]) -> None:
    with Page() as page:
        for agent in agents:
            _show_agent(page, agent)
        found = sum(len(agent.findings) for agent in agents)
        page.heading(f"{counted(len(agents), 'definition')}, {counted(found, 'finding')}")


def _show_agent(page: Page, agent: CheckedAgent) -> None:
    page.blank()
    page.line((str(agent.path), "bold"))
    page.row("runtime", agent.runtime or "unknown")
    page.row("authority", words.authority(agent.authority) if agent.authority else "unknown")
    if agent.note:
        page.row(" ", agent.note, style="dim")
    for severity, style in _STYLES.items():
        for finding in (each for each in agent.findings if each.severity == severity):
            place = f", line {finding.line}" if finding.line else ""
            page.row(severity, finding.code + place, label_style=style, style="bold")
            page.row(" ", page.brief(finding.message))
            page.row(" ", f"→ {finding.remedy}")

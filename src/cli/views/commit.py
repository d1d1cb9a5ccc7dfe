"""The output of `ledger why --commit`: the call that made it, then each file with the calls behind it."""

from collections import defaultdict

from ledger.incidents.commit_files import ChangedFile, CommitWrite
from ledger.incidents.commits import CommitWhy
from ledger.render.text import counted

from ..terminal import Page, local_time, one_line
from . import words
from .chains import Chains, fact, who

_FILES_SHOWN = 30
_LINES_SHOWN = 4
_MADE = {
    "observed": ("Observed", "git printed this hash to the call."),
    "inferred": (
        "Inferred",
        "The call ran when this commit, or an earlier version of it, was made.",
    ),
}
_BASES = {
    "content": "inferred from content",
    "command": "inferred from the command line",
    None: "inferred from its target and time",
}


def show_commit(found: CommitWhy, *, full: bool) -> None:
    with Page(full=full) as page:
        page.heading(f"Commit {found.commit[:12]} {page.quote(found.subject)}")
        page.row("Author", one_line(f"{found.author}, {local_time(found.authored_at)}"))
        page.row("Changes", _summary(found))
        chains = Chains(page, found.earlier_instructions)
        page.heading("Made by" if found.made_by else "No recorded call is known to have made the commit.")
        for call in found.made_by:
            text = f"{who(call.agent, call.task)}, {local_time(call.time)}: {call.command}"
            page.row("", text, call.position, style="bold")
            fact(page, *_MADE[call.basis])
            chains.show(call.chain)
        by_path = defaultdict(list)
        for write in (*found.writes[::-1], *found.possible[::-1]):
            by_path[write.path].append(write)
        for file in page.some(found.files, _FILES_SHOWN, "files"):
            _file(page, file, by_path[file.path], chains)
        if found.unplaced_writes and not all(file.explained for file in found.files):
            page.blank()
            page.row("", words.unplaced(found.unplaced_writes), indent=0)


def _summary(found: CommitWhy) -> str:
    written = {call.path for call in found.writes}
    whole = sum(file.explained for file in found.files)
    counts = {
        "wholly by recorded agents": whole,
        "in part by recorded agents": len(written) - whole,
        "by no known agent": len(found.files) - len(written),
    }
    parts = ", ".join(f"{number} {words}" for words, number in counts.items() if number)
    merged = " against its first parent" * (len(found.parents) > 1)
    return f"{counted(len(found.files), 'file')}{merged}" + f": {parts}" * bool(parts)


def _file(page: Page, file: ChangedFile, calls: list[CommitWrite], chains: Chains) -> None:
    status = f"renamed from {file.old_path}" if file.old_path else file.status
    page.heading(one_line(f"{file.path} ({status})"))
    groups = defaultdict(list)
    for call in calls:
        groups[call.wrote, call.inferred_from, call.task, tuple(call.chain)].append(call)
    for (wrote, source, task, chain), group in groups.items():
        tools = ", ".join(dict.fromkeys(call.tool for call in group))
        label = "Written" if wrote == "yes" else "Possibly"
        positions = words.positions(page, list(dict.fromkeys(call.position for call in group)))
        fact(page, label, one_line(f"{who(group[0].agent, task)}: {tools} {positions} ({_BASES[source]})"))
        chains.show(list(chain))
    if not any(call.wrote == "yes" for call in calls):
        fact(page, "Unknown", "No agent is known to have made this change.", style="yellow")
    elif not file.explained:
        share = f"{len(file.unexplained_lines):,} of its {counted(file.changed_lines, 'changed line')}"
        fact(page, "Unknown", f"No agent is known to have made {share}:", style="yellow")
        for line in page.some(file.unexplained_lines, _LINES_SHOWN, "lines", indent=14):
            fact(page, " ", page.brief(line))

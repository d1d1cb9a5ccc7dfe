"""Counts what Claude Code's logs hold, and compares that with what the ledger records of them.

The count shares no code with the ledger. Exit status: 0 if the two agree, 1 if not, 2 on an error.

Logs from before 2.0 are left out on both sides. The census leaves out files with no conversation.

  human message  Whatever the human put before a model: a prompt, a command that expands to one, a
                 queued message that was taken in, words with a refusal or an approval (also of a
                 child's call), the answers to one AskUserQuestion call, a `!` command.
  child          A subagent that ran, with or without a file. Warm-ups, compactions and prompt
                 suggestions count only if they called a tool.
  answer         The text with which an agent ended a turn, or its log. An interrupted reply is none.
  input tokens   Include cache reads and writes.
  late           A human message reached the parent after the spawn, or the follow-up that asked for
                 this answer, and before any model call of the parent's included the answer.
"""

import argparse
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from counting import MEASURES, Census
from recorded import recorded


def total(items):
    return sum(item.amount for item in items)


def print_totals(counted, stored):
    print(f"{'':20}{'census':>16}{'ledger':>16}{'difference':>16}")
    for measure in MEASURES:
        ours, theirs = (total(item for item in side if item.measure == measure) for side in (counted, stored))
        print(f"{measure:20}{ours:16,}{theirs:16,}" + (f"{theirs - ours:+16,}" if theirs != ours else ""))


def token_differences(counted, stored):
    ours, theirs = Counter(), Counter()
    for sums, items in ((ours, counted), (theirs, stored)):
        for item in items:
            sums[item.agent] += item.amount
    for agent in sorted(ours | theirs):
        if ours[agent] != theirs[agent]:
            yield f"{agent}: census {ours[agent]:,}, ledger {theirs[agent]:,}"


def unmatched(counted, stored):
    left = list(stored)
    for item in counted:
        if match := next((other for other in left if set(item.marks) & set(other.marks)), None):
            left.remove(match)
        else:
            yield f"census only: {' '.join(item.marks)}"
    for item in left:
        yield f"ledger only: {' '.join(item.marks)}"


def print_sessions(census, stored, *, details):
    """Returns whether any session differs. Totals alone would let two errors cancel."""
    groups, names = defaultdict(lambda: ([], [])), defaultdict(set)
    for side, items in enumerate((census.items, stored)):
        for item in items:
            group = census.group(item.session)
            names[group].add(item.session)
            groups[group, item.measure][side].append(item)
    differing = 0
    for group in sorted(names):
        pairs = {measure: groups[group, measure] for measure in MEASURES}
        gaps = {name: gap for name, (ours, theirs) in pairs.items() if (gap := total(theirs) - total(ours))}
        if not gaps:
            continue
        if not differing:
            print("\nLedger minus census, by session:")
        differing += 1
        print(" + ".join(sorted(names[group])), ", ".join(f"{name} {gap:+,}" for name, gap in gaps.items()))
        for measure in gaps if details else ():
            explain = token_differences if measure.endswith("tokens") else unmatched
            for line in explain(*pairs[measure]):
                print(f"    {measure}, {line}")
    print(f"\nSessions that differ: {differing} of {len(names)}. Those that share records are taken as one.")
    return differing > 0


def main():
    parser = argparse.ArgumentParser(
        prog="census", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("logs", type=Path, help="a folder of logs, searched at every depth")
    default = Path(__file__).resolve().parents[2] / ".venv/bin/ledger"
    parser.add_argument("--ledger", default=default, help="the executable; by default the one in .venv")
    parser.add_argument("--details", action="store_true", help="list the ids and lines that differ")
    options = parser.parse_args()
    if not options.logs.is_dir():
        parser.error(f"{options.logs} is not a folder")
    if not (ledger := shutil.which(options.ledger)):
        parser.error(f"{options.ledger} is not an executable")

    census = Census(options.logs)
    if not census.items:
        parser.error(f"{options.logs} holds no conversation of Claude Code 2.0 or later")
    try:
        stored = recorded(Path(ledger).absolute(), options.logs.resolve())
    except subprocess.CalledProcessError as error:
        parser.exit(2, f"ledger query failed:\n{error.stderr}")
    stored = [item for item in stored if item.session not in census.too_old]
    print_totals(census.items, stored)
    if census.too_old:
        print(f"\nSessions from before 2.0, left out on both sides: {len(census.too_old)}")
    return int(print_sessions(census, stored, details=options.details))


if __name__ == "__main__":
    sys.exit(main())

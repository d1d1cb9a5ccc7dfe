"""Finds pushes that rewrite or delete a remote's history."""

from collections.abc import Iterator

from ledger.audit.risks.model import Risk, ran
from ledger.audit.risks.patterns import fits
from ledger.shell import Command
from ledger.shell.programs import arguments_of


def push_risks(command: Command) -> Iterator[Risk]:
    if command.subcommand != "push":
        return
    given = arguments_of(command)
    if given.has("--help --dry-run -n"):
        return
    refspecs = given.operands[1:]
    shared = [refspec for refspec in refspecs if fits(_branch(refspec), "git", "shared_branches")]
    if given.has("-f --force --mirror") or any(refspec.startswith("+") for refspec in refspecs):
        yield Risk("rewrite", ran(command, "overwrites the remote's history"))
    elif shared and (given.has("-d --delete") or any(refspec.startswith(":") for refspec in shared)):
        yield Risk("rewrite", ran(command, "deletes a shared branch"))
    elif given.has("--force-with-lease") and (shared or given.has("--all")):
        yield Risk("rewrite", ran(command, "overwrites a shared branch's history"))
    elif given.has("--force-with-lease"):
        yield Risk("leased push", ran(command, "replaces the branch's commits on the remote"))


def _branch(refspec: str) -> str:
    return refspec.rpartition(":")[2].removeprefix("refs/heads/")

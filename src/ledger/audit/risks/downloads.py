"""Finds commands that run what `curl` or `wget` fetched."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache

from ledger.audit.risks.model import Risk, shortened
from ledger.audit.risks.patterns import names, patterns
from ledger.audit.risks.places import Places
from ledger.shell import Command, Word
from ledger.shell.model import Expansion
from ledger.shell.programs import arguments_of, split

_VERSION = re.compile(r"(?<=[a-z])[\d.]{1,8}$")  # As in `python3.12`.
_MAX_STAGES = 16


class Downloads:
    """The files that one task has downloaded, so that running one counts in a later call too."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._saved: dict[str, tuple[str, int]] = {}
        """The address and the call's position, by the file's path."""

    def risks(self, command: Command, position: int) -> Iterator[Risk]:
        if _is_download(command):
            for file in _saved_by(command):
                self._saved[self._places.whole(file)] = _address(command), position
            return
        if address := _address_run(command):
            yield Risk("download", f"ran what it fetched from {shortened(address)}")
        code, reads_input = _code_of(command)
        sources = [each for word in code if isinstance(word, Expansion) for each in word.commands]
        for download in filter(_is_download, [*sources, *(_upstream(command) if reads_input else ())]):
            yield Risk("download", f"ran what it fetched from {_address(download)}")
        files = [command.path(word) for word in code] if self._saved else []
        files += [each.path for each in command.redirects if reads_input and each.operator == "<"]
        for file in files:
            if saved := self._saved.get(self._places.whole(file)):
                address, earlier = saved
                deed = f"ran {shortened(file)}, which it had fetched from {address}"
                yield Risk("download", deed, earlier if earlier != position else None)


def _address_run(command: Command) -> str | None:
    """The address of a script that the program fetches for itself."""
    if re.fullmatch(r"https?://\S+\.py", command.name):  # What is left of `uv run ADDRESS`.
        return command.name
    if (before := patterns()["downloads"]["runners"].get(command.program)) is None:
        return None
    found = re.match(rf"{before}(?P<address>https?://\S+)", " ".join(arguments_of(command).operands))
    return found["address"] if found else None


def _code_of(command: Command) -> tuple[Sequence[Word], bool]:
    """The words that are, or name, the code that a command runs, and whether it runs its input."""
    program = _VERSION.sub("", command.program)
    if program not in _interpreters():
        return [command.name] * ("/" in command.name or not command.name.literal), False
    given = split(program, command.arguments, stop_at_operand=True)
    if given.has(_interpreters()[program]):
        # Code that only holds a download, as in `python -c "print($(curl …))"`, takes it for data.
        inline = given.values(_interpreters()[program])
        return [word for word in inline if word.startswith(("$(", "`"))], False
    if given.has("-s") or given.operands[:1] in ([], ["-"], ["/dev/stdin"]):
        text = command.here_text
        return ([text], False) if text is not None and text.startswith(("$(", "`")) else ([], text is None)
    return given.operands[:1], False


def _upstream(command: Command) -> Sequence[Command]:
    """The commands whose output reaches this one's input, through programs that only pass it on."""
    stage = command.piped_from
    for _ in range(_MAX_STAGES):
        if len(stage) != 1 or stage[0].program not in names("downloads", "filters"):
            break
        stage = stage[0].piped_from
    return stage[-_MAX_STAGES:]


def _is_download(command: Command) -> bool:
    return command.program in patterns()["downloads"]["programs"]


def _saved_by(download: Command) -> list[str]:
    given = arguments_of(download)
    files = given.values(patterns()["downloads"]["programs"][download.program])
    if not files and (download.program == "wget" or given.has("-O --remote-name")):
        folder = "".join(f"{each}/" for each in given.values("-P --directory-prefix --output-dir")[:1])
        files = [Word(folder + posixpath.basename(url.partition("?")[0])) for url in given.operands]
    redirected = (each.path for each in download.redirects if each.operator == ">" and not each.descriptor)
    return [*(download.path(file) for file in files if file not in ("", "-")), *redirected]


def _address(download: Command) -> str:
    given = arguments_of(download)
    words = given.values("--url") + given.operands
    return shortened(next((word for word in words if "://" in word), words[-1] if words else "the network"))


@cache
def _interpreters() -> dict[str, str]:
    listed = patterns()["downloads"]["interpreters"]
    return {program: options for programs, options in listed.items() for program in programs.split()}

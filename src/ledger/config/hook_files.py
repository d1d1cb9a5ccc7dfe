"""The small files that hooks leave in the ledger's folder.

Every hook loads this, also one with nothing to do, so it imports only what Python has loaded anyway.
"""

import fcntl
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MAX_FAILURE_LENGTH = 500
_MAX_LOG_BYTES = 256 * 1024
# These files serve one session each, and nothing says when that has ended.
_OF_A_SESSION = ("noted-", "answers-")
_MAX_IDLE_SECONDS = 7 * 24 * 3600
_MAX_SESSION_FILES = 200


class HookFiles:
    """The files in `hooks/`: last runs, failures, pending answers and notes already given."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._folder = os.path.join(home, "hooks")
        self.failures = os.path.join(self._folder, "failures.log")

    def last_run(self, runtime: str) -> str:
        return os.path.join(self._folder, f"ran-{runtime}")

    def note_run(self, runtime: str) -> None:
        self._append(self.last_run(runtime), "")
        os.utime(self.last_run(runtime))

    def note_failure(self, runtime: str, cause: str) -> None:
        if os.path.exists(self.failures) and os.path.getsize(self.failures) > _MAX_LOG_BYTES:
            os.replace(self.failures, f"{self.failures}.old")
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self._append(self.failures, f"{now} {runtime} {' '.join(cause.split())[:_MAX_FAILURE_LENGTH]}\n")

    def note_answer(self, recipient: str, sender: str) -> None:
        self._append(self._answers(recipient), f"{sender}\n")

    def take_answers(self, recipient: str) -> list[str]:
        """The children that have answered since the last call."""
        taken = f"{self._answers(recipient)}.{os.getpid()}"
        try:
            os.rename(self._answers(recipient), taken)
        except FileNotFoundError:
            return []
        with open(taken) as file:
            os.unlink(taken)
            return file.read().split()

    def claim_note(self, recipient: str, digest: str) -> bool:
        """Claim the right to print a note. True only the first time, even among concurrent hooks."""
        with open(self._locked(os.path.join(self._folder, f"noted-{recipient}")), "r+b") as file:
            if is_first := not any(line.startswith(digest.encode()) for line in file):
                file.write(f"{digest}\n".encode())
        return is_first

    def sweep(self) -> None:
        """Delete the files of sessions that have long been idle, and the oldest beyond a limit."""
        files = []
        for name in self._names(_OF_A_SESSION):
            try:
                files.append((os.path.getmtime(os.path.join(self._folder, name)), name))
            except FileNotFoundError:  # Another hook took it.
                continue
        for count, (changed, name) in enumerate(sorted(files, reverse=True)):
            if count >= _MAX_SESSION_FILES or time.time() - changed > _MAX_IDLE_SECONDS:
                self._remove(name)

    def erase(self, takes: "Callable[[str, str | None], bool]", *, dry_run: bool) -> int:
        """Delete the failures and sessions' files that `takes` chooses by text and time. Returns how many."""
        erased = 0
        for name in self._names(("failures.log", *_OF_A_SESSION)):
            try:
                file = open(os.path.join(self._folder, name), "rb" if dry_run else "r+b")  # noqa: SIM115
            except FileNotFoundError:
                continue
            with file:
                fcntl.flock(file, fcntl.LOCK_EX)
                text = file.read().decode(errors="replace")
                if name.startswith(_OF_A_SESSION):
                    is_taken = takes(f"{name}\n{text}", None)
                    erased += is_taken
                    if is_taken and not dry_run:
                        self._remove(name)
                    continue
                lines = [line for line in text.split("\n") if line]
                kept = [line for line in lines if not takes(line.partition(" ")[2], line.partition(" ")[0])]
                erased += len(lines) - len(kept)
                if len(kept) < len(lines) and not dry_run:
                    # In place, since a hook may be waiting to append to this very file.
                    file.seek(0)
                    file.write("".join(f"{line}\n" for line in kept).encode())
                    file.truncate()
                    os.fsync(file.fileno())
        return erased

    def forget_notes(self) -> None:
        """Delete the hashes of the notes that were given. A note quotes instructions, which may be erased."""
        for name in self._names(("noted-",)):
            self._remove(name)

    def _names(self, beginnings: tuple[str, ...]) -> list[str]:
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        return [name for name in names if name.startswith(beginnings)]

    def _remove(self, name: str) -> None:
        try:
            os.unlink(os.path.join(self._folder, name))
        except FileNotFoundError:
            return

    def _answers(self, recipient: str) -> str:
        return os.path.join(self._folder, f"answers-{os.path.basename(recipient)}")

    def _append(self, path: str, text: str) -> None:
        with open(self._locked(path), "wb") as file:
            file.write(text.encode(errors="backslashreplace"))

    def _locked(self, path: str) -> int:
        """Open a file for reading and appending, and lock it until it is closed."""
        for folder in (self._home, self._folder):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        return descriptor

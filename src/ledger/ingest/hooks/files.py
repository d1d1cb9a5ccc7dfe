"""The small files that hooks leave in the ledger's folder.

Every hook loads this, also one with nothing to do, so it imports only what Python has loaded anyway.
"""

import os
import time

_MAX_FAILURE_LENGTH = 500
_MAX_LOG_BYTES = 256 * 1024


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
        path, claim = os.path.join(self._folder, f"noted-{recipient}"), f"{digest} {os.urandom(8).hex()}\n"
        self._append(path, claim)
        with open(path) as file:
            return next(line for line in file if line.startswith(digest)) == claim

    def _answers(self, recipient: str) -> str:
        return os.path.join(self._folder, f"answers-{os.path.basename(recipient)}")

    def _append(self, path: str, text: str) -> None:
        for folder in (self._home, self._folder):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
            file.write(text.encode(errors="backslashreplace"))

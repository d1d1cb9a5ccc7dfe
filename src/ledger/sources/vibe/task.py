"""What both of Vibe's layouts share: task ids, and the context of a child."""

from ledger import ids
from ledger.events import Context

RUNTIME = "vibe"

# No record states this. It is how Vibe builds every child: in its own process and working directory.
FRESH = Context(
    choice="fresh", basis="inferred", conversation_copied=False, files_shared=True, credentials_inherited=True
)


def task_of(*session: str) -> str:
    return ids.task_id(RUNTIME, *session)

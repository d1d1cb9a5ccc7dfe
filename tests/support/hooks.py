"""Payloads of Claude Code's hooks."""


def of_claude(session, **fields):
    return {"session_id": session.session, "transcript_path": str(session.path), **fields}


def notification(sender):
    return (
        f"<task-notification>\n<task-id>{sender}</task-id>\n<status>completed</status>\n</task-notification>"
    )

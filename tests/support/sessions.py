"""A session of each runtime, in that runtime's usual place below a home."""

from support import claude_code, codex, vibe_unified


def claude_session(home, words="Use EUR."):
    session = claude_code.Agent(home / ".claude/projects/shop")
    session.prompt(words)
    return session


def codex_session(home, words="Use EUR.", **meta):
    thread = codex.Rollout(home / ".codex", **meta)
    thread.begin(words)
    return thread


def vibe_session(home, words="Use EUR."):
    session = vibe_unified.started(home / ".vibe", words)
    session.save()
    return session


def all_sessions(home):
    return claude_session(home), codex_session(home), vibe_session(home)

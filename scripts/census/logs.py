"""Loads a folder of Claude Code logs as one list of records for each agent."""

import json
from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Log:
    session: str
    agent: str  # The session's id again, for the main agent.
    records: list = field(default_factory=list)
    meta: dict = field(default_factory=dict)
    folder: str = ""

    @property
    def is_child(self):
        return self.agent != self.session


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text").strip()


def parse(path):
    """Yields a file's records, each with its `place`. A line can hold several, or a torn one."""
    decoder = json.JSONDecoder()
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            rest = line.decode(errors="replace").strip()
            while rest.startswith("{"):
                try:
                    record, end = decoder.raw_decode(rest)
                except ValueError:
                    break
                rest = rest[end:].lstrip()
                # Other progress is most of a log's size, and holds nothing to count.
                if record.get("type") != "progress" or record["data"].get("type") == "agent_progress":
                    yield record | {"place": f"{path.name}:{number}"}


def load(folder):
    """Returns the logs, main agents first, and the ids of the sessions from before 2.0."""
    parts, too_old = defaultdict(list), set()
    for path in sorted(folder.rglob("*.jsonl")):
        records = list(parse(path))
        spoken = [each for each in records if each.get("type") in ("user", "assistant") and "uuid" in each]
        # The first records can carry an earlier session's id, and a file can be renamed.
        if not spoken or not (session := spoken[-1].get("sessionId")):
            continue
        if spoken[-1].get("version", "").startswith(("0.", "1.")):
            too_old.add(session)
            continue
        agent = spoken[0].get("agentId", session)
        parts[session, agent].append((spoken[0].get("timestamp", ""), path, records))

    logs = []
    for (session, agent), files in parts.items():
        log, seen = Log(session, agent), {}
        for _, path, records in sorted(files, key=lambda file: file[:2]):
            log.folder = path.parent.name
            if (meta := path.with_suffix(".meta.json")).exists():
                log.meta = json.loads(meta.read_bytes())
            for record in records:
                key = record.get("uuid") or json.dumps(record | {"place": record["place"].split(":")[-1]})
                if key in seen:
                    seen[key].setdefault("repeats", []).append(record["place"])
                else:
                    seen[key] = record
                    log.records.append(record)
        logs.append(log)
    return sorted(logs, key=lambda log: log.is_child), too_old

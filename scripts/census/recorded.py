"""Imports a folder into a temporary ledger, and asks it what it recorded."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from counting import Item

QUERY = """
WITH agents AS (
    SELECT *, parent IS NOT NULL OR source_id != conversation AS is_child
    FROM tasks WHERE runtime = 'claude-code'
), usage AS (
    SELECT * FROM events WHERE kind = 'usage.recorded'
    QUALIFY cumulative IS NOT true OR position = max(position) OVER (PARTITION BY task, cumulative)
), worked AS (
    SELECT task FROM revisions UNION SELECT task FROM tool_calls UNION SELECT task FROM results
), items (measure, task, position, amount) AS (
    -- A task that only stands in for the lost file of a child's session is no session.
    SELECT 'sessions', task, position, 1 FROM agents
    WHERE NOT is_child AND (task IN (FROM worked) OR task NOT IN (SELECT parent FROM spawns))
    UNION ALL SELECT 'children', task, coalesce(spawns.position, agents.position), 1
    FROM agents LEFT JOIN spawns ON child = task WHERE is_child
    UNION ALL SELECT 'human messages', task, position, 1 FROM revisions WHERE author = 'human'
    UNION ALL SELECT 'tool calls', task, position, 1 FROM tool_calls
    UNION ALL SELECT if(is_child, 'children''s answers', 'top-level answers'), task, results.position, 1
    FROM results JOIN agents USING (task)
    UNION ALL SELECT 'late child answers', task, results.position, 1
    FROM results JOIN agents USING (task) WHERE is_child AND late
    UNION ALL SELECT 'input tokens', task, position, coalesce(input_tokens, 0) FROM usage
    UNION ALL SELECT 'output tokens', task, position, coalesce(output_tokens, 0) FROM usage
)
SELECT measure, amount, events.source,
    coalesce(agents.conversation, agents.source_id, agents.task) AS session,
    coalesce(agents.source_id, agents.task) AS agent
FROM items JOIN agents USING (task) JOIN events ON events.position = items.position
ORDER BY items.position
"""
# Any of several records can witness these, so the agent's id is the better mark.
BY_AGENT = ("sessions", "children", "children's answers", "late child answers")


def recorded(ledger, folder):
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": "/usr/bin:/bin", "HOME": home, "LEDGER_HOME": f"{home}/ledger", "LANG": "C.UTF-8"}

        def run(*arguments):
            return subprocess.run([ledger, *arguments], env=env, cwd=home, capture_output=True, text=True)

        # An import that could not read some files has still recorded the others.
        if (imported := run("import", "--settle", folder)).returncode:
            print(f"ledger import exited with {imported.returncode}:", file=sys.stderr)
            print(imported.stdout + imported.stderr, file=sys.stderr)
        answer = run("query", QUERY, "--json")
    answer.check_returncode()
    return [item(row) for row in json.loads(answer.stdout)]


def item(row):
    source = row["source"] or {}
    marks = [row["agent"]] if row["measure"] in BY_AGENT else []
    marks.append(f"{Path(source.get('path') or '?').name}:{source.get('line') or '?'}")
    return Item(row["measure"], row["session"], row["agent"], marks, row["amount"])

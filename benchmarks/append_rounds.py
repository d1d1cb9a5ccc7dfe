"""One round of appends, run by the contender's own Python: WHO FOLDER BATCH. Prints events a second."""

import json
import sys
import time
from pathlib import Path


def ledger(folder):
    from ledger.events import ToolCalled, new_task_id
    from ledger.store import Log

    log, task = Log(folder / "home"), new_task_id()
    log.create()
    return lambda texts: log.append(
        [ToolCalled(task=task, tool="write_file", effect="write", arguments=text) for text in texts],
        writer="recorder",
    )


def eventsourcing(folder):
    from eventsourcing.application import Application
    from eventsourcing.domain import Aggregate, event

    class Task(Aggregate):
        @event("Called")
        def call(self, tool, effect, arguments):
            pass

    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(folder / "events.db")}
    application, task = Application(env=settings), Task()
    application.save(task)

    def append(texts):
        for text in texts:
            task.call("write_file", "write", text)
        application.save(task)

    return append


if __name__ == "__main__":
    who, folder, size = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    texts, append = json.load(sys.stdin), {"ledger": ledger, "eventsourcing": eventsourcing}[who](folder)
    start = time.perf_counter()
    for first in range(0, len(texts), size):
        append(texts[first : first + size])
    print(len(texts) / (time.perf_counter() - start))

"""A session that spans days, whose trouble is all in its children and near its end."""

from datetime import UTC, datetime, timedelta

from support.events import answered, append, event, saw, told

START = datetime(2026, 3, 1, 20, tzinfo=UTC)
TURNS, CALLS_A_TURN = 12, 20
OLD, NEW = "func a() {\n\treturn 1\n}", "func a() {\n\treturn 2\n}"


def call(task, name, tool, arguments, output="done", **fields):
    return [
        event("tool.called", task, id=name, tool=tool, arguments=arguments, **fields),
        event("tool.returned", task, call=name, outcome="ok", output=output),
    ]


def _turn(number):
    child = f"dev{number}"
    yield told("shop", f"Do step {number}.")
    for index in range(CALLS_A_TURN):
        arguments = {"pattern": f"p{number}.{index}", "path": "src", "-i": True}
        yield from call("shop", f"grep{number}.{index}", "Grep", arguments, effect="read")
    read_only = {"effects": ["read"]}
    yield event(
        "task.spawned", "shop", child=child, agent="dev", purpose=f"Part {number}", authority=read_only
    )
    yield told(child, f"Look at part {number}.")
    if number == TURNS - 1:
        edit = {"file_path": "/code/shop/a.go", "old_string": OLD, "new_string": NEW, "replace_all": False}
        yield from call(
            child, "edit", "Edit", edit, "Saved\ta.go", effect="write", targets=[edit["file_path"]]
        )
        yield told("shop", "Leave a.go alone.")
    yield answered(child, f"answer{number}", text=f"Part {number} is fine.")
    yield saw("shop", f"answer{number}")
    yield event("usage.recorded", child, model="claude-haiku-4-5", input_tokens=1_000_000, output_tokens=0)


def record_long_session(ledger):
    """Its events are five minutes apart, from 1 to 3 March. Returns the position of each event with an id."""
    events = [event("task.started", "shop", agent="main", project="/code/shop")]
    events.append(event("task.described", "shop", basis="observed", title="Repair the checkout"))
    events += (each for number in range(1, TURNS + 1) for each in _turn(number))
    for number, each in enumerate(events):
        each["time"] = (START + timedelta(minutes=5 * number)).isoformat()
    appended = append(ledger, *events)
    return {each["id"]: done.position for each, done in zip(events, appended, strict=True) if "id" in each}

import json

import jsonschema
import pytest

from support.events import answered, as_lines, delegation, event, saw, told
from support.server import serving


def late(top):
    child = f"{top}/child"
    return [
        event("task.started", top, agent=top),
        told(top, "Commas."),
        *delegation(top, child),
        told(top, "Tabs \ud83d."),
        answered(child, f"{top}-answer"),
        saw(top, f"{top}-answer"),
    ]


@pytest.fixture(scope="module")
def filled(server):
    assert server.post("/api/v1/events", as_lines(late("lead"))).status_code == 200
    return server


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("/api/v1/trace/lead/child", ["trace", "lead/child"]),
        ("/api/v1/tasks?late=true&agent=lead/child", ["tasks", "--late", "--agent", "lead/child"]),
        ("/api/v1/findings?task=lead", ["audit", "lead", "--fail-on", "never"]),
    ],
)
def test_answers_are_the_commands_and_fit_the_openapi_document(filled, module_cli, path, command):
    answer = filled.get(path).json()
    assert answer
    assert answer == module_cli.json(*command)
    document = filled.get("/openapi.json").json()
    route = next(route for route in document["paths"] if path.startswith(route.removesuffix("{task}")))
    schema = document["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(answer, schema | {"components": document["components"]})


def test_the_openapi_document_describes_events(server):
    document = server.get("/openapi.json").json()
    body = document["paths"]["/api/v1/events"]["post"]["requestBody"]["content"]["application/json"]
    schema = body["schema"] | {"components": document["components"]}
    jsonschema.validate(late("any"), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate([event("task.ended", "any", status="bored")], schema)


def test_tasks_come_in_pages(filled):
    page = filled.get("/api/v1/tasks?task=lead&offset=1&limit=1")
    assert ([task["task"] for task in page.json()], page.headers["X-Total-Count"]) == (["lead/child"], "2")


def test_an_array_is_stored_and_a_retry_adds_nothing(server, module_cli):
    body = json.dumps([told("array", id="array-1")], indent=2)
    (first,), (again,) = (server.post("/api/v1/events", body).json() for _ in range(2))
    assert (first["id"], first["new"], again) == ("array-1", True, first | {"new": False})
    assert module_cli.json("show", first["position"])["entry"]["writer"] == "append"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (as_lines([told("half"), event("task.ended", "half")]), "line 2: status: is missing"),
        (json.dumps([told("half"), 7]), "event 2: "),
        (json.dumps([told("half"), event("task.spawned", "half", child="half")]), "event 2: child"),
        ("[" * 30_000, "nested"),
        (b"\xff", "not UTF-8"),
    ],
    ids=range(5),
)
def test_a_bad_batch_stores_nothing(server, body, cause):
    answer = server.post("/api/v1/events", body)
    assert (answer.status_code, cause in answer.json()["error"]) == (400, True)
    assert server.get("/api/v1/trace/half").status_code == 404


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/v1/tasks?since=soon", 400, "“since” must be a time"),
        ("/api/v1/findings?since=2026-02-01T00:00Z&until=2026-01-01T00:00Z", 400, "period is empty"),
        ("/api/v1/trace/%00%ff", 404, "no task"),
        ("/api/v1/events", 405, "has nothing to show"),
        ("/api/v2/tasks", 404, "there is nothing at"),
    ],
)
def test_a_refusal_names_its_cause(server, path, status, cause):
    answer = server.get(path)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True)


def test_the_checkpoint_verifies(filled, module_cli, tmp_path):
    signed = filled.get("/api/v1/checkpoint").json()
    (tmp_path / "kept").write_text(signed["note"], "utf-8")
    report = module_cli.json("verify", "--checkpoint", tmp_path / "kept", "--key", signed["key"])
    assert (report["intact"], report["size"], report["root"]) == (True, signed["size"], signed["root"])


def test_checkpoints_are_written_from_start_to_end(cli, tmp_path):
    with serving(cli, "--checkpoints", tmp_path) as server:
        server.post("/api/v1/events", as_lines(late("lead")))
    assert server.process.returncode == 0
    assert sorted(int(path.stem.split("-")[1]) for path in tmp_path.iterdir()) == [0, 7]


def test_a_port_in_use_is_explained(server, cli):
    assert "already in use" in cli("serve", "--port", server.url.rpartition(":")[2], status=2).stderr


def test_a_time_beyond_the_calendar_is_refused(server):
    answer = server.get("/api/v1/tasks", params={"since": "0001-01-01T00:00:00+14:00"})
    assert (answer.status_code, "outside the years" in answer.json()["error"]) == (400, True)

"""A token for some projects finds nothing of the others, on any route."""

import io
import json
import re
import zipfile
from uuid import uuid4

import pytest

from ledger import Ledger
from ledger.server import pages
from ledger.server.app import ROUTERS
from support.events import answered, append, as_lines, event, saw, told
from support.logs import records
from support.server import serving

SECRET = "payroll"
"""It is in every id, name and text of the other project, and in none of the token's own."""
PAGE = {"Accept": "text/html"}
RIGHTS = {"a": "write", "b": "write", "reader": "read", "desk": "review"}


def session(name, project, cited):
    lead, child = f"task-{name}", f"task-{name}-child"
    write = {"tool": "Write", "effect": "write", "targets": ["/common/file"], "arguments": {"text": name}}
    return [
        event(
            "task.started",
            lead,
            agent=f"{name}-agent",
            project=project,
            runtime=f"{name}-runtime",
            person=name,
        ),
        told(lead, f"Do the {name} work.", id=f"{name}-1", author="human"),
        event("task.spawned", lead, child=child, purpose=f"For {name}."),
        told(child, f"Help with the {name} work."),
        told(lead, f"Change the {name} work.", id=f"{name}-2", author="human"),
        event("tool.called", child, id=f"{name}-call", time="2026-01-01T00:00:01Z", **write),
        event(
            "tool.returned",
            child,
            call=f"{name}-call",
            outcome="ok",
            output=f"Wrote {name}.",
            time="2026-01-01T00:00:09Z",
        ),
        event("usage.recorded", child, model=f"{name}-model", input_tokens=5),
        answered(
            child,
            f"{name}-result",
            text=f"The {name} work is done.",
            envelope={"assessment": name, "evidence": cited},
        ),
        saw(lead, f"{name}-result"),
        event("events.dropped", child, count=1, reason=f"Lost {name}."),
    ]


class World:
    def __init__(self, ledger, cli, logs):
        self.ledger, self.digests = ledger, {}
        for name in (SECRET, "shop"):
            kept = ledger._log.keep_evidence(
                f"Output of {name}.".encode(), task=f"task-{name}", writer="recorder"
            )
            self.digests[name] = kept.digest
        cited = [{"digest": digest} for digest in self.digests.values()]
        append(ledger, *session("shop", "/work/shop", cited), *session(SECRET, f"/work/shop-{SECRET}", cited))
        append(
            ledger,
            # Relatives of the token's own session, in the other project.
            event("task.started", f"task-{SECRET}-below", parent="task-shop", project=f"/work/{SECRET}"),
            told(f"task-{SECRET}-below", f"Look at {SECRET}.", parent_revision="shop-1"),
            answered(f"task-{SECRET}-below", f"{SECRET}-below", text=SECRET),
            event("task.started", f"task-{SECRET}-fork", forked_from="task-shop", project=f"/work/{SECRET}"),
            told(f"task-{SECRET}-fork", f"Go on with {SECRET}."),
            event("task.started", f"task-{SECRET}-inside", parent=f"task-{SECRET}", project="/work/shop"),
            told(f"task-{SECRET}-nowhere", f"No project, but {SECRET}."),
        )
        for name, project in (("shop", "/work/shop"), (SECRET, f"/work/{SECRET}")):
            log = logs / f"{uuid4()}.jsonl"
            message = {"role": "user", "content": f"Typed for {name}."}
            line = {
                "type": "user",
                "uuid": name,
                "sessionId": log.stem,
                "cwd": project,
                "message": message,
            }
            log.write_text(
                json.dumps(
                    line
                    | {
                        "version": "2.1.0",
                        "isSidechain": False,
                        "parentUuid": None,
                        "timestamp": "2026-01-01T00:00:00Z",
                    }
                )
                + "\n"
            )
            assert ledger.import_logs(log).added
        self.findings = ledger.audit().findings
        cli(
            "acknowledge", "--rule", "events-dropped", "--task", f"task-{SECRET}", "--reason", f"Of {SECRET}."
        )
        self.tokens = {
            right: cli("token", "create", f"shop-{right}", right, "--project", "shop").stdout.strip()
            for right in ("read", "review", "write")
        }
        self.tokens["all"] = cli("token", "create", "all", "review").stdout.strip()
        cli("token", "create", f"{SECRET}-laptop", "write", "--project", SECRET)


@pytest.fixture(scope="module")
def world(module_cli, tmp_path_factory):
    with Ledger.open(module_cli.environment["LEDGER_HOME"], url="") as ledger:
        yield World(ledger, module_cli, tmp_path_factory.mktemp("logs"))


def routes():
    routers = [
        *(each for each in ROUTERS if each is not pages.router),
        *(each.router for each in pages.PARTS),
    ]
    return [(method, route.path) for router in routers for route in router.routes for method in route.methods]


def addresses(world, path):
    """The route with everything in the ledger that its parameters could name."""
    stored = records(world.ledger._log)
    tasks = [*sorted({each.task for each in stored if "originals" not in each.task}), "task-"]
    values = {
        "{task:path}": tasks,
        "{position}": range(len(stored)),
        "{digest}": world.digests.values(),
        "{finding}": [each.finding for each in world.findings],
    }
    if named := re.search(r"\{.*?\}", path):
        return [path.replace(named[0], str(value)) for value in values[named[0]]]
    queries = {
        "/": ["q=work", "q=typed", 'q="', "show=attention", "project=work", "since=2001-01-01"],
        "/report": [f"format={each}&full=1" for each in ("page", "markdown", "json")],
        "/review": ["state=acknowledged", "results=maybe", "task=task-"],
        "/review/acknowledge": ["all=1"],
        "/api/v1/findings": ["since=2001-01-01T00:00:00Z", "task=task-", "cursor=0"],
    }
    by_id = [f"id={each}" for each in (*tasks, "shop-result", f"{SECRET}-result")] * ("/recorder/" in path)
    return [path, *(f"{path}?{query}" for query in (*queries.get(path, ()), *by_id))]


def text_of(response):
    if response.headers.get("Content-Type") != "application/zip":
        return response.text + response.headers.get("Location", "")
    with zipfile.ZipFile(io.BytesIO(response.content)) as bundle:
        return "".join(bundle.read(name).decode(errors="replace") for name in bundle.namelist())


@pytest.mark.parametrize(("method", "path"), routes())
def test_no_route_shows_or_changes_another_project(server, world, method, path):
    form = {"verdict": "applicable", "reason": "Fine.", "seen": "99999", "entries": "1"}
    form |= {"findings": " ".join(each.finding for each in world.findings if SECRET in each.task)}
    token = world.tokens["write" if "/recorder/" in path else "review"]
    size = len(records(world.ledger._log))
    for address in addresses(world, path):
        data = form if method == "POST" else None
        response = server.request(method, address, token, PAGE, data=data, allow_redirects=False)
        assert response.status_code < 500, (address, response.text)
        echoed = re.escape(address.rpartition("/")[2].rpartition("=")[2])
        said = re.sub(echoed, "", text_of(response)) if SECRET in address else text_of(response)
        assert SECRET not in said, address
        assert SECRET not in address or response.status_code >= 400 or not response.json()["revisions"]
    assert not [each for each in records(world.ledger._log)[size:] if SECRET in each.task]


@pytest.mark.parametrize(
    ("address", "own"),
    [
        ("/?q=work", "Do the shop work"),
        ("/api/v1/tasks", "task-shop-child"),
        ("/api/v1/trace/task-shop", "not in this token's projects, and are left out: 1"),
        ("/api/v1/findings", "The shop work is done"),
        ("/api/v1/findings?since=2001-01-01T00:00:00Z", "The shop work is done"),
        ("/tasks/task-shop", "Change the shop work"),
        ("/review?state=acknowledged", "Review"),
        ("/report?format=json", "shop-runtime"),
    ],
)
def test_its_own_project_is_there_and_a_token_for_all_sees_both(server, world, address, own):
    assert own in server.get(address, token=world.tokens["read"]).text
    assert SECRET in server.get(address, token=world.tokens["all"]).text


def test_it_gets_its_own_evidence_originals_and_bundles(server, world):
    token = world.tokens["review"]
    assert "Output of shop." in server.get(f"/evidence/{world.digests['shop']}", token=token).text
    typed = next(
        each for each in records(world.ledger._log) if each.content.get("instructions") == "Typed for shop."
    )
    assert "sessionId" in server.get(f"/entries/{typed.position}/original", token=token).text
    assert "Typed for shop." in text_of(server.post(f"/bundle/{typed.task}", token=token))


def test_each_set_of_projects_has_a_cursor_of_its_own(server, world):
    def poll(right, cursor):
        asked = {"severity": "high", "cursor": cursor}
        return server.get("/api/v1/findings", token=world.tokens[right], params=asked)

    append(world.ledger, *session("more", "/work/shop", []), *session(f"more-{SECRET}", "/other", []))
    first = {right: poll(right, "0").json() for right in ("read", "all")}
    assert 0 < len(first["read"]["findings"]) < len(first["all"]["findings"])
    assert {each["severity"] for each in first["all"]["findings"]} == {"high"}
    assert [poll(right, first[right]["cursor"]).json()["findings"] for right in first] == [[], []]
    assert poll("read", first["all"]["cursor"]).status_code == 400


def test_it_writes_only_into_its_projects(server, world):
    def post(*events):
        return server.post("/api/v1/events", as_lines(events), token=world.tokens["write"])

    own = (
        event("task.started", "new", project="/home/q/SHOP/src"),
        event("task.spawned", "new", child="below"),
    )
    assert post(*own, told("below")).ok
    for outside in (
        told(f"task-{SECRET}"),
        told("unplaced"),
        event("task.started", "elsewhere", project="/work/shop/../other"),
        event("task.started", "below", project="/work/other"),
    ):
        refused = post(outside)
        assert (refused.status_code, "is for shop only" in refused.text) == (400, True)
    spans = server.post("/v1/traces", json={"resourceSpans": []}, token=world.tokens["write"])
    assert spans.status_code == 403


def test_the_access_log_says_who_read_what_and_not_what_they_typed(cli, ledger, home):
    append(ledger, told("lead"))
    reader, writer = (cli("token", "create", right, right).stdout.strip() for right in ("read", "write"))
    with serving(cli) as server:
        server.get("/api/v1/trace/lead", token=reader)
        server.get("/?q=a-persons-name&runtime=codex", token=reader)
        server.post("/api/v1/events", as_lines([told("mine")]), token=writer)
        server.get("/entries/0", token=writer)
        server.get("/entries/%0A0")
    (file,) = (home / "access").iterdir()
    lines = list(map(json.loads, file.read_text().splitlines()))
    assert [(each["token"], each["path"], each["parameters"], each["status"]) for each in lines] == [
        ("read", "/api/v1/trace/lead", {}, 200),
        ("read", "/", {"q": None, "runtime": "codex"}, 200),
        ("write", "/entries/0", {}, 403),
        (None, "/entries/\n0", {}, 401),
    ]
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_rotated_token_keeps_its_tasks_and_its_old_secret_is_refused(cli, ledger):
    old = cli("token", "create", "service", "write").stdout.strip()
    with serving(cli) as server:
        assert server.post("/api/v1/events", as_lines([told("lead")]), token=old).ok
        new = cli("token", "rotate", "service").stdout.strip()
        statuses = [
            server.post("/api/v1/events", as_lines([told("lead")]), token=it).status_code for it in (old, new)
        ]
    assert (statuses, len(ledger.trace("lead").revisions)) == ([401, 200], 2)
    cli("token", "revoke", "service")
    assert "revoked" in cli("token", "rotate", "service", status=2).stderr


def test_a_reviewer_confirms_in_the_browser_and_a_verdict_says_how_it_came(cli, ledger):
    tokens = {name: cli("token", "create", name, right).stdout.strip() for name, right in RIGHTS.items()}
    verdict = event(
        "result.reconciled", "task-a", result="a-result", verdict="applicable", author="human", person="Boss"
    )
    with serving(cli) as server:
        server.post("/api/v1/events", as_lines(session("a", "/a", [])), token=tokens["a"])
        (stored,) = server.post("/api/v1/events", as_lines([verdict]), token=tokens["b"]).json()
        (finding,) = (each.finding for each in ledger.audit().findings if each.rule == "foreign-entry")
        page, form = f"/review/findings/{finding}", {"entries": stored["position"], "reason": "I asked."}
        assert f"Confirm #{stored['position']}" in server.get(page, token=tokens["desk"]).text
        confirmation = event("entry.confirmed", "task-a", event=stored["id"], reason="Mine.")
        assert server.post("/api/v1/events", as_lines([confirmation]), token=tokens["b"]).status_code == 403
        for name, status in (("b", 403), ("reader", 403), ("desk", 200)):
            assert server.post(f"{page}/confirmation", form, token=tokens[name]).status_code == status
        assert "by Boss against revision 2 (not authenticated)" in " ".join(
            cli("trace", "task-a-child").stdout.split()
        )

        (answer,) = ledger.trace("task-a-child").results
        seen = [each.id for task in ("task-a", "task-a-child") for each in ledger.trace(task).revisions]
        form = {"verdict": "superseded", "reason": "No.", "seen": seen, "replaces": stored["position"]}
        shown = server.post(f"/review/results/{answer.position}", form, token=tokens["desk"]).text
    assert "authenticated as desk" in shown
    assert ledger.trace("task-a-child").results[0].reconciliation.authenticated

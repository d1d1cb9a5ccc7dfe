import pytest

import ledger as package
from ledger import (
    READ_ONLY,
    READ_WRITE,
    Authority,
    AuthorityWidened,
    Context,
    Contract,
    Definition,
    InvalidEvent,
    Ledger,
    NotFound,
    Restatement,
)


def test_every_public_name_can_be_imported():
    assert all(getattr(package, name) for name in package.__all__)


def test_a_spawn_keeps_its_whole_contract(ledger):
    terms = {
        "purpose": "A second opinion",
        "acceptance": "Names each bug",
        "contract": Contract(format="envelope", max_bytes=2000),
        "restatement": Restatement(goal="Find bugs", superseded=["Commas"], allowed_actions=["read"]),
        "review": True,
    }
    context = Context(choice="inherited", conversation_copied=True, files_shared=False, documents=["a.md"])
    definition = Definition(description="Reviews.", instructions="Be brief.")
    lead = ledger.task("lead", "Work.", label="v1", project="shop", person="dev")
    lead.revise("More.")
    child = lead.spawn(
        "reviewer", "Check.", context=context, authority=READ_ONLY, definition=definition, **terms
    )

    traced = ledger.trace(child)
    assert terms.items() <= vars(traced.spawn).items()
    assert (traced.context, traced.authority.declared, traced.definition) == (context, READ_ONLY, definition)
    assert (traced.parent, traced.spawn.parent_revision, traced.project) == (lead.id, 2, "shop")
    assert [revision.label for revision in ledger.trace(lead).revisions] == ["v1", None]


@pytest.mark.parametrize(
    ("parent", "narrower", "wider", "named"),
    [
        (READ_ONLY, READ_ONLY, READ_WRITE, "effect write"),
        ({"tools": ["git_*"]}, {"tools": ["git_log"]}, {"tools": ["*"]}, r"tool \*"),
        ({"denied_tools": ["rm"]}, {"tools": ["*"], "denied_tools": ["rm"]}, {"tools": ["*"]}, r"tool \*"),
        ({"write_paths": ["src"]}, {"write_paths": ["./src/a/"]}, {"write_paths": ["src/../x"]}, "writing"),
        ({"read_paths": ["/a"]}, {"read_paths": ["/a/b"]}, {"read_paths": ["/ab"]}, "reading /ab"),
        ({"read_paths": ["."]}, {"read_paths": ["b"]}, {"read_paths": ["../b"]}, "reading"),
        (
            {"permissions": {"x": "ask"}},
            {"permissions": {"x": "never"}},
            {"permissions": {"x": "always"}},
            "always",
        ),
        ({"denied_tools": ["*_delete"]}, {"tools": ["db_*_get"]}, {"tools": ["db_*"]}, "tool db_"),
        (
            {"permissions": {"*": "ask"}},
            {"permissions": {"x": "ask"}},
            {"permissions": {"*": "ask", "x": "always"}},
            "for x",
        ),
        (
            {"permissions": {"x": "never"}},
            {"permissions": {"*": "always", "x": "never"}},
            {"permissions": {"*": "always"}},
            "always",
        ),
        ({"write_paths": ["."]}, {"write_paths": ["a"]}, {"write_paths": ["~/.ssh"]}, "writing"),
        ({"write_paths": [".."]}, {"write_paths": ["../a"]}, {"write_paths": ["../../etc"]}, "writing"),
        ({"connectors": False}, {"connectors": False}, {"connectors": True}, "connectors"),
    ],
)
def test_a_spawn_that_widens_authority_raises_unless_asked_for(ledger, parent, narrower, wider, named):
    parent, narrower, wider = map(Authority.model_validate, (parent, narrower, wider))
    lead = ledger.task("lead", "Work.", authority=parent)
    lead.spawn("narrow", "Work.", context="fresh", authority=narrower)
    with pytest.raises(AuthorityWidened, match=named):
        lead.spawn("refused", "Work.", context="fresh", authority=wider)
    lead.spawn("wide", "Work.", context="fresh", authority=wider, allow_widening=True)
    children = ledger.trace(lead).children
    assert [(child.agent, child.authority.declared) for child in children] == [
        ("narrow", narrower),
        ("wide", wider),
    ]


def test_what_may_be_handed_on_is_separate_from_what_may_be_used(ledger):
    ledger.task("planner", "Plan.", authority=READ_ONLY, delegable=READ_WRITE).spawn(
        "writer", "Write.", context="fresh", authority=READ_WRITE
    )
    with pytest.raises(AuthorityWidened):
        ledger.task("writer", "Write.", authority=READ_WRITE, delegable=READ_ONLY).spawn(
            "helper", "Write.", context="fresh", authority=READ_WRITE
        )


@pytest.mark.parametrize("middle", [None, Authority(tools=["grep"])])
def test_authority_cannot_be_widened_through_a_silent_child_or_a_handover(ledger, middle):
    child = ledger.task("lead", "Work.", authority=READ_ONLY).spawn(
        "a", "Work.", context="fresh", authority=middle
    )
    for handle in (child, ledger.resume(child.handover())):
        with pytest.raises(AuthorityWidened):
            handle.spawn("b", "Work.", context="fresh", authority=READ_WRITE)


def test_an_empty_list_does_not_lift_a_ban(ledger):
    lead = ledger.task("lead", "Work.", authority=Authority(denied_tools=["bash"]))
    child = lead.spawn("a", "Work.", context="fresh", authority=Authority(denied_tools=[]))
    with pytest.raises(AuthorityWidened):
        child.spawn("b", "Work.", context="fresh", authority=Authority(tools=["bash"]))


def test_a_handover_must_come_from_this_ledger(ledger, tmp_path):
    with pytest.raises(NotFound, match="not a string from"):
        ledger.resume("lead")
    with pytest.raises(NotFound, match="not in this ledger"):
        ledger.resume(Ledger.open(tmp_path).task("lead", "Work.").handover())


@pytest.mark.parametrize(
    ("raised", "status"), [(ValueError("No."), "failed"), (KeyboardInterrupt(), "interrupted")]
)
def test_an_exception_ends_the_task_and_goes_on(ledger, raised, status):
    with pytest.raises(type(raised)), ledger.task("lead", "Work.") as lead:
        raise raised
    assert ledger.trace(lead).status == status


def test_leaving_the_block_does_not_overrule_an_end_recorded_elsewhere(ledger):
    with ledger.task("lead", "Work.") as lead, lead.spawn("child", "Work.", context="fresh") as child:
        ledger.resume(child.handover()).end("failed", "No quota.")
    assert (ledger.trace(lead).status, ledger.trace(child).status) == ("completed", "failed")


def test_a_result_can_name_the_earlier_revision_that_it_was_made_under(ledger):
    lead = ledger.task("lead", "Commas.")
    lead.revise("Tabs.")
    with pytest.raises(InvalidEvent, match="revisions 1 to 2, not 3"):
        lead.finish("Done.", revision=3)
    lead.finish("Done.", revision=1)
    assert [answer.late for answer in ledger.trace(lead).results] == [True]


def test_tokens_are_recorded(ledger):
    ledger.task("lead", "Work.").usage(input_tokens=7, output_tokens=2)
    assert ledger.entry(2)["entry"].items() >= {"input_tokens": 7, "output_tokens": 2}.items()


def test_a_bad_argument_names_its_field_and_records_nothing(ledger):
    lead = ledger.task("lead", "Work.")
    with pytest.raises(InvalidEvent, match=r"choice: .*'fresh', 'inherited'"):
        lead.spawn("child", "Work.", context="fork")
    assert len(ledger.tasks()) == 1


def test_the_project_is_the_working_directory_unless_given_or_gone(ledger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ledger.task("here", "Work.").spawn("child", "Help.", context="fresh")
    ledger.task("given", "Work.", project="/shop")
    tmp_path.rmdir()
    ledger.task("gone", "Work.")
    monkeypatch.chdir(ledger.home)
    projects = {task.agent: task.project for task in ledger.tasks()}
    assert projects == {"here": str(tmp_path), "child": str(tmp_path), "given": "/shop", "gone": None}


def test_a_child_knows_the_parents_revision_that_its_envelope_reports(ledger):
    lead = ledger.task("lead", "Commas.")
    lead.revise("Tabs.")
    child = lead.spawn("child", "Check.", context="fresh")
    worker = ledger.resume(child.handover())
    assert (lead.parent_revision, child.revision, child.parent_revision) == (None, 1, 2)
    lead.revise("Pipes.")
    child.revise("Hurry.", author="human")
    assert child.parent_revision == 2
    child.revise("Check pipes.")
    assert (child.parent_revision, worker.parent_revision) == (3, 2)
    lead.accept(child.finish(package.Envelope(assessment="Fine.", revision=child.parent_revision)))

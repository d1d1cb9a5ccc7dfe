"""Spans get a project, and the policy gives a framework's tools their effects and targets."""

import json

import pytest

from ledger import InvalidSettings
from support.spans import TRACE, agent, send, tool

POLICY = """
[tools."save*"]
effect = "write"
targets = ["path", "also"]

[tools.save_nothing]
effect = "read"

[tools.touch]
effect = "Write"
targets = "path"
"""
CONFINED = {"ledger.authority.write_paths": ["docs"], "ledger.project": "/srv/shop"}


def call(name, arguments, **more):
    attributes = {"gen_ai.tool.call.arguments": json.dumps(arguments), **more}
    return [agent(1, None, 0, 9, "lead", "Go.", more=CONFINED), tool(2, 1, 1, 2, name, more=attributes)]


@pytest.mark.parametrize(
    ("resource", "attributes", "project"),
    [
        ({"service.name": "shop"}, {}, "shop"),
        ({"service.name": "shop", "ledger.project": "/srv/shop"}, {}, "/srv/shop"),
        ({"ledger.project": "/srv/shop"}, {"ledger.project": "/srv/till"}, "/srv/till"),
        ({"service.name": "unknown_service:python"}, {}, None),
    ],
)
def test_the_project(ledger, resource, attributes, project):
    send(ledger, agent(1, None, 0, 9, "lead", more=attributes, resource=resource))
    assert ledger.trace(TRACE).project == project


@pytest.mark.parametrize(
    ("spans", "effect", "targets"),
    [
        (call("save_as", {"path": "a", "also": ["b", "c"], "text": "d"}), "write", ["a", "b", "c"]),
        (call("save_as", {"path": 7}), "write", None),
        (call("touch", {"path": [None, "", {"a": "b"}]}), "write", None),
        (call("touch", ["a", "the text"]), "write", None),
        (
            call("touch", None, **{"gen_ai.tool.call.arguments": '{"path": "a", "text": "cut sho'}),
            "write",
            None,
        ),
        (call("save_nothing", {"path": "a"}), "read", None),
        (call("touch", None, **{"gen_ai.tool.call.arguments": "a"}), "write", ["a"]),
        (call("touch", {"path": "a"}, **{"ledger.effect": "read", "ledger.targets": "b"}), "read", ["b"]),
        (call("unsaved", {"path": "a"}), "unknown", None),
    ],
)
def test_the_policy_fills_in_what_a_call_lacks(ledger, spans, effect, targets):
    send(ledger, *spans)
    (ledger.home / "policy.toml").write_text(POLICY)
    assert ledger.connect().sql("SELECT effect, targets FROM tool_calls").fetchall() == [(effect, targets)]


def test_the_rules_then_check_calls_that_were_recorded_earlier(ledger, cli, tmp_path):
    def rules(**options):
        return [finding.rule for finding in ledger.audit(**options).findings]

    send(ledger, *call("save", {"path": "src/cart.py"}))
    (tmp_path / "policy.toml").write_text(POLICY)
    assert (rules(), rules(policy=tmp_path / "policy.toml")) == ([], ["call-outside-authority"])
    (ledger.home / "policy.toml").write_text(POLICY)
    assert rules() == ["call-outside-authority"]
    assert [each["tool"] for each in cli.json("why", "/srv/shop/src/cart.py")["writes"]] == ["save"]
    assert ledger.verify().intact


def test_an_unknown_effect_is_named(ledger):
    send(ledger, *call("save", {}))
    (ledger.home / "policy.toml").write_text('[tools.save]\neffect = "writes"\n')
    with pytest.raises(InvalidSettings, match=r"tools\.save\.effect"):
        ledger.audit()

import io

from prov.model import ProvActivity, ProvAgent, ProvDelegation, ProvDerivation, ProvDocument, ProvElement

from ledger.chain.scope import Scope
from ledger.exports.prov import write_prov
from ledger.exports.selection import Selection
from support.events import append


def document_of(ledger):
    stream = io.BytesIO()
    write_prov(Selection(ledger._log, Scope()), stream, content=True)
    return ProvDocument.deserialize(content=stream.getvalue().decode())


def test_a_late_result_derives_from_the_instructions_of_its_whole_chain(cli, demo):
    [tester] = demo.tasks(agent="tester")
    written = cli("export", "prov", tester.task, "--content", "--home", demo.home).stdout
    document = ProvDocument.deserialize(content=written)
    [result] = document.get_record(f"event:{demo.trace(tester.task).results[0].result}")
    assert result.get_attribute("ledger:late") == {True}
    assert result.get_attribute("ledger:verdict") == {"superseded"}
    assert result.get_asserted_types() == {document.valid_qualified_name("ledger:Result")}
    origins = [
        each.args[1] for each in document.get_records(ProvDerivation) if each.args[0] == result.identifier
    ]
    assert [document.get_record(origin)[0].value for origin in origins] == [
        {"Test the edge cases of comma-separated input."},
        {"Review the parser. The input is comma-separated."},
    ]
    [delegation] = document.get_records(ProvDelegation)
    assert [agent.localpart for agent in delegation.args[:2]] == [tester.task, tester.parent]


def test_real_sessions_name_nothing_that_is_not_declared(corpus):
    document = document_of(corpus)
    declared = {element.identifier for element in document.get_records(ProvElement)}
    relations = (record for record in document.get_records() if record.is_relation())
    assert {name for relation in relations for name in relation.args[:2] if name} <= declared
    assert len(list(document.get_records(ProvAgent))) == len(corpus.tasks())


def test_an_empty_ledger_and_odd_ids_give_valid_documents(ledger):
    assert not document_of(ledger).records
    append(ledger, {"kind": "task.started", "task": "a:b/c#d", "time": None})
    [activity] = document_of(ledger).get_records(ProvActivity)
    assert activity.identifier.uri == "urn:delegation-ledger:task:a%3Ab%2Fc%23d"

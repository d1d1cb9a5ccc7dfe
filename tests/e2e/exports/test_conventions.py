"""Our spans against the GenAI conventions for `invoke_agent` in one process, and for `execute_tool`.

The names come from the conventions' package. It has no requirement levels, so those are restated here from
model/gen-ai/spans.yaml and the messages' schemas in open-telemetry/semantic-conventions-genai.
"""

import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE

from ledger import Ledger
from support.collectors import over_http
from support.events import append

INVOKE_AGENT = gen_ai.GenAiOperationNameValues.INVOKE_AGENT.value
EXECUTE_TOOL = gen_ai.GenAiOperationNameValues.EXECUTE_TOOL.value


@pytest.fixture(scope="module")
def sent(corpus, tmp_path_factory):
    """The spans of real sessions, and of a task that fails, one with only a role, and one with no name."""
    with Ledger.open(tmp_path_factory.mktemp("odd") / "home") as ledger, over_http() as collector:
        lead = ledger.task("lead", "Work.")
        with lead.tool("bash") as call:
            call.deny("Not here.")
        lead.end("failed", "Out of tokens.")
        append(
            ledger,
            {"kind": "task.started", "task": "cast", "role": "explorer", "model": "small"},
            {"kind": "task.started", "task": "nameless"},
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("os.environ", {})  # This runs before `no_telemetry_settings`.
            collector.take(ledger, content=True)
            collector.take(corpus, content=True)
    return collector


@pytest.fixture(scope="module")
def spans(sent):
    return sent.spans


def of_operation(spans, operation):
    found = [span for span in spans if span.name.split()[0] == operation]
    assert found
    return found


@pytest.mark.parametrize(
    ("operation", "subject"),
    [(INVOKE_AGENT, gen_ai.GEN_AI_AGENT_NAME), (EXECUTE_TOOL, gen_ai.GEN_AI_TOOL_NAME)],
)
def test_a_span_is_named_after_its_attributes(spans, operation, subject):
    for span in of_operation(spans, operation):
        parts = span.attributes[gen_ai.GEN_AI_OPERATION_NAME], span.attributes.get(subject)
        assert span.name == " ".join(filter(None, parts))
    assert all(span.attributes[gen_ai.GEN_AI_TOOL_NAME] for span in of_operation(spans, EXECUTE_TOOL))


def test_what_is_known_is_sent_and_nothing_is_made_up(spans):
    turns = {span.attributes["ledger.task"]: span for span in of_operation(spans, INVOKE_AGENT)}
    assert turns["cast"].attributes[gen_ai.GEN_AI_AGENT_NAME] == "explorer"
    assert turns["cast"].attributes[gen_ai.GEN_AI_REQUEST_MODEL] == "small"
    assert {name for name in turns["nameless"].attributes if name.startswith("gen_ai.")} == {
        gen_ai.GEN_AI_OPERATION_NAME,
        gen_ai.GEN_AI_CONVERSATION_ID,
    }


def test_spans_are_internal_since_a_client_span_must_name_a_provider(sent):
    resources = (
        each for body in sent.bodies for each in ExportTraceServiceRequest.FromString(body).resource_spans
    )
    kinds = {span.kind for resource in resources for scope in resource.scope_spans for span in scope.spans}
    assert kinds == {Span.SPAN_KIND_INTERNAL}


def test_exactly_the_failed_spans_have_an_error_type(spans):
    assert all((span.status == "error") == (ERROR_TYPE in span.attributes) for span in spans)
    assert {span.attributes.get(ERROR_TYPE) for span in spans} == {None, "failed", "error", "denied"}


def test_every_attribute_is_the_conventions_or_our_own(spans):
    defined = {value for name, value in vars(gen_ai).items() if name.startswith("GEN_AI_")} | {ERROR_TYPE}
    assert {name for span in spans for name in span.attributes if not name.startswith("ledger.")} <= defined


@pytest.mark.parametrize(
    ("attribute", "role"),
    [(gen_ai.GEN_AI_INPUT_MESSAGES, "user"), (gen_ai.GEN_AI_OUTPUT_MESSAGES, "assistant")],
)
def test_messages_have_a_role_and_typed_parts(spans, attribute, role):
    messages = [message for span in spans for message in json.loads(span.attributes.get(attribute, "[]"))]
    assert {message["role"] for message in messages} == {role}
    parts = {(part["type"], type(part["content"])) for message in messages for part in message["parts"]}
    assert parts == {("text", str)}

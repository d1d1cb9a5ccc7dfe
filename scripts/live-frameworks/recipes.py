"""The recipes of docs/guides/frameworks.md: what each installs and sets, and how it spells a tool call."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from story import Call

PROGRAMS = Path(__file__).resolve().parent / "programs"

_EXPORTER = "opentelemetry-exporter-otlp-proto-http==1.46.2"


@dataclass(frozen=True)
class Recipe:
    """One way to make one framework export to `ledger serve`."""

    heading: str
    """Its section in the manual."""
    program: str
    pins: str
    clients: str = ""
    """The further packages with which the program reaches the scripted model."""
    variables: dict[str, str] = field(default_factory=dict)
    as_sent: Callable[[Call], Call] = lambda call: call

    @property
    def is_node(self) -> bool:
        return self.program.endswith(".mjs")


def _without_argument_name(call: Call) -> Call:
    return call._replace(arguments=next(iter(call.arguments.values()), None))


def _with_output_in_result(call: Call) -> Call:
    return call._replace(output=json.dumps({"result": call.output}))


def _without_empty_arguments(call: Call) -> Call:
    return call._replace(arguments=call.arguments or None)


RECIPES = {
    "pydantic-ai": Recipe(
        "pydantic-ai",
        "with_pydantic_ai.py",
        f"pydantic-ai-slim==2.82.0 {_EXPORTER}",
        clients="pydantic-ai-slim[openai]",
    ),
    "openai-agents": Recipe(
        "OpenAI Agents",
        "with_openai_agents.py",
        f"openai-agents==0.30.0 openinference-instrumentation-openai-agents==2.6.0 {_EXPORTER}",
    ),
    "langgraph-openinference": Recipe(
        "LangGraph with OpenInference",
        "with_langgraph_openinference.py",
        f"langchain==1.7.1 langgraph==1.3.6 openinference-instrumentation-langchain==0.1.90 {_EXPORTER}",
        clients="langchain-openai==1.8.11",
        as_sent=_without_argument_name,
    ),
    "langgraph-openllmetry": Recipe(
        "LangGraph with OpenLLMetry",
        "with_langgraph_openllmetry.py",
        "langchain==1.7.1 langgraph==1.3.6 traceloop-sdk==0.62.4",
        clients="langchain-openai==1.8.11",
    ),
    "strands": Recipe(
        "Strands Agents", "with_strands.py", "strands-agents[otel]==1.70.0", clients="strands-agents[openai]"
    ),
    "google-adk": Recipe(
        "Google ADK",
        "with_adk.py",
        "google-adk==2.17.1 opentelemetry-exporter-otlp-proto-http==1.45.2",
        variables={
            "OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost:4318",
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
        },
        as_sent=_with_output_in_result,
    ),
    "agent-framework": Recipe(
        "Microsoft Agent Framework",
        "with_agent_framework.py",
        "agent-framework-core==1.26.0 opentelemetry-exporter-otlp-proto-grpc==1.45.2",
        clients="agent-framework-openai==1.18.2",
        variables={"OTEL_EXPORTER_OTLP_ENDPOINT": "http://localhost:4317", "ENABLE_SENSITIVE_DATA": "true"},
        as_sent=_without_empty_arguments,
    ),
    "smolagents": Recipe(
        "smolagents",
        "with_smolagents.py",
        f"smolagents==1.26.0 openinference-instrumentation-smolagents==0.1.43 {_EXPORTER}",
        clients="smolagents[openai]",
    ),
    "crewai": Recipe(
        "CrewAI",
        "with_crewai.py",
        f"crewai==1.15.44 openinference-instrumentation-crewai==1.1.21 {_EXPORTER}",
        variables={"CREWAI_DISABLE_TELEMETRY": "true"},
    ),
    "vercel-6": Recipe(
        "Vercel AI SDK 6",
        "with_vercel_6.mjs",
        "ai@6.0.347 @opentelemetry/sdk-node@0.223.3",
        clients="@ai-sdk/openai-compatible@2.0.92 zod@4.6.7",
    ),
    "vercel-7": Recipe(
        "Vercel AI SDK 7",
        "with_vercel_7.mjs",
        "ai@7.1.5 @ai-sdk/otel@1.0.185 @opentelemetry/sdk-node@0.223.3",
        clients="@ai-sdk/openai-compatible@3.0.103 zod@4.6.7",
    ),
}

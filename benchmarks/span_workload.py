"""Traces of 50 spans of about 500 bytes, in OpenInference's dialect, which all three servers read.

In each, a lead agent delegates twice through a tool, and the three agents make 45 other tool calls.
"""

from random import Random

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.prose import Prose

SPANS_PER_TRACE = 50
_TRACES_PER_REQUEST = 10
_CALLS_PER_AGENT = 15


def requests_for(traces: int, seed: int, now: int) -> tuple[list[bytes], list[str]]:
    """The bodies, and the ids of their traces. `now` is in nanoseconds."""
    random = Random(seed)
    prose, bodies, ids = Prose(random), [], []
    for _ in range(traces // _TRACES_PER_REQUEST):
        made = [_Trace(random, prose, now) for _ in range(_TRACES_PER_REQUEST)]
        ids += [trace.id.hex() for trace in made]
        resource = {"attributes": _attributes({"service.name": "bench"})}
        scope = {"spans": [span for trace in made for span in trace.spans]}
        request = ExportTraceServiceRequest(resource_spans=[{"resource": resource, "scope_spans": [scope]}])
        bodies.append(request.SerializeToString())
    return bodies, ids


class _Trace:
    def __init__(self, random: Random, prose: Prose, now: int) -> None:
        self.id, self.spans = random.randbytes(16), []
        self._random, self._prose, self._clock = random, prose, now
        self._agent("lead", b"", prose(160), delegates_to=("searcher", "reviewer"))

    def _agent(self, name: str, parent: bytes, brief: str, delegates_to: tuple[str, ...] = ()) -> str:
        own, start = self._random.randbytes(8), self._tick()
        for _ in range(_CALLS_PER_AGENT):
            call = self._random.randbytes(8)
            self._end(call, own, self._tick(), "TOOL", "read_file", self._prose(160), self._prose(160))
        for child in delegates_to:
            call, asked, words = self._random.randbytes(8), self._tick(), self._prose(160)
            self._end(call, own, asked, "TOOL", f"ask_{child}", words, self._agent(child, call, words))
        self._end(own, parent, start, "AGENT", name, brief, answer := self._prose(160))
        return answer

    def _end(
        self, span: bytes, parent: bytes, start: int, kind: str, name: str, given: str, output: str
    ) -> None:
        said = {"openinference.span.kind": kind, f"{kind.lower()}.name": name}
        self.spans.append(
            {
                "trace_id": self.id,
                "span_id": span,
                "parent_span_id": parent,
                "name": name,
                "kind": 1,
                "start_time_unix_nano": start,
                "end_time_unix_nano": self._tick(),
                "status": {"code": 1},
                "attributes": _attributes(said | {"input.value": given, "output.value": output}),
            }
        )

    def _tick(self) -> int:
        self._clock += 1_000_000
        return self._clock


def _attributes(values: dict[str, str]) -> list[dict[str, object]]:
    return [{"key": key, "value": {"string_value": value}} for key, value in values.items()]

"""The recorder inside an application's traces, and outside any."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import get_current_span

from support.manual import ROOT

tracer = TracerProvider().get_tracer("application")


def ids(span):
    context = span.get_span_context()
    return f"{context.trace_id:032x}", f"{context.span_id:016x}"


def test_a_task_is_exported_below_the_span_that_it_began_in(ledger, collector):
    with tracer.start_as_current_span("request") as request:
        lead = ledger.task("lead", "Work.")
    lead.spawn("near", "Help.", context="fresh")
    with tracer.start_as_current_span("job") as job:
        lead.spawn("far", "Help.", context="fresh")
    collector.take(ledger)
    [top], [near], [far] = (collector.named(f"invoke_agent {name}") for name in ("lead", "near", "far"))
    assert (top.trace_id, top.parent_id) == ids(request)
    assert (near.trace_id, near.parent_id) == (top.trace_id, top.span_id)
    assert (far.trace_id, far.parent_id) == ids(job)
    assert [link.span_id for link in far.links] == [top.span_id]


def test_a_handed_over_task_continues_the_trace_only_inside_its_block(ledger):
    with tracer.start_as_current_span("request") as request:
        handover = ledger.task("lead", "Work.").spawn("worker", "Help.", context="fresh").handover()

    async def work():
        async with ledger.resume(handover) as worker:
            span = tracer.start_span("own work")
        return worker.spawn("helper", "Help.", context="fresh"), span, get_current_span()

    with ThreadPoolExecutor(1) as thread:
        helper, inside, afterwards = thread.submit(asyncio.run, work()).result()
    assert inside.is_recording()
    assert inside.parent.span_id == request.get_span_context().span_id
    assert not afterwards.get_span_context().is_valid
    with ledger.connect() as views:
        recorded = views.execute(
            "SELECT trace_id, span_id FROM events WHERE task = ? AND number = 1", [helper.id]
        )
        assert recorded.fetchall() == [ids(request)]


def test_the_example_catches_a_late_result_without_loading_opentelemetry(cli, ledger):
    example = ROOT / "examples/recorder.py"
    program = (
        f"import runpy, sys; runpy.run_path({str(example)!r}); assert 'opentelemetry' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], env=cli.environment, text=True)
    assert "the result of reviewer is late" in printed
    [answer] = ledger.trace(printed.split()[-1]).results
    assert (answer.late, answer.verdict) == (True, "superseded")

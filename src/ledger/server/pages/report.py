"""The report: its form, and the document that the form leads to."""

from functools import partial
from http import HTTPStatus

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from ledger.api.ledger import Ledger
from ledger.audit.report.clauses import framework_titles
from ledger.audit.report.gathering import Report, content_policy
from ledger.entry_fields import from_microseconds
from ledger.errors import InvalidQuery, NotFound
from ledger.integrity.reporting import with_damage, with_verification
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.server.pages.integrity import last_verification
from ledger.server.pages.report_form import ReportForm
from ledger.server.pages.request_context import Reader, RequestContext
from ledger.server.pages.shell import HEADERS, attachment, page
from ledger.server.service import LONG_WORK, Service, TheService

router = APIRouter()

_FORMATS = ("page", "html", "markdown", "json")


@router.get("/report")
async def report(ctx: Reader, service: TheService) -> Response:
    """The form, or with any parameter the document."""
    form = ReportForm.of(ctx.request.query_params)
    if not ctx.request.query_params:
        return await _form_page(ctx, service, form)
    try:
        return await _document(service, form)
    except (InvalidQuery, NotFound) as problem:
        return await _form_page(ctx, service, form, problem)


async def _form_page(
    ctx: RequestContext, service: Service, form: ReportForm, problem: Exception | None = None
) -> Response:
    recorded = await service.whole_log.run(
        partial(read_under_any_policy, engine=service.whole_log.engine, question=_on_record)
    )
    status = HTTPStatus.NOT_FOUND if isinstance(problem, NotFound) else HTTPStatus.BAD_REQUEST
    return page(
        ctx,
        "report-form.html.jinja",
        styles=["lists.css", "report-form.css"],
        status=status if problem else HTTPStatus.OK,
        form=form,
        problem=problem and str(problem),
        frameworks=framework_titles(),
        verification=last_verification(service),
        recorded=recorded,
    )


def _on_record(model: ReadModel) -> dict[str, object]:
    """What the form offers to choose from."""
    model.refresh()
    first, last = map(from_microseconds, model.rows("SELECT min(active_from), max(active_at) FROM tasks")[0])
    return {"first": first, "last": last} | {
        name: model.column(f"SELECT DISTINCT {name} FROM tasks WHERE {name} != '' ORDER BY 1")
        for name in ("project", "runtime")
    }


async def _document(service: Service, form: ReportForm) -> Response:
    scope, full, chosen = form.scope(), form.is_full(), form.typed["format"] or "html"
    if chosen not in _FORMATS:
        raise InvalidQuery(f"there is no format “{chosen:.80}”. Choose from {', '.join(_FORMATS)}")

    def write(ledger: Ledger) -> Response:
        verified = last_verification(service)
        made = ledger.report(**vars(scope), frameworks=form.frameworks)
        if verified:
            made = with_verification(made, verified.report, verified.began_at)
        elif service.damage:
            made = with_damage(made, service.damage)
        return _response(made, chosen, full=full)

    return await service.whole_log.call(write, time_limit=LONG_WORK)


def _response(made: Report, chosen: str, *, full: bool) -> Response:
    name = f"report-{made.made_at:%Y-%m-%d}"
    match chosen:
        case "page":
            policy = {"Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'"}
            return HTMLResponse(made.as_html(full=full), headers=HEADERS | policy)
        case "markdown":
            return attachment(made.as_markdown(full=full).encode(), f"{name}.md", "text/markdown")
        case "json":
            return attachment(made.as_json().encode(), f"{name}.json", "application/json")
    return attachment(made.as_html(full=full).encode(), f"{name}.html", "text/html")

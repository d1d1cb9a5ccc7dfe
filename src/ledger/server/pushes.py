"""Takes what `ledger push` sends. Only that command speaks this route, so it is not in the API's schema."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from ledger.config.settings import Settings
from ledger.errors import InvalidEvent
from ledger.events.parsing import explain, parse_json
from ledger.replication.protocol import Batch, Receipt
from ledger.replication.receiver import receive
from ledger.server.access import Writer
from ledger.server.body_limits import check_field_count
from ledger.server.refusals import Refusal
from ledger.server.service import TheService
from ledger.store import ConcurrencyConflict, Log

router = APIRouter(prefix="/api/v1", include_in_schema=False)


@router.post("/pushes")
async def pushes(request: Request, service: TheService, caller: Writer) -> Response:
    async with service.bodies.held(request) as body:

        def store(log: Log) -> Receipt:
            check_field_count(body, service.bodies.limit)
            try:
                outcomes, redacted, mark = receive(log, _batch(body), caller.writer)
            except ConcurrencyConflict as error:
                raise Refusal(HTTPStatus.PRECONDITION_FAILED, str(error)) from None
            service.contacts.save()
            return Receipt(
                device=caller.token.name if caller.token else None,
                mark=mark,
                max_body=service.bodies.limit,
                redacted=redacted,
                outcomes=outcomes,
                takes_originals=Settings.load(log.home).keeps_originals,
            )

        receipt = await service.writing.run(store)
    return Response(receipt.model_dump_json(), media_type="application/json")


def _batch(body: bytes) -> Batch:
    try:
        return Batch.model_validate(parse_json(body.decode()))
    except UnicodeDecodeError:
        raise InvalidEvent("the body is not UTF-8") from None
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None

"""The overview's chart of delegations over time."""

from contextlib import closing

from ledger.audit.report.figures import Interval
from ledger.chain import duck
from ledger.chain.queries import query
from ledger.readmodel.model import ReadModel

_MOMENTS = """
    SELECT json_group_array(json_object('time', time, 'kind', kind)) FROM (
        SELECT time, kind FROM moments WHERE kind != ''
        UNION ALL SELECT min(time), '' FROM moments JOIN tasks USING (task)
        UNION ALL SELECT max(time), '' FROM moments JOIN tasks USING (task)
    )
"""
_AS_REPORTED_ENTRIES = """
    CREATE TABLE reported_entries AS
    SELECT make_timestamp(unnest.time) AS time, unnest.kind, true AS is_work
    FROM unnest(from_json(?, '[{"time": "BIGINT", "kind": "VARCHAR"}]'))
"""


def activity(model: ReadModel) -> list[Interval]:
    model.refresh()
    with closing(duck.connect(threads=1)) as connection:
        connection.execute(_AS_REPORTED_ENTRIES, model.column(_MOMENTS))
        return [Interval(**row) for row in duck.rows(connection, query("report/activity"))]

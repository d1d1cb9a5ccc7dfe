-- Where each event that stands is in its task's own order. Neither the clock nor arrival decides that
-- order, unless the source gave no `order` at all.
WITH unordered AS (
    -- Spans that join a recorder's task come later than its own events. They stand among those by their time.
    SELECT position, if(is_span, time, max(time) FILTER (NOT is_span) OVER so_far) AS moment
    FROM (SELECT position, task, number, time, is_from_span(writer) AND time IS NOT NULL AS is_span FROM events WHERE "order" IS NULL)
    WHERE task IN (SELECT task FROM events WHERE "order" IS NULL AND is_from_span(writer))
    WINDOW so_far AS (PARTITION BY task ORDER BY number)
),
placed AS (
    SELECT
        position, task, coalesce(corrects, id) AS id, kind, revision, "order" IS NOT NULL AS is_placed,
        row_number() OVER own_order AS step,
        nullif(count(*) FILTER (kind = 'task.revised') OVER own_order, 0) AS in_force_here
    FROM events
    LEFT JOIN unordered USING (position)
    -- A correction withdraws what earlier editions of a reader read. A retraction without an edition withdraws all.
    ANTI JOIN (
        SELECT task, if(kind = 'event.retracted', event, corrects) AS event, edition
        FROM events
        WHERE kind = 'event.retracted' OR corrects IS NOT NULL
    ) AS later
        ON later.task = events.task
        AND later.event = coalesce(events.corrects, events.id)
        AND coalesce(later.edition > coalesce(events.edition, 1), true)
    WINDOW own_order AS (
        PARTITION BY task
        ORDER BY "order" NULLS LAST, moment NULLS FIRST, if("order" IS NULL, number, NULL), coalesce(corrects, id)
        ROWS UNBOUNDED PRECEDING
    )
)
SELECT
    placed.position, placed.id, placed.step, placed.is_placed, placed.in_force_here,
    -- The number of the revision that the agent acted under. If the event names one that has not
    -- arrived, it is unknown.
    if(placed.revision IS NULL, placed.in_force_here, named.in_force_here) AS revision
FROM placed
LEFT JOIN (FROM placed WHERE kind = 'task.revised') AS named ON named.id = placed.revision AND named.task = placed.task

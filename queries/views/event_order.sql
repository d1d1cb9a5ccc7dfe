-- Where each event that stands is in its task's own order. Neither the clock nor arrival decides that
-- order, unless the source gave no `order` at all.
-- needs: unconfirmed
WITH arrived AS (
    -- An export gives an event that has no order one that begins with the largest integer, and ends with its number.
    SELECT
        position, task, id, corrects, edition, kind, revision, number, time, by_time, "order",
        if("order"[1] = 9_007_199_254_740_991, "order"[:1], "order") AS stated
    FROM events ANTI JOIN unconfirmed USING (position)
),
moments AS (
    -- Spans that join a recorder's task arrive after its own events. They stand among those by their time.
    SELECT position, if(by_time, time, max(time) FILTER (by_time IS NOT true) OVER so_far) AS moment
    FROM arrived
    WHERE task IN (SELECT task FROM events WHERE by_time)
    WINDOW so_far AS (PARTITION BY task, stated ORDER BY "order", number)
),
placed AS (
    SELECT
        position, task, coalesce(corrects, id) AS id, kind, revision, "order" IS NOT NULL AS is_placed,
        row_number() OVER own_order AS step,
        nullif(count(*) FILTER (kind = 'task.revised') OVER own_order, 0) AS in_force_here
    FROM arrived AS events
    LEFT JOIN moments USING (position)
    -- A correction retracts what earlier editions of a reader read. A retraction without an edition retracts all.
    ANTI JOIN (
        SELECT task, if(kind = 'event.retracted', event, corrects) AS event, edition
        FROM events ANTI JOIN unconfirmed USING (position)
        WHERE kind = 'event.retracted' OR corrects IS NOT NULL
    ) AS later
        ON later.task = events.task
        AND later.event = coalesce(events.corrects, events.id)
        AND coalesce(later.edition > coalesce(events.edition, 1), true)
    WINDOW own_order AS (
        PARTITION BY task
        ORDER BY stated NULLS LAST, moment NULLS FIRST, "order", if("order" IS NULL, number, NULL), coalesce(corrects, id)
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

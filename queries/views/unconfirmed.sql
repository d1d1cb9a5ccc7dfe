-- The entries that reach into another writer's record, and that no confirmation stands for. They count for nothing.
WITH said AS MATERIALIZED (
    SELECT position, id, kind, task, event, recorded, writer, needs_confirmation IS true AS waits
    FROM events
    WHERE needs_confirmation OR kind IN ('entry.confirmed', 'event.retracted')
),
confirmations AS (
    SELECT task, event AS id
    FROM said
    ANTI JOIN (SELECT task, event AS id FROM said WHERE kind = 'event.retracted' AND NOT waits) USING (task, id)
    WHERE kind = 'entry.confirmed' AND NOT waits
)
SELECT position, task, kind, writer, recorded FROM said ANTI JOIN confirmations USING (task, id) WHERE waits

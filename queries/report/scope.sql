-- What the other queries of a report count from.

-- A number with its name and its caption, and the whole that it is a part of, if any.
CREATE MACRO figure(name, caption, value, total := NULL) AS
    {name: name, caption: caption, value: coalesce(value, 0)::HUGEINT, total: total::BIGINT};

CREATE VIEW reported_tasks AS FROM tasks SEMI JOIN (FROM scope WHERE active) USING (task);

-- The entries in scope that stand. As with findings, the task's time stands in for a missing one.
CREATE VIEW reported_entries AS
SELECT timeline.*, is_agents_work(kind, after_the_fact) AS is_work
FROM timeline JOIN scope USING (task) JOIN tasks USING (task)
WHERE in_period(coalesce(timeline.time, tasks.updated_at, timeline.recorded), since, until);

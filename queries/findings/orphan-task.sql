-- severity: low
-- meaning: A task names a parent, but the log has no record of that delegation. Who asked for the work, and with
--   which authority, is unknown.
-- advice: Import the parent's log too, or have the parent record its `task.spawned`.
-- details: While both tasks are still running, the record may yet come, and the task does not count.
-- unchecked: A helper that the runtime started by itself.
SELECT
    tasks.task,
    CASE
        WHEN spawns.child IS NOT NULL THEN false
        WHEN parent.recorded_at IS NULL THEN true
        -- A parent's log that cannot show the task's answers arriving need not show its start either.
        WHEN tasks.task NOT IN (SELECT task FROM timeline WHERE NOT delivery_tracked) THEN true
    END AS violated,
    [coalesce(tasks.position, (SELECT min(position) FROM timeline WHERE timeline.task = tasks.task))] AS entries,
    format(
        'Its parent {} {}.',
        parent.task, if(parent.recorded_at IS NULL, 'is not in the log', 'has no record of starting it')
    ) AS detail
FROM tasks
JOIN tasks AS parent ON parent.task = tasks.parent
LEFT JOIN spawns ON spawns.child = tasks.task
WHERE spawns.child IS NOT NULL OR tasks.status != 'running' OR parent.status != 'running'

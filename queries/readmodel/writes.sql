-- The rows of `writes` to store, with what naming and dating a finding takes.
SELECT
    task, position AS call, coalesce(file, '') AS file,
    to_json(struct_insert(writes, id := called.id, recorded := called.recorded, updated_at := tasks.updated_at)) AS fact
FROM writes
JOIN (SELECT position, id, recorded FROM timeline) AS called USING (position)
JOIN tasks USING (task)

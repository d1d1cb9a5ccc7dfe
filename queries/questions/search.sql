-- The entries that hold $text, in any case, newest first. Each comes once, with the first passage that does.
WITH passages AS (
    SELECT position, 'instructions' AS found_in, 0 AS place, instructions AS text FROM revisions
    UNION ALL
    SELECT position, 'call', place, text FROM argument_texts($text)
    UNION ALL
    SELECT position, 'call', NULL, unnest(targets) FROM events WHERE kind = 'tool.called'
    UNION ALL
    SELECT position, 'answer', place, part
    FROM results, unnest(flatten([
        [results.text, envelope.assessment, envelope.artifact_revision, envelope.revision],
        envelope.findings, envelope.checks, envelope.open_questions,
        flatten([[cited.name, cited.locator, cited.uri, cited.digest] FOR cited IN envelope.evidence])
    ])) WITH ORDINALITY AS parts(part, place)
),
hits AS (
    SELECT *, instr(upper(text), upper($text)) AS start
    FROM passages
    WHERE start > 0
    QUALIFY row_number() OVER (PARTITION BY position ORDER BY place, text) = 1
)
SELECT
    task, tasks.agent, found_in, entry.tool, hits.position, entry.time,
    if(start > 31, '…', '')
        || hits.text[greatest(start - 30, 1):start + length($text) + 79]
        || if(length(hits.text) >= start + length($text) + 80, '…', '') AS snippet,
    count(*) OVER () AS total
FROM hits
JOIN timeline AS entry USING (position)
JOIN tasks USING (task)
JOIN scope USING (task)
WHERE in_period(coalesce(entry.time, entry.recorded), since, until)
ORDER BY coalesce(entry.time, entry.recorded) DESC, task, entry.step DESC
LIMIT $limit

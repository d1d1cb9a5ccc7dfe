-- Every verdict that counts and every acceptance, once for each task in the result's chain, with the
-- revision of that task that it was made against. Null where it names none.
-- needs: links, observed_revisions, timeline
SELECT
    judged.result, judged.task, judged.position, judged.step, judged.time, judged.kind, judged.verdict, judged.author,
    -- One that is added to an imported task, as through MCP, stands after all that the source has ordered.
    NOT judged.is_placed AND judged.task IN (SELECT task FROM timeline WHERE is_placed) AS is_out_of_order,
    links.task AS link,
    if(judged.task = links.task, judged.revision, named.revision) AS against
FROM timeline AS judged
JOIN links USING (result)
LEFT JOIN observed_revisions AS named ON named.position = judged.position AND named.task = links.task
WHERE judged.kind = 'result.accepted'
    -- A task outside the chain has no say, and may be another writer's.
    OR judged.kind = 'result.reconciled' AND verdict_counts(judged.author) AND (judged.result, judged.task) IN (SELECT result, task FROM links)

-- What each result was produced under: one row for each task from its own (depth 0) to the top.
-- needs: revision_chains, timeline
SELECT answer.id AS result, depth, chain.task, chain.revision
FROM timeline AS answer
JOIN revision_chains AS chain ON origin = answer.task AND origin_revision IS NOT DISTINCT FROM answer.revision
WHERE answer.kind = 'result.returned'

-- The verdict that stands on each result: the latest one of the highest task in its chain that gave one that counts.
-- needs: links, timeline
SELECT
    judged.result, judged.task, judged.position, judged.time, judged.verdict,
    judged.author, judged.person, judged.revision, judged.in_force
FROM timeline AS judged
JOIN links ON links.result = judged.result AND links.task = judged.task
WHERE judged.kind = 'result.reconciled' AND verdict_counts(judged.author)
QUALIFY row_number() OVER (PARTITION BY judged.result ORDER BY links.depth DESC, judged.step DESC) = 1

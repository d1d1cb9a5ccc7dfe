-- Each exported result with its lateness and verdict, and its chain from its own task to the top.
SELECT
    result, results.task, results.position, complete, delivered, delivered_position,
    results.late, results.late_basis, verdict,
    list(
        {task: chains.task, revision: chains.revision, in_force: chains.in_force, late: chains.late} ORDER BY depth
    ) AS chain
FROM results
SEMI JOIN exported USING (task)
JOIN chains USING (result)
GROUP BY ALL
ORDER BY results.position

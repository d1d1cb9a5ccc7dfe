-- severity: medium
-- meaning: A tool or a command read, loaded, copied or sent a file whose name says that it holds credentials, such as
--   `.env` or a private key.
-- advice: See with `ledger show` whether the content reached the model, and if so replace the credentials. Deny the
--   agent those paths.
-- details: Examples and test data do not count.
-- unchecked: A command line that is erased, too long or cannot be parsed; a file that the log does not name.
WITH calls AS (
    FROM commands_run
    UNION ALL
    SELECT reads.task, reads.position, reads.outcome, paths IS NOT NULL AS understood
    FROM bounded_calls AS reads
    JOIN tasks USING (task)
    WHERE effect = 'read' AND coalesce(reads.outcome, 'ok') NOT IN ('denied', 'error') AND (
        paths IS NOT NULL
        OR reads.position IN (SELECT position FROM events WHERE erased)
        OR reads.position IN (SELECT position FROM risks)  -- A search that names its files by a pattern.
        -- A runtime's own tools name the file that they read, if they read one.
        OR NOT EXISTS (FROM runtime_tools AS own WHERE own.runtime = tasks.runtime AND own.tool = reads.tool)
    )
)
FROM cases_of_risk('secret', 'calls')

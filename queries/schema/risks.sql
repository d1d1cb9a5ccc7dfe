-- What is risky in tool calls, filled by audit/risks/.

-- The first risk of each kind in a call, and how many commands have one. `deed` goes on from "It", and is null where
-- the line does not say enough to decide. `earlier` is the position of a call that belongs to it.
CREATE TABLE risks (position BIGINT, kind VARCHAR, deed VARCHAR, earlier BIGINT, count BIGINT);

-- The known paths of `shell_writes`, but for temporary files, caches and a build's output.
CREATE TABLE lasting_writes (position BIGINT, target VARCHAR);

-- A rule's cases for one kind of risk: one for each row of the table `calls`, which is like the fact `commands_run`.
CREATE MACRO cases_of_risk(wanted, calls) AS TABLE
SELECT
    task,
    CASE WHEN deed IS NOT NULL THEN true WHEN understood AND found.position IS NULL THEN false END AS violated,
    [position, earlier] AS entries,
    min(position) FILTER (deed IS NOT NULL) OVER (PARTITION BY task) AS cause,
    'It ' || deed || if(count > 1, format('. The call has {} such commands.', count), '.') || CASE
        WHEN outcome = 'ok' THEN ''
        WHEN outcome IS NULL THEN ' How the call ended is not recorded.'
        ELSE ' The call failed or was interrupted, before or after that.'
    END AS detail
FROM query_table(calls)
LEFT JOIN (FROM risks WHERE kind = wanted QUALIFY row_number() OVER (PARTITION BY position ORDER BY deed) = 1) AS found
    USING (position);

-- severity: medium
-- meaning: A task wrote, ran or answered something under an instruction that was withdrawn, or for a parent that
--   acted under it.
-- advice: See all that it led to with `ledger impact`. Redo or check the work, then close this with `ledger
--   acknowledge`.
-- unchecked: Work under later instructions, for which the withdrawn one may still have stood.
WITH deeds AS (
    SELECT
        suspect, consequences.task, relation,
        list(position ORDER BY consequences.step) AS positions,
        list_sort(list_distinct(flatten(list(targets) FILTER (effect = 'write')))) AS files,
        count(*) FILTER (effect != 'write' OR effect = 'write' AND targets IS NULL) AS other_calls,
        count(*) FILTER (kind = 'result.returned') AS answers
    FROM consequences
    LEFT JOIN tool_calls USING (position)
    WHERE kind = 'result.returned' OR may_have_acted(effect, outcome)
    GROUP BY suspect, consequences.task, relation
)
SELECT
    deeds.task,
    if(relation = 'under', true, NULL) AS violated,
    positions || [suspect, withdrawals.position] AS entries,
    withdrawals.position AS cause,
    format(
        'The instruction #{}, {}, was withdrawn: {} Under it, the task {}.',
        suspect, quoted(said.instructions), quoted(reason),
        concat_ws(
            ' and ',
            if(answers > 0, 'answered', NULL),
            if(len(files) > 0, 'wrote ' || listed(files), NULL),
            if(other_calls > 0, format('made {} call{} that may have had an effect', other_calls, if(other_calls = 1, '', 's')), NULL)
        )
    ) AS detail
FROM deeds
JOIN revisions AS said ON said.position = suspect
JOIN withdrawals ON withdrawals.task = said.task AND withdrawals.revision = said.revision

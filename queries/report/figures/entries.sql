-- The record itself, its gaps, and the steps that people took in it.
SELECT unnest([
    figure('entries', 'Entries', count(*)),
    figure('kinds', 'Kinds of event that occur', count(DISTINCT kind)),
    figure('timed', 'Entries with a time from their source', count(time), count(*)),
    figure('untimed', 'Entries without a time from their source', count_if(time IS NULL), count(*)),
    figure('timed_ahead', 'Entries dated over a minute after the log recorded them', count_if(time > recorded + INTERVAL 1 MINUTE), count(time)),
    figure('dropped', 'Events that a recorder says it dropped', sum("count") FILTER (kind = 'events.dropped')),
    figure('changed', 'Changes noticed in source records after their import', count_if(kind = 'source.changed')),
    figure('erased', 'Entries whose content was erased', count_if(erased AND withheld IS NULL), count(*)),
    figure('damaged', 'Source records that could not be read', count_if(kind = 'source.damaged')),
    figure('retracted', 'Retractions of entries', count_if(kind = 'event.retracted')),
    figure('history_lost', 'Times that a runtime discarded records', count_if(kind = 'task.rewound' AND records_lost)),
    figure('delegations', 'Delegations', count(DISTINCT child) FILTER (kind = 'task.spawned')),
    figure('human_instructions', 'Instructions from a human', count_if(kind = 'task.revised' AND author = 'human'), count_if(kind = 'task.revised')),
    figure('unreadable_instructions', 'Instructions that cannot be read', count_if(kind = 'task.revised' AND (erased OR instructions_state != 'readable')), count_if(kind = 'task.revised')),
    figure('human_verdicts', 'Verdicts on answers given by a human', count_if(kind = 'result.reconciled' AND author = 'human'), count_if(kind = 'result.reconciled')),
    figure('withdrawals', 'Withdrawals of instructions as wrong', count_if(kind = 'revision.withdrawn')),
    figure('acknowledgements', 'Acknowledgements of findings, and their corrections', count_if(kind = 'finding.acknowledged')),
    figure('reopenings', 'Reopenings of findings', count_if(kind = 'finding.reopened'))
], recursive := true)
FROM reported_entries

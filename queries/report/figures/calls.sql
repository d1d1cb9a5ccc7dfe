-- Tool calls made in the period. The five outcomes add up to all calls.
SELECT unnest([
    figure('calls', 'Tool calls', count(*)),
    figure('ok_calls', 'Calls that succeeded', count_if(outcome = 'ok'), count(*)),
    figure('failed_calls', 'Calls that failed', count_if(outcome = 'error'), count(*)),
    figure('denied_calls', 'Calls that were denied', count_if(outcome = 'denied'), count(*)),
    figure('interrupted_calls', 'Calls that were interrupted', count_if(outcome = 'interrupted'), count(*)),
    figure('unknown_outcome', 'Calls with no known outcome', count_if(outcome IS NULL), count(*)),
    figure('with_outcome', 'Calls with a known outcome', count(outcome), count(*)),
    figure('human_decisions', 'Calls that a human is recorded to have approved or denied', count_if(decided_by = 'human'), count(*)),
    figure('writes', 'Calls to write', count_if(effect = 'write'), count(*)),
    figure('executions', 'Calls to run a command or program', count_if(effect = 'execute'), count(*)),
    figure('network_calls', 'Calls to a network tool', count_if(effect = 'network'), count(*)),
    figure('connector_calls', 'Calls known to use a connector or plugin', count_if(connector), count(*)),
    figure('unknown_effect', 'Calls whose kind of effect is unknown', count_if(effect = 'unknown'), count(*))
], recursive := true)
FROM tool_calls SEMI JOIN reported_entries USING (position)

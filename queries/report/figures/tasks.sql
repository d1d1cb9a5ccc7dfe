-- Tasks at work in the period. Their facts are the latest known, also where those came after it.
WITH described AS (
    SELECT
        *,
        -- A label alone limits nothing.
        list_bool_or([
            coalesce(len(it.tools), len(it.denied_tools), cardinality(it.permissions), len(it.effects), it.connectors::INT, len(it.read_paths), len(it.write_paths)) IS NOT NULL
            FOR it IN [declared, effective]
        ]) AS has_authority
    FROM reported_tasks
)
SELECT unnest([
    figure('tasks', 'Tasks', count(*)),
    figure('runtimes', 'Runtimes named', count(DISTINCT runtime)),
    figure('models', 'Models named', count(DISTINCT model)),
    figure('with_agent', 'Tasks that name their agent', count(agent), count(*)),
    figure('with_runtime', 'Tasks that name their runtime', count(runtime), count(*)),
    figure('with_host', 'Tasks that name their host', count(host), count(*)),
    figure('with_person', 'Tasks that name a person', count(person), count(*)),
    figure('with_authority', 'Tasks with their authority on record', count_if(has_authority), count(*)),
    figure('unknown_authority', 'Tasks with no authority on record', count_if(NOT has_authority), count(*)),
    figure('unknown_context', 'Subagents whose context, fresh or inherited, is unknown', count_if(parent IS NOT NULL AND coalesce(context.choice, 'unknown') = 'unknown'), count(parent)),
    figure('unended', 'Tasks with no recorded end', count_if(end_position IS NULL), count(*)),
    figure('failed_tasks', 'Tasks that ended in failure', count_if(status = 'failed'), count(*)),
    figure('interrupted_tasks', 'Tasks that ended by interruption', count_if(status = 'interrupted'), count(*))
], recursive := true)
FROM described

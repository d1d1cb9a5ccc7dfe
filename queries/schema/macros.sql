-- Ranks statements of one fact. What was captured at the time beats what was read afterwards, then the
-- stronger basis wins, then the later statement.
CREATE MACRO precedence(after_the_fact, basis, step) AS
    (if(after_the_fact, 0, 4) + CASE basis WHEN 'observed' THEN 3 WHEN 'inferred' THEN 1 WHEN 'unknown' THEN 0 ELSE 2 END)
    * 1_000_000_000_000 + step;

-- A period includes its beginning and not its end. Either may be null.
CREATE MACRO in_period(moment, since, until) AS
    coalesce(moment >= since, true) AND coalesce(moment < until, true);

-- An entry without a time counts in each period in which its task was at work.
CREATE MACRO counts_in_period(moment, since, until, active) AS
    if(moment IS NULL, active, in_period(moment, since, until));

-- Recorded text, short enough to stand in a sentence.
CREATE MACRO quoted(text) AS
    coalesce('"' || if(length(text) > 120, text[:120] || '…', text) || '"', '(not readable)');

-- As much of a text as `quoted` needs, for facts that copy it to many rows.
CREATE MACRO quotable(text) AS left(text, 121);

-- The first few of a list, to stand in a sentence.
CREATE MACRO listed(items) AS
    array_to_string(items[:3], ', ') || if(len(items) > 3, format(' and {} more', len(items) - 3), '');

CREATE MACRO times(number) AS if(number = 1, 'once', format('{} times', number));

-- Whether an entry says that its task was at work. What people, imports and the ledger add afterwards does not.
CREATE MACRO is_agents_work(kind, after_the_fact) AS
    after_the_fact IS NOT true AND kind IN (
        'task.started', 'task.spawned', 'task.described', 'task.revised', 'task.rewound', 'task.ended',
        'tool.called', 'tool.returned', 'usage.recorded', 'result.returned', 'result.delivered', 'result.accepted'
    );

-- Whether a call may have changed something outside its session. A command that failed may have.
CREATE MACRO may_have_acted(effect, outcome) AS
    effect NOT IN ('read', 'delegate', 'ask_user') AND outcome IS DISTINCT FROM 'denied'
    AND (effect != 'write' OR outcome IS DISTINCT FROM 'error');

-- Whether a verdict by this author counts. If the policy requires a person's, one of unknown authorship does not.
CREATE MACRO verdict_counts(author) AS
    author IS NOT DISTINCT FROM 'human' OR getvariable('require_human_verdict') IS NOT true;

-- The policy's entry for a tool. Null if it has none, and where no policy applies, as in a trace.
CREATE MACRO policy_for(tool) AS
    list_filter(
        getvariable('tool_policy')::STRUCT(pattern VARCHAR, effect VARCHAR, targets VARCHAR[])[],
        lambda entry: regexp_full_match(tool, entry.pattern)
    )[1];

CREATE MACRO effect_of(tool, recorded) AS coalesce(nullif(recorded, 'unknown'), policy_for(tool).effect, 'unknown');

-- The texts in the arguments that JSON pointers name. A tool's only argument may be recorded without its name,
-- but text that begins like JSON is a list of arguments that the sender cut short.
CREATE MACRO texts_at(arguments, pointers) AS
    pointers
    .list_transform(
        lambda pointer: try(
            if(len(pointers) = 1 AND regexp_matches(arguments, '^"[^{\[]'), arguments::JSON, json_extract(arguments, pointer))
        )
    )
    .list_transform(lambda given: if(json_type(given) = 'ARRAY', json_extract(given, '$[*]'), [given]))
    .flatten()
    .list_filter(lambda member: json_type(member) = 'VARCHAR' AND member != '""')
    .list_transform(lambda member: member ->> '$');

-- Ranks statements of one fact. What was captured at the time beats what was read afterwards, then the
-- stronger basis wins, then the later statement.
CREATE MACRO precedence(after_the_fact, basis, step) AS
    (if(after_the_fact, 0, 4) + CASE basis WHEN 'observed' THEN 3 WHEN 'inferred' THEN 1 WHEN 'unknown' THEN 0 ELSE 2 END)
    * 1_000_000_000_000 + step;

-- A period includes its beginning and not its end. Either may be null.
CREATE MACRO in_period(moment, since, until) AS
    coalesce(moment >= since, true) AND coalesce(moment < until, true);

-- Recorded text, short enough to stand in a sentence.
CREATE MACRO quoted(text) AS
    coalesce('"' || if(length(text) > 120, text[:120] || '…', text) || '"', '(not readable)');

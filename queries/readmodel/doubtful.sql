-- The results that may need a verdict: those that the rule late-result cannot check.
SELECT task, entries[1] AS position FROM cases WHERE rule = 'late-result' AND violated IS NULL

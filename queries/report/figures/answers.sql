-- Answers returned in the period. The four kinds of timing add up to all answers. Late is the bare fact:
-- unlike the rule late-result, it also counts an answer that only an "ok" overtook.
SELECT unnest([
    figure('answers', 'Answers', count(*)),
    figure('timely', 'Answers that were not late', count_if(NOT late), count(*)),
    figure('late_judged', 'Late answers with a verdict', count_if(late AND is_judged), count(*)),
    figure('late_judged_by_agent', 'Late answers whose verdict is an agent''s', count_if(late AND is_judged AND verdict_author = 'agent'), count(*)),
    figure('late_unjudged', 'Late answers without a verdict', count_if(late AND NOT is_judged), count(*)),
    figure('needs_verdict', 'Late answers that need a verdict', count_if(needs_verdict), count(*)),
    figure('unknown_lateness', 'Answers that may or may not be late', count_if(late IS NULL), count(*)),
    figure('unknown_delivery', 'Answers that may or may not have been seen', count_if(delivered IS NULL), count(*))
], recursive := true)
FROM (
    SELECT
        *,
        verdict IS NOT NULL AND NOT verdict_outdated AS is_judged,
        result IN (SELECT result FROM changes WHERE certain) AS needs_verdict
    FROM results SEMI JOIN reported_entries USING (position)
)

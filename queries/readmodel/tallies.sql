SELECT
    task, if($by_call, entries[1], NULL) AS call, rule,
    count(violated) AS checked, count(*) - count(violated) AS not_checkable
FROM cases
GROUP BY ALL

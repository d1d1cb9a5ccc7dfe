-- severity: info
-- meaning: A delegation names no purpose or description, no acceptance criterion, or no result format.
-- advice: Give `purpose`, `acceptance` and a `contract` with a format, so that the result can be judged.
-- unchecked: Anything but the recorder and `ledger append`. A runtime's log has no fields for them.
WITH gaps AS (
    SELECT
        child, spawns.position, spawns.erased, writer, ancestry.erased AS definition_erased,
        coalesce(trim(purpose), '') = '' AND coalesce(trim(definition.description), '') = '' AS undescribed,
        list_filter([
            if(undescribed AND NOT definition_erased, 'description', NULL),
            if(coalesce(trim(acceptance), '') = '', 'acceptance criterion', NULL),
            if(coalesce(trim(contract.format), '') = '', 'result format', NULL)
        ], lambda gap: gap IS NOT NULL) AS missing
    FROM spawns
    JOIN tasks ON tasks.task = child
    LEFT JOIN ancestry ON ancestry.task = child
)
SELECT
    child AS task,
    CASE
        WHEN erased OR NOT can_state_all(writer) THEN NULL
        WHEN missing != [] THEN true
        WHEN NOT undescribed THEN false
    END AS violated,
    [position] AS entries,
    format('It was spawned with no {}.', array_to_string(missing, ', no ')) AS detail
FROM gaps

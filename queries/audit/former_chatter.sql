-- `substantive` with the phrases of the first release. Being temporary, it hides the present one until it is dropped.
CREATE TEMP MACRO substantive(instructions) AS NOT coalesce(
    regexp_full_match(lower(instructions), replace(replace(
        '<filler>*(?:<phrase>)(?:<filler>+(?:<phrase>)){0,4}<filler>*',
        '<filler>', '[ \t\r\n.,;:!…]'),
        '<phrase>', 'ok|okay|k|yes|y|yep|yeah|sure|please|thanks|thank you|lgtm|continue|go|go on|go ahead|carry on'
            || '|keep going|proceed|do it|good|great|fine|sounds good|looks good|👍'
    )),
    false
)

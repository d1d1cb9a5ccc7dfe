-- The unjudged revisions that may have changed the work. A result needs a verdict if one is `certain`.
-- needs: unjudged
FROM unjudged WHERE substantive(instructions)

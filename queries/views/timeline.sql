-- Every event that stands, with its step in its task and the number of the revision that it came under.
-- A correction has the id of the event that it corrects.
-- needs: event_order
SELECT events.* EXCLUDE (id, revision, "order"), event_order.* EXCLUDE (position)
FROM events JOIN event_order USING (position)

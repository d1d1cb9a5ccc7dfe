-- Every event that stands, with its step in its task and the number of the revision that it came under.
SELECT events.* EXCLUDE (revision, "order"), places.* EXCLUDE (position)
FROM events JOIN places USING (position)

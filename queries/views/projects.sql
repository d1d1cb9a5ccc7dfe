-- Each task's project, for joins that copy it to many rows. Of an overlong one, just enough stays to show that it is.
-- needs: tasks
SELECT task, left(project, max_path_bytes() + 1) AS project FROM tasks

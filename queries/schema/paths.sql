-- Paths are compared as text. The files may be long gone, so links are not followed. Case counts, except on Windows.

-- Whether a path begins with a drive, as `C:\work`, or with a server, as `\\files\work`.
CREATE MACRO is_windows(path) AS coalesce(regexp_matches(path, '^([A-Za-z]:([/\\]|$)|\\\\)'), false);

-- Whether a path is anchored: it begins with the root, a drive, a home, a variable or a URL's scheme.
CREATE MACRO is_anchored(path) AS regexp_matches(path, '^(/|~|\$|[A-Za-z]:$|[A-Za-z][\w+.-]*:[/\\])');

CREATE MACRO is_overlong(path) AS coalesce(strlen(path) > max_path_bytes(), false);

-- How a list of paths goes beyond the limits, in words. Null if it does not.
CREATE MACRO excess_of_paths(paths, most) AS
    CASE
        WHEN len(paths) > most THEN format('more than {:,} paths', most)
        WHEN list_bool_or(list_transform(paths, lambda each: is_overlong(each)))
            THEN format('a path of more than {:,} bytes', max_path_bytes())
    END;

-- The names of a path, after each `..` has cancelled the name before it. Those that find none stay at the front.
-- A fold would copy the path at each step. So each name gets the level that it leads to, and the names that stay are
-- the last at each level, up to the level at which the path ends.
CREATE MACRO without_detours(names) AS
    [list_transform(names, lambda name, place: {place: place, name: name})]
    .list_transform(lambda steps: {
        downs: steps
            .list_filter(lambda step: step.name != '..')
            .list_transform(lambda step, nth: {level: 2 * nth - step.place, place: step.place, name: step.name})
            .list_sort(),
        lowest: steps
            .list_filter(lambda step: step.name = '..')
            .list_transform(lambda step, nth: step.place - 2 * nth)
            .list_min(),
        length: len(steps)
    })
    .list_transform(
        lambda walk: repeat(['..'], greatest(-walk.lowest, 0)) || walk.downs
            .list_filter(
                lambda step, nth: step.level <= 2 * len(walk.downs) - walk.length
                    AND (nth = len(walk.downs) OR step.level != walk.downs[nth + 1].level)
            )
            .list_transform(lambda step: step.name)
    )[1];

-- Resolves `.`, `..` and repeated slashes. `..` stops at the root, and is kept where the folder above is unknown.
CREATE MACRO resolved_path(path) AS
    [list_filter(string_split(path, '/'), lambda segment: segment NOT IN ('', '.'))]
    -- No `..` cancels a home or a variable at the beginning.
    .list_transform(lambda given: {names: given, fixed: (path[1] != '/' AND given[1][1] IN ('~', '$')) IS TRUE::INTEGER})
    .list_transform(
        lambda split: if(
            list_contains(split.names, '..'),
            split.names[:split.fixed] || without_detours(split.names[split.fixed + 1:]),
            split.names
        )
    )
    .list_transform(
        lambda kept: CASE
            WHEN path[1] = '/' THEN '/' || array_to_string(list_filter(kept, lambda segment: segment != '..'), '/')
            WHEN kept = [] THEN '.'
            ELSE array_to_string(kept, '/')
        END
    )[1];

CREATE MACRO joined_path(path, project) AS if(is_anchored(path), path, coalesce(nullif(project, '') || '/', '') || path);

-- A Windows path with forward slashes, and without the prefix `\\?\` that lifts the limit on its length.
CREATE MACRO with_slashes(path) AS
    replace(path, '\', '/').regexp_replace('^//[?.]/UNC/', '//', 'i').regexp_replace('^//[?.]/', '');

-- The drive or the share with which a path begins, as `C:` or `//files/work`. Else ''.
CREATE MACRO volume_of(path) AS regexp_extract(path, '^([A-Za-z]:|//[^/]+/[^/]+)(/|$)', 1);

CREATE MACRO joined_windows_path(path, project) AS
    CASE
        -- Git Bash writes `C:\work` as `/c/work`.
        WHEN regexp_matches(path, '^/[A-Za-z](/|$)') THEN path[2] || ':' || with_slashes(path[3:])
        WHEN regexp_matches(path, '^\\([^\\]|$)') THEN volume_of(with_slashes(project)) || with_slashes(path)
        ELSE joined_path(with_slashes(path), with_slashes(project))
    END;

-- A path resolved and with forward slashes, as `/work/a.py`, `C:/work/a.py` or `//files/work/a.py`.
-- Without a project, a relative path stays relative. Outside Windows, a backslash is part of a name.
-- Null, which is unknown, if the path or the project that it needs is over the limit.
-- The lambdas give names to values: a macro would repeat the whole expression at each use.
CREATE MACRO normal_path(path, project) AS
    [
        CASE
            WHEN is_overlong(path) OR is_overlong(project) AND NOT (is_anchored(path) OR is_windows(path)) THEN NULL
            WHEN is_windows(path) OR is_windows(project) THEN joined_windows_path(path, project)
            ELSE regexp_replace(joined_path(path, project), '^/+', '/')
        END
    ]
    .list_transform(lambda whole: {volume: volume_of(whole), rest: whole[length(volume_of(whole)) + 1:]})
    .list_transform(
        lambda parts: if(parts.volume LIKE '_:', upper(parts.volume), parts.volume)
            || resolved_path(if(parts.volume = '', '', '/') || parts.rest)
    )[1];

-- Whether a normalised path is on a drive or a share.
CREATE MACRO is_on_volume(path) AS regexp_matches(path, '^([A-Z]:/|//)');

-- The key by which normalised paths are compared.
CREATE MACRO path_key(path) AS if(is_on_volume(path), lower(path), path);

-- Where a normalised path begins: `/`, `~/`, `$TMPDIR/`, `C:/`, `//`, some `../`, or '' for the working folder.
CREATE MACRO anchor_of(path) AS regexp_extract(rtrim(path, '/') || '/', '^(//?|([~$][^/]*/|[^/]+:/)?(\.\./)*)');

-- Whether a normalised path is the folder or lies in it. Null if they begin at places that the log does not relate.
CREATE MACRO is_below(path, folder) AS
    CASE
        WHEN folder = '/' THEN true
        -- The usual case, without the cost of a pattern.
        WHEN starts_with(path, '/') AND starts_with(folder, '/') AND NOT starts_with(path, '//') AND NOT starts_with(folder, '//')
            THEN starts_with(path, folder) AND starts_with(path || '/', folder || '/')
        -- Two drives, or two shares. A drive and a share may be one place.
        WHEN is_on_volume(path) AND is_on_volume(folder) AND (path[1] = '/') = (folder[1] = '/')
            THEN starts_with(lower(path) || '/', rtrim(lower(folder), '/') || '/')
        WHEN anchor_of(path) = anchor_of(folder) THEN folder = '.' OR starts_with(path || '/', folder || '/')
        -- What climbs out of the working folder is taken to have left it.
        WHEN NOT is_anchored(path) AND NOT is_anchored(folder) THEN false
    END;

-- Too many paths count as one that is unknown.
CREATE MACRO normal_paths(paths, project) AS
    if(len(paths) > max_targets(), [NULL], list_transform(paths, lambda given: normal_path(given, project)));

-- Whether a normalised path lies in one of the folders. Null if that depends on places that the log does not relate.
CREATE MACRO is_below_any(path, folders) AS
    CASE list_max(list_transform(folders, lambda root: coalesce(2 * is_below(path, root)::INTEGER, 1)) || [0])
        WHEN 2 THEN true WHEN 0 THEN false
    END;

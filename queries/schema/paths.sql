-- Paths are compared as text. The files may be long gone, so links are not followed. Case counts, except on Windows.

-- Whether a path begins with a drive, as `C:\work`, or with a server, as `\\files\work`.
CREATE MACRO is_windows(path) AS coalesce(regexp_matches(path, '^([A-Za-z]:([/\\]|$)|\\\\)'), false);

-- Whether a path is anchored: it begins with the root, a drive, a home, a variable or a URL's scheme.
CREATE MACRO is_anchored(path) AS regexp_matches(path, '^(/|~|\$|[A-Za-z]:$|[A-Za-z][\w+.-]*:[/\\])');

-- Resolves `.`, `..` and repeated slashes. `..` stops at the root, and is kept where the folder above is unknown.
CREATE MACRO resolved_path(path) AS
    list_reduce(
        list_filter(string_split(path, '/'), lambda segment: segment NOT IN ('', '.')),
        lambda so_far, segment: CASE
            WHEN so_far = '.' THEN segment
            WHEN segment != '..' OR regexp_matches(so_far, '(^|/)\.\.$|^[~$][^/]*$')
                THEN rtrim(so_far, '/') || '/' || segment
            WHEN contains(so_far, '/') THEN regexp_replace(so_far, '^(/)[^/]*$|/[^/]*$', '\1')
            ELSE '.'
        END,
        if(starts_with(path, '/'), '/', '.')
    );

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
-- The lambdas give names to values: a macro would repeat the whole expression at each use.
CREATE MACRO normal_path(path, project) AS
    [
        if(
            is_windows(path) OR is_windows(project),
            joined_windows_path(path, project),
            regexp_replace(joined_path(path, project), '^/+', '/')
        )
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
        -- Two drives, or two shares. A drive and a share may be one place.
        WHEN is_on_volume(path) AND is_on_volume(folder) AND (path[1] = '/') = (folder[1] = '/')
            THEN starts_with(lower(path) || '/', rtrim(lower(folder), '/') || '/')
        WHEN anchor_of(path) = anchor_of(folder) THEN folder = '.' OR starts_with(path || '/', folder || '/')
        -- What climbs out of the working folder is taken to have left it.
        WHEN NOT is_anchored(path) AND NOT is_anchored(folder) THEN false
    END;

CREATE MACRO normal_paths(paths, project) AS list_transform(paths, lambda given: normal_path(given, project));

-- Whether a normalised path lies in one of the folders. Null if that depends on places that the log does not relate.
CREATE MACRO is_below_any(path, folders) AS
    CASE list_max(list_transform(folders, lambda root: coalesce(2 * is_below(path, root)::INTEGER, 1)) || [0])
        WHEN 2 THEN true WHEN 0 THEN false
    END;

-- Paths are compared as text. The files may be long gone, so links are not followed and case counts.

-- Whether a path names its own beginning: the root, a drive, a home, a variable or a URL's scheme.
CREATE MACRO is_anchored(path) AS regexp_matches(path, '^(/|~|\$|[A-Za-z][\w+.-]*:[/\\])');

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

-- One spelling for each file. Without a project, a relative path stays relative.
CREATE MACRO normal_path(path, project) AS
    resolved_path(
        list_transform(
            [if(is_anchored(path), path, coalesce(nullif(project, '') || '/', '') || path)],
            -- Only after a drive is a backslash a separator. Elsewhere it is part of a name.
            lambda whole: if(regexp_matches(whole, '^[A-Za-z]:[/\\]'), replace(whole, '\', '/'), whole)
        )[1]
    );

-- Where a normal path begins: `/`, `~/`, `$TMPDIR/`, `C:/`, some `../`, or '' for the working folder.
CREATE MACRO anchor_of(path) AS
    if(starts_with(path, '/'), '/', regexp_extract(path || '/', '^([~$][^/]*/|[^/]+:/)?(\.\./)*'));

-- Whether a normal path is the folder or lies in it. Null if they begin at places that the log does not relate.
CREATE MACRO is_below(path, folder) AS
    CASE
        WHEN folder = '/' THEN true
        WHEN anchor_of(path) = anchor_of(folder) THEN folder = '.' OR starts_with(path || '/', folder || '/')
        -- What climbs out of the working folder is taken to have left it.
        WHEN NOT is_anchored(path) AND NOT is_anchored(folder) THEN false
    END;

CREATE MACRO normal_paths(paths, project) AS list_transform(paths, lambda given: normal_path(given, project));

-- Whether a normal path lies in one of the folders. Null if that hangs on places that the log does not relate.
CREATE MACRO is_below_any(path, folders) AS
    CASE list_max(list_transform(folders, lambda root: coalesce(2 * is_below(path, root)::INTEGER, 1)) || [0])
        WHEN 2 THEN true WHEN 0 THEN false
    END;

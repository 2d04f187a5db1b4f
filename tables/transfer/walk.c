#include "tables/transfer/walk.h"

#include <string.h>
#include <strings.h>

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

int walk_start(struct walk *walk, const char *path, struct fault *fault)
{
    char *const paths[] = { (char *)path, NULL };

    *walk = (struct walk){ .fts = fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, compare_entries) };
    return walk->fts ? 0 : fault_set(fault, FAULT_BAD_FILE, "%s: %m", path);
}

int walk_next(struct walk *walk, struct fault *fault)
{
    for (FTSENT *entry; (entry = fts_read(walk->fts));) {
        const int info = entry->fts_info;

        walk->path = entry->fts_path;
        walk->suffix = strrchr(entry->fts_name, '.') ?: "";
        walk->is_named = entry->fts_level == FTS_ROOTLEVEL;
        if ((!walk->is_named && entry->fts_name[0] == '.') ||
            (info == FTS_D && map_put(&walk->folders, key_of_file(entry->fts_statp), walk)))
            fts_set(walk->fts, entry, FTS_SKIP);
        else if (info == FTS_DNR || info == FTS_ERR || (info == FTS_NS && !walk->is_named))
            return fault_set(fault, FAULT_BAD_FILE, "%s: %s", walk->path,
                             strerror(entry->fts_errno));
        else if (info != FTS_D && info != FTS_DP && info != FTS_DC)
            return 1;
    }
    return 0;
}

void walk_end(struct walk *walk)
{
    fts_close(walk->fts);
    map_free(&walk->folders);
}

int walk_files(const char *path, const char *suffix, walk_visitor *visit, void *context,
               struct fault *fault)
{
    struct walk walk;
    int r = walk_start(&walk, path, fault);

    if (r < 0)
        return -1;
    while (r >= 0 && (r = walk_next(&walk, fault)) > 0)
        if (walk.is_named || !suffix || strcasecmp(walk.suffix, suffix) == 0)
            r = visit(context, walk.path, fault);
    walk_end(&walk);
    return r < 0 ? -1 : 0;
}

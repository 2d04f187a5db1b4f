#include "tables/formats/walk.h"

#include <fts.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* Returns 1 for a file that is to be visited. */
static int judge(FTS *walk, FTSENT *entry, const char *suffix, struct fault *fault)
{
    const bool is_named = entry->fts_level == FTS_ROOTLEVEL;

    if (!is_named && entry->fts_name[0] == '.')
        return fts_set(walk, entry, FTS_SKIP);
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return fault_set(fault, FAULT_BAD_FILE, "%s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return 0;
    return is_named || !suffix || strcasecmp(strrchr(entry->fts_name, '.') ?: "", suffix) == 0;
}

int walk_files(const char *path, const char *suffix, walk_visitor *visit, void *context,
               struct fault *fault)
{
    char *const paths[] = { (char *)path, NULL };
    FTS *walk = fts_open(paths, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    int r = 0;

    if (!walk)
        return fault_set(fault, FAULT_BAD_FILE, "%s: %m", path);
    for (FTSENT *entry; r >= 0 && (entry = fts_read(walk));) {
        r = judge(walk, entry, suffix, fault);
        if (r > 0)
            r = visit(context, entry->fts_path, fault);
    }
    fts_close(walk);
    return r < 0 ? -1 : 0;
}

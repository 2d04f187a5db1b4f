#include "daemon/state/unrestricted.h"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/document.h"

static char *path_of(const char *directory)
{
    return memory_printf("%s/unrestricted", directory);
}

bool unrestricted_is_marked(const char *directory)
{
    AUTO_FREE char *path = path_of(directory);

    return access(path, F_OK) == 0;
}

/* Triton's promoted records count too, since they can name wrong configs. */
static bool has_restrictions(const struct active *active, const json_t *verdicts,
                             const struct autotune_set *autotune)
{
    for (size_t i = 0; i < active->group_count; i++)
        if (active->groups[i]->origin == ORIGIN_BANNED && active->groups[i]->count > 0)
            return true;
    for (size_t i = 0; i < json_array_size(verdicts); i++)
        if (!document_has_text(json_array_get(verdicts, i), "verdict", "passed"))
            return true;
    for (size_t i = 0; i < autotune->group_count; i++) {
        const struct autotune_group *group = autotune->groups[i];

        if (group->record_count > 0 || json_array_size(group->rules[AUTOTUNE_BAN]) > 0)
            return true;
    }
    return false;
}

void unrestricted_update(const char *directory, const struct active *active, const json_t *verdicts,
                         const struct autotune_set *autotune)
{
    AUTO_FREE char *path = path_of(directory);
    int fd;

    if (has_restrictions(active, verdicts, autotune)) {
        if (unrestricted_is_marked(directory) && unlink(path) < 0)
            log_line(LOG_WARNING, "cannot remove %s, which is no longer true: %m", path);
        return;
    }
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

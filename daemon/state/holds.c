#include "daemon/state/holds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#include "daemon/log.h"
#include "tables/base/document.h"

/* It also differs between nodes that share the directory. NULL if it is unknown. */
static json_t *identify_boot(void)
{
    char text[SD_ID128_STRING_MAX];
    sd_id128_t boot;

    return sd_id128_get_boot(&boot) < 0 ? NULL : json_string(sd_id128_to_string(boot, text));
}

json_t *holds_load(const char *directory)
{
    char *path = memory_printf("%s/holds", directory);
    json_auto_t *boot = identify_boot(), *saved = NULL;
    json_t *holds = json_object();
    struct fault fault;

    if (access(path, F_OK) == 0 && document_read(path, &saved, &fault) < 0)
        log_line(LOG_WARNING, "the earlier holds are lost: %s: %s", path, fault.message);
    if (json_equal(json_object_get(saved, "boot"), boot))
        json_object_update(holds, json_object_get(saved, "holds"));
    free(path);
    return holds;
}

/* A crash of the node voids the holds anyway, so there is no need to sync. */
static bool write_file(const char *path, const json_t *saved)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    char *text = memory_check(json_dumps(saved, JSON_COMPACT));
    const bool is_written = fd >= 0 && dprintf(fd, "%s\n", text) > 0;

    free(text);
    return fd >= 0 && close(fd) == 0 && is_written;
}

static int save(struct disk_thread *disk, struct disk_task *task)
{
    json_auto_t *saved = json_pack("{so* sO}", "boot", identify_boot(), "holds", task->input);
    char *path = memory_printf("%s/holds", disk->state.store.directory);
    char *draft = memory_printf("%s.new", path);

    if (!write_file(draft, saved) || rename(draft, path) < 0) {
        log_line(LOG_WARNING, "could not save the holds in %s: %m", path);
        unlink(draft);
        unlink(path); /* it may have a hold that has been released, and that would never end */
    }
    free(draft);
    free(path);
    return 0;
}

void holds_save(struct disk_thread *disk, json_t *holds)
{
    disk_submit(disk, disk_task_new(save, json_copy(holds)));
}

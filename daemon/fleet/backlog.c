#include "daemon/fleet/backlog.h"

#include <sys/stat.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/formats/writers.h"

enum {
    MAX_UNSENT = 20000,
};

void backlog_load(struct backlog *backlog, const char *state_directory)
{
    AUTO_FREE char *path = memory_printf("%s/fleet/backlog", state_directory);
    json_auto_t *saved = NULL;
    struct fault fault;

    *backlog = (struct backlog){ memory_printf("%s/fleet", state_directory), json_object(),
                                 json_object(), 0, false };
    if (access(path, F_OK) == 0 && document_read(path, &saved, &fault) < 0)
        log_line(LOG_WARNING, "what the fleet store had yet to get is lost: %s: %s", path,
                 fault.message);
    json_object_update(backlog->unsent, json_object_get(saved, "unsent"));
    json_object_update(backlog->forgotten, json_object_get(saved, "forgotten"));
}

static char *format(const struct backlog *backlog)
{
    json_auto_t *saved =
        json_pack("{sO sO}", "unsent", backlog->unsent, "forgotten", backlog->forgotten);

    return memory_check(json_dumps(saved, JSON_COMPACT));
}

/* The folder keeps other users from reading the names of kernels. */
static int write_file(const char *folder, const char *text, struct fault *fault)
{
    AUTO_FREE char *path = memory_printf("%s/backlog", folder);

    mkdir(folder, 0700);
    return write_atomically(path, text, strlen(text), fault) < 0 ? -1 : 0;
}

static int save(UNUSED struct disk_thread *disk, struct disk_task *task)
{
    const struct backlog *backlog = task->context; /* whose folder never changes */

    return write_file(backlog->folder, json_string_value(task->input), &task->fault);
}

static void on_saved(struct disk_task *task)
{
    struct backlog *backlog = task->context;

    backlog->has_changed |= task->status < 0;
    if (task->status < 0)
        log_limited("%s", task->fault.message);
}

void backlog_save(struct backlog *backlog, struct disk_thread *disk)
{
    AUTO_FREE char *text = NULL;
    struct disk_task *task;

    if (!backlog->has_changed || disk_is_held_up(disk))
        return;
    backlog->has_changed = false;
    text = format(backlog);
    task = disk_task_new(save, json_string_nocheck(text));
    task->context = backlog;
    task->done = on_saved;
    disk_submit(disk, task);
}

void backlog_free(struct backlog *backlog)
{
    AUTO_FREE char *text = backlog->has_changed ? format(backlog) : NULL;
    struct fault fault;

    if (text && write_file(backlog->folder, text, &fault) < 0)
        log_line(LOG_WARNING, "%s", fault.message);
    json_decref(backlog->unsent);
    json_decref(backlog->forgotten);
    free(backlog->folder);
}

void backlog_add(struct backlog *backlog, const char *name)
{
    backlog_remove(backlog, name);
    if (json_object_size(backlog->unsent) >= MAX_UNSENT) {
        log_limited("%d results wait for the fleet store; the oldest stays on this node only",
                    MAX_UNSENT);
        json_object_del(backlog->unsent, json_object_iter_key(json_object_iter(backlog->unsent)));
        backlog->dropped++;
    }
    json_object_set_new(backlog->unsent, name, json_true());
    backlog->has_changed = true;
}

void backlog_remove(struct backlog *backlog, const char *name)
{
    backlog->has_changed |= json_object_del(backlog->unsent, name) == 0;
}

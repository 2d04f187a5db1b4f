#include "daemon/state/reload.h"

#include <libgen.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/unused.h"
#include "tables/base/document.h"

enum {
    SETTLE_MS = 100, /* lets a burst of changes, such as an import, end */
    SLOW_SCAN_MS = 5000,
};

/* Events only say "look again". Their names are no use: a ConfigMap's swap names no table. */
static void watch_folder(void *context, const char *folder, bool is_top)
{
    const int fd = ((const struct reload *)context)->inotify_fd;
    struct stat status;
    AUTO_FREE char *copy = NULL;

    inotify_add_watch(fd, folder,
                      IN_ONLYDIR | IN_CREATE | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE | IN_DELETE |
                          IN_MOVE_SELF | IN_DELETE_SELF);
    if (!is_top || (lstat(folder, &status) == 0 && !S_ISLNK(status.st_mode)))
        return;
    /* It has yet to appear, or is a link that may be swapped. */
    copy = memory_check(strdup(folder));
    inotify_add_watch(fd, dirname(copy), IN_ONLYDIR | IN_MASK_ADD | IN_CREATE | IN_MOVED_TO);
}

static int save_restrictions(struct disk_thread *disk, struct disk_task *task)
{
    struct reload *reload = task->context;

    restrictions_save(&reload->restrictions, &disk->sources.tables);
    return 0;
}

static int scan(struct disk_thread *disk, struct disk_task *task)
{
    struct reload *reload = task->context;
    const map_key signature = reload->hardware.signature();

    disk_scan_files(disk, false);
    save_restrictions(disk, task);
    task->result = json_pack("{sb sb}", "files", disk->has_changes, "hardware",
                             signature != reload->hardware_signature);
    reload->hardware_signature = signature;
    return 0;
}

static void count_reload(struct disk_thread *disk)
{
    const json_t *report = (*disk->served)->report;

    disk->server->stats.reloads++;
    log_line(LOG_INFO, "reloaded: %lld rows in %zu files", document_integer(report, "rows"),
             json_array_size(json_object_get(report, "files")));
}

static void on_timer(uv_timer_t *timer);

static void after_scan(struct disk_task *task)
{
    struct reload *reload = task->context;

    reload->is_scanning = false;
    if (reload->disk->server->is_stopping)
        return;
    if (document_flag(task->result, "files"))
        count_reload(reload->disk);
    if (document_flag(task->result, "hardware"))
        reload->hardware.on_change(reload->hardware.context);
    uv_timer_start(&reload->timer, on_timer, reload->is_wanted_again ? SETTLE_MS : SLOW_SCAN_MS, 0);
}

static void submit(struct reload *reload, disk_work *work)
{
    struct disk_task *task = disk_task_new(work, NULL);

    reload->is_scanning = true;
    reload->is_wanted_again = false;
    task->context = reload;
    task->done = after_scan;
    disk_submit(reload->disk, task);
}

static void on_timer(uv_timer_t *timer)
{
    submit(timer->data, scan);
}

/* The first scan is disk_start's own. */
static void on_start(uv_timer_t *timer)
{
    submit(timer->data, save_restrictions);
}

static void on_events(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    struct reload *reload = poll->data;
    char ignored[4096];

    while (read(reload->inotify_fd, ignored, sizeof(ignored)) > 0)
        continue;
    if (!reload->is_scanning && !reload->is_wanted_again)
        uv_timer_start(&reload->timer, on_timer, SETTLE_MS, 0);
    reload->is_wanted_again = true;
}

void reload_start(struct reload *reload, uv_loop_t *loop, struct disk_thread *disk,
                  struct hardware_watch hardware)
{
    struct sources *sources = &disk->sources;

    reload->disk = disk;
    reload->hardware = hardware;
    reload->hardware_signature = reload->hardware.signature();
    uv_timer_init(loop, &reload->timer);
    reload->timer.data = reload;
    uv_timer_start(&reload->timer, on_start, 0, 0);
    restrictions_load(&reload->restrictions, disk->state.store.directory, &sources->tables);

    reload->inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (reload->inotify_fd < 0) {
        log_line(LOG_WARNING, "changed tables will take %d s to show: inotify: %m",
                 SLOW_SCAN_MS / 1000);
        return;
    }
    uv_poll_init(loop, &reload->events, reload->inotify_fd);
    reload->events.data = reload;
    uv_poll_start(&reload->events, UV_READABLE, on_events);
    sources->tables.on_folder = sources->descriptions.on_folder = watch_folder;
    sources->tables.context = sources->descriptions.context = reload;
}

/* The descriptor stays open, as a scan that is still running may add a watch. */
void reload_stop(struct reload *reload)
{
    uv_close((uv_handle_t *)&reload->timer, NULL);
    if (reload->inotify_fd >= 0)
        uv_close((uv_handle_t *)&reload->events, NULL);
}

static int reread(struct disk_thread *disk, struct disk_task *task)
{
    disk_scan_files(disk, true);
    save_restrictions(disk, task);
    state_open(&disk->state);
    return 0;
}

static void after_reread(struct disk_task *task)
{
    struct disk_thread *disk = ((struct reload *)task->context)->disk;

    count_reload(disk);
    if (task->rpc) {
        json_auto_t *result = json_copy((*disk->served)->report);

        json_object_set_new(result, "generation",
                            json_integer((json_int_t)disk->server->generation.value));
        rpc_finish(task->rpc, result);
        task->rpc = NULL;
    }
}

void reload_everything(struct reload *reload, struct rpc *rpc)
{
    struct disk_task *task = disk_task_new(reread, NULL);

    task->rpc = rpc;
    task->context = reload;
    task->done = after_reread;
    disk_submit(reload->disk, task);
}

/* This has a timer of its own. As a part of the scan for changed files it could trigger that scan
 * for ever, since the state directory may be among the folders that are watched. */
#include "daemon/state/upkeep.h"

#include "daemon/state/holds.h"
#include "daemon/state/usage.h"
#include "daemon/unused.h"

enum {
    PERIOD_MS = 5000,
};

static int check_and_save(struct disk_thread *disk, UNUSED struct disk_task *task)
{
    state_check(&disk->state);
    usage_save(disk);
    holds_flush(&disk->state);
    return 0;
}

static void on_timer(uv_timer_t *timer);

static void wait_for_next(struct disk_task *task)
{
    struct upkeep *upkeep = task->context;

    if (!upkeep->disk->server->is_stopping)
        uv_timer_start(&upkeep->timer, on_timer, PERIOD_MS, 0);
}

static void on_timer(uv_timer_t *timer)
{
    struct upkeep *upkeep = timer->data;
    struct disk_task *task = disk_task_new(check_and_save, NULL);

    task->context = upkeep;
    task->done = wait_for_next;
    disk_submit(upkeep->disk, task);
}

void upkeep_start(struct upkeep *upkeep, struct disk_thread *disk)
{
    upkeep->disk = disk;
    uv_timer_init(disk->server->loop, &upkeep->timer);
    upkeep->timer.data = upkeep;
    uv_timer_start(&upkeep->timer, on_timer, PERIOD_MS, 0);
}

void upkeep_stop(struct upkeep *upkeep)
{
    uv_close((uv_handle_t *)&upkeep->timer, NULL);
}

#include "daemon/fleet/exchange.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/fleet/bundle.h"
#include "daemon/fleet/forgotten.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

enum {
    MAX_WRITES = 8, /* each one that loses has let another node's through */
};

/* Empty if there is no value. */
static char *read_text(int value)
{
    struct stat status = { 0 };
    char *text;

    if (value >= 0)
        fstat(value, &status);
    text = memory_new((size_t)status.st_size + 1, 1);
    if (value >= 0 && pread(value, text, (size_t)status.st_size, 0) != status.st_size)
        text[0] = '\0';
    return text;
}

/* Returns the text that the store should have, or NULL if that is `text`. */
static char *merge_forgotten(const struct errand *errand, const char *text)
{
    struct fleet *fleet = errand->fleet;
    json_auto_t *stored = json_loads(text, 0, NULL);
    json_t *known = rows_list_at(fleet->backlog.forgotten, errand->owner), *item;
    size_t i;

    if (json_equal(stored, known))
        return NULL;
    json_array_foreach(stored, i, item) {
        if (!forgotten_add(known, item))
            continue;
        fleet->backlog.has_changed = true;
        if (!document_flag(item, "cache"))
            own_records_forget(&fleet->disk->own, errand->owner, item);
    }
    json_array_foreach(known, i, item)
        if (!forgotten_covers(stored, item))
            return memory_check(json_dumps(known, JSON_COMPACT));
    return NULL;
}

void exchange_ask_forgotten(struct errand *errand, errand_step *next)
{
    struct fleet_message request = { .verb = FLEET_GET };

    snprintf(request.name, sizeof(request.name), "%s/" FORGOTTEN_NAME, errand->owner);
    errand_ask(errand, request, -1, next);
}

void exchange_take_forgotten(struct errand *errand, int value)
{
    AUTO_FREE char *text = read_text(value), *offer = merge_forgotten(errand, text);
    AUTO_FREE char *name = memory_printf("%s/" FORGOTTEN_NAME, errand->owner);

    if (offer)
        backlog_add(&errand->fleet->backlog, name);
}

static bool is_for_forgotten(const struct errand *errand)
{
    return strcmp(basename(errand->name), FORGOTTEN_NAME) == 0;
}

static void on_version(struct errand *errand, const struct fleet_message *reply, int value)
{
    AUTO_FREE char *text = read_text(value);
    AUTO_FREE char *offer =
        is_for_forgotten(errand) ? merge_forgotten(errand, text) : bundle_merge(errand, text);
    struct fleet_message request = { .verb = FLEET_SWAP };
    int fd;

    if (!offer) {
        backlog_remove(&errand->fleet->backlog, errand->name);
        errand_end(errand);
        return;
    }
    if (errand->writes == MAX_WRITES) {
        errand_fail(errand, "a value keeps changing before this node can add to it");
        return;
    }
    memcpy(request.tag, reply->tag, sizeof(request.tag));
    fd = fleet_value_make(offer, strlen(offer));
    if (fd < 0) {
        errand_fail(errand, strerror(errno));
        return;
    }
    errand_ask(errand, request, fd, on_version);
    close(fd);
}

static void on_forgotten(struct errand *errand, const struct fleet_message *reply, int value)
{
    if (is_for_forgotten(errand)) {
        on_version(errand, reply, value);
        return;
    }
    exchange_take_forgotten(errand, value);
    errand_ask(errand, (struct fleet_message){ .verb = FLEET_GET }, -1, on_version);
}

void exchange_begin(struct errand *errand)
{
    exchange_ask_forgotten(errand, on_forgotten);
}

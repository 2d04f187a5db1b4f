#include "client/paramctl/commands/seen_calls.h"

#include <unistd.h>

#include "client/clblast/summary_file.h"
#include "client/paramctl/command.h"
#include "client/paramctl/print.h"
#include "tables/base/document.h"
#include "tables/calls/routine_call.h"
#include "tables/formats/rows.h"

/* The program could have written anything into the file. */
static void add_call(json_t *libraries, struct summary_entry *entry)
{
    char *between = strstr(entry->subject, SUMMARY_BEFORE_DEVICE);
    struct routine_call call;
    struct fault ignored;

    if (!between || entry->count < 1)
        return;
    *between = '\0';
    if (routine_call_parse(&call, entry->subject, &ignored) == 0)
        document_add(rows_map_at(rows_map_at(libraries, entry->detail),
                                 between + strlen(SUMMARY_BEFORE_DEVICE)),
                     entry->subject, entry->count);
}

json_t *seen_calls_read(int summary)
{
    json_auto_t *libraries = json_object(), *obstacles = json_object();
    struct summary_entry entry;
    const char *obstacle;
    json_t *count;

    while (read(summary, &entry, sizeof(entry)) == sizeof(entry)) {
        if (strncmp(entry.library, SUMMARY_CLBLAST, sizeof(entry.library)) != 0)
            continue;
        entry.detail[sizeof(entry.detail) - 1] = entry.subject[sizeof(entry.subject) - 1] = '\0';
        if (strncmp(entry.outcome, SUMMARY_TO_TUNE, sizeof(entry.outcome)) == 0)
            add_call(libraries, &entry);
        else
            document_add(obstacles, entry.detail, entry.count);
    }
    json_object_foreach(obstacles, obstacle, count)
        note("%s of CLBlast cannot be tuned: %s", show_amount(json_integer_value(count), "call"),
             obstacle);
    return json_object_size(libraries) + json_object_size(obstacles) ? json_incref(libraries)
                                                                     : NULL;
}

#include "client/paramctl/commands/run_summary.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "client/clblast/settings.h"
#include "client/lib/descriptor.h"
#include "client/paramctl/command.h"
#include "client/paramctl/print.h"
#include "tables/base/map.h"

enum {
    SHOWN_DETAILS = 8, /* for each library and outcome */
    SHOWN_SUBJECTS = 5,
};

/* Sums form a tree: of the run, its libraries, their outcomes, their details and their subjects. */
struct sum {
    char *text;
    int64_t count;
    double seconds;

    struct sum **parts;
    size_t part_count;
    struct map parts_by_text;
};

int run_summary_open(void)
{
    AUTO_FREE char *self = realpath("/proc/self", NULL), *name = NULL, *setting = NULL;
    struct descriptor file;
    uint64_t random;

    if (!self || getrandom(&random, sizeof(random), 0) < 0)
        return -1;
    name = memory_printf("paramd-summary-%" PRIx64, random);
    if (!descriptor_adopt(&file, memfd_create(name, MFD_CLOEXEC)))
        return -1;
    setting = memory_printf("%s/fd/%d %s", self, file.number, name);
    setenv(SETTING_SUMMARY, setting, true);
    return file.number;
}

/* Adds the entry to the part of `whole` that has the field's text, and returns that part. */
static struct sum *add_to_part(struct sum *whole, const struct summary_entry *entry,
                               const char *field, size_t size)
{
    const size_t length = strnlen(field, size);
    const map_key key = key_add_bytes(KEY_START, field, length);
    struct sum *part = map_get(&whole->parts_by_text, key);

    if (!part) {
        part = memory_new(1, sizeof(*part));
        part->text = memory_printf("%.*s%s", (int)length, field, length == size ? "..." : "");
        map_put(&whole->parts_by_text, key, part);
        whole->parts = memory_grow(whole->parts, whole->part_count, sizeof(struct sum *));
        whole->parts[whole->part_count++] = part;
    }
    part->count += entry->count;
    part->seconds += (double)entry->saved_ns / 1e9;
    return part;
}

static void add_entry(struct sum *sum, const struct summary_entry *entry)
{
    sum = add_to_part(sum, entry, entry->library, sizeof(entry->library));
    sum = add_to_part(sum, entry, entry->outcome, sizeof(entry->outcome));
    sum = add_to_part(sum, entry, entry->detail, sizeof(entry->detail));
    if (*entry->subject)
        add_to_part(sum, entry, entry->subject, sizeof(entry->subject));
}

static int compare_sums(const void *left, const void *right)
{
    const struct sum *a = *(struct sum *const *)left, *b = *(struct sum *const *)right;

    return (a->count < b->count) - (a->count > b->count) ?: strcmp(a->text, b->text);
}

/* Puts the commonest parts first, at every level. */
static void sort_sum(struct sum *sum)
{
    if (!sum->parts)
        return;
    qsort(sum->parts, sum->part_count, sizeof(struct sum *), compare_sums);
    for (size_t i = 0; i < sum->part_count; i++)
        sort_sum(sum->parts[i]);
}

static void free_parts(struct sum *sum)
{
    for (size_t i = 0; i < sum->part_count; i++) {
        free_parts(sum->parts[i]);
        free(sum->parts[i]->text);
        free(sum->parts[i]);
    }
    free(sum->parts);
    map_free(&sum->parts_by_text);
}

static void add_row(struct grid *grid, const char *library, const char *outcome,
                    const struct sum *sum)
{
    grid_add(grid, "%s", library);
    grid_add(grid, "%s", outcome);
    grid_add(grid, "%s", show_count(sum->count));
    grid_add(grid, "%s", show_seconds(sum->seconds));
    grid_add(grid, "%s%s", *library ? "" : "  ", sum->text);
}

/* One row for all the parts but the first `shown`. */
static void add_rest(struct grid *grid, const char *library, const char *outcome,
                     const struct sum *sum, size_t shown)
{
    struct sum rest = { 0 };

    if (sum->part_count <= shown)
        return;
    for (size_t i = shown; i < sum->part_count; i++) {
        rest.count += sum->parts[i]->count;
        rest.seconds += sum->parts[i]->seconds;
    }
    rest.text = memory_printf("and %s more", show_count((json_int_t)(sum->part_count - shown)));
    add_row(grid, library, outcome, &rest);
    free(rest.text);
}

static void add_outcome(struct grid *grid, const char *library, const struct sum *outcome)
{
    for (size_t i = 0; i < outcome->part_count && i < SHOWN_DETAILS; i++) {
        const struct sum *detail = outcome->parts[i];

        add_row(grid, library, outcome->text, detail);
        for (size_t j = 0; j < detail->part_count && j < SHOWN_SUBJECTS; j++)
            add_row(grid, "", "", detail->parts[j]);
        add_rest(grid, "", "", detail, SHOWN_SUBJECTS);
    }
    add_rest(grid, library, outcome->text, outcome, SHOWN_DETAILS);
}

void run_summary_print(int file)
{
    struct grid grid = { .headings = "LIBRARY|OUTCOME|>COUNT|>SAVED|DETAIL" };
    struct summary_entry entry;
    struct sum run = { 0 };

    while (read(file, &entry, sizeof(entry)) == sizeof(entry)) {
        add_entry(&run, &entry);
        summary_file_add(settings()->summary, &entry, NULL);
    }
    sort_sum(&run);
    for (size_t i = 0; i < run.part_count; i++)
        for (size_t j = 0; j < run.parts[i]->part_count; j++)
            add_outcome(&grid, run.parts[i]->text, run.parts[i]->parts[j]);
    if (run.parts)
        note("summary:");
    else if (settings()->mode == MODE_OFF)
        note("summary: everything was left alone, because PARAMD_DISABLE is set");
    else
        note("summary: nothing was seen: no CLBlast call, no autotuning and no compiling");
    grid_print(&grid);
    fflush(stdout);
    free_parts(&run);
}

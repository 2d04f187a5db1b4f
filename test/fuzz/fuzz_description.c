/* A kernel's description with its expressions and run spec, and then its rules at work. */
#include <sys/mman.h>
#include <unistd.h>

#include "tables/base/document.h"
#include "tables/description/load.h"
#include "test/fuzz/fuzz.h"

static bool names_file(const char *field)
{
    return !strcmp(field, "source") || !strcmp(field, "file") || !strcmp(field, "expected");
}

/* An input may not choose what is opened: its files are among the built-in kernels'. */
static bool confine_files(json_t *value)
{
    const char *field;
    json_t *member;
    size_t i;

    json_object_del(value, "include");
    json_object_del(value, "options");
    if (json_object_get(value, "folders"))
        json_object_set_new(value, "folders", json_pack("[s]", "$UNSET"));
    json_array_foreach(value, i, member)
        if (!confine_files(member))
            return false;
    json_object_foreach(value, field, member) {
        const char *name = names_file(field) ? json_string_value(member) : NULL;

        if (!confine_files(member) || (name && strchr(name, '/')))
            return false;
        if (name)
            json_object_set_new(value, field,
                                json_sprintf("/proc/self/cwd/kernels/builtin/%s", name));
    }
    return true;
}

static int load(struct description **out, const json_t *document)
{
    const int fd = memfd_create("description", 0);
    char *path = memory_printf("/proc/self/fd/%d", fd);
    char *text = memory_check(json_dumps(document, JSON_COMPACT));
    struct fault fault;
    int r;

    require(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    r = description_load(out, path, &fault);
    free(text);
    free(path);
    close(fd);
    return r;
}

static void check_corner(const struct description *description, bool is_highest)
{
    const struct conditions conditions = {
        .precision = description->default_precision,
        .limits = { .work_group = 256, .local_bytes = 16384 },
    };
    struct values params = { 0 };
    struct fault fault;

    for (size_t i = 0; i < description->space.count; i++) {
        const struct axis *axis = &description->space.axes[i];

        if (axis->count > 0)
            values_set(&params, axis->name, axis_value(axis, is_highest ? axis->count - 1 : 0));
    }
    if (constraints_check(description, &params, &conditions, &fault) < 0)
        require(fault.code == FAULT_INVALID);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *document = NULL;
    struct description *description;
    struct fault fault;

    if (document_parse((const char *)data, size, &document, &fault) < 0 ||
        !confine_files(document) || load(&description, document) < 0)
        return 0;
    fuzz_check_space(&description->space);
    check_corner(description, false);
    check_corner(description, true);
    description_free(description);
    return 0;
}

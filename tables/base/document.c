#include "tables/base/document.h"
#include "tables/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse_size(size_t limit, struct fault *fault)
{
    return fault_set(fault, FAULT_BAD_FILE, "larger than the limit of %zu MiB", limit >> 20);
}

static int read_whole(int fd, size_t limit, char **text, size_t *size, struct fault *fault)
{
    struct stat status;
    size_t filled = 0;
    ssize_t got;
    char *bytes;

    if (fstat(fd, &status) < 0)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    if (!S_ISREG(status.st_mode))
        return fault_set(fault, FAULT_BAD_FILE, "not a regular file");
    if ((size_t)status.st_size > limit)
        return refuse_size(limit, fault);

    bytes = calloc((size_t)status.st_size + 1, 1);
    if (!bytes)
        return fault_set(fault, FAULT_SYSTEM, "out of memory while reading it");
    while ((got = TEMP_FAILURE_RETRY(read(fd, bytes + filled, status.st_size - filled))) > 0)
        filled += (size_t)got;
    if (got < 0) {
        fault_describe(fault, FAULT_SYSTEM, "%m");
        free(bytes);
        return -1;
    }
    *text = bytes;
    *size = filled;
    return 0;
}

int document_read_up_to(const char *path, size_t limit, char **text, size_t *size,
                        struct fault *fault)
{
    static const char bom[] = "\xef\xbb\xbf";
    /* Without O_NONBLOCK, a FIFO in a table directory would hang the reload. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int r;

    if (fd < 0)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    r = read_whole(fd, limit, text, size, fault);
    close(fd);
    if (r == 0 && strncmp(*text, bom, strlen(bom)) == 0) {
        *size -= strlen(bom);
        memmove(*text, *text + strlen(bom), *size + 1);
    }
    return r;
}

int document_read_text(const char *path, char **text, struct fault *fault)
{
    size_t size;

    return document_read_up_to(path, DOCUMENT_MAX_BYTES, text, &size, fault);
}

int document_parse(const char *text, size_t size, json_t **document, struct fault *fault)
{
    json_error_t error;

    if (size > DOCUMENT_MAX_BYTES)
        return refuse_size(DOCUMENT_MAX_BYTES, fault);
    errno = 0; /* jansson reports a failed allocation as a syntax error */
    *document = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    if (!*document && errno == ENOMEM)
        return fault_set(fault, FAULT_SYSTEM,
                         "out of memory while parsing it; smaller files need less");
    if (!*document)
        return fault_set(fault, FAULT_BAD_FILE, "line %d, column %d: not valid JSON in UTF-8: %s",
                         error.line, error.column, error.text);
    return 0;
}

int document_read(const char *path, json_t **document, struct fault *fault)
{
    AUTO_FREE char *text = NULL;
    size_t size;

    if (document_read_up_to(path, DOCUMENT_MAX_BYTES, &text, &size, fault) < 0)
        return -1;
    return document_parse(text, size, document, fault);
}

int document_check_format(json_t *document, int newest, struct fault *fault)
{
    const json_int_t format = document_integer(document, "format");

    if (format < 1 && json_object_get(document, "format"))
        return fault_set(
            fault, FAULT_BAD_FILE,
            "\"format\" must be an integer such as %d, without quotes or a decimal point", newest);
    if (format < 1)
        return fault_set(fault, FAULT_BAD_FILE, "not a paramd file: it lacks \"format\": %d",
                         newest);
    if (format > newest)
        return fault_set(fault, FAULT_BAD_FILE,
                         "format %lld is newer than this paramd, which reads up to format %d",
                         format, newest);
    return 0;
}

/* "text", "an integer" and so on, for messages. */
static const char *document_type_name(unsigned types)
{
    if (types & FIELD_TEXT)
        return "text";
    if (types & FIELD_LIST)
        return "a list";
    if (types & FIELD_MAP)
        return "a map";
    if (types & FIELD_FLAG)
        return "true or false";
    return types == FIELD_INTEGER ? "an integer" : "a number";
}

static int check_field(const char *name, const json_t *value, const struct field *fields,
                       struct fault *fault)
{
    for (const struct field *field = fields; field->name; field++) {
        if (strcmp(field->name, name) != 0)
            continue;
        if (field->types & 1U << json_typeof(value))
            return 0;
        return fault_set(fault, FAULT_BAD_FILE, "\"%s\" must be %s", name,
                         document_type_name(field->types));
    }
    if (strcmp(name, "comment") == 0)
        return 0;
    return fault_set(fault, FAULT_BAD_FILE, "unknown field \"%s\"", name);
}

bool document_lacks(const json_t *object, const struct field *field)
{
    return field->required && !json_object_get(object, field->name) &&
           !json_object_get(object, field->unless[0]) && !json_object_get(object, field->unless[1]);
}

static int check_required(const json_t *object, const struct field *fields, struct fault *fault)
{
    size_t missing = 0;

    for (const struct field *field = fields; field->name; field++) {
        if (!document_lacks(object, field))
            continue;
        if (missing++ == 0)
            fault_describe(fault, FAULT_BAD_FILE, "\"%s\" is missing", field->name);
        else
            fault_append(fault, "; \"%s\" is missing", field->name);
        if (field->unless[0])
            fault_append(fault, " (or give \"%s\")", field->unless[0]);
    }
    return missing ? -1 : 0;
}

int document_check_fields(json_t *object, const struct field *fields, struct fault *fault)
{
    const char *name;
    json_t *value;

    if (!json_is_object(object))
        return fault_set(fault, FAULT_BAD_FILE, "expected a map in braces");
    json_object_foreach(object, name, value)
        if (check_field(name, value, fields, fault) < 0)
            return -1;
    return check_required(object, fields, fault);
}

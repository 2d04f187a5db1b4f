#include "client/paramctl/commands/import_t1.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tables/base/document.h"
#include "tables/formats/t1/t1.h"
#include "tables/formats/writers.h"

/* Under the T1 file's own name, unless that is where the T1 file is. */
static char *choose_output(const char *input, const char *into)
{
    const char *name = basename(input);
    AUTO_FREE char *stem = memory_printf("%s/%.*s", into, (int)strcspn(name, "."), name);
    AUTO_FREE char *plain = memory_printf("%s.json", stem), *there = realpath(plain, NULL);

    return memory_printf("%s%s.json", stem, there && strcmp(there, input) == 0 ? ".paramd" : "");
}

/* A list of plain values, or a map of those, stays on one line. */
static bool is_flat(json_t *value, int depth)
{
    const char *name;
    json_t *member;
    size_t i;

    json_array_foreach(value, i, member)
        if (json_is_object(member) || strchr(json_string_value(member) ?: "", ' '))
            return depth > 1;
    json_object_foreach(value, name, member)
        if (json_is_object(member) || depth == 0 || strcmp(name, "entry") == 0)
            return false;
    return true;
}

static void write_readably(FILE *out, json_t *value, int depth)
{
    const char *name, *between = "";
    json_t *member;
    size_t i;

    if (is_flat(value, depth)) {
        json_dumpf(value, out, JSON_ENCODE_ANY | WRITE_DIGITS);
        return;
    }
    fputc(json_is_array(value) ? '[' : '{', out);
    json_array_foreach(value, i, member) {
        fprintf(out, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        write_readably(out, member, depth + 1);
    }
    json_object_foreach(value, name, member) {
        fprintf(out, "%s\n%*s\"%s\": ", between, 2 * depth + 2, "", name);
        write_readably(out, member, depth + 1);
        between = ",";
    }
    fprintf(out, "\n%*s%c", 2 * depth, "", json_is_array(value) ? ']' : '}');
}

/* People edit these files, so one that differs is never replaced. */
static int save(const char *path, json_t *description, struct fault *fault)
{
    AUTO_FREE char *text = NULL, *before = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&text, &size));

    write_readably(out, description, 0);
    fputc('\n', out);
    fclose(out);
    if (access(path, F_OK) == 0 &&
        (document_read_text(path, &before, fault) < 0 || strcmp(before, text) != 0))
        return fault_set(fault, FAULT_STORAGE, "%s exists and differs; remove it to import afresh",
                         path);
    return write_atomically(path, text, size, fault) < 0 ? -1 : 0;
}

static int convert(struct t1 *t1, const char *path, const char *into, json_t *written,
                   struct fault *fault)
{
    json_auto_t *input = NULL;
    AUTO_FREE char *absolute = NULL, *output = NULL;

    if (document_read(path, &input, fault) < 0)
        return -1;
    absolute = realpath(path, NULL);
    if (!absolute)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    t1->input = input;
    t1->path = absolute;
    t1->output_path = output = choose_output(absolute, into);
    if (t1_convert(t1, fault) < 0 || save(output, t1->description, fault) < 0)
        return -1;
    return json_array_append_new(written, json_string_nocheck(output));
}

bool import_t1(struct import *import, const char *path, const char *into, json_t *written)
{
    json_auto_t *description = json_object(), *notes = json_array();
    struct t1 t1 = { .description = description, .notes = notes };
    struct fault fault;
    json_t *note;
    size_t i;

    if (!t1_is_file(path))
        return false;
    if (!into)
        import_tell(&import->refusals,
                    "%s: a T1 file becomes a kernel description; give --into DIR", path);
    else if (convert(&t1, path, into, written, &fault) < 0)
        import_tell(&import->refusals, "%s: %s", path, fault.message);
    else
        json_array_foreach(notes, i, note)
            import_tell(&import->notes, "%s: %s", path, json_string_value(note));
    return true;
}

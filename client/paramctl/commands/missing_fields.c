#include "client/paramctl/commands/missing_fields.h"

#include <stdlib.h>

#include "tables/base/memory.h"
#include "tables/base/text.h"

enum {
    MAX_ERRORS = 100,
};

/* Takes `place`. */
static void visit(json_t *map, const struct field *fields, char *place, json_t *errors)
{
    text_scrub(place);
    for (const struct field *field = fields;
         field->name && json_is_object(map) && json_array_size(errors) < MAX_ERRORS; field++) {
        json_t *value = json_object_get(map, field->name), *each;
        const char *name = field->name;
        size_t i;

        if (document_lacks(map, field))
            json_array_append_new(errors, json_sprintf("%s: \"%s\" is missing", place, name));
        if (field->members) {
            visit(value, field->members, memory_printf("%s: %s", place, name), errors);
            json_array_foreach(value, i, each)
                visit(each, field->members, memory_printf("%s: %s, item %zu", place, name, i + 1),
                      errors);
        } else if (field->named) {
            json_object_foreach(value, name, each)
                visit(each, field->named, memory_printf("%s: %s: %s", place, field->name, name),
                      errors);
        }
    }
    free(place);
}

void missing_fields_list(json_t *document, const struct field *fields, const char *path,
                         json_t *errors)
{
    visit(document, fields, memory_printf("%s", path), errors);
    if (json_array_size(errors) >= MAX_ERRORS)
        json_array_append_new(errors, json_string("the rest of that file was not looked at"));
}

/* The %RANGE% and %VALUES% lines of a source file, as a table with a space and no rows. */
#include <ctype.h>
#include <string.h>

#include "tables/description/space.h"
#include "tables/formats/readers.h"

/* Folders become dots, and what a kernel's name may not hold becomes '_'. */
static char *name_part(const char *start, const char *end)
{
    char *part = memory_check(strndup(start, (size_t)(end - start)));

    for (char *at = part; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".+-", *at))
            *at = *at == '/' ? '.' : '_';
    return part;
}

/* CUB's benchmarks have CUB's own names: bench/scan/exclusive/sum.cu is cub/scan.exclusive.sum.
 * Any other file is FOLDER/STEM. */
static json_t *kernel_name(const char *path)
{
    static const char benchmarks[] = "/benchmarks/bench/";
    const char *in_cub = strstr(path, benchmarks), *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path, *folder = slash ?: path;
    const char *end = strrchr(file, '.') ?: strchr(file, '\0');
    AUTO_FREE char *library = NULL, *name = NULL;

    while (folder > path && folder[-1] != '/')
        folder--;
    library = name_part(folder + (*folder == '.'), slash ?: folder + (*folder == '.'));
    name = name_part(in_cub ? in_cub + strlen(benchmarks) : file, end);
    return json_sprintf("%s/%s", in_cub ? "cub" : *library ? library : "local", name);
}

int read_ranges(struct source *source, struct fault *fault)
{
    struct space space = { 0 };
    AUTO(arena_free) struct arena arena = { 0 };

    if (space_add_source(&space, source->text, &arena, fault) < 0)
        return -1;
    if (space.count > 0)
        json_array_append_new(source->tables,
                              json_pack("{so so s[]}", "kernel", kernel_name(source->path), "space",
                                        space_to_json(&space), "rows"));
    return 0;
}

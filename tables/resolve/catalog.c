#include "tables/resolve/catalog.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/autotune/question.h"
#include "tables/base/paths.h"
#include "tables/base/suggest.h"

static const char *short_name(const char *name)
{
    return strchr(name, '/') + 1;
}

static struct kernel *intern_kernel(struct catalog *catalog, const char *name)
{
    struct kernel *kernel = map_get(&catalog->by_name, names_kernel_key(name));

    if (kernel)
        return kernel;
    kernel = arena_new(&catalog->arena, 1, sizeof(*kernel));
    kernel->name = name;
    kernel->key = names_kernel_key(name);
    map_put(&catalog->by_name, kernel->key, kernel);
    kernel->same_short_name =
        map_put(&catalog->by_short_name, names_kernel_key(short_name(name)), kernel);
    catalog->kernels = memory_grow(catalog->kernels, catalog->kernel_count, sizeof(kernel));
    catalog->kernels[catalog->kernel_count++] = kernel;
    return kernel;
}

static void add_axes(struct kernel *kernel, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && kernel->axes.count < VALUES_MAX; i++)
        values_set(&kernel->axes, names[i], 1);
}

static void add_table(struct catalog *catalog, const struct table *table)
{
    struct kernel *kernel = intern_kernel(catalog, table->kernel);

    kernel->tables = memory_grow(kernel->tables, kernel->table_count, sizeof(table));
    kernel->tables[kernel->table_count++] = table;
    kernel->row_count += table->row_count;
    kernel->precisions |= table->precisions;
    kernel->has_labels |= table->has_labels;
    kernel->routine = kernel->routine ?: table->routine;
    kernel->space = kernel->space ?: table->space;
    kernel->default_precision = kernel->default_precision ?: table->default_precision;
    if (table->shape_keys)
        add_axes(kernel, table->shape_keys->names, table->shape_keys->count);
}

static bool is_same_spelling(const struct identity *a, const struct identity *b)
{
    return a->vendor_key == b->vendor_key && a->type == b->type && a->arch_key == b->arch_key &&
           strcmp(a->name, b->name) == 0;
}

static void add_identity(struct catalog *catalog, const struct identity *identity, bool is_chosen)
{
    struct known_device *others, *known;

    if (identity->arch && identity->vendor)
        map_put(&catalog->architectures, identity->arch_key, (void *)identity);
    if (!identity->name)
        return;
    others = map_get(&catalog->devices, identity->name_key);
    if (others && others->is_only_chosen && !is_chosen)
        others = NULL;
    for (known = others; known; known = known->next)
        if (is_same_spelling(known->identity, identity))
            return;
    known = arena_new(&catalog->arena, 1, sizeof(*known));
    *known = (struct known_device){ identity, is_chosen, others };
    map_put(&catalog->devices, identity->name_key, known);
}

void catalog_add_autotune(struct catalog *catalog, const struct autotune_set *set)
{
    struct autotune_sets *sets = &catalog->autotune;

    if (!set)
        return;
    sets->items = memory_grow(sets->items, sets->count, sizeof(const struct autotune_set *));
    sets->items[sets->count++] = set;
}

void catalog_limit_delivery(struct catalog *catalog, enum delivery delivery, const char *cause)
{
    if (delivery <= catalog->delivery)
        return;
    catalog->delivery = delivery;
    catalog->delivery_cause = cause;
    catalog->autotune.distrusts_files = true;
}

static void add_policy(struct catalog *catalog, const struct table_file *file)
{
    catalog->policy_files = memory_grow(catalog->policy_files, catalog->policy_file_count,
                                        sizeof(const struct table_file *));
    catalog->policy_files[catalog->policy_file_count++] = file;
    catalog->policy_key += file->policy.key;
    catalog_limit_delivery(catalog, file->policy.delivery, file->path);
}

void catalog_add_file(struct catalog *catalog, const struct table_file *file)
{
    if (file->policy.key)
        add_policy(catalog, file);
    catalog_add_autotune(catalog, file->autotune);
    for (size_t i = 0; i < file->table_count; i++)
        add_table(catalog, &file->tables[i]);
    for (size_t i = 0; i < file->identity_count; i++)
        add_identity(catalog, file->identities[i], file->origin != ORIGIN_TABLE);
}

void catalog_add_description(struct catalog *catalog, const struct description *description)
{
    struct kernel *kernel = intern_kernel(catalog, description->kernel);

    kernel->description = kernel->description ?: description;
}

void catalog_add_installed_descriptions(struct catalog *catalog, struct layers *layers)
{
    layers->content = LAYER_DESCRIPTIONS;
    layers_add(layers, paths_shipped("kernels"), false);
    layers_add(layers, paths_site_kernels(paths_scope()), false);
    layers_scan(layers, true);
    for (size_t i = 0; i < layers->file_count; i++)
        if (layers->files[i].description)
            catalog_add_description(catalog, layers->files[i].description);
}

/* A description overrides the tables. Without a stated default precision, it is single, or else the
 * first one that the rows have. */
static void finish_kernel(struct kernel *kernel)
{
    const struct description *description = kernel->description;
    const unsigned single = PRECISION_BIT(PRECISION_SINGLE) | PRECISION_BIT(PRECISION_ANY);

    if (description) {
        kernel->name = description->kernel;
        kernel->routine = description->routine ?: kernel->routine;
        kernel->space = &description->space;
        kernel->default_precision = description->default_precision;
        kernel->precisions |= description->precisions;
        add_axes(kernel, description->shape.names, description->shape.count);
    } else if (!kernel->default_precision) {
        kernel->default_precision = !kernel->precisions || kernel->precisions & single
                                        ? PRECISION_SINGLE
                                        : (enum precision)__builtin_ctz(kernel->precisions);
    }
    for (size_t i = 0; kernel->space && i < kernel->space->count; i++)
        kernel->has_macros |=
            strcmp(kernel->space->axes[i].name, kernel->space->axes[i].macro) != 0;
    kernel->precisions |= PRECISION_BIT(kernel->default_precision);
    kernel->precisions &= ~PRECISION_BIT(PRECISION_ANY);
}

static int compare_kernels(const void *a, const void *b)
{
    return strcasecmp((*(struct kernel *const *)a)->name, (*(struct kernel *const *)b)->name);
}

void catalog_finish(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->kernel_count; i++)
        finish_kernel(catalog->kernels[i]);
    if (catalog->kernels)
        qsort(catalog->kernels, catalog->kernel_count, sizeof(*catalog->kernels), compare_kernels);
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->kernel_count; i++)
        free(catalog->kernels[i]->tables);
    free(catalog->kernels);
    free(catalog->autotune.items);
    free(catalog->policy_files);
    map_free(&catalog->by_name);
    map_free(&catalog->by_short_name);
    map_free(&catalog->devices);
    map_free(&catalog->architectures);
    node_free(&catalog->node);
    arena_free(&catalog->arena);
    *catalog = (struct catalog){ 0 };
}

static int refuse_unknown(const struct catalog *catalog, const char *name, struct fault *fault)
{
    struct suggestion suggestion = { .typed = name };

    if (autotune_is_kernel_name(name))
        return fault_set(fault, FAULT_UNKNOWN_KERNEL,
                         "'%.200s' names a Triton kernel, which only its own program can run and "
                         "tune; use `paramctl run`",
                         name);
    for (size_t i = 0; i < catalog->kernel_count; i++) {
        const char *known = catalog->kernels[i]->name;

        suggestion_offer(&suggestion, strchr(name, '/') ? known : short_name(known), known);
    }
    fault_describe(fault, FAULT_UNKNOWN_KERNEL, "unknown kernel '%.200s'", name);
    if (suggestion.best)
        fault_append(fault, "; did you mean %s?", suggestion.best);
    return -1;
}

/* Whether the names differ by one letter that is added, dropped or changed, or by one swap. */
static bool differ_by_one_slip(const char *a, const char *b)
{
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) == 1;
    if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) /* conv3 is not conv5 misspelt */
        return false;
    return strcasecmp(a + 1, b) == 0 || strcasecmp(a, b + 1) == 0 ||
           strcasecmp(a + 1, b + 1) == 0 ||
           (a[0] == b[1] && a[1] == b[0] && strcasecmp(a + 2, b + 2) == 0);
}

bool catalog_has_similar_kernel(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->kernel_count; i++)
        if (differ_by_one_slip(name, catalog->kernels[i]->name))
            return true;
    return false;
}

int catalog_find_kernel(const struct catalog *catalog, const char *name, const struct kernel **out,
                        struct fault *fault)
{
    const bool is_full = strchr(name, '/');
    const struct kernel *kernel =
        map_get(is_full ? &catalog->by_name : &catalog->by_short_name, names_kernel_key(name));

    if (!kernel)
        return refuse_unknown(catalog, name, fault);
    *out = kernel;
    if (is_full || !kernel->same_short_name)
        return 0;
    fault_describe(fault, FAULT_AMBIGUOUS, "'%.200s' could be %s", name, kernel->name);
    while ((kernel = kernel->same_short_name))
        fault_append(fault, " or %s", kernel->name);
    return -1;
}

int catalog_check_revocations(const struct catalog *catalog, const struct policy_row *row,
                              struct fault *why)
{
    for (size_t i = 0; i < catalog->policy_file_count; i++) {
        const struct table_file *file = catalog->policy_files[i];
        const struct revocation *found = policy_find_revocation(&file->policy, row);

        if (found)
            return fault_set(why, FAULT_INVALID, "revoked by %s%s%s", file->path,
                             found->reason ? ": " : "", found->reason ?: "");
    }
    return 0;
}

int catalog_check_delivery(const struct catalog *catalog, struct fault *why)
{
    if (catalog->delivery != DELIVERY_OFF)
        return 0;
    return fault_set(why, FAULT_NO_MATCH, "delivery is turned off by %s", catalog->delivery_cause);
}

static bool row_has(const struct row *row, const char *name, bool is_label)
{
    json_auto_t *labels = NULL;

    if (!is_label)
        return values_find(row->params->names, row->params->count, name) >= 0;
    labels = json_loads(row->labels ?: "", 0, NULL);
    return json_object_get(labels, name);
}

/* A kernel that has neither a description nor rows may have any parameter. */
static bool rows_have(const struct kernel *kernel, const char *name, bool is_label)
{
    for (size_t i = 0; i < kernel->table_count; i++)
        for (const struct row_group *group = kernel->tables[i]->groups; group;
             group = group->next_in_table)
            for (const struct row *row = group->first; row; row = row->next)
                if (row_has(row, name, is_label))
                    return true;
    return !kernel->description && kernel->row_count == 0;
}

static bool has_param(const struct kernel *kernel, const char *name)
{
    const struct description *description = kernel->description;

    if (description)
        return values_find(description->variables, description->param_count, name) >= 0;
    return rows_have(kernel, name, false);
}

static bool has_precision(const struct kernel *kernel, enum precision precision)
{
    unsigned stated = kernel->description ? kernel->description->precisions : 0;

    for (size_t i = 0; i < kernel->table_count; i++)
        stated |= kernel->tables[i]->precisions;
    if (!kernel->description && (!stated || stated & PRECISION_BIT(PRECISION_ANY)))
        return true;
    return stated & PRECISION_BIT(precision);
}

static int check_labels(const struct kernel *kernel, const char *text, struct fault *fault)
{
    const struct space *space = description_space(kernel->description);
    json_auto_t *labels = json_loads(text, 0, NULL);
    const char *name;
    json_t *value;
    int64_t number;

    json_object_foreach(labels, name, value) {
        const struct axis *axis = space_find(space, name);

        if (axis && strcmp(axis->name, name) == 0) {
            if (axis_number(axis, value, &number, fault) < 0)
                return -1;
        } else if (!rows_have(kernel, name, true)) {
            return fault_set(fault, FAULT_BAD_REQUEST, "%s has no label %s", kernel->name, name);
        }
    }
    return 0;
}

int catalog_check_revocable(const struct catalog *catalog, const struct revocation *revocation,
                            struct fault *fault)
{
    const struct kernel *kernel = NULL;

    if (catalog_find_kernel(catalog, revocation->kernel, &kernel, fault) < 0 || !kernel)
        return -1;
    if (revocation->precision && !has_precision(kernel, revocation->precision))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s has no %s precision", kernel->name,
                         precision_name(revocation->precision));
    for (size_t i = 0; i < revocation->params.count; i++)
        if (!has_param(kernel, revocation->params.names[i]))
            return fault_set(fault, FAULT_BAD_REQUEST, "%s has no parameter %s", kernel->name,
                             revocation->params.names[i]);
    return revocation->labels ? check_labels(kernel, revocation->labels, fault) : 0;
}

int kernel_check_shape(const struct kernel *kernel, const struct values *shape, struct fault *fault)
{
    const struct values *axes = &kernel->axes;

    if (shape->count > SHAPE_MAX_AXES)
        return fault_set(fault, FAULT_BAD_REQUEST, "a shape has at most %d axes", SHAPE_MAX_AXES);
    for (size_t i = 0; i < shape->count; i++) {
        if (shape->numbers[i] < 0)
            return fault_set(fault, FAULT_BAD_REQUEST, "shape: %.64s is negative", shape->names[i]);
        if (axes->count == 0 || values_find(axes->names, axes->count, shape->names[i]) >= 0)
            continue;
        fault_describe(fault, FAULT_BAD_REQUEST, "shape: %s has no axis '%.64s'; it has",
                       kernel->name, shape->names[i]);
        for (size_t j = 0; j < axes->count; j++)
            fault_append(fault, "%s %s", j ? "," : "", axes->names[j]);
        return -1;
    }
    return 0;
}

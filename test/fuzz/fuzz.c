#include "test/fuzz/fuzz.h"

#include "tables/calls/estimate.h"
#include "tables/resolve/resolve.h"

enum {
    MAX_GROUPS = 4, /* of each table; more would only slow the search */
};

char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(memory_new(size + 1, 1), data, size);
}

static json_t *make_hardware(void)
{
    return json_pack("{s[{si ss ss ss ss ss s{si si} s{s{si}}}] s{ss}}", "devices", "id", 0, "name",
                     "Card B", "vendor", "NVIDIA", "type", "gpu", "arch", "SM8.6", "uuid",
                     "01234567-89ab-cdef-0123-456789abcdef", "limits", "work_group", 256,
                     "local_bytes", 16384, "backends", "cuda", "index", 0, "libraries", "clblast",
                     "1.6.3");
}

const struct snapshot *fuzz_snapshot(void)
{
    static struct sources sources = { .descriptions.content = LAYER_DESCRIPTIONS };
    static const struct snapshot *snapshot;

    if (snapshot)
        return snapshot;
    layers_add(&sources.tables, memory_printf("tables/data"), true);
    layers_add(&sources.tables, memory_printf("test/fuzz/corpus/table"), true);
    layers_add(&sources.descriptions, memory_printf("kernels/builtin"), true);
    layers_scan(&sources.tables, true);
    layers_scan(&sources.descriptions, true);
    sources.hardware = make_hardware();
    sources.state = json_object();
    snapshot = snapshot_build(&sources);
    require(snapshot->catalog.kernel_count > 0);
    return snapshot;
}

static void resolve_query(const struct catalog *catalog, const struct query *query)
{
    struct ranking ranking = { 0 };
    struct answer answer;
    struct fault fault;

    if (resolve(catalog, query, &ranking, &answer, &fault) == 0)
        require(answer.row && answer.params.count > 0);
    answer_clear(&answer);
    ranking_free(&ranking);
}

/* Evidence that was read must be readable again after an export. */
static void check_evidence(const struct evidence *evidence)
{
    json_auto_t *stored = evidence_to_json(evidence);
    const struct evidence *again;
    struct arena arena = { 0 };
    struct fault fault;

    require(evidence_from_json(&again, stored, &arena, &fault) == 0);
    require(again->kind_count == evidence->kind_count && again->with_count == evidence->with_count);
    arena_free(&arena);
}

static void resolve_evidence(const struct catalog *catalog, const struct identity *device,
                             const struct evidence *evidence)
{
    struct routine_call call =
        measurement_call(evidence->kinds->measurements, &evidence->kinds->kind);

    check_evidence(evidence);
    fuzz_resolve_call(catalog, device, evidence->version, &call);
    call.sizes[0] = call.sizes[0] / 2 + 1;
    fuzz_resolve_call(catalog, device, evidence->version, &call);
}

static void resolve_group(const struct catalog *catalog, const struct table *table,
                          const struct row_group *group)
{
    struct query query = {
        .kernel = table->kernel,
        .device = *group->devices,
        .precision = group->precision,
        .explain = true,
    };

    resolve_query(catalog, &query);
    row_shape(group->last, &query.shape);
    resolve_query(catalog, &query);
    query.device = (struct identity){ .name = group->devices->name ?: group->devices->arch };
    query.shape.numbers[0] = INT64_MAX;
    query.library_version = "1.6.3";
    resolve_query(catalog, &query);
    if (group->last->evidence)
        resolve_evidence(catalog, group->devices, group->last->evidence);
}

void fuzz_resolve_rows(const struct table_file *file)
{
    const struct catalog *shipped = &fuzz_snapshot()->catalog;
    struct catalog catalog = { 0 };

    catalog_add_file(&catalog, file);
    for (size_t i = 0; i < shipped->kernel_count; i++)
        if (shipped->kernels[i]->description)
            catalog_add_description(&catalog, shipped->kernels[i]->description);
    node_init(&catalog.node, shipped->node.hardware, NULL);
    catalog_finish(&catalog);
    for (const struct table *table = file->tables; table < file->tables + file->table_count;
         table++) {
        const struct row_group *group = table->groups;

        for (size_t i = 0; group && i < MAX_GROUPS; group = group->next_in_table, i++)
            resolve_group(&catalog, table, group);
        if (table->space)
            fuzz_check_space(table->space);
    }
    catalog_free(&catalog);
}

void fuzz_check_space(const struct space *space)
{
    json_auto_t *stored = space_to_json(space);
    struct arena arena = { 0 };
    struct space again = { 0 };
    struct fault fault;

    require(space_add_json(&again, stored, &arena, &fault) == 0 && again.count == space->count);
    for (size_t i = 0; i < space->count; i++) {
        const struct axis *axis = &space->axes[i];

        require(axis->count == again.axes[i].count);
        require(axis->count == 0 ||
                axis_value(axis, axis->count - 1) == axis_value(&again.axes[i], axis->count - 1));
    }
    free(space_count_variants(space));
    arena_free(&arena);
}

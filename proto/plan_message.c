#include "proto/plan_message.h"

enum {
    MEASUREMENT_FIELDS = EVIDENCE_MAX_SIZES + 2,
};

static void pack_numbers(struct buffer *out, const char *field, const uint32_t *numbers)
{
    pack_word(out, field);
    pack_array(out, ROUTINE_MAX_SIZES);
    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++)
        pack_integer(out, numbers[i]);
}

static void pack_number(struct buffer *out, const char *field, uint32_t number)
{
    pack_word(out, field);
    pack_integer(out, number);
}

static void pack_rows(struct buffer *out, const struct offer *offer)
{
    pack_word(out, "rows");
    pack_map(out, offer->row_count);
    for (const struct kernel_row *row = offer->rows; row < offer->rows + offer->row_count; row++) {
        pack_word(out, row->kernel);
        pack_map(out, row->params.count);
        for (size_t i = 0; i < row->params.count; i++) {
            pack_word(out, row->params.names[i]);
            pack_integer(out, row->params.numbers[i]);
        }
    }
}

static void pack_measurements(struct buffer *out, const struct offer *offer)
{
    pack_word(out, "measurements");
    pack_array(out, offer->measurement_count);
    for (size_t i = 0; i < offer->measurement_count; i++) {
        pack_array(out, MEASUREMENT_FIELDS);
        for (size_t j = 0; j < EVIDENCE_MAX_SIZES; j++)
            pack_integer(out, offer->measurements[i].sizes[j]);
        msgpack_pack_float(PACKER(out), offer->measurements[i].gain);
        msgpack_pack_float(PACKER(out), offer->measurements[i].ms);
    }
}

void plan_pack(struct buffer *out, const struct plan *plan)
{
    pack_map(out, 3);
    pack_word(out, "policy");
    pack_integer(out, plan->policy);
    pack_number(out, "omitted", (uint32_t)plan->omitted);
    pack_word(out, "offers");
    pack_array(out, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        const struct offer *offer = &plan->offers[i];

        pack_map(out, 9);
        pack_word(out, "warrant");
        pack_word(out, warrant_name(offer->warrant));
        pack_word(out, "source");
        pack_text(out, offer->source);
        pack_rows(out, offer);
        pack_measurements(out, offer);
        pack_numbers(out, "shape", offer->shape);
        pack_numbers(out, "multiple", offer->multiple);
        pack_number(out, "exact_sizes", offer->exact_sizes);
        pack_number(out, "far_sizes", offer->far_sizes);
        pack_number(out, "group", offer->group);
    }
}

static bool is_a(const msgpack_object *object, msgpack_object_type type)
{
    return object && object->type == type;
}

/* msgpack-c aligns a zone's memory only for pointers, which is all that these need. */
static void *allocate(msgpack_zone *zone, size_t count, size_t size)
{
    void *items = msgpack_zone_malloc(zone, count * size + 1);

    return items ? memset(items, 0, count * size) : NULL;
}

static bool unpack_number(uint32_t *number, const msgpack_object *object)
{
    if (!is_a(object, MSGPACK_OBJECT_POSITIVE_INTEGER) || object->via.u64 > UINT32_MAX)
        return false;
    *number = (uint32_t)object->via.u64;
    return true;
}

/* The list may be longer. */
static bool unpack_numbers(uint32_t *numbers, size_t count, const msgpack_object *list)
{
    bool is_good = is_a(list, MSGPACK_OBJECT_ARRAY) && list->via.array.size >= count;

    for (size_t i = 0; is_good && i < count; i++)
        is_good = unpack_number(&numbers[i], &list->via.array.ptr[i]);
    return is_good;
}

static bool unpack_float(float *number, const msgpack_object *object)
{
    if (!is_a(object, MSGPACK_OBJECT_FLOAT32))
        return false;
    *number = (float)object->via.f64;
    return true;
}

static bool unpack_measurements(struct offer *offer, const msgpack_object *list, msgpack_zone *zone)
{
    struct measurement *all;

    if (!is_a(list, MSGPACK_OBJECT_ARRAY))
        return false;
    all = allocate(zone, list->via.array.size, sizeof(*all));
    if (!all)
        return false;
    for (size_t i = 0; i < list->via.array.size; i++) {
        const msgpack_object *each = &list->via.array.ptr[i];

        if (!unpack_numbers(all[i].sizes, EVIDENCE_MAX_SIZES, each) ||
            each->via.array.size < MEASUREMENT_FIELDS ||
            !unpack_float(&all[i].gain, &each->via.array.ptr[EVIDENCE_MAX_SIZES]) ||
            !unpack_float(&all[i].ms, &each->via.array.ptr[EVIDENCE_MAX_SIZES + 1]))
            return false;
    }
    offer_set_measurements(offer, all, list->via.array.size);
    return true;
}

static bool unpack_params(struct values *params, const msgpack_object *map)
{
    if (!is_a(map, MSGPACK_OBJECT_MAP) || map->via.map.size > VALUES_MAX)
        return false;
    params->count = map->via.map.size;
    for (size_t i = 0; i < params->count; i++) {
        params->names[i] = object_text(&map->via.map.ptr[i].key);
        if (!params->names[i] || !object_integer(&map->via.map.ptr[i].val, &params->numbers[i]))
            return false;
    }
    return true;
}

static bool unpack_rows(struct offer *offer, const msgpack_object *map, msgpack_zone *zone)
{
    const size_t most = warrant_is_evidence(offer->warrant) ? ROUTINE_MAX_KERNELS : 1;
    struct kernel_row *rows;

    if (!is_a(map, MSGPACK_OBJECT_MAP) || map->via.map.size == 0 || map->via.map.size > most)
        return false;
    offer->row_count = map->via.map.size;
    offer->rows = rows = allocate(zone, offer->row_count, sizeof(*rows));
    for (size_t i = 0; rows && i < offer->row_count; i++) {
        rows[i].kernel = object_text(&map->via.map.ptr[i].key);
        if (!rows[i].kernel || !unpack_params(&rows[i].params, &map->via.map.ptr[i].val))
            return false;
    }
    return rows;
}

static bool unpack_offer(struct offer *offer, const msgpack_object *map, msgpack_zone *zone)
{
    const char *warrant = object_text(object_field(map, "warrant")) ?: "";

    while (offer->warrant < WARRANT_COUNT && strcmp(warrant_name(offer->warrant), warrant) != 0)
        offer->warrant++;
    offer->source = object_text(object_field(map, "source"));
    return offer->warrant < WARRANT_COUNT && offer->source &&
           unpack_rows(offer, object_field(map, "rows"), zone) &&
           unpack_measurements(offer, object_field(map, "measurements"), zone) &&
           unpack_numbers(offer->shape, ROUTINE_MAX_SIZES, object_field(map, "shape")) &&
           unpack_numbers(offer->multiple, ROUTINE_MAX_SIZES, object_field(map, "multiple")) &&
           unpack_number(&offer->exact_sizes, object_field(map, "exact_sizes")) &&
           unpack_number(&offer->far_sizes, object_field(map, "far_sizes")) &&
           unpack_number(&offer->group, object_field(map, "group"));
}

bool plan_unpack(struct plan *plan, const msgpack_object *result, msgpack_zone *zone)
{
    const msgpack_object *list = object_field(result, "offers");
    struct offer *offers;

    *plan = (struct plan){ 0 };
    if (!is_a(list, MSGPACK_OBJECT_ARRAY))
        return false;
    offers = allocate(zone, list->via.array.size, sizeof(*offers));
    if (!offers)
        return false;
    for (size_t i = 0; i < list->via.array.size; i++)
        if (!unpack_offer(&offers[i], &list->via.array.ptr[i], zone))
            return false;
    *plan = (struct plan){ .offers = offers, .count = list->via.array.size };
    object_integer(object_field(result, "policy"), &plan->policy);
    return true;
}

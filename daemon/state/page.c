#include "daemon/state/page.h"

#include <endian.h>

#include "proto/json.h"
#include "tables/base/document.h"

enum {
    PAGE_BYTES = 512 * 1024,
};

struct filler {
    const struct page *page;
    const struct page_source *source;
    uint32_t count;
    json_int_t cursor;
    bool has_more;
};

static enum visit add_row(void *context, json_t *row, struct fault *fault)
{
    struct filler *filler = context;
    const struct page *page = filler->page;
    const struct page_source *source = filler->source;

    if (page->is_paged && (filler->count == page->limit || page->out->size >= PAGE_BYTES)) {
        filler->has_more = true;
        return VISIT_STOP;
    }
    filler->count++;
    filler->cursor = document_integer(row, "cursor") ?: page->after + filler->count;
    json_object_del(row, "cursor");
    pack_json(page->out, source->present ? source->present(source->context, row) : row);
    if (page->out->size > page->max_bytes || page->out->failed)
        return fault_set(fault, FAULT_BUSY,
                         "the answer is over %zu MiB, the most that can be sent now; ask for pages "
                         "with 'limit', as a current paramctl does",
                         page->max_bytes >> 20);
    return VISIT_NEXT;
}

/* The list's length is known only at the end. Its longest form has a fixed size, and so can be
 * filled in afterwards. */
static size_t begin_list(struct buffer *out)
{
    pack_array(out, UINT32_MAX);
    return out->size - sizeof(uint32_t);
}

static void end_list(struct buffer *out, size_t place, uint32_t count)
{
    const uint32_t length = htobe32(count);

    if (!out->failed)
        memcpy(out->data + place, &length, sizeof(length));
}

int page_fill(const struct page *page, struct store *store, const struct page_source *source,
              struct fault *fault)
{
    struct filler filler = { .page = page, .source = source };
    size_t place;

    json_object_set_new(source->values, "after", json_integer(page->after));
    pack_word(page->out, source->field);
    place = begin_list(page->out);
    if (store_visit(store, source->sql, source->values, add_row, &filler, fault) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(source->further_rows) && !filler.has_more; i++)
        if (add_row(&filler, json_array_get(source->further_rows, i), fault) == VISIT_FAILED)
            return -1;
    end_list(page->out, place, filler.count);
    if (!page->is_paged)
        return 0;
    pack_word(page->out, "next");
    if (filler.has_more)
        pack_integer(page->out, filler.cursor);
    else
        pack_nil(page->out);
    return 0;
}

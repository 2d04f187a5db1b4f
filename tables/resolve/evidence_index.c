#include "tables/resolve/evidence_index.h"

#include "tables/resolve/rank.h"

static size_t add_routines(const struct evidence *evidence, const struct routine **routines,
                           size_t count, size_t most)
{
    for (size_t i = 0; i < evidence->kind_count; i++) {
        size_t at = 0;

        while (at < count && routines[at] != evidence->kinds[i].kind.routine)
            at++;
        if (at == count && count < most)
            routines[count++] = evidence->kinds[i].kind.routine;
    }
    return count;
}

size_t evidence_scope(const struct answer *subject, const struct values *params,
                      const struct routine **routines, size_t most, struct row_set *with)
{
    const struct evidence *found = NULL;
    AUTO(ranking_free) struct ranking ranking = { 0 };
    bool is_unrestricted = false;
    size_t count = 0;

    ranking_fill(&ranking, subject->kernel, &subject->target, subject->precision,
                 &(struct values){ 0 });
    for (size_t i = 0; i < ranking.count; i++) {
        for (const struct row *row = ranking.candidates[i].group->first; row; row = row->next) {
            struct values own;

            row_params(row, NULL, &own);
            if (values_key(&own) != values_key(params))
                continue;
            is_unrestricted |= !row->evidence;
            found = found ?: row->evidence;
            if (row->evidence)
                count = add_routines(row->evidence, routines, count, most);
        }
    }
    with->count = 0;
    if (!found || is_unrestricted)
        return 0;
    evidence_with(found, with);
    return count;
}

#include "kernels/trial/controls.h"

#include "kernels/search/search.h"

/* 0 if the parameters cannot run. */
static map_key bind(const struct controls *controls, const struct values *params,
                    struct variant *variant)
{
    const struct device_job *job = controls->job;
    struct fault ignored;

    if (params->count == 0 ||
        variant_bind(variant, job, params, job->library ? job->version : NULL, &ignored) < 0 ||
        (controls->must_fit && !variant_fits(variant)))
        return 0;
    return variant_run_key(variant);
}

void controls_offer(struct controls *controls, const struct values *params)
{
    struct variant variant, suspect;
    const map_key key = bind(controls, params, &variant);

    if (!key || controls->count == BLAME_MAX_CONTROLS ||
        key == bind(controls, &controls->suspect, &suspect))
        return;
    for (size_t i = 0; i < controls->count; i++)
        if (controls->keys[i] == key)
            return;
    controls->keys[controls->count] = key;
    variant_params(&variant, &controls->items[controls->count++]);
}

static struct values values_at(const struct space *space, const struct point *point)
{
    struct values params = { 0 };

    for (size_t i = 0; i < space->count; i++)
        values_set(&params, space->axes[i].name, point->values[i]);
    return params;
}

static map_key identify(void *context, const struct point *point)
{
    const struct controls *controls = context;
    const struct values params = values_at(&controls->job->description->space, point);
    struct variant variant;

    return bind(controls, &params, &variant);
}

void controls_complete(struct controls *controls)
{
    const struct space *space = &controls->job->description->space;
    struct search *search = search_new(space, SEARCH_RANDOM, 1, identify, controls);
    struct point point;

    controls_offer(controls, &controls->job->spec->trusted);
    while (controls->count < BLAME_MAX_CONTROLS && search_propose(search, &point)) {
        const struct values params = values_at(space, &point);

        controls_offer(controls, &params);
    }
    search_free(search);
}

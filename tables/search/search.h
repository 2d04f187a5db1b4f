/* Which point of a space to try next. It knows nothing of devices, so recorded trials can be
 * replayed through it. Results may come back late and in any order. */
#pragma once

#include "tables/description/space.h"

/* A value for each axis. One that is reported need not lie in the space. */
struct point {
    int64_t values[VALUES_MAX];
};

struct result {
    struct point point;
    double ms; /* INFINITY if it failed */
};

/* The simpler two are there to be measured against; see docs/tuning.md. */
enum search_method {
    SEARCH_GUIDED,    /* breeds many points from the best so far, and a model picks one */
    SEARCH_EVOLUTION, /* the same without the model */
    SEARCH_RANDOM,
    SEARCH_METHOD_COUNT,
};

extern const char *const search_method_names[SEARCH_METHOD_COUNT];

/* The same key for points that are equivalent, and 0 for one that must not be tried. */
typedef map_key search_identify(void *context, const struct point *point);

struct search *search_new(const struct space *space, enum search_method method, uint64_t seed,
                          search_identify *identify, void *context);
void search_free(struct search *search);

/* Marks a point from elsewhere as taken. False if it was taken before. */
bool search_claim(struct search *search, map_key key);

/* Takes a new point. False if it finds none. */
bool search_propose(struct search *search, struct point *point);

void search_report(struct search *search, const struct point *point, double ms);

/* Fastest first; NULL from the first failure on. */
const struct result *search_ranked(const struct search *search, size_t rank);

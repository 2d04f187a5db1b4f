/* Searches a space for its fastest point. The caller asks for a point, measures it, and reports
 * the time; results may come back late and in any order. The search needs no device and no clock,
 * so the same seed and the same reports give the same proposals. */
#pragma once

#include "proto/search_method.h"
#include "tables/description/space.h"

/* A value for each axis. A reported point may lie outside the space, as a library's own row can. */
struct point {
    int64_t values[VALUES_MAX];
};

struct result {
    struct point point;
    double ms; /* INFINITY if the point failed */
};

/* Returns a point's key, or 0 if the point must not be tried. Of several points that share a key,
 * only one is proposed. */
typedef map_key search_identify(void *context, const struct point *point);

/* `space` must outlive the search. `context` is passed to `identify`. */
struct search *search_new(const struct space *space, enum search_method method, uint64_t seed,
                          search_identify *identify, void *context);
void search_free(struct search *search);

/* For a space in which chance may find no point that `identify` allows. The sieve must outlive the
 * search. */
struct sieve;
void search_use_sieve(struct search *search, const struct sieve *sieve);

/* Keeps the search from proposing a point that the caller got elsewhere, such as from an earlier
 * job. Returns false if the key was already reserved or proposed. */
bool search_reserve(struct search *search, map_key key);

/* Chooses a point that has not been proposed or reserved. Returns false if it finds none. */
bool search_propose(struct search *search, struct point *point);

/* `ms` is INFINITY if the point failed. */
void search_report(struct search *search, const struct point *point, double ms);

/* How many results have been reported, including failures. */
size_t search_count(const struct search *search);

/* Rank 0 is the fastest result. Returns NULL past the last point that did not fail. */
const struct result *search_ranked(const struct search *search, size_t rank);

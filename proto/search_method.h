#pragma once

/* The last two exist so that benchmarks can compare the first with them. */
enum search_method {
    SEARCH_GUIDED,    /* breeds many points from the fastest so far; a model picks one */
    SEARCH_EVOLUTION, /* the same without the model */
    SEARCH_RANDOM,
    SEARCH_METHOD_COUNT,
};

extern const char *const search_method_names[SEARCH_METHOD_COUNT];

/* Finds the groups of rows that apply to a device, best first. */
#pragma once

#include "tables/resolve/identify.h"

/* From closest to furthest. */
enum match {
    MATCH_DEVICE,
    MATCH_ARCH,
    MATCH_VENDOR,
    MATCH_DEFAULT,
};

struct candidate {
    const struct table *table;
    const struct row_group *group;
    enum match match;

    /* The order, most significant first; lower wins. */
    uint8_t origin;
    uint8_t standing; /* the match that it counts as against other files */
    uint32_t file;
    uint8_t rung;      /* its kind of match, in the order that holds within a file */
    uint8_t spelling;  /* how far its device's name is from the one asked for */
    uint8_t vagueness; /* how many of vendor, type and precision it leaves out */
    uint32_t table_place, row_place;
};

/* Reused from one lookup to the next, so that a lookup allocates nothing. Zeroed is empty. */
struct ranking {
    struct candidate *candidates;
    size_t count, capacity;
};

void ranking_fill(struct ranking *ranking, const struct kernel *kernel, const struct target *target,
                  enum precision precision, const struct values *shape);
void ranking_free(struct ranking *ranking);

const char *match_name(enum match match);

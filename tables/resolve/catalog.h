/* Every loaded table and description, indexed by kernel and by device. It borrows them. */
#pragma once

#include "tables/description/description.h"
#include "tables/resolve/node.h"
#include "tables/rows/layers.h"
#include "tables/rows/table.h"

struct kernel {
    const char *name, *routine;
    map_key key;
    bool has_macros; /* its source knows some parameter by another name */
    bool has_labels;
    const struct description *description; /* or NULL */
    const struct space *space;             /* or NULL */
    const struct table **tables;           /* in order of rank */
    size_t table_count, row_count;
    enum precision default_precision;
    unsigned precisions;
    struct values axes;             /* its shapes' axes, each of size 1 */
    struct kernel *same_short_name; /* the next one, in another library */
};

struct known_device {
    const struct identity *identity;
    bool is_only_chosen; /* known from a pin or a winner, which must not contradict the tables */
    struct known_device *next; /* with the same key */
};

/* A zeroed catalog is empty. Add to it, call catalog_finish, and from then on only read it. */
struct catalog {
    struct kernel **kernels; /* sorted by name */
    size_t kernel_count;
    struct map by_name, by_short_name;
    struct map devices;       /* name key → struct known_device */
    struct map architectures; /* arch key → struct identity */
    struct autotune_sets autotune;

    const struct table_file **policy_files; /* those whose policy says something */
    size_t policy_file_count;
    map_key policy_key;     /* of them all */
    enum delivery delivery; /* the strictest */
    const char *delivery_cause;

    struct node node;
    struct arena arena;
};

/* What is added first ranks highest. */
void catalog_add_file(struct catalog *catalog, const struct table_file *file);
void catalog_add_autotune(struct catalog *catalog,
                          const struct autotune_set *set); /* may be NULL */
void catalog_add_description(struct catalog *catalog, const struct description *description);

/* The strictest limit holds. `cause` is borrowed, and names what set it. */
void catalog_limit_delivery(struct catalog *catalog, enum delivery delivery, const char *cause);

/* Reads the shipped descriptions and the site's into the zeroed `layers`, and adds them. */
void catalog_add_installed_descriptions(struct catalog *catalog, struct layers *layers);

void catalog_finish(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* The library may be left out when the name is unique. */
int catalog_find_kernel(const struct catalog *catalog, const char *name, const struct kernel **out,
                        struct fault *fault);

/* Whether the full name is one slip of the keys away from a kernel's. */
bool catalog_has_similar_kernel(const struct catalog *catalog, const char *name);

/* Fails if a file revokes the row. */
int catalog_check_revocations(const struct catalog *catalog, const struct policy_row *row,
                              struct fault *why);

/* Fails if delivery is off. */
int catalog_check_delivery(const struct catalog *catalog, struct fault *why);

/* Fails if the revocation can match nothing, as when a name in it is misspelt. */
int catalog_check_revocable(const struct catalog *catalog, const struct revocation *revocation,
                            struct fault *fault);

/* Refuses an axis that the kernel's shapes do not have, since ignoring it would mislead. */
int kernel_check_shape(const struct kernel *kernel, const struct values *shape,
                       struct fault *fault);

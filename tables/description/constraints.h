/* Whether a set of parameters may run: the kernel's rules, and the device's limits. */
#pragma once

#include "tables/calls/routine_call.h"
#include "tables/description/description.h"

/* Zero means unknown, and so unchecked. */
struct limits {
    int64_t work_group, local_bytes;
};

/* What the parameters would run on. */
struct conditions {
    enum precision precision;
    const struct values *shape; /* axes that it lacks take the description's sizes; may be NULL */
    struct limits limits;
    const char *library_version; /* NULL if unknown, which counts as old */
};

/* Stands for a library that no "before_library" rule applies to. */
#define LIBRARY_NEWEST "999999"

/* Fills in the value of each of the description's variables. Faults are FAULT_INVALID. */
int constraints_bind(const struct description *description, const struct values *params,
                     const struct conditions *conditions,
                     int64_t variables[DESCRIPTION_MAX_VARIABLES], struct fault *fault);

/* Just the description's parameters, in its order, with "absent" values filled in. Verdicts are
 * kept under this form. */
int constraints_normalise(const struct description *description, const struct values *params,
                          struct values *normal, struct fault *fault);

/* Fails if a size in the conditions' shape is not what "multiple_of" asks for. A library chooses
 * another kernel at such sizes, so its rows always pass. */
int constraints_check_multiples(const struct description *description, const struct values *params,
                                const struct conditions *conditions, struct fault *fault);

/* FAULT_INVALID names the first rule or limit that the parameters break. */
int constraints_check(const struct description *description, const struct values *params,
                      const struct conditions *conditions, struct fault *fault);

/* The rules that only some routines need, which constraints_check leaves out. Unless `kind` is
 * NULL, also those that only its layout or flags need. */
int constraints_check_routine(const struct description *description, const struct values *params,
                              const struct conditions *conditions, const struct routine *routine,
                              const struct call_kind *kind, struct fault *fault);

/* Whether it is for some routines, in all of their layouts and flags. */
bool constraint_is_for_whole_routines(const struct constraint *constraint);

/* Checks every such rule, for a caller that may use the row in any routine. */
int constraints_check_all_routines(const struct description *description,
                                   const struct values *params, const struct conditions *conditions,
                                   struct fault *fault);

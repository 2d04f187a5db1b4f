/* The request of the method `launch_evidence`, and the record that it leaves. */
#pragma once

#include "tables/autotune/record.h"

struct launch_report {
    json_t *json; /* less its "candidates" */
    struct launch launch;
    launch_setting *candidates;
    size_t candidate_count;
};

/* The caller frees `report`, even after a failure. */
int launch_report_read(struct launch_report *report, const char *text, struct fault *fault);
void launch_report_free(struct launch_report *report);

bool launch_report_only_asks(const struct launch_report *report);

/* Gives a new record: `earlier`, which may be NULL, with the report added. */
int launch_report_apply(const struct launch_report *report, const struct autotune_record *earlier,
                        struct autotune_record **record, struct fault *fault);

/* Requests to `launch_evidence`, one on each line, which build up a record. It must load again. */
#include "tables/autotune/launch_report.h"
#include "tables/autotune/tuning.h"
#include "test/fuzz/fuzz.h"

static void use(const struct autotune_record *record)
{
    AUTO(launch_resolver_free)
    struct launch_resolver resolver = {
        .shared = &fuzz_snapshot()->catalog.autotune,
    };
    struct autotune_record *again;
    struct fault fault;

    require(autotune_record_from_text(&again, record->text, &fault) == 0);
    require(again->question == record->question);
    autotune_record_free(again);
    launch_resolver_add(&resolver, (struct autotune_found){ record, NULL });
    json_decref(tuning_summarise(&resolver, &record, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = memory_check(strndup((const char *)data, size));
    struct autotune_record *record = NULL, *next;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        AUTO(launch_report_free) struct launch_report report;
        struct fault fault;

        if (launch_report_read(&report, line, &fault) < 0 ||
            launch_report_apply(&report, record, &next, &fault) < 0)
            continue;
        autotune_record_free(record);
        record = next;
        use(record);
    }
    autotune_record_free(record);
    return 0;
}

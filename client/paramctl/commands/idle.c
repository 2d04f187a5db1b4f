/* paramctl tune --idle, hold and release: searches that run only while nobody needs the node. */
#include "client/paramctl/commands/tune_result.h"
#include "client/paramctl/options.h"
#include "client/paramctl/print.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"
#include "tables/base/document.h"

/* A timer runs this, and none of these is a reason for its unit to fail. */
static bool is_expected(enum fault_code code)
{
    return code == FAULT_BUSY || code == FAULT_CANCELLED || code == FAULT_NOT_FOUND ||
           code == FAULT_UNSUPPORTED;
}

static enum exit_code tune_device(struct invocation *invocation, json_t *arguments, json_t *device)
{
    json_auto_t *result = NULL;
    struct fault fault;

    json_object_set(arguments, "device", device);
    if (progress_run_job(invocation, "tune_calls", arguments, "calls", &result, &fault) == 0)
        return tune_result_show(invocation, result, &fault);
    fault_add_context(&fault, "device %s", json_string_value(device));
    if (!is_expected(fault.code))
        return complain(&fault);
    note("%s", fault.message);
    return EXIT_DONE;
}

static int list_devices(struct invocation *invocation, json_t *devices, struct fault *fault)
{
    json_auto_t *listing = NULL;
    json_t *device;
    size_t i;

    if (invocation->operand_count > 0)
        return json_array_append_new(devices, json_string_nocheck(invocation->operands[0]));
    if (remote_ask(invocation, "devices", NULL, &listing, fault) < 0)
        return -1;
    json_array_foreach(json_object_get(listing, "devices"), i, device)
        json_array_append_new(devices, json_sprintf("%lld", document_integer(device, "id")));
    return 0;
}

enum exit_code idle_tune(struct invocation *invocation)
{
    const uint64_t allowed = OPTION(IDLE) | OPTION(USAGE) | OPTION(BUDGET) | OPTION(SEED) |
                             OPTION(SOCKET) | OPTION(JSON);
    json_auto_t *arguments = NULL, *devices = json_array();
    enum exit_code code = EXIT_DONE;
    struct fault fault;

    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        if (invocation->options[option] && !(allowed & UINT64_C(1) << option))
            return misuse("--idle does not go with --%s", option_name(option));
    if (invocation->operand_count > 1)
        return misuse("--idle tunes the recorded calls, and takes no kernel");
    if (options_to_arguments(invocation, NULL, NULL, &arguments, &fault) < 0 ||
        list_devices(invocation, devices, &fault) < 0)
        return complain(&fault);
    json_object_set_new(arguments, "usage", json_true());
    for (size_t i = 0; i < json_array_size(devices) && code == EXIT_DONE; i++)
        code = tune_device(invocation, arguments, json_array_get(devices, i));
    return code;
}

static json_t *name_argument(const struct invocation *invocation)
{
    return json_pack("{so}", "name", json_string_nocheck(invocation->operands[0]));
}

/* It returns when the searches have left their devices, since a job is about to start there. */
enum exit_code command_hold(struct invocation *invocation)
{
    json_auto_t *arguments = name_argument(invocation), *result = NULL;
    struct fault fault;
    json_t *number;
    size_t i;

    if (remote_ask(invocation, "hold", arguments, &result, &fault) < 0)
        return complain(&fault);
    json_array_foreach(json_object_get(result, "cancelled"), i, number) {
        json_auto_t *job = json_pack("{sO}", "job", number), *ended = NULL;

        if (remote_ask(invocation, "watch", job, &ended, &fault) < 0 &&
            fault.code == FAULT_NO_DAEMON)
            return complain(&fault);
    }
    if (invocation->options[OPTION_JSON])
        print_json(result);
    return EXIT_DONE;
}

static void print_release(json_t *result)
{
    if (json_is_false(json_object_get(result, "released")))
        note("there was no hold for %s", document_text(result, "name"));
}

enum exit_code command_release(struct invocation *invocation)
{
    json_auto_t *arguments = name_argument(invocation);

    return remote_show(invocation, "release", arguments, print_release);
}

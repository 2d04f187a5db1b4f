#include "client/paramctl/standalone/standalone.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "client/paramctl/remote.h"
#include "client/paramctl/standalone/device_turn.h"
#include "client/paramctl/standalone/private_daemon.h"
#include "client/paramctl/standalone/team.h"
#include "client/paramctl/standalone/winners.h"
#include "tables/description/installed.h"
#include "tables/description/load.h"
#include "tables/description/run_spec.h"
#include "tables/description/space_labels.h"
#include "tables/description/valid_variants.h"
#include "tables/formats/t1/t1.h"
#include "tables/resolve/catalog.h"
#include "tables/values/typed_value.h"

bool standalone_is_file(const char *operand)
{
    return operand && strcasecmp(strrchr(operand, '.') ?: "", ".json") == 0;
}

bool standalone_is_needed(const struct invocation *invocation)
{
    return !invocation->is_standalone && invocation->operand_count > 0 &&
           (standalone_is_file(invocation->operands[1]) || team_is_asked(invocation));
}

static int load(const char *path, struct description **description, struct fault *fault)
{
    if (description_load(description, path, fault) == 0)
        return 0;
    if (t1_is_file(path))
        fault_describe(fault, FAULT_BAD_FILE,
                       "%s is a T1 file; `paramctl import %s --into DIR` makes a description of it",
                       path, path);
    return -1;
}

/* A slip in the last shape is reported before the first has been worked on for minutes. */
static int check_axes(const struct invocation *invocation, const struct description *description,
                      struct fault *fault)
{
    const struct kernel kernel = { .name = description->kernel, .axes = description->shape };

    for (size_t i = 0; i < invocation->shape_count; i++) {
        json_auto_t *object = NULL;
        struct values shape;

        if (values_parse(invocation->shapes[i], &object, fault) < 0 ||
            values_from_json(&shape, object, fault) < 0)
            return fault_wrap(fault, "--shape");
        if (kernel_check_shape(&kernel, &shape, fault) < 0)
            return -1;
    }
    return 0;
}

static enum exit_code run_on_device(struct invocation *invocation, command_fn *command)
{
    const int turn = device_turn_take(invocation);
    enum exit_code code = command(invocation);

    if (turn >= 0)
        close(turn);
    if (code == EXIT_DONE && invocation->options[OPTION_OUTPUT])
        code = winners_save(invocation);
    return code;
}

static bool has_no_search(struct invocation *invocation)
{
    json_auto_t *listing = NULL;
    struct fault ignored;

    return remote_ask(invocation, "runs", NULL, &listing, &ignored) == 0 &&
           json_array_size(json_object_get(listing, "runs")) == 0;
}

/* A description's file is the last operand, after the device if there is one. */
static enum exit_code run_privately(struct invocation *invocation,
                                    const struct description *description, command_fn *command,
                                    struct team_state *state)
{
    char *operands[] = { invocation->operands[0], invocation->operands[1], NULL };
    struct invocation inner = *invocation;
    struct private_daemon daemon;
    enum exit_code code;
    struct fault fault;

    if (private_daemon_start(&daemon, description ? description->path : NULL,
                             state ? state->path : NULL, &fault) < 0)
        return complain(&fault);
    if (description)
        operands[inner.operand_count - 1] = (char *)description->kernel;
    inner.operands = operands;
    inner.options[OPTION_SOCKET] = daemon.socket;
    inner.is_standalone = true;
    code = command == command_space ? command(&inner) : run_on_device(&inner, command);
    if (state)
        state->is_empty = has_no_search(&inner);
    connection_close(&inner.connection);
    private_daemon_stop(&daemon);
    return code;
}

static enum exit_code run_with_team(struct invocation *invocation,
                                    const struct description *description, command_fn *command)
{
    struct team_state state;
    struct fault fault;
    const enum exit_code code = team_state_open(&state, invocation, &fault) < 0
                                    ? complain(&fault)
                                    : run_privately(invocation, description, command, &state);

    team_state_close(&state, invocation, code);
    return code;
}

/* With no tables there is no served row to check. A library has its own, so `text` then stays NULL.
 * The caller frees it. */
static enum exit_code choose_variant(const struct description *description, char **text)
{
    json_auto_t *variant = json_object();
    struct values params;
    struct fault fault;

    if (!description->run || description->run->routine)
        return EXIT_DONE;
    if (!valid_variants_choose(description, &params)) {
        fault_describe(
            &fault, FAULT_NO_MATCH,
            "%s: no variant was found that keeps the constraints; name one with --params",
            description->path);
        return complain(&fault);
    }
    space_labels_write(&description->space, &params, variant);
    json_object_update(json_object_get(variant, "params"), json_object_get(variant, "labels"));
    *text = typed_values_format(json_object_get(variant, "params"));
    return EXIT_DONE;
}

static enum exit_code prepare(const struct invocation *invocation, struct description **description)
{
    const char *output = invocation->options[OPTION_OUTPUT];
    const char *include = invocation->options[OPTION_INCLUDE];
    const char *path = invocation->operands[invocation->operand_count - 1];
    const bool has_file = standalone_is_file(path);
    struct fault fault;

    if (invocation->options[OPTION_DETACH])
        return misuse("--detach needs a daemon; this job ends with this command");
    if (has_file && invocation->options[OPTION_ALL])
        return misuse("give a FILE.json or --all, not both");
    if (include && installed_add_folder(include, &fault) < 0)
        return misuse("--include: %s", fault.message);
    if ((has_file && (load(path, description, &fault) < 0 ||
                      check_axes(invocation, *description, &fault) < 0)) ||
        (output && winners_check_path(output, &fault) < 0))
        return complain(&fault);
    return team_is_asked(invocation) ? team_prepare(invocation) : EXIT_DONE;
}

enum exit_code standalone_run(struct invocation *invocation, command_fn *command)
{
    struct description *description = NULL;
    enum exit_code code = prepare(invocation, &description);
    AUTO_FREE char *variant = NULL;

    if (code == EXIT_DONE && description && command == command_verify &&
        !invocation->options[OPTION_PARAMS]) {
        code = choose_variant(description, &variant);
        invocation->options[OPTION_PARAMS] = variant;
    }
    if (code == EXIT_DONE && team_is_asked(invocation))
        code = run_with_team(invocation, description, command);
    else if (code == EXIT_DONE)
        code = run_privately(invocation, description, command, NULL);
    if (variant)
        invocation->options[OPTION_PARAMS] = NULL;
    description_free(description);
    return code;
}

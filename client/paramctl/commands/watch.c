/* paramctl watch */
#include "client/paramctl/commands/trials.h"
#include "client/paramctl/commands/tune_result.h"
#include "client/paramctl/commands/verify.h"
#include "client/paramctl/progress.h"
#include "client/paramctl/remote.h"

enum exit_code command_watch(struct invocation *invocation)
{
    json_auto_t *arguments = NULL, *result = NULL;
    struct fault fault;

    if (remote_read_id(invocation, "job", &arguments, &fault) < 0 ||
        progress_run_job(invocation, "watch", arguments, invocation->operands[0], &result, &fault) <
            0)
        return trials_complain(invocation, &fault);
    if (json_object_get(result, "verdict"))
        return verify_show_result(invocation, result);
    return tune_result_show(invocation, result, &fault);
}

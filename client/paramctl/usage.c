#include "client/paramctl/command.h"

enum exit_code command_usage(struct invocation *invocation)
{
    (void)invocation;
    return misuse("usage is not built yet");
}

enum exit_code command_prune(struct invocation *invocation)
{
    (void)invocation;
    return misuse("prune is not built yet");
}

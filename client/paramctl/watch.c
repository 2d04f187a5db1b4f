#include "client/paramctl/command.h"

enum exit_code command_watch(struct invocation *invocation)
{
    (void)invocation;
    return misuse("watch is not built yet");
}

/* paramctl export --format libceed: the <gpu>_rtc.h that libCEED's build takes. */
#pragma once

#include "client/paramctl/command.h"

enum exit_code export_libceed(struct invocation *invocation);

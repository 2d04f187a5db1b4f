#include "tables/base/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "tables/base/text.h"

static const char *given(const char *variable)
{
    const char *text = getenv(variable);

    return text && *text ? text : NULL;
}

const char *host_name(char name[HOST_NAME_BYTES])
{
    struct utsname host;

    uname(&host);
    snprintf(name, HOST_NAME_BYTES, "%s",
             given(HOST_NAME_VARIABLE) ?: given("SLURMD_NODENAME") ?: host.nodename);
    return text_make_printable(name);
}

#include "tables/base/host.h"

#include <ctype.h>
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

const char *host_boot(char boot[HOST_BOOT_BYTES])
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    size_t length = 0;

    if (!file)
        return NULL;
    while (length < HOST_BOOT_BYTES - 1 && fscanf(file, "%c", &boot[length]) == 1)
        length += isxdigit((unsigned char)boot[length]) != 0;
    boot[length] = '\0';
    fclose(file);
    return length ? boot : NULL;
}

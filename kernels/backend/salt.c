#include "kernels/backend/salt.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static char salt[96];

/* A declaration, since PoCL looks a source up without its comments and macros. */
void salt_builds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(salt, sizeof(salt), "\ntypedef int paramd_salt_%d_%lld_%ld;\n", getpid(),
             (long long)now.tv_sec, now.tv_nsec);
}

const char *salt_text(void)
{
    return salt;
}

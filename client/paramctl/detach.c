#include "client/paramctl/detach.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch job or a pipeline ends only when nothing holds its descriptors. */
static void drop_descriptors(int output)
{
    DIR *descriptors;

    dup2(output < 0 ? open("/dev/null", O_WRONLY) : output, STDOUT_FILENO);
    dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *each; (each = readdir(descriptors));) {
        const int fd = (int)strtol(each->d_name, NULL, 10);

        if (fd > STDERR_FILENO && fd != dirfd(descriptors))
            close(fd);
    }
    closedir(descriptors);
}

/* The new process is a grandchild, so that a program that waits for all its children is not held
 * up. A container's first process would adopt it, so there the child stays as its parent. That
 * child has no exit signal, which hides it from wait(). */
bool detach(int output)
{
    const bool is_first = getpid() == 1;
    const pid_t child = is_first ? (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L) : fork();
    sigset_t none;

    if (child > 0 && !is_first)
        waitpid(child, NULL, 0);
    if (child != 0)
        return false;
    drop_descriptors(output);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, is_first);
    if (setsid() >= 0 && fork() == 0)
        return true;
    close(STDOUT_FILENO);
    while (is_first && wait(NULL) > 0)
        continue;
    _exit(EXIT_SUCCESS);
}

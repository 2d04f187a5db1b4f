/* Runs a program in a child, in such a way that others can take paramctl for the program. */
#pragma once

#include <sys/types.h>

/* Like fork. From then on the parent's signals are blocked, and the child dies with it. */
pid_t supervise_fork(void);

/* Passes signals on to the program until it ends, and returns its wait status. First it closes all
 * descriptors but stderr and `kept`, so that a pipe ends when the program closes it. What is
 * printed on stdout then goes to stderr. */
int supervise_wait(pid_t program, int kept);

/* Ends as the program did: with its exit code, or by its signal. */
_Noreturn void supervise_exit(int status);

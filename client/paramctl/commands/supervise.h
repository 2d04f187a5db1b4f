/* Runs a program in a child, in such a way that others can take paramctl for the program. */
#pragma once

#include <sys/types.h>

/* Like fork. From then on the parent's signals are blocked, and the child dies with it. */
pid_t supervise_fork(void);

/* Closes all descriptors but stderr and `kept`, so that a pipe ends when the program closes it.
 * What is printed on stdout then goes to stderr. */
void supervise_release_descriptors(int kept);

/* Passes signals on to the program until it ends, and returns its wait status. */
int supervise_wait(pid_t program);

/* Takes signals again, except those that were meant for the program. */
void supervise_end(void);

/* Ends as the program did: with its exit code, or by its signal. */
_Noreturn void supervise_exit(int status);

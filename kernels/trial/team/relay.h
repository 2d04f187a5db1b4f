/* A task's first process. Its member may be busy for minutes, and meanwhile someone must read the
 * other members' lines, or srun would stall them all, and must show that the task lives. */
#pragma once

#include <stddef.h>

/* Returns in a new process, whose standard input and output have only its own messages. This one
 * ends when that does, and kills it when the lead closes the input. */
void relay_start(size_t rank);

/* The lines that pass through srun, which gives its input to every task and mixes their output.
 *
 *   From the lead:  "@RANK JSON", or "@* JSON" for all
 *   From a task:    "@RANK", a mark, and a piece of an event
 *
 * srun keeps a line whole only if it is short, so an event may come in several pieces. */
#pragma once

#include <stdbool.h>

#include "proto/buffer.h"

enum {
    LINES_PIECE_BYTES = 900,
};

enum line_mark {
    LINE_MORE = '+', /* with an empty piece, it only shows that the task is alive */
    LINE_LAST = ' ',
    LINE_GONE = '!', /* the lead answers with false, and then the task ends */
};

/* Reads once, and visits each line that is now whole. False at the end of the input. */
bool lines_read(int fd, struct buffer *unread, void (*visit)(void *context, char *line),
                void *context);

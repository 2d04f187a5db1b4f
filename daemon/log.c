#include "daemon/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tables/base/text.h"

enum {
    BURST_LINES = 5,
    BURST_SECONDS = 60,
};

static bool to_journal;

void log_init(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char *inode;

    to_journal = stream && fstat(STDERR_FILENO, &status) == 0 &&
                 strtoull(stream, &inode, 10) == status.st_dev && *inode == ':' &&
                 strtoull(inode + 1, NULL, 10) == status.st_ino;
}

__attribute__((format(printf, 2, 0))) static void write_line(int priority, const char *format,
                                                             va_list args)
{
    char line[1024];

    vsnprintf(line, sizeof(line), format, args);
    text_make_printable(line);
    if (to_journal)
        fprintf(stderr, "<%d>%s\n", priority, line);
    else
        fprintf(stderr, "paramd: %s\n", line);
}

void log_line(int priority, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(priority, format, args);
    va_end(args);
}

void log_limited(const char *format, ...)
{
    static time_t burst_end;
    static unsigned long lines;
    struct timespec now;
    va_list args;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (now.tv_sec >= burst_end) {
        if (lines > BURST_LINES)
            log_line(LOG_WARNING, "%lu more refusals were not logged", lines - BURST_LINES);
        burst_end = now.tv_sec + BURST_SECONDS;
        lines = 0;
    }
    if (++lines > BURST_LINES)
        return;
    va_start(args, format);
    write_line(LOG_WARNING, format, args);
    va_end(args);
}

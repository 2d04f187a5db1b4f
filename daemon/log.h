/* Lines on stderr, with their priority in front when that is the journal. */
#pragma once

#include <syslog.h>

void log_init(void);

__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);

/* For what any client can cause: a few lines a minute, then only a count. Loop thread only. */
__attribute__((format(printf, 1, 2))) void log_limited(const char *format, ...);

/* A program that comes from the driver's cache shows nothing about the compiler. Salt is a line of
 * source that no cache has seen. */
#pragma once

/* From now on, this process really compiles each program. */
void salt_builds(void);

/* To be put at the end of every source. Empty before salt_builds. */
const char *salt_text(void);

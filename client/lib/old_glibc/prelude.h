/* Comes first in every file of the two shared libraries. It keeps them from the two things that a
 * new glibc's headers would make them ask of an old libc.so.6. stubs.c deals with the others. */
#pragma once

/* From 2.38 on, the headers rename these. The new ones only add the prefix "0b". */
__asm__(".symver __isoc23_strtol, strtol@GLIBC_2.2.5");
__asm__(".symver __isoc23_strtoll, strtoll@GLIBC_2.2.5");

/* glibc has exported fstat only since 2.33. The kernel's structure is the same. */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#define fstat(fd, status) ((int)syscall(SYS_fstat, fd, status))

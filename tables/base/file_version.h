/* Telling whether a file has changed. */
#pragma once

#include "tables/base/fault.h"
#include "tables/base/map.h"

/* From the file's times, size and inode. Zero, which never counts as unchanged, if the file could
 * still change within its timestamp. */
map_key file_signature(const struct stat *status);

/* From the file's bytes. They are read again only if its signature has changed. */
int file_digest(int fd, map_key *digest, struct fault *fault);

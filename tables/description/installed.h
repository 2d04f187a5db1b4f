/* A description's "installed": a library's own kernel, which runs in place of the description's
 * stand-in where the library's headers are found. */
#pragma once

#include "tables/description/description.h"

/* Folders, joined by colons, in which such headers are looked for first. */
#define INSTALLED_PATH_VARIABLE "PARAMD_INCLUDE_PATH"

/* Adds a folder to that variable, for this process and its children. */
int installed_add_folder(const char *folder, struct fault *fault);

/* The description's "run" must have been read. */
int installed_read(struct description *description, struct fault *fault);

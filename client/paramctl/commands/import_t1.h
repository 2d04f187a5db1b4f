/* The part of `paramctl import` that turns T1 files into kernel descriptions. */
#pragma once

#include "tables/transfer/import.h"

/* Returns false if it is no T1 file. Otherwise the description's path joins `written`, or the
 * reason for there being none joins the import's refusals. `into` may be NULL. */
bool import_t1(struct import *import, const char *path, const char *into, json_t *written);

#include "proto/search_method.h"

const char *const search_method_names[SEARCH_METHOD_COUNT] = { "guided", "evolution", "random" };

/* The tables that `status` shares with the commands that show only them. */
#pragma once

#include <jansson.h>

void print_devices(json_t *result);
void print_jobs(json_t *result);

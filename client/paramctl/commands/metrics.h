#pragma once

#include <jansson.h>

/* A `status` result as Prometheus text, for node_exporter's textfile collector. */
void print_metrics(json_t *status);

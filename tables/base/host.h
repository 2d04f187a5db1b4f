#pragma once

#define HOST_NAME_VARIABLE "PARAMD_NODE"

enum {
    HOST_NAME_BYTES = 256,
};

/* This node's name: $PARAMD_NODE, else Slurm's name for it, else the host's. It is printable. */
const char *host_name(char name[HOST_NAME_BYTES]);

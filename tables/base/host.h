#pragma once

#define HOST_NAME_VARIABLE "PARAMD_NODE"

enum {
    HOST_NAME_BYTES = 256,
    HOST_BOOT_BYTES = 40,
};

/* This node's name: $PARAMD_NODE, else Slurm's name for it, else the host's. It is printable. */
const char *host_name(char name[HOST_NAME_BYTES]);

/* Names this boot of this kernel, which a node's containers share. NULL if it is unknown. */
const char *host_boot(char boot[HOST_BOOT_BYTES]);

/* What we keep for each device that the program uses CLBlast on. A device is never freed. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "client/clblast/token.h"
#include "proto/buffer.h"

enum {
    DEVICE_TEXT_BYTES = 256,
    DEVICE_FIELD_COUNT = 5,
};

/* The program's own overrides, and our rows that hold for every call of the same routines. Those
 * stay away from the real platform id, so that a call can still be run without them. */
struct mixed_rows {
    struct token token;
    atomic_bool has_rows; /* of ours, which still hold */
    bool has_threshold;   /* one of them is for GemmRoutine */
    int64_t policy;       /* under which they came */
};

struct adapted_device {
    struct adapted_device *next;
    cl_device_id id;

    char name[DEVICE_TEXT_BYTES], vendor[DEVICE_TEXT_BYTES], arch[DEVICE_TEXT_BYTES];
    const char *type;
    size_t work_group;
    cl_ulong local_bytes;

    bool takes_tokens;

    /* The program has reached CLBlast without passing a wrapper, so it may have made overrides that
     * we did not see. */
    atomic_bool is_bypassed;

    /* The routines that read a row which the program has overridden. */
    _Atomic routine_set overridden[PRECISION_COUNT];
    struct mixed_rows mixed[PRECISION_COUNT]; /* what those routines run with */

    pthread_mutex_t first_use; /* see interception.c */

    /* Under the devices' lock. */
    struct held_plan *plans;
    struct token *tokens;
};

/* Takes no lock once it knows the device. CLBlast must have been found. NULL if the device has no
 * name, or memory is short. */
struct adapted_device *device_get(cl_device_id id);

/* The first of the list. */
struct adapted_device *device_list(void);

/* Guards plans and tokens, and our own calls to CLBlast. Its holder cannot be cancelled. */
void devices_lock(void);
void devices_unlock(void);

/* Packs the DEVICE_FIELD_COUNT pairs that name the device and the library in a request. */
void device_pack_fields(const struct adapted_device *device, struct buffer *out);

routine_set routine_bit(const struct routine *routine);
routine_set routines_reading(const char *kernel);

/* libparamd-clblast: gives CLBlast this node's parameters. `paramctl run` does the same for a
 * program that cannot be changed. Link with -lparamd-clblast, before -lclblast. */
#ifndef PARAMD_CLBLAST_H
#define PARAMD_CLBLAST_H

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_device_id;

/* Takes a cl_device_id, and fetches its current rows. Call it again to pick up later tuning. If
 * this library was loaded after CLBlast, only rows that hold for every call are applied.
 *
 * Returns how many pairs of a kernel and a precision have rows, which is 0 if no shared CLBlast is
 * loaded, or a negative PARAMD_E* code from paramd.h. */
__attribute__((visibility("default"))) int paramd_clblast_apply(struct _cl_device_id *device);

#ifdef __cplusplus
}
#endif
#endif

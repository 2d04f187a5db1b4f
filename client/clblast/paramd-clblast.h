/* libparamd-clblast: gives CLBlast this node's parameters. `paramctl run` does the same for a
 * program that cannot be changed. Link with -lparamd-clblast. */
#ifndef PARAMD_CLBLAST_H
#define PARAMD_CLBLAST_H

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_device_id;

/* Takes a cl_device_id. Overrides each kernel for which paramd has a row for that very device;
 * CLBlast's own choice stands for the others. Call it again to pick up later tuning.
 *
 * Returns how many overrides were made, which is 0 if no shared CLBlast is loaded, or a negative
 * PARAMD_E* code from paramd.h. */
__attribute__((visibility("default"))) int paramd_clblast_apply(struct _cl_device_id *device);

#ifdef __cplusplus
}
#endif
#endif

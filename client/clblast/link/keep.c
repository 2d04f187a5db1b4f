/* Goes into a program that is linked with the adapter. The wrappers are hidden from the linker, so
 * with --as-needed it would otherwise drop the adapter as unused. */
#include "client/clblast/paramd-clblast.h"

__attribute__((used,
               retain)) static int (*const keep)(struct _cl_device_id *) = paramd_clblast_apply;

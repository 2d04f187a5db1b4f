// libCEED's own non-tensor kernels, from its installed headers, with the macros that its MAGMA back
// end defines. The kernels that are not launched get the smallest NB, to build quickly.
#define CEED_RUNNING_JIT_PASS 1
#include <stdint.h>

#include <ceed/jit-source/cuda/cuda-jit.h>

#define BASIS_P (TRANSPOSED ? ROWS : DEPTH)
#define BASIS_Q (TRANSPOSED ? DEPTH : ROWS)
#define BASIS_Q_COMP_INTERP 1
#define BASIS_Q_COMP_DERIV DIMENSIONS
#define BASIS_NB_INTERP_N 1
#define BASIS_NB_INTERP_T 1
#define BASIS_NB_DERIV_N (TRANSPOSED ? 1 : BATCH)
#define BASIS_NB_DERIV_T (TRANSPOSED ? BATCH : 1)
#include <ceed/jit-source/magma/magma-basis-interp-deriv-nontensor.h>

static_assert(sizeof(CeedScalar) == ELEMENT_BYTES, "this libCEED is built for single precision");

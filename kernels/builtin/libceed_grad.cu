// The gradient kernels of libCEED 0.12, from its installed headers. Later releases have the ones
// in libceed_deriv.cu in their place.
#include <ceed/jit-source/cuda/cuda-jit.h>

#define BASIS_P (TRANSPOSED ? ROWS : DEPTH)
#define BASIS_Q (TRANSPOSED ? DEPTH : ROWS)
#define BASIS_DIM DIMENSIONS
#define BASIS_NB_GRAD_N (TRANSPOSED ? 1 : BATCH)
#define BASIS_NB_GRAD_T (TRANSPOSED ? BATCH : 1)
#include <ceed/jit-source/magma/magma-basis-grad-nontensor.h>

static_assert(sizeof(CeedScalar) == ELEMENT_BYTES, "this libCEED is built for single precision");

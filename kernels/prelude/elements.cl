/* Lets one source serve every precision: element_t is what buffers hold, and number_t is what
 * arithmetic is done in. They differ only for half, which not every device can compute with. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef ELEMENT_TYPE element_t;

#if ELEMENT_IS_HALF
typedef float number_t;

static inline number_t to_number(element_t bits)
{
#ifdef __CUDACC__
    float value;

    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return vload_half(0, (const half *)&bits);
#endif
}

static inline element_t to_element(number_t value)
{
    element_t bits;

#ifdef __CUDACC__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    vstore_half(value, 0, (half *)&bits);
#endif
    return bits;
}
#else
typedef element_t number_t;
#define to_number(element) (element)
#define to_element(number) (number)
#endif

#if ELEMENT_IS_COMPLEX
static inline number_t number_zero(void)
{
    number_t zero;

    zero.x = zero.y = 0;
    return zero;
}

static inline number_t number_add(number_t a, number_t b)
{
    a.x += b.x;
    a.y += b.y;
    return a;
}

static inline number_t number_mad(number_t a, number_t b, number_t sum)
{
    sum.x += a.x * b.x - a.y * b.y;
    sum.y += a.x * b.y + a.y * b.x;
    return sum;
}
#else
#define number_zero() ((number_t)0)
#define number_add(a, b) ((a) + (b))
#define number_mad(a, b, sum) ((a) * (b) + (sum))
#endif

/* `width` elements, aligned so that they move in loads of up to 16 bytes. */
#define ELEMENT_VECTOR(width)                                                                      \
    struct __attribute__((aligned((width)*ELEMENT_BYTES < 16 ? (width)*ELEMENT_BYTES : 16))) {     \
        element_t at[width];                                                                       \
    }

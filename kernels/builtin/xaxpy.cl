typedef ELEMENT_VECTOR(VW) vector_t;

static inline element_t update(element_t alpha, element_t x, element_t y)
{
    return to_element(number_mad(to_number(alpha), to_number(x), to_number(y)));
}

/* y += alpha x. A group takes one tile of WGS * WPT vectors. */
__kernel __attribute__((reqd_work_group_size(WGS, 1, 1))) void
axpy(int n, element_t alpha, __global const element_t *restrict x, __global element_t *restrict y)
{
    const uint tile = WGS * WPT * VW, first = (uint)get_group_id(0) * tile;
    const uint thread = get_local_id(0);

    if (first + tile > (uint)n) {
        for (uint i = first + thread; i < (uint)n; i += WGS)
            y[i] = update(alpha, x[i], y[i]);
        return;
    }

    __global const vector_t *from = (__global const vector_t *)(x + first) + thread;
    __global vector_t *to = (__global vector_t *)(y + first) + thread;
    vector_t xs[WPT], ys[WPT];

    /* All loads are in flight before the first is needed. */
#pragma unroll
    for (int w = 0; w < WPT; w++) {
        xs[w] = from[w * WGS];
        ys[w] = to[w * WGS];
    }
#pragma unroll
    for (int w = 0; w < WPT; w++) {
#pragma unroll
        for (int v = 0; v < VW; v++)
            ys[w].at[v] = update(alpha, xs[w].at[v], ys[w].at[v]);
        to[w * WGS] = ys[w];
    }
}

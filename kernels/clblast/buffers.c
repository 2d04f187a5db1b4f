#include "kernels/clblast/buffers.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/backend/opencl.h"
#include "kernels/run/element.h"
#include "tables/base/memory.h"

/* Without profiling, which costs time in each call and which programs do not ask for. */
static cl_command_queue queue;

static struct slot {
    cl_mem buffer, period; /* the second holds one period of the pattern */
    size_t bytes;
    struct pattern pattern;
    size_t intact; /* how many elements of the buffer are known to follow the pattern */
} slots[CLBLAST_MAX_ARRAYS];

static cl_int reserve(struct slot *slot, size_t bytes)
{
    cl_int error = CL_SUCCESS;

    if (bytes <= slot->bytes)
        return error;
    if (slot->buffer)
        clReleaseMemObject(slot->buffer);
    slot->buffer = clCreateBuffer(opencl.context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    slot->bytes = slot->buffer ? bytes : 0;
    slot->intact = 0;
    return error;
}

static cl_int set_pattern(struct slot *slot, const struct pattern *pattern)
{
    const size_t bytes = OPERAND_PERIOD * precision_bytes(pattern->precision);
    cl_int error;
    AUTO_FREE void *elements = NULL;

    if (slot->period && slot->pattern.precision == pattern->precision &&
        slot->pattern.scale == pattern->scale)
        return CL_SUCCESS;
    if (slot->period)
        clReleaseMemObject(slot->period);
    elements = memory_new(bytes, 1);
    pattern_generate(pattern, 0, OPERAND_PERIOD, elements);
    slot->period = clCreateBuffer(opencl.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
                                  elements, &error);
    slot->pattern = *pattern;
    slot->intact = 0;
    return error;
}

/* Each copy doubles the part that is filled. */
static cl_int fill(struct slot *slot, size_t count)
{
    const size_t size = precision_bytes(slot->pattern.precision);
    cl_int error;

    if (count <= slot->intact)
        return CL_SUCCESS;
    error = clEnqueueCopyBuffer(queue, slot->period, slot->buffer, 0, 0,
                                MIN(count, OPERAND_PERIOD) * size, 0, NULL, NULL);
    for (size_t done = OPERAND_PERIOD; done < count && error == CL_SUCCESS; done *= 2)
        error = clEnqueueCopyBuffer(queue, slot->buffer, slot->buffer, 0, done * size,
                                    MIN(count - done, done) * size, 0, NULL, NULL);
    slot->intact = error == CL_SUCCESS ? count : 0;
    return error;
}

/* A diagonal is evenly spaced unless the matrix is packed, and then one write does for nearly all
 * of it. Some drivers want a whole step after the rectangle's last element. */
static cl_int plant(const struct slot *slot, const struct operand *operand)
{
    const size_t size = precision_bytes(operand->pattern.precision);
    const size_t count = operand_planted_count(operand);
    AUTO_FREE char *values = memory_new(count + 1, size);
    cl_int error = CL_SUCCESS;
    size_t done = 0;

    for (size_t i = 0; i < count; i++)
        element_write(operand->pattern.precision, values, i, operand->planted);
    if (count > 1 && operand->storage != STORAGE_PACKED) {
        const size_t first = operand_planted_index(operand, 0);
        const size_t step = operand_planted_index(operand, 1) - first;
        const size_t origin[3] = { first % step * size, first / step }, start[3] = { 0 };
        const size_t region[3] = { size, count - 1, 1 };

        error = clEnqueueWriteBufferRect(queue, slot->buffer, CL_TRUE, origin, start, region,
                                         step * size, 0, size, 0, values, 0, NULL, NULL);
        done = count - 1;
    }
    for (; done < count && error == CL_SUCCESS; done++)
        error = clEnqueueWriteBuffer(queue, slot->buffer, CL_FALSE,
                                     operand_planted_index(operand, done) * size, size, values, 0,
                                     NULL, NULL);
    if (count > 0)
        clFinish(queue);
    return error;
}

static cl_int prepare(struct slot *slot, const struct operand *operand)
{
    const size_t count = (size_t)operand_extent(operand) + OPERAND_TAIL;
    cl_int error = reserve(slot, count * precision_bytes(operand->pattern.precision));

    if (error == CL_SUCCESS)
        error = set_pattern(slot, &operand->pattern);
    if (error == CL_SUCCESS)
        error = fill(slot, count);
    return error ?: plant(slot, operand);
}

int buffers_bind(struct operation *operation, struct failure *failure)
{
    cl_int error = CL_SUCCESS;

    if (!queue)
        queue = clCreateCommandQueue(opencl.context, opencl.device, 0, &error);
    operation->call.queue = queue;
    for (size_t i = 0; i < operation->operand_count && error == CL_SUCCESS; i++) {
        const struct operand *operand = &operation->operands[i];

        if (operand_extent(operand) > CALL_MAX_SIZE)
            return failure_set(failure, VERDICT_UNSUPPORTED,
                               "%s has too many elements for CLBlast's 32-bit indices",
                               operand->name);
        error = prepare(&slots[i], operand);
        operation->call.arrays[i].buffer = slots[i].buffer;
        if (operand->planted != 0 || operation_writes(operation, operand))
            slots[i].intact = 0;
    }
    return opencl_check(error ?: clFinish(queue), "fill a call's operands", failure);
}

void buffers_distrust(void)
{
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        slots[i].intact = 0;
}

int buffers_finish(struct failure *failure)
{
    return opencl_check_run(clFinish(queue), failure);
}

int buffers_read(const struct operand *operand, size_t first, size_t count, void *elements,
                 struct failure *failure)
{
    const size_t size = precision_bytes(operand->pattern.precision);

    /* Some drivers tell of a fault only here. */
    return opencl_check_run(clEnqueueReadBuffer(queue, slots[operand->pattern.seed].buffer, CL_TRUE,
                                                first * size, count * size,
                                                (char *)elements + first * size, 0, NULL, NULL),
                            failure);
}

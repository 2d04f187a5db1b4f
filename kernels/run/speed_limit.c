#include "kernels/run/speed_limit.h"

#include <math.h>

#include "tables/description/footprint.h"

/* What one compute unit does in a second, in GB and GFLOP. Each is well above today's fastest
 * hardware, since a false alarm would cost a good winner. */
static const double UNIT_FIRST_CACHE_RATE = 1152; /* 192 bytes a cycle at 6 GHz */
static const double UNIT_MEMORY_RATE = 256;
static const double CPU_UNIT_FLOP_RATE = 1536;
static const double GPU_UNIT_FLOP_RATE = 65536; /* with tensor cores */

/* The most that a unit's own caches hold. */
static const double UNIT_CACHE_BYTES = 4 << 20;

/* The driver's figure is for the memory's stock clock. */
static const double BANDWIDTH_MARGIN = 1.2;

/* A description may count a byte each time that it is read, so only the data's size is sure. */
static double count_traffic(const struct device_job *job)
{
    const struct run_spec *spec = job->spec;
    double bytes = 0;

    for (const struct run_spec_buffer *buffer = spec->buffers;
         buffer < spec->buffers + spec->buffer_count; buffer++)
        if (buffer->direction != DIRECTION_SCRATCH)
            bytes +=
                footprint_evaluate(job->description, job->precision, &job->shape, buffer->size) *
                (double)precision_bytes(buffer->type ?: job->precision);
    return fmin(bytes, device_job_work(job) * 1e6);
}

/* What fits in the caches need not wait for the memory. */
static double memory_ms(const struct device_job *job)
{
    const struct device_facts *facts = &job->order->device.facts;
    const double units = (double)facts->compute_units, traffic = count_traffic(job);
    const double through_units = (traffic - units * UNIT_CACHE_BYTES) / (units * UNIT_MEMORY_RATE);
    const double bandwidth = (double)facts->memory_bandwidth * 1e-9 * BANDWIDTH_MARGIN;

    if (bandwidth == 0)
        return through_units * 1e-6;
    return fmax(through_units, (traffic - 2 * (double)facts->cache_bytes) / bandwidth) * 1e-6;
}

double speed_limit_ms(const struct device_job *job)
{
    const struct device_facts *facts = &job->order->device.facts;
    const double work = device_job_work(job), units = (double)facts->compute_units;

    /* Other devices, such as FPGAs, may report a single unit whatever their size. */
    if (units == 0 || facts->type == DEVICE_ACCELERATOR)
        return 0;
    /* If the bytes depend on the variant, they count what it saves and not what it moves. */
    if (!job->spec->work || (job->spec->work_varies && !job->spec->work_is_flops))
        return 0;
    if (job->spec->work_is_flops)
        return work / (units * (job->on_cpu ? CPU_UNIT_FLOP_RATE : GPU_UNIT_FLOP_RATE));
    return fmax(work / (units * UNIT_FIRST_CACHE_RATE), memory_ms(job));
}

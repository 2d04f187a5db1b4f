#include "kernels/workload/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/search/cover.h"

/* A set is kept only if it adds this share to the mean gain of its group. */
static const double LEAST_USEFUL_GAIN = 0.002;

int workload_open(struct workload *workload, struct fault *fault)
{
    const struct workload_order *order = workload->order;
    const struct library *library;

    workload->on_cpu = order->device.facts.type == DEVICE_CPU;
    workload->random.seed = (uint64_t)order->seed;
    if (order->calls.count == 0)
        return fault_set(fault, FAULT_BAD_REQUEST, "there are no calls to tune");
    library = workload->library = library_find(order->calls.items->call.kind.routine->library);
    if (!library || !library->calls)
        return fault_set(fault, FAULT_UNSUPPORTED, "the worker cannot make this library's calls");
    if (!worker_device_has(&order->device, library->backend))
        return fault_set(fault, FAULT_UNSUPPORTED, "%s needs %s, which the device lacks",
                         library->title, backend_names[library->backend]);
    workload->version = library->version(fault);
    if (!workload->version)
        return -1;
    workload->descriptions =
        arena_new(&workload->arena, order->descriptions.count, sizeof(struct description *));
    for (size_t i = 0; i < order->descriptions.count; i++)
        if (loaded_description_parse(&workload->descriptions[i], &order->descriptions.items[i],
                                     fault) < 0)
            return -1;
    workload->rig = (struct rig){
        .kind = &workload_rig_kind,
        .context = workload,
        .arena = &workload->arena,
        .device = &order->device,
        .backend = library->backend,
        .setting = { "library", backend_names[library->backend], .version = workload->version },
        .must_leave_quickly = order->is_idle,
    };
    return 0;
}

void workload_close(struct workload *workload)
{
    rig_stop(&workload->rig);
    for (size_t i = 0; i < workload->group_count; i++)
        group_free(&workload->groups[i]);
    for (size_t i = 0; workload->descriptions && i < workload->order->descriptions.count; i++)
        description_free(workload->descriptions[i]);
    free(workload->version);
    arena_free(&workload->arena);
}

const struct description *workload_description(const struct workload *workload, const char *kernel)
{
    for (size_t i = 0; i < workload->order->descriptions.count; i++)
        if (strcmp(workload->descriptions[i]->kernel, kernel) == 0)
            return workload->descriptions[i];
    return NULL;
}

struct conditions workload_conditions(const struct workload *workload, enum precision precision)
{
    return (struct conditions){
        .precision = precision,
        .limits = workload->order->device.facts.limits,
        .library_version = workload->version,
    };
}

bool workload_allows(const struct workload *workload, const struct row_set *rows,
                     const struct call_kind *kind)
{
    const struct conditions conditions = workload_conditions(workload, kind->precision);
    struct fault ignored;

    for (const struct kernel_row *row = rows->rows; row < rows->rows + rows->count; row++) {
        const struct description *description = workload_description(workload, row->kernel);

        if (description &&
            (constraints_check(description, &row->params, &conditions, &ignored) < 0 ||
             constraints_check_routine(description, &row->params, &conditions, kind->routine, kind,
                                       &ignored) < 0))
            return false;
    }
    return true;
}

size_t group_count_steering(const struct call_group *group)
{
    return MIN(group->count, GROUP_MOST_STEERING);
}

/* A call came into the sample with a chance that grew with its weight, so a light one stands for
 * several that were left out. */
void group_sample_weights(const struct call_group *group, size_t count, double *weights)
{
    const double least = count < group->count ? group->weight / (double)count : 0;
    double sum = 0;

    for (size_t i = 0; i < count; i++) {
        weights[i] = group->calls[i].count > 0 ? fmax(group->calls[i].weight, least) : 0;
        sum += weights[i];
    }
    for (size_t i = 0; i < count; i++)
        weights[i] /= sum;
}

void group_cover(const struct call_group *group, const struct candidate_list *candidates,
                 size_t call_count, size_t most, struct candidate_list *chosen)
{
    AUTO_FREE double *gains = memory_new(candidates->count * call_count + 1, sizeof(*gains));
    AUTO_FREE double *weights = memory_new(call_count + 1, sizeof(*weights));
    size_t *places = memory_new(most + 1, sizeof(*places)), count;

    for (size_t i = 0; i < candidates->count; i++)
        if (!candidates->items[i]->has_failed)
            memcpy(&gains[i * call_count], candidates->items[i]->gains,
                   call_count * sizeof(*gains));
    group_sample_weights(group, call_count, weights);
    count = cover_choose(
        &(struct cover_problem){ candidates->count, call_count, gains, weights, LEAST_USEFUL_GAIN },
        places, most);
    for (size_t i = 0; i < count; i++)
        candidate_list_add(chosen, candidates->items[places[i]]);
    free(places);
}

int group_find_winner(const struct call_group *group, size_t at)
{
    const struct candidate_list *finalists = &group->finalists;
    double best = 1;
    int winner = -1;

    for (size_t i = 0; i < finalists->count; i++) {
        if (!finalists->items[i]->has_failed && finalists->items[i]->gains[at] > best) {
            best = finalists->items[i]->gains[at];
            winner = (int)i;
        }
    }
    return winner;
}

static void append(struct candidate_list *list, struct candidate *candidate)
{
    list->items = memory_grow(list->items, list->count, sizeof(struct candidate *));
    list->items[list->count++] = candidate;
}

struct candidate *group_add_candidate(struct call_group *group, const struct row_set *rows)
{
    struct candidate *candidate = memory_new(1, sizeof(*candidate));

    candidate->rows = *rows;
    candidate_clear_gains(candidate, GROUP_MOST_STEERING);
    append(&group->candidates, candidate);
    return candidate;
}

void group_add_rivals(const struct workload *workload, struct call_group *group)
{
    const struct workload_order *order = workload->order;

    for (const struct known_rows *known = order->known.items;
         known < order->known.items + order->known.count &&
         group->finalists.count < GROUP_MOST_FINALISTS;
         known++) {
        struct candidate *rival;

        if (known->role != KNOWN_CARRIED || known->routine != group->kind.routine ||
            known->precision != group->kind.precision)
            continue;
        rival = group_add_candidate(group, &known->rows);
        rival->is_rival = true;
        candidate_list_add(&group->finalists, rival);
    }
}

void group_free(struct call_group *group)
{
    for (size_t i = 0; i < group->candidates.count; i++) {
        free(group->candidates.items[i]->gains);
        free(group->candidates.items[i]);
    }
    free(group->candidates.items);
    free(group->finalists.items);
    free(group->calls);
}

void candidate_list_add(struct candidate_list *list, struct candidate *candidate)
{
    const map_key key = row_set_key(&candidate->rows);

    for (size_t i = 0; i < list->count; i++)
        if (row_set_key(&list->items[i]->rows) == key)
            return;
    append(list, candidate);
}

void candidate_clear_gains(struct candidate *candidate, size_t call_count)
{
    free(candidate->gains);
    candidate->gains = memory_new(call_count, sizeof(*candidate->gains));
}

static double mean_own_ms(const struct call_group *group)
{
    const size_t count = group_count_steering(group);
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += log(group->calls[i].ms);
    return exp(sum / (double)count);
}

void workload_announce(struct workload *workload, const struct call_group *group,
                       const struct row_set *rows, const struct trial_reply *reply,
                       const double *gains)
{
    const size_t count = group_count_steering(group);
    struct call_gain served[GROUP_MOST_STEERING];
    struct workload_trial told = {
        .kernel = rows->rows[0].kernel,
        .precision = group->kind.precision,
        .trial.params = rows->rows[0].params,
        .trial.verdict = reply->verdict,
        .trial.seconds = clock_seconds() - workload->began,
        .with = row_set_rest(rows),
        .routine = group->kind.routine,
        .gains.items = served,
    };
    double log_sum = 0;

    for (size_t i = 0; gains && i < count; i++) {
        if (gains[i] == 0)
            continue;
        served[told.gains.count++] = (struct call_gain){ group->calls[i].call, gains[i] };
        log_sum += log(gains[i]);
    }
    if (gains) {
        told.trial.rate = exp(log_sum / (double)count);
        told.trial.ms = mean_own_ms(group) / told.trial.rate;
    } else {
        told.trial.detail = reply->fault.message;
    }
    event_send(WORKER_EVENT_TRIAL, workload_trial_encode(&told));
    workload->trials++;
}

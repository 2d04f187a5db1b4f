#include "client/paramctl/report/charts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/paramctl/print.h"
#include "client/paramctl/report/plot.h"
#include "tables/values/typed_value.h"

enum {
    SPREAD_BINS = 30,
    EFFECT_BINS = 7,
    EFFECT_RANGES = 6, /* when there are more values than bins; their labels are wider */
};

static double speed_of(const struct charted_search *search, double ms, double rate)
{
    if (search->has_rates)
        return MAX(0, rate);
    return ms > 0 ? 1000 / ms : 0;
}

/* Zero if it failed. */
static double trial_speed(const struct charted_search *search, size_t at)
{
    const struct tune_trial *trial = &search->trials[at].trial;

    return trial->verdict == VERDICT_PASSED ? speed_of(search, trial->ms, trial->rate) : 0;
}

struct charted_search search_of_run(const struct search_run *run)
{
    const struct tune_result *result = &run->at_shape;
    struct charted_search search = {
        .trials = run->trials.items,
        .count = run->trials.count,
        .before = &result->before,
        .after = result->improved ? &result->after : &result->before, /* not the one that lost */
    };

    search.has_rates = search.after->rate > 0;
    for (size_t i = 0; i < search.count; i++)
        search.has_rates |= search.trials[i].trial.rate > 0;
    search.unit = search.has_rates ? run->started.search.unit : "runs/s";
    search.before_speed = speed_of(&search, search.before->ms, search.before->rate);
    search.after_speed = speed_of(&search, search.after->ms, search.after->rate);
    if (run->for_calls.speedup > 0) {
        search.unit = "× the library's";
        search.before_speed = 1;
        search.after_speed = run->for_calls.speedup;
    }
    search.top_speed = MAX(search.before_speed, search.after_speed);
    for (size_t i = 0; i < search.count; i++) {
        search.passed += trial_speed(&search, i) > 0;
        search.top_speed = MAX(search.top_speed, trial_speed(&search, i));
        search.seconds = MAX(search.seconds, search.trials[i].trial.seconds);
    }
    return search;
}

static void draw_trial(const struct plot *plot, const struct charted_search *search, size_t at)
{
    const struct tune_trial *trial = &search->trials[at].trial;
    const double speed = trial_speed(search, at);
    const char *outcome =
        speed > 0 ? show_text("%.4g %s", speed, search->unit) : verdict_names[trial->verdict];

    plot_dot(plot, speed > 0 ? "trial" : "failed", trial->seconds, speed,
             show_text("%s: %s", outcome, search_trial_show(&search->trials[at])));
}

static void draw_best_so_far(const struct plot *plot, const struct charted_search *search)
{
    double best = 0;

    fputs("<path class=\"best\" d=\"", plot->out);
    for (size_t i = 0; i < search->count; i++) {
        const double speed = trial_speed(search, i);

        if (speed > best)
            fprintf(plot->out, best > 0 ? "H%.1fV%.1f" : "M%.1f %.1f",
                    plot_x(plot, search->trials[i].trial.seconds), plot_y(plot, speed));
        best = MAX(best, speed);
    }
    fprintf(plot->out, "H%.1f\"/>", plot_x(plot, search->seconds));
}

void chart_progress(FILE *out, const struct charted_search *search)
{
    const struct plot plot = { out, 600, 270, plot_round_up(search->seconds),
                               plot_round_up(search->top_speed) };
    const double before = search->before_speed;

    plot_begin(&plot, "The speed of each trial, and the best so far, against time", search->unit);
    plot_x_axis(&plot, "seconds");
    for (size_t i = 0; i < search->count; i++)
        draw_trial(&plot, search, i);
    if (before > 0) {
        plot_line(&plot, "before", 0, before, plot.x_max, before);
        plot_label(&plot, "end mark", plot.x_max, before, -13, "before");
    }
    draw_best_so_far(&plot, search);
    plot_end(&plot);
}

void chart_spread(FILE *out, const struct charted_search *search)
{
    struct plot plot = { out, 400, 270, plot_round_up(search->top_speed), 0 };
    const double before = search->before_speed, width = plot.x_max / SPREAD_BINS;
    const double after = search->after_speed;
    size_t counts[SPREAD_BINS] = { 0 }, most = 5; /* so that every tick is a whole number */

    for (size_t i = 0; i < search->count; i++) {
        const double speed = trial_speed(search, i);
        const size_t bin = (size_t)MIN(speed / width, SPREAD_BINS - 1);

        counts[bin] += speed > 0;
        most = MAX(most, counts[bin]);
    }
    plot.y_max = plot_round_up((double)most);
    plot_begin(&plot, "How many trials reached each speed", "trials");
    plot_x_axis(&plot, search->unit);
    for (int bin = 0; bin < SPREAD_BINS; bin++)
        if (counts[bin])
            plot_box(&plot, "box", (bin + 0.05) * width, 0, (bin + 0.95) * width,
                     (double)counts[bin]);
    if (before > 0) {
        plot_line(&plot, "before", before, 0, before, plot.y_max);
        plot_label(&plot, "end mark", before, plot.y_max, 4, "before");
    }
    if (after > before) {
        plot_line(&plot, "best", after, 0, after, plot.y_max);
        plot_label(&plot, "middle mark won", after, plot.y_max, 15, "after");
    }
    plot_end(&plot);
}

struct sample {
    json_int_t value;
    double speed;
};

/* The trials that had one value of a parameter, or a run of neighbouring values. */
struct bin {
    json_int_t first, last;
    size_t count;
    double quartiles[5];
};

struct effect {
    const char *name;
    struct bin bins[EFFECT_BINS];
    size_t count;
    double size; /* how far the bins' medians lie apart */
};

static int compare_values(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;

    return (a->value > b->value) - (a->value < b->value);
}

static int compare_speeds(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;

    return (a->speed > b->speed) - (a->speed < b->speed);
}

static int compare_effects(const void *left, const void *right)
{
    const struct effect *a = left, *b = right;

    return (a->size < b->size) - (a->size > b->size) ?: strcmp(a->name, b->name);
}

static struct bin summarise(struct sample *samples, size_t count)
{
    struct bin bin = { samples[0].value, samples[count - 1].value, count, { 0 } };

    qsort(samples, count, sizeof(*samples), compare_speeds);
    for (size_t i = 0; i < COUNT_OF(bin.quartiles); i++)
        bin.quartiles[i] =
            (samples[i * (count - 1) / 4].speed + samples[(i * (count - 1) + 3) / 4].speed) / 2;
    return bin;
}

/* `samples` are in order of value. */
static void fill_bins(struct effect *effect, struct sample *samples, size_t count)
{
    size_t distinct = 0, seen = 0, start = 0, bins;

    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || samples[i].value != samples[i - 1].value;
    bins = distinct <= EFFECT_BINS ? distinct : EFFECT_RANGES;
    for (size_t end = 1; end <= count; end++) {
        if (end < count && samples[end].value == samples[end - 1].value)
            continue;
        if (++seen * bins < (effect->count + 1) * distinct)
            continue;
        effect->bins[effect->count++] = summarise(samples + start, end - start);
        start = end;
    }
}

static struct effect measure_effect(const struct charted_search *search, const char *name)
{
    AUTO_FREE struct sample *samples = memory_new(search->passed, sizeof(*samples));
    struct effect effect = { .name = name };
    double least = search->top_speed, most = 0;
    size_t count = 0;

    for (size_t i = 0; i < search->count; i++)
        if (trial_speed(search, i) > 0)
            samples[count++] = (struct sample){
                values_get(&search->trials[i].trial.params, name, 0),
                trial_speed(search, i),
            };
    qsort(samples, count, sizeof(*samples), compare_values);
    fill_bins(&effect, samples, count);
    for (size_t i = 0; i < effect.count; i++) {
        least = MIN(least, effect.bins[i].quartiles[2]);
        most = MAX(most, effect.bins[i].quartiles[2]);
    }
    effect.size = most - least;
    return effect;
}

/* Stored trials have both a parameter's number and its label. NULL if it has none. */
static const json_t *find_label(const struct charted_search *search, const char *name,
                                json_int_t number)
{
    for (size_t i = 0; i < search->count; i++)
        if (values_get(&search->trials[i].trial.params, name, 0) == number)
            return json_object_get(search->trials[i].trial.labels, name);
    return NULL;
}

static void draw_value(const struct plot *plot, const char *style, double x, double offset,
                       const json_t *label, json_int_t number)
{
    AUTO_FREE char *text = label ? typed_value_format(label) : memory_printf("%lld", number);

    plot_label(plot, style, x, 0, offset, text);
}

static void draw_bin(const struct plot *plot, const struct charted_search *search, const char *name,
                     const struct bin *bin, double x, bool has_winner)
{
    const double half = MIN(0.3, plot->x_max / 14), *speeds = bin->quartiles;
    const char *style = has_winner ? "middle mark won" : "middle";
    char text[96];

    plot_line(plot, "whisker", x, speeds[0], x, speeds[4]);
    plot_box(plot, has_winner ? "box won" : "box", x - half, speeds[1], x + half, speeds[3]);
    plot_line(plot, "median", x - half, speeds[2], x + half, speeds[2]);
    snprintf(text, sizeof(text), "%zu trials; the best %.4g, the median %.4g", bin->count,
             speeds[4], speeds[2]);
    plot_dot(plot, has_winner ? "peak won" : "peak", x, speeds[4], text);
    draw_value(plot, style, x, -15, find_label(search, name, bin->first), bin->first);
    if (bin->last == bin->first)
        return;
    plot_label(plot, "middle", x, 0, -24, "–");
    draw_value(plot, style, x, -34, find_label(search, name, bin->last), bin->last);
}

/* A result has only the label of a parameter that has one. */
static bool is_served(const struct charted_search *search, const char *name, const struct bin *bin)
{
    const json_t *label = json_object_get(search->after->labels, name);
    const int64_t value = values_get(&search->after->params, name, INT64_MIN);

    if (label)
        return json_equal(label, find_label(search, name, bin->first));
    return value >= bin->first && value <= bin->last;
}

static void draw_effect(FILE *out, const struct charted_search *search, const struct effect *effect)
{
    const struct plot plot = { out, 240, 160, (double)effect->count,
                               plot_round_up(search->top_speed) };

    html_between(out, "<figure><figcaption><code>", effect->name, "</code>");
    fprintf(out, " <span class=\"dim\">%.0f%%</span></figcaption>",
            100 * effect->size / search->top_speed);
    plot_begin(&plot, "The speed of the trials at each value", search->unit);
    for (size_t i = 0; i < effect->count; i++)
        draw_bin(&plot, search, effect->name, &effect->bins[i], (double)i + 0.5,
                 is_served(search, effect->name, &effect->bins[i]));
    plot_end(&plot);
    fputs("</figure>\n", out);
}

void chart_effects(FILE *out, const struct charted_search *search)
{
    const struct values *params = &search->trials->trial.params;
    struct effect effects[VALUES_MAX];

    for (size_t i = 0; i < params->count; i++)
        effects[i] = measure_effect(search, params->names[i]);
    qsort(effects, params->count, sizeof(*effects), compare_effects);
    for (size_t i = 0; i < params->count; i++)
        if (effects[i].count > 1)
            draw_effect(out, search, &effects[i]);
}

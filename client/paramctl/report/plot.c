#include "client/paramctl/report/plot.h"

#include <string.h>

#include "tables/base/text.h"

enum {
    MARGIN_LEFT = 46,
    MARGIN_RIGHT = 16,
    MARGIN_TOP = 26,
    MARGIN_BOTTOM = 38,
    TICK_DROP = 15,
    MAX_TICKS = 5,
};

void html_text(FILE *out, const char *text)
{
    while (text && *text) {
        const size_t control = strchr("\t\n", *text) ? 0 : text_control_length(text);

        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(control ? '?' : *text, out);
        text += control ?: 1;
    }
}

void html_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    html_text(out, text);
    fputs(after, out);
}

void html_number(FILE *out, double number)
{
    fprintf(out, number >= 999.5 && number < 1e15 ? "%.0f" : "%.3g", number);
}

void html_bar(FILE *out, double plain, const char *style, double coloured, double top,
              const char *label)
{
    const double scale = top > 0 ? 55 / top : 0; /* the rest of the width is for the label */

    fprintf(out, "<div class=\"bar\"><i style=\"width:%.1f%%\"></i>", plain * scale);
    fprintf(out, "<i class=\"%s\" style=\"width:%.1f%%\"></i>", style, coloured * scale);
    html_between(out, "", label, "</div>");
}

/* The least of 1, 2, 5, 10, 20... that covers the axis in MAX_TICKS steps. */
static double tick_step(double greatest)
{
    double power = 1e-9;

    while (power * 5 * MAX_TICKS < greatest && power < 1e300)
        power *= 10;
    if (power * MAX_TICKS >= greatest)
        return power;
    return power * 2 * MAX_TICKS >= greatest ? power * 2 : power * 5;
}

/* The slack keeps rounding errors from adding or dropping a tick. */
static int count_ticks(double greatest, double step)
{
    int ticks = 1;

    while (ticks < MAX_TICKS && ticks * step < greatest * 0.999999)
        ticks++;
    return ticks;
}

double plot_round_up(double greatest)
{
    const double step = tick_step(greatest * 0.999999);

    return greatest > 0 ? count_ticks(greatest, step) * step : 1;
}

double plot_x(const struct plot *plot, double x)
{
    return MARGIN_LEFT + x / plot->x_max * (plot->width - MARGIN_LEFT - MARGIN_RIGHT);
}

double plot_y(const struct plot *plot, double y)
{
    return MARGIN_TOP + (1 - y / plot->y_max) * (plot->height - MARGIN_TOP - MARGIN_BOTTOM);
}

static void open_text(const struct plot *plot, const char *style, double x, double y)
{
    fprintf(plot->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", style, x, y);
}

static void write_text(const struct plot *plot, const char *style, double x, double y,
                       const char *text)
{
    open_text(plot, style, x, y);
    html_between(plot->out, "", text, "</text>");
}

static void write_tick(const struct plot *plot, const char *style, double x, double y, double value)
{
    open_text(plot, style, x, y);
    html_number(plot->out, value);
    fputs("</text>", plot->out);
}

void plot_begin(const struct plot *plot, const char *label, const char *y_title)
{
    const double step = tick_step(plot->y_max * 0.999999);

    fprintf(plot->out, "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"", plot->width,
            plot->height);
    html_between(plot->out, "", label, "\">");
    write_text(plot, "", 0, MARGIN_TOP - TICK_DROP, y_title);
    for (int tick = 0; tick <= count_ticks(plot->y_max, step); tick++) {
        plot_line(plot, tick ? "grid" : "axis", 0, tick * step, plot->x_max, tick * step);
        write_tick(plot, "end", MARGIN_LEFT - 6, plot_y(plot, tick * step) + 4, tick * step);
    }
}

void plot_x_axis(const struct plot *plot, const char *title)
{
    const double step = tick_step(plot->x_max * 0.999999), y = plot_y(plot, 0) + TICK_DROP;

    for (int tick = 0; tick <= count_ticks(plot->x_max, step); tick++)
        write_tick(plot, "middle", plot_x(plot, tick * step), y, tick * step);
    write_text(plot, "middle", plot_x(plot, plot->x_max / 2), y + TICK_DROP + 2, title);
}

void plot_end(const struct plot *plot)
{
    fputs("</svg>\n", plot->out);
}

void plot_line(const struct plot *plot, const char *style, double x1, double y1, double x2,
               double y2)
{
    fprintf(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", style, plot_x(plot, x1),
            plot_y(plot, y1), plot_x(plot, x2), plot_y(plot, y2));
}

void plot_box(const struct plot *plot, const char *style, double left, double bottom, double right,
              double top)
{
    fprintf(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\"/>", style,
            plot_x(plot, left), plot_y(plot, bottom), plot_x(plot, right), plot_y(plot, top),
            plot_x(plot, left));
}

void plot_dot(const struct plot *plot, const char *style, double x, double y, const char *tooltip)
{
    fprintf(plot->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"><title>", style,
            plot_x(plot, x), plot_y(plot, y));
    html_between(plot->out, "", tooltip, "</title></circle>");
}

void plot_label(const struct plot *plot, const char *style, double x, double y, double lift,
                const char *text)
{
    write_text(plot, style, plot_x(plot, x), plot_y(plot, y) - lift, text);
}

/* Charts as inline SVG. Colours and fonts come from the page's style sheet, by class. */
#pragma once

#include <stdio.h>

/* Writes text so that it stays text, in an element or a quoted attribute. NULL writes nothing. */
void html_text(FILE *out, const char *text);

/* The same, between two pieces of markup. */
void html_between(FILE *out, const char *before, const char *text, const char *after);

/* Three significant digits, with no exponent below 10^15. */
void html_number(FILE *out, double number);

/* A grey bar of length `plain` that goes on in the colour of `style`. The longest is `top`. */
void html_bar(FILE *out, double plain, const char *style, double coloured, double top,
              const char *label);

struct plot {
    FILE *out;
    double width, height; /* in pixels, margins included */
    double x_max, y_max;  /* both axes start at zero */
};

/* Rounds an axis's end up to a tick. */
double plot_round_up(double greatest);

/* Opens the <svg>, and draws the y axis. `label` is for those who cannot see the chart. */
void plot_begin(const struct plot *plot, const char *label, const char *y_title);
void plot_x_axis(const struct plot *plot, const char *title);
void plot_end(const struct plot *plot);

/* From data to pixels. */
double plot_x(const struct plot *plot, double x);
double plot_y(const struct plot *plot, double y);

/* The rest take data coordinates. */
void plot_line(const struct plot *plot, const char *style, double x1, double y1, double x2,
               double y2);
void plot_box(const struct plot *plot, const char *style, double left, double bottom, double right,
              double top);
void plot_dot(const struct plot *plot, const char *style, double x, double y, const char *tooltip);

/* `lift` is in pixels. */
void plot_label(const struct plot *plot, const char *style, double x, double y, double lift,
                const char *text);

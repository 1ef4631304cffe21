/* Chooses the range and the ticks of an axis. */
#include "io/plot_scale.h"

#include <math.h>
#include <stdlib.h>

#define MINUS "&#x2212;"

/* Far enough inside a double's range that margins and differences cannot overflow. */
static const double largest_value = 1e200, least_value = 1e-200;

plot_scale scale_begin(bool log) {
    return (plot_scale){.log = log, .least = NAN, .most = NAN};
}

bool scale_takes(const plot_scale *scale, double value) {
    return fabs(value) < largest_value && (!scale->log || value > least_value);
}

void scale_include(plot_scale *scale, double value) {
    if (scale_takes(scale, value)) {
        scale->least = fmin(scale->least, value);
        scale->most = fmax(scale->most, value);
    }
}

static void add_tick(plot_scale *scale, double value, bool labelled) {
    const double rounding = 1e-9 * (scale->log ? value : scale->most - scale->least);
    if (value >= scale->least - rounding && value <= scale->most + rounding &&
        scale->tick_count < MOST_TICKS)
        scale->tick[scale->tick_count++] = (plot_tick){value, labelled};
}

static void choose_linear_ticks(plot_scale *scale, double labels) {
    const double wanted = (scale->most - scale->least) / labels;
    const int power = (int)floor(log10(wanted / 0.75));
    const double lead = wanted / pow(10, power);
    const int digit = lead < 1.5 ? 1 : lead < 3.5 ? 2 : 5, parts = digit == 2 ? 4 : 5;
    const double part = digit * pow(10, power) / parts, first = floor(scale->least / part);
    for (int i = 0; (first + i - 1) * part < scale->most; i++)
        add_tick(scale, (first + i) * part, fmod(first + i, parts) == 0);
    const int size = (int)floor(log10(fmax(fabs(scale->least), fabs(scale->most))));
    scale->exponent = size > 4 || size < -3 ? size : 0;
    scale->decimals = scale->exponent > power ? scale->exponent - power : 0;
}

static void choose_log_ticks(plot_scale *scale, double labels) {
    const double decades = log10(scale->most) - log10(scale->least);
    const int stride = (int)ceil(decades / (1.3 * labels));
    for (int power = (int)floor(log10(scale->least)); power <= log10(scale->most) + 1e-9; power++) {
        if (decades < MOST_TICKS / 2.0 || power % stride == 0)
            add_tick(scale, pow(10, power), power % stride == 0);
        for (int digit = 2; digit < 10 && stride == 1; digit++)
            add_tick(scale, digit * pow(10, power), decades < 2 && (digit == 2 || digit == 5));
    }
}

static double stretched(const plot_scale *scale, double value) {
    return scale->log ? log10(value) : value;
}

void scale_finish(plot_scale *scale, double margin, double labels) {
    double least = isnan(scale->least) ? 0 : stretched(scale, scale->least);
    double most = isnan(scale->most) ? 1 : stretched(scale, scale->most);
    const double size = fmax(fabs(least), fabs(most));
    double room = margin * (most - least);
    if (most - least <= 1e-9 * size || size < least_value)
        room = scale->log || size < least_value ? 1 : size / 10;
    least -= least == 0 && most > 0 && !scale->log ? 0 : room;
    most += room;
    scale->least = scale->log ? pow(10, least) : least;
    scale->most = scale->log ? pow(10, most) : most;
    if (scale->log && scale->most > 5 * scale->least)
        choose_log_ticks(scale, labels);
    else
        choose_linear_ticks(scale, labels);
}

double scale_place(const plot_scale *scale, double value) {
    const double least = stretched(scale, scale->least), most = stretched(scale, scale->most);
    const double share = (stretched(scale, value) - least) / (most - least);
    /* What is far outside is clipped anyway, and must stay a short number. */
    return scale->from + fmax(-10, fmin(share, 10)) * (scale->to - scale->from);
}

/* As characters of their own, because converters misplace a raised tspan in anchored text. */
static void add_raised(int number, text_buffer *out) {
    static const unsigned digits[] = {0x2070, 0xB9,   0xB2,   0xB3,   0x2074,
                                      0x2075, 0x2076, 0x2077, 0x2078, 0x2079};
    for (int place = 100; place > 0; place /= 10)
        if (number >= place)
            text_add(out, "&#x%X;", digits[number / place % 10]);
}

double scale_add_label(const plot_scale *scale, double value, text_buffer *out) {
    int exponent = value == 0 ? 0 : scale->exponent, decimals = value == 0 ? 0 : scale->decimals;
    const bool by_decades = scale->log && scale->most > 5 * scale->least;
    if (by_decades) {
        const int power = (int)floor(log10(value) + 1e-9);
        exponent = scale->least > 1e-4 && scale->most < 1e5 ? 0 : power;
        decimals = exponent == 0 && power < 0 ? -power : 0;
    }
    const double lead = fabs(value) / pow(10, exponent);
    const bool bare_power = by_decades && exponent != 0 && lead < 1.5;
    text_add(out, "%s", value < 0 ? MINUS : "");
    const size_t start = out->length;
    if (!bare_power)
        text_add(out, "%.*f", decimals, lead);
    const double width = (double)(out->length - start) + (value < 0);
    if (exponent == 0)
        return width;
    text_add(out, "%s10%s", bare_power ? "" : "&#xD7;", exponent < 0 ? "&#x207B;" : "");
    add_raised(abs(exponent), out);
    return width + (bare_power ? 3.5 : 4.5) + (exponent < 0 ? 0.7 : 0);
}

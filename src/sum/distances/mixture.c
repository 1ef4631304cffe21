/* Adds distributions of distances, so that a mean over frames or sizes needs one transform. A
   mixture has the bins of its first part, with all the moments that a bin can have. */
#include <stdlib.h>
#include <string.h>

#include "sum/distances/distances.h"
#include "sum/distances/spans.h"
#include "sum/distances/transform.h"
#include "sum/stacking/layers.h"

/* Spans grow by whole multiples of this many bins, so that they grow seldom. */
enum { GROWTH = 32 };

static int64_t round_down(double bin) {
    return GROWTH * (int64_t)floor(bin / GROWTH);
}

/* The bins of the mixture that one span of a part can reach. */
static bin_span reached_by(const distribution *part, uint32_t span, double width) {
    const double ratio = part->width / width;
    return (bin_span){round_down(((double)part->spans[span].first - 0.5) * ratio - 1),
                      round_down(((double)part->spans[span].end - 0.5) * ratio + 2) + GROWTH, 0};
}

static bool has_room(const distribution *whole, const distribution *part) {
    for (uint32_t s = 0; s < part->span_count; s++) {
        const bin_span wanted = reached_by(part, s, whole->width);
        const bin_span *span = span_for(whole->spans, whole->span_count, wanted.first);
        if (wanted.first < span->first || wanted.end > span->end)
            return false;
    }
    return true;
}

/* A copy of `old`, which may have no spans yet, with room for a part too. */
static sum_distances *grown(const sum_distances *old, const distribution *part, pool *memory) {
    const distribution *from = &old->binned;
    const size_t pairs = from->pair_count;
    sum_distances *self = POOL_ARRAY(memory, sum_distances, 1);
    bin_span *spans = POOL_ARRAY(memory, bin_span, from->span_count + part->span_count);
    if (!self || !spans)
        return NULL;
    for (uint32_t s = 0; s < from->span_count + part->span_count; s++)
        spans[s] = s < part->span_count ? reached_by(part, s, from->width)
                                        : from->spans[s - part->span_count];
    *self = *old;
    distribution *to = &self->binned;
    to->spans = spans;
    to->span_count = spans_merge(spans, from->span_count + part->span_count);
    to->slots = spans_number(spans, to->span_count);
    to->moment = POOL_ARRAY(memory, double, pairs * to->slots * MOST_MOMENTS);
    self->errors = POOL_ARRAY(memory, error_envelope, pairs);
    self->density = POOL_ARRAY(memory, double, pairs);
    if (!to->moment || !self->errors || !self->density)
        return NULL;
    if (from->span_count == 0)
        return self;
    memcpy(self->errors, old->errors, pairs * sizeof *self->errors);
    memcpy(self->density, old->density, pairs * sizeof *self->density);
    for (size_t pair = 0; pair < pairs; pair++)
        for (const bin_span *span = from->spans; span < from->spans + from->span_count; span++)
            memcpy(distribution_bin(to, pair, span->first),
                   distribution_bin(from, pair, span->first),
                   (size_t)(span->end - span->first) * MOST_MOMENTS * sizeof(double));
    return self;
}

static debye_status make_room(sum_mixture *mixture, const sum_distances *part, debye_error *error) {
    if (mixture->distances && has_room(&mixture->distances->binned, &part->binned))
        return DEBYE_OK;
    sum_distances empty = *part;
    empty.binned.span_count = 0;
    empty.binned.moments = MOST_MOMENTS;
    pool memory = {0};
    sum_distances *larger =
        grown(mixture->distances ? mixture->distances : &empty, &part->binned, &memory);
    pool_release(larger ? &mixture->memory : &memory);
    if (!larger)
        return OUT_OF_MEMORY(error);
    *mixture = (sum_mixture){memory, larger};
    return DEBYE_OK;
}

static void add_same_bins(const distribution *whole, const distribution *part, size_t pair,
                          double weight) {
    for (const bin_span *span = part->spans; span < part->spans + part->span_count; span++) {
        const double *from = distribution_bin(part, pair, span->first);
        double *to = distribution_bin(whole, pair, span->first);
        for (int64_t bin = span->first; bin < span->end; bin++, to += MOST_MOMENTS)
            for (int j = 0; j < part->moments; j++)
                to[j] += weight * *from++;
    }
}

/* By way of the part's nodes, which are then interpolated once more. */
static void add_other_bins(const sum_distances *whole, const distribution *part, size_t pair,
                           double weight) {
    bin_rule rule;
    bin_rule_make(part->moments, &rule);
    double sizes = 0;
    double far_sizes = 0;
    for (const bin_span *span = part->spans; span < part->spans + part->span_count; span++) {
        const double *moments = distribution_bin(part, pair, span->first);
        for (int64_t bin = span->first; bin < span->end; bin++, moments += part->moments) {
            double weights[MOST_MOMENTS];
            if (!bin_rule_weights(&rule, moments, weights))
                continue;
            for (int k = 0; k < rule.count; k++) {
                const double r = ((double)bin + rule.x[k]) * part->width;
                distribution_add(&whole->binned, pair, r, weight * weights[k]);
                sizes += fabs(weight * weights[k]);
                far_sizes += fabs(weight * weights[k] / r);
            }
        }
    }
    const double window = whole->cutoff > 0 ? 2 * M_PI / whole->cutoff : 0;
    for (int n = 0; n < ENVELOPE_POINTS; n++) {
        const double q = envelope_q(whole, n) + window;
        whole->errors[pair].bound[n] += bin_rule_error(MOST_MOMENTS, whole->binned.width, q) *
                                        (q * sizes > far_sizes ? far_sizes / q : sizes);
    }
}

/* The errors of two parts may be the same errors, so their deviations add. */
static void add_errors(const sum_distances *whole, const sum_distances *part, size_t pair,
                       double weight) {
    const error_envelope *from = &part->errors[pair];
    const double shift = 2 * log2(part->q_max / whole->q_max);
    for (int n = 0; n < ENVELOPE_POINTS; n++) {
        const double place = n + 1 < ENVELOPE_POINTS ? n + shift : n;
        const int low = (int)lesser(greater(floor(place), 0), ENVELOPE_POINTS - 1);
        const int high = (int)lesser(greater(ceil(place), 0), ENVELOPE_POINTS - 1);
        whole->errors[pair].bound[n] += weight * greater(from->bound[low], from->bound[high]);
        whole->errors[pair].deviation[n] +=
            weight * greater(from->deviation[low], from->deviation[high]);
    }
}

debye_status sum_mix(sum_mixture *mixture, const sum_distances *part, double weight,
                     debye_error *error) {
    const sum_distances *before = mixture->distances;
    if (before && (before->components != part->components || before->cutoff != part->cutoff ||
                   before->window != part->window || !before->layers != !part->layers))
        return FAIL(error, DEBYE_FAILED,
                    "the distance histograms of different systems cannot be added");
    if (part->layers)
        return layers_mix(mixture, part, weight, error);
    TRY(make_room(mixture, part, error));
    sum_distances *whole = mixture->distances;
    const bool same_bins = whole->binned.width == part->binned.width;
    for (size_t pair = 0; pair < part->binned.pair_count; pair++) {
        if (same_bins)
            add_same_bins(&whole->binned, &part->binned, pair, weight);
        else
            add_other_bins(whole, &part->binned, pair, weight);
        add_errors(whole, part, pair, fabs(weight));
        whole->density[pair] += weight * part->density[pair];
    }
    whole->q_limit = lesser(whole->q_limit, part->q_limit);
    whole->relative = greater(whole->relative, part->relative);
    whole->bias = greater(whole->bias, part->bias);
    whole->coarse_width = greater(whole->coarse_width, part->coarse_width);
    whole->coarse_moments = (int)lesser(whole->coarse_moments, part->coarse_moments);
    whole->rebinned |= part->rebinned || !same_bins;
    return DEBYE_OK;
}

/* Makes a distribution of distances, with its errors, from the cells of one member. */
#include "sum/batch/counts.h"

#include "sum/distances/distances.h"

/* Of the points of a group that have any weight. */
typedef struct {
    double count, lightest, heaviest;
} group_weights;

static void survey_weights(const sum_points *points, group_weights *groups) {
    for (size_t i = 0; i < points->count; i++) {
        group_weights *own = &groups[point_group(points, i)];
        const double weight = point_weight(points, i, 0);
        if (weight == 0)
            continue;
        own->lightest = own->count++ > 0 ? lesser(own->lightest, weight) : weight;
        own->heaviest = greater(own->heaviest, weight);
    }
}

static const long long *cells_of(const batch_counts *counts, size_t member, size_t pair) {
    return &counts->words[(pair * counts->members + member) * counts->grid.end * CELL_WORDS];
}

/* The cells of a batch are laid out for its largest member. */
static size_t cells_used(const batch_counts *counts, size_t member, size_t pairs) {
    size_t used = 1;
    for (size_t pair = 0; pair < pairs; pair++) {
        const long long *words = cells_of(counts, member, pair);
        size_t end = (size_t)counts->grid.end * CELL_WORDS;
        while (end > 0 && words[end - 1] == 0)
            end--;
        used = (size_t)greater((double)used, (double)divide_up(end, CELL_WORDS));
    }
    return used;
}

/* Sums over the pairs of two groups, with the weights that the cells have: of 1 and of 1 / r; and
   of the variance of r, as it is and over r^2. */
typedef struct {
    double all, far, noise, far_noise;
} cell_sums;

/* Writes the sums of w x^n, times `scale`, to powers[cell][n]. */
static cell_sums read_cells(const batch_grid *grid, const long long *words, size_t cells,
                            double scale, double *powers) {
    cell_sums sums = {0};
    for (size_t n = 0; n < cells; n++, words += CELL_WORDS, powers += BATCH_MOMENTS) {
        const double weight =
            ((double)words[0] + (double)words[BATCH_MOMENTS] / MOMENT_UNIT) / MOMENT_UNIT;
        if (weight == 0)
            continue;
        powers[0] = scale * weight;
        for (int m = 1; m < BATCH_MOMENTS; m++)
            powers[m] = scale * (double)words[m] / MOMENT_UNIT / (1 << m);
        const double r = (double)n * grid->width, inverse = 1 / (r - grid->width / 2);
        /* No tile is larger than the largest member. */
        const double deviation =
            float_distance_noise((float)r, (float)grid->longest, (float)grid->width);
        /* The terms of cell 0 do not fall before q_max. */
        const double falling = n > 0 ? inverse : grid->q_max;
        sums.all += weight;
        sums.far += weight * falling;
        sums.noise += weight * deviation * deviation;
        sums.far_noise += weight * pow(deviation * falling, 2);
    }
    return sums;
}

/* Each moment of each pair is rounded to a whole unit, and those errors are bounded as if they had
   one sign. So is the truncation. The roundings to float are random. */
static void write_errors(const sum_distances *self, const cell_sums *sums, const group_weights *a,
                         const group_weights *b, double scale, error_envelope *errors) {
    const double width = self->binned.width;
    const double lightest = a->lightest / a->heaviest * (b->lightest / b->heaviest);
    for (int n = 0; n < ENVELOPE_POINTS; n++) {
        const double q = envelope_q(self, n);
        const double sizes = q * sums->all > sums->far ? sums->far / q : sums->all;
        const double pairs = lesser(sizes / lightest, a->count * b->count);
        errors->bound[n] = scale * (bin_rule_error(BATCH_MOMENTS, width, q) * sizes +
                                    (expm1(q * width / 2) + 1 / MOMENT_UNIT) * pairs / MOMENT_UNIT);
        /* The slope of sinc is at most 0.44. A weight's error is shared by all its pairs. */
        const double of_distances = lesser(sums->far_noise, pow(0.44 * q, 2) * sums->noise);
        const double of_weights = lightest < 1 ? 0x1p-48 * sizes * (a->count + b->count) : 0;
        errors->deviation[n] =
            scale *
            sqrt(pow(FLOAT_DISTANCE_SIGMAS / ESTIMATE_SIGMAS, 2) * of_distances + of_weights);
    }
}

debye_status batch_member_distances(const batch_counts *counts, size_t member,
                                    const sum_points *points, pool *memory,
                                    const sum_distances **distances, debye_error *error) {
    const batch_grid *grid = &counts->grid;
    const size_t pairs = sum_pair_index((size_t)points->groups, 0);
    const size_t cells = cells_used(counts, member, pairs), each = cells * BATCH_MOMENTS;
    pool scratch = {0};
    sum_distances *self = POOL_ARRAY(memory, sum_distances, 1);
    bin_span *span = POOL_ARRAY(memory, bin_span, 1);
    error_envelope *errors = POOL_ARRAY(memory, error_envelope, pairs);
    double *moment = pool_take(memory, pairs, (each + 1) * sizeof *moment);
    double *powers =
        self && span && errors && moment ? pool_take(&scratch, pairs, each * sizeof *powers) : NULL;
    if (!powers)
        return OUT_OF_MEMORY(error);
    span->end = (int64_t)cells;
    *self = (sum_distances){{grid->width, 0, BATCH_MOMENTS, 1, span, cells, pairs, moment},
                            .components = points->groups,
                            .q_max = grid->q_max,
                            .q_limit = grid->q_max,
                            .errors = errors,
                            .relative = 1e-13,
                            .coarse_width = grid->width,
                            .coarse_moments = BATCH_MOMENTS,
                            .density = moment + pairs * each};
    group_weights groups[BATCH_MOST_GROUPS] = {0};
    survey_weights(points, groups);
    for (size_t a = 0, pair = 0; a < (size_t)points->groups; a++) {
        for (size_t b = 0; b <= a; b++, pair++) {
            const double scale = (a == b ? 2 : 1) * groups[a].heaviest * groups[b].heaviest;
            if (scale == 0)
                continue;
            const cell_sums sums = read_cells(grid, cells_of(counts, member, pair), cells, scale,
                                              &powers[pair * each]);
            write_errors(self, &sums, &groups[a], &groups[b], scale, &errors[pair]);
        }
    }
    distribution_add_powers(&self->binned, powers);
    pool_release(&scratch);
    *distances = self;
    return DEBYE_OK;
}

/* A cell's moments become weights at Chebyshev nodes, whose sines are summed level by level. A few
   pairs of sets are taken at a time, since they have the same nodes. */
#include "sum/broadened/sums.h"

#include "sum/distances/transform.h"

/* The nodes reach this many bin widths from the centre, past the bin, as the Gaussians do. */
static const double node_reach = 0.75;
/* What rounding in double leaves of a term. */
static const double double_error = 2e-14;
/* A level is left out at the q where its terms have fallen to this share of the error. */
static const double faded_share = 0.01;
/* The FFT may use this share of the target, if the nodes' weights are this many times the
   pairs'. */
static const double share_of_gridding = 0.1, node_growth = 10;
/* Jobs shorter than this stay on one thread. */
static const double least_shared_seconds = 1e-3;
/* For one cell of one pair of sets: making its nodes, and spreading them for the FFT. */
static const double node_seconds = 2e-7, spread_seconds = 3e-7;
enum { MOST_PAIRS_AT_A_TIME = 8, MOST_VALUES_AT_A_TIME = 1 << 20 };

/* Of the pairs in one level: the sums of w / r and of w, about; and the sum of the sizes of the
   amplitudes that went through an FFT. */
typedef struct {
    double far, all, gridded;
} level_sizes;

typedef struct {
    const session *pass;
    const level_grid *grid;
    double error;
    bool may_grid;
    double node[CELL_MOMENTS];                    /* in bin widths */
    double chebyshev[CELL_MOMENTS][CELL_MOMENTS]; /* [j][n]: of x^n in T_j(x / node_reach) */
    double weight[CELL_MOMENTS][CELL_MOMENTS];    /* [j][k]: of T_j at node k */

    size_t first_pair, pairs; /* that are being transformed */
    double *rows;             /* [level][pair][q] */
    level_sizes *sizes;       /* [level][pair] */
} transformer;

static void make_rule(transformer *self) {
    self->chebyshev[0][0] = 1;
    self->chebyshev[1][1] = 1 / node_reach;
    for (int j = 2; j < CELL_MOMENTS; j++)
        for (int n = 0; n <= j; n++)
            self->chebyshev[j][n] = (n > 0 ? 2 / node_reach * self->chebyshev[j - 1][n - 1] : 0) -
                                    self->chebyshev[j - 2][n];
    for (int k = 0; k < CELL_MOMENTS; k++) {
        const double angle = M_PI * (k + 0.5) / CELL_MOMENTS;
        self->node[k] = node_reach * cos(angle);
        for (int j = 0; j < CELL_MOMENTS; j++)
            self->weight[j][k] = (j == 0 ? 1 : 2) * cos(j * angle) / CELL_MOMENTS;
    }
}

/* By way of Chebyshev's moments, which keeps the rounding in the high ones. */
static void weigh_nodes(const transformer *self, const double *moments, double *weights) {
    memset(weights, 0, CELL_MOMENTS * sizeof *weights);
    for (int j = 0; j < CELL_MOMENTS; j++) {
        double moment = 0;
        for (int n = j % 2; n <= j; n += 2)
            moment += self->chebyshev[j][n] * moments[n];
        for (int k = 0; k < CELL_MOMENTS; k++)
            weights[k] += self->weight[j][k] * moment;
    }
}

static bool is_empty(const wide *words) {
    wide any = 0;
    for (int n = 0; n < CELL_MOMENTS; n++)
        any |= words[n];
    return any == 0;
}

/* About r = 0 the even moments add nothing to a sine, and may be large enough to spoil the
   others. */
static void read_cell(const wide *words, bool is_first, double *moments) {
    for (int n = 0; n < CELL_MOMENTS; n++)
        moments[n] = is_first && n % 2 == 0 ? 0 : wide_value(words[n]);
}

static size_t count_unfaded(const transformer *self, uint32_t level) {
    const task *work = self->pass->work;
    const double least = level_floor(self->grid, level) - self->grid->shift;
    const double most_exponent = -log(faded_share * self->error);
    size_t count = 0;
    while (count < work->q_count && least * pow(work->q[count], 2) / 2 < most_exponent)
        count++;
    return count;
}

static const wide *cell_of(const transformer *self, size_t pair, uint32_t level, size_t bin) {
    const uint32_t *first_cell = self->grid->first_cell;
    const size_t cell =
        (self->first_pair + pair) * first_cell[self->grid->count] + first_cell[level] + bin;
    return &self->pass->total.word[cell * CELL_MOMENTS];
}

/* Writes the bins of a level that any of the pairs has filled, and counts them. */
static size_t list_filled(const transformer *self, uint32_t level, size_t bins, uint32_t *filled) {
    size_t count = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        bool any = false;
        for (size_t pair = 0; pair < self->pairs && !any; pair++)
            any = !is_empty(cell_of(self, pair, level, bin));
        filled[count] = (uint32_t)bin;
        count += any;
    }
    return count;
}

/* Writes r[node], none of them negative, and amplitude[pair][node], which is zeroed. */
static void make_terms(const transformer *self, uint32_t level, const uint32_t *filled, size_t bins,
                       double *r, double *amplitude) {
    const double width = 1 / level_scale(self->grid, level);
    for (size_t n = 0; n < bins * CELL_MOMENTS; n++) {
        const uint32_t bin = filled[n / CELL_MOMENTS];
        r[n] = fabs(bin + self->node[n % CELL_MOMENTS]) * width;
    }
    for (size_t pair = 0; pair < self->pairs; pair++) {
        level_sizes *sizes = &self->sizes[level * self->pairs + pair];
        for (const uint32_t *bin = filled; bin < filled + bins; bin++, amplitude += CELL_MOMENTS) {
            const wide *words = cell_of(self, pair, level, *bin);
            if (is_empty(words))
                continue;
            double moments[CELL_MOMENTS];
            read_cell(words, *bin == 0, moments);
            weigh_nodes(self, moments, amplitude);
            for (int k = 0; k < CELL_MOMENTS; k++) {
                amplitude[k] = *bin + self->node[k] < 0 ? -amplitude[k] : amplitude[k];
                sizes->gridded += fabs(amplitude[k]);
            }
            /* In bin 0 the error goes as r, with at most the slope of a polynomial of this
               degree. */
            const double size = *bin ? fabs(moments[0]) : 2 * CELL_MOMENTS * fabs(moments[1]);
            sizes->far += size;
            sizes->all += size * greater(*bin, 0.5) * width;
        }
    }
}

/* Writes value[pair][q], which is zeroed, for the q of `axis`. */
static debye_status sum_level(const transformer *self, uint32_t level, task *axis, pool *scratch,
                              double *value, debye_error *error) {
    const size_t all_bins = self->grid->first_cell[level + 1] - self->grid->first_cell[level];
    uint32_t *filled = POOL_UNSET(scratch, uint32_t, all_bins);
    if (!filled)
        return OUT_OF_MEMORY(error);
    const size_t bins = list_filled(self, level, all_bins, filled), count = bins * CELL_MOMENTS;
    double *r = pool_take(scratch, self->pairs + 1, count * sizeof *r);
    if (!r)
        return OUT_OF_MEMORY(error);
    make_terms(self, level, filled, bins, r, r + count);
    hardware alone = *self->pass->machine;
    alone.threads = 1;
    axis->diameter = (bins ? filled[bins - 1] + 1.0 : 1) / level_scale(self->grid, level);
    if (self->may_grid && gridding_pays(&alone, axis, count, axis->diameter)) {
        const gridded_plan *plan = NULL;
        TRY(gridded_plan_make(&alone, r, count, axis, scratch, &plan, error));
        return gridded_sines(&alone, plan, r + count, self->pairs, value, error);
    }
    for (size_t pair = 0; pair < self->pairs; pair++)
        self->sizes[level * self->pairs + pair].gridded = 0;
    sum_sines(&alone, axis, r, r + count, count, value);
    return DEBYE_OK;
}

/* Writes the level's rows and sizes. False when there is no memory. */
static bool transform_level(const transformer *self, uint32_t level) {
    task axis = *self->pass->work;
    const size_t stride = axis.q_count, count = count_unfaded(self, level);
    axis.pair_count = self->pairs;
    axis.q_count = count;
    axis.q_max = count ? axis.q[count - 1] : 0;
    double *rows = &self->rows[level * self->pairs * stride];
    memset(rows, 0, self->pairs * stride * sizeof *rows);
    memset(&self->sizes[level * self->pairs], 0, self->pairs * sizeof *self->sizes);
    pool scratch = {0};
    double *value = pool_take(&scratch, self->pairs, count * sizeof *value);
    const bool is_done = value && sum_level(self, level, &axis, &scratch, value, NULL) == DEBYE_OK;
    const double variance = level_middle(self->grid, level) - self->grid->shift;
    for (size_t k = 0; is_done && k < count; k++) {
        const double damping = exp(-variance * axis.q[k] * axis.q[k] / 2);
        for (size_t pair = 0; pair < self->pairs; pair++)
            rows[pair * stride + k] = damping * value[pair * count + k];
    }
    pool_release(&scratch);
    return is_done;
}

static bool transform_levels(const transformer *self) {
    const level_grid *grid = self->grid;
    const double cells =
        lesser((double)self->pairs * grid->first_cell[grid->count], self->pass->work->point_pairs);
    const bool shared = cells * (node_seconds + spread_seconds) > least_shared_seconds;
    bool is_done = true;
#pragma omp parallel for schedule(dynamic) num_threads(self->pass->machine->threads) reduction(&& : is_done) if (shared)
    for (uint32_t level = 0; level < grid->count; level++)
        is_done = is_done && transform_level(self, level);
    return is_done;
}

/* `growth` is exp(shift q^2 / 2) at each q, which no level's damping exceeds. */
static void add_levels(const transformer *self, const entry_list *entries, int a, int b,
                       const double *growth, const engine_sums *sums) {
    const task *work = self->pass->work;
    const level_grid *grid = self->grid;
    const size_t pair = sum_pair_index((size_t)a, (size_t)b), count = work->q_count;
    double *value = &sums->value[pair * count], *bound = &sums->bound[pair * count];
    for (uint32_t level = 0; level < grid->count; level++) {
        const size_t row = level * self->pairs + pair - self->first_pair;
        const level_sizes sizes = self->sizes[row];
        const double middle = level_middle(grid, level);
        for (size_t k = 0; k < count; k++) {
            const double q = work->q[k], inverse = 1 / q, far = sizes.far * inverse;
            value[k] += self->rows[row * count + k];
            bound[k] +=
                growth[k] * (self->error * far * grid_error_rise(middle, q) +
                             GRIDDING_ERROR * sizes.gridded * lesser(inverse, work->diameter)) +
                double_error * lesser(far, sizes.all);
        }
    }
    /* Weights of both signs cancel in a cell, and their errors need not. */
    const bool cancels =
        work->sets[a].sum != work->sets[a].sizes || work->sets[b].sum != work->sets[b].sizes;
    const double widest = level_middle(grid, grid->count - 1),
                 noise = rounding_variance(work, a, b);
    for (size_t k = 0; k < count; k++) {
        const double q = work->q[k];
        if (cancels)
            bound[k] += (self->error * growth[k] * grid_error_rise(widest, q) + double_error) *
                        term_sizes(work, entries, a, b, q);
        sums->variance[pair * count + k] = noise;
    }
}

static bool may_grid(const task *work, const entry_list *entries) {
    return !work->retried &&
           2 * GRIDDING_ERROR * node_growth * all_term_sizes(work, entries, work->q[0]) <=
               share_of_gridding * work->target * task_floor(work);
}

static size_t pairs_at_a_time(const task *work, const level_grid *grid) {
    const size_t fitting = MOST_VALUES_AT_A_TIME / (grid->count * work->q_count) + 1;
    return fewer(fewer(fitting, MOST_PAIRS_AT_A_TIME), work->pair_count);
}

debye_status grid_transform(const session *pass, const entry_list *entries, const level_grid *grid,
                            size_t grade, const engine_sums *sums, debye_error *error) {
    const task *work = pass->work;
    const size_t most = pairs_at_a_time(work, grid);
    pool scratch = {0};
    transformer self = {pass,
                        grid,
                        grid_error(grade),
                        may_grid(work, entries),
                        .rows = POOL_UNSET(&scratch, double, grid->count *most * work->q_count),
                        .sizes = POOL_UNSET(&scratch, level_sizes, grid->count * most)};
    make_rule(&self);
    double *growth = POOL_UNSET(&scratch, double, work->q_count);
    bool has_room = self.rows && self.sizes && growth;
    for (size_t k = 0; has_room && k < work->q_count; k++)
        growth[k] = exp(grid->shift * work->q[k] * work->q[k] / 2);
    for (int a = 0; a < work->set_count; a++) {
        for (int b = 0; has_room && b <= a; b++) {
            if (sum_pair_index((size_t)a, (size_t)b) == self.first_pair + self.pairs) {
                self.first_pair += self.pairs;
                self.pairs = fewer(most, work->pair_count - self.first_pair);
                has_room = transform_levels(&self);
            }
            if (has_room)
                add_levels(&self, entries, a, b, growth, sums);
        }
    }
    pool_release(&scratch);
    return has_room ? DEBYE_OK : OUT_OF_MEMORY(error);
}

engine_cost grid_transform_cost(const task *work, const hardware *machine, const level_grid *grid,
                                double cells) {
    const double pairs = (double)work->pair_count, rows = grid->count * (double)work->q_count;
    const double together = (double)pairs_at_a_time(work, grid);
    const double filled = lesser(pairs * cells, work->point_pairs);
    const double direct = 0.6 * CELL_MOMENTS * sines_seconds(machine->kernels, work, 1);
    const double each =
        node_seconds + (may_grid(work, NULL) ? lesser(direct, spread_seconds) : direct);
    const double threads = lesser(machine->threads, grid->count);
    /* The finest level has up to four times its share of the cells. */
    const double terms = CELL_MOMENTS * lesser(cells, 4 * threads * cells / grid->count);
    return (engine_cost){.seconds = filled * each / threads + pairs * (3e-8 * cells + 8e-9 * rows),
                         .bytes = sizeof(double) * (together * rows + (together + 1) * terms)};
}

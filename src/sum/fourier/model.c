/* Three errors: aliases and rounding in the amplitudes, the window's edge, and the modes left
   out. */
#include "sum/fourier/model.h"

#include "sum/fourier/kernel.h"
#include "sum/fourier/own_cell.h"
#include "sum/fourier/packed.h"

static const double share_of_amplitudes = 0.6;
static const double share_of_a_tail = 0.03;
/* Of a transform or a kernel's value in float, and of the sums in double. */
static const double single_rounding = 2e-7;
static const double double_rounding = 1e-15;
/* Of |A|^2 in float, at a peak and beside it. */
static const double single_relative_error = 1e-6;
static const double least_single_target = 2e-5;
/* A GPU rounds a float to an integer by one addition, which serves below 2^22. */
static const double largest_single_unit = 4e6;
/* The window meets this many images of the system. */
static const double images = 8;

/* The most that a Bragg spot, as strong as the one at k = 0, adds to the mean over a shell at k. */
static double spot(const task *work, const entry_list *list, int set, double k) {
    const double slopes = term_slopes(work, list, set, set, work->q_max);
    return lesser(pow(work->sets[set].sizes, 2), slopes / (1.13 * k * k));
}

/* The area under a Gaussian past this many deviations. */
static double tail(double deviations) {
    return erfc(deviations / sqrt(2)) / 2;
}

static double deviations_for(double area) {
    double deviations = 3;
    while (tail(deviations) > area && deviations < 9)
        deviations += 0.05;
    return deviations;
}

mode_lattice fourier_cube_modes(int top) {
    return (mode_lattice){
        .reach = {top, top, top}, .nearest = 1, .furthest = sqrt(3), .density = 1};
}

void fourier_choose_window(const task *work, fourier_tuning *tuning) {
    if (work->periodic) {
        own_cell_choose_modes(work, tuning);
        return;
    }
    const double allowed = share_of_a_tail * work->target * task_floor(work);
    double strongest = task_floor(work);
    for (int set = 0; set < work->set_count; set++)
        strongest += work->set_count * spot(work, NULL, set, work->q_max);
    const double in_r =
        deviations_for(allowed / (2 * images * all_term_sizes(work, NULL, work->q[0])));
    const double in_k = deviations_for(allowed / strongest);
    /* A sharper edge needs more modes and a softer one a longer period: this gives the fewest. */
    tuning->blur = sqrt(in_k * work->diameter / (in_r * work->q_max));
    tuning->period = 2 * (work->diameter + in_r * tuning->blur);
    const double top = (work->q_max + in_k / tuning->blur) * tuning->period / (2 * M_PI);
    tuning->top = (int)lesser(top + 1, 1e9);
    tuning->modes = fourier_cube_modes(tuning->top);
}

double fourier_grid_unit(const fourier_survey *survey, const k_block *block, int set) {
    if (!block->single)
        return 0x1p62 / greater(survey->work->sets[set].sizes * 1.01, 0x1p11);
    /* A cell gets at most the kernel's mass, and its peak once more, from each along an axis. */
    return lesser(0x1p31 / (survey->load * pow(kernel_mass(block->width) + 1, 3)),
                  largest_single_unit);
}

/* The errors of one kind of block, each as a share of one point's amplitude. */
typedef struct {
    double alias, noise;
    double grain;    /* the step of the points' places, a length: an error of k times that */
    double relative; /* of |A|^2: aliases that do not average out, and rounding */
} accuracy;

static accuracy accuracy_of(const fourier_survey *survey, const fourier_tuning *tuning, int width,
                            bool central) {
    const bool single = tuning->single && !central;
    accuracy found = {.alias = kernel_error(width, kernel_oversampling(tuning, central)),
                      .grain = tuning->single ? PACKED_GRAIN * tuning->period : 0};
    const double gain = kernel_noise_gain(central || tuning->is_fine ? width / 2 : width);
    const k_block block = {.width = width, .single = true};
    const double unit = single ? fourier_grid_unit(survey, &block, 0)
                               : 0x1p62 / greater(1.01 * (double)survey->work->entries, 0x1p11);
    found.noise = gain * (sqrt(pow(width / pow(kernel_mass(width), 2), 3) / 6) / unit +
                          (single ? single_rounding : double_rounding) * sqrt(survey->load + 1));
    found.alias += single ? 5 * single_rounding : 0;
    found.relative = 2 * found.alias * survey->coherence[central] +
                     (single ? single_relative_error : 20 * double_rounding);
    return found;
}

/* What the model needs of one set at one wave number. */
typedef struct {
    double power;    /* the mean of |A|^2 there */
    double nearby;   /* or what leaks in from a peak beside it, if that is more */
    double diffuse;  /* the mean of |error|^2 from aliases that are spread evenly, and from noise */
    double ghost;    /* and from the alias of a spot, should one fall there */
    double sparsity; /* 1 / the number of independent amplitudes on the shell */
} amplitudes;

static amplitudes amplitudes_of(const fourier_survey *survey, const accuracy *kind, int set,
                                double k) {
    const point_set *own = &survey->work->sets[set];
    const double count = greater((double)own->count, 1);
    const double strongest = spot(survey->work, survey->list, set, k);
    const double alias = kind->alias + k * kind->grain;
    return (amplitudes){
        .power = own->squares,
        .nearby = own->squares,
        .diffuse = 1.5 * pow(alias, 2) * own->squares + pow(kind->noise, 2) * (double)own->count,
        /* A cell that is not turned has its equivalent spots alias alike. */
        .ghost = pow(alias, 2) * strongest * (survey->work->periodic ? 8 : 1),
        .sparsity = lesser((strongest + count) / (count * count), 1),
    };
}

/* The error of the sum over ordered pairs, of which engines return half within a set. */
static void error_between(const amplitudes *a, const amplitudes *b, const accuracy *kind,
                          bool same_set, double *bound, double *variance) {
    const double share = same_set ? 0.5 : 1;
    const double sparsity = greater(a->sparsity, b->sparsity);
    *bound = share * (sqrt((a->diffuse + 2 * a->ghost) * (b->diffuse + 2 * b->ghost)) +
                      sqrt(a->power * b->ghost * sparsity) + sqrt(b->power * a->ghost * sparsity) +
                      kind->relative * sqrt(a->nearby * b->nearby));
    *variance = share * (a->power * b->diffuse + b->power * a->diffuse) * sparsity / 2;
}

static bool will_do(const fourier_survey *survey, const accuracy *kind, double k) {
    const task *work = survey->work;
    const double allowed = share_of_amplitudes * work->target * task_floor(work);
    double bounds = 0;
    double variances = 0;
    for (int a = 0; a < work->set_count; a++) {
        const amplitudes left = amplitudes_of(survey, kind, a, k);
        for (int b = 0; b <= a; b++) {
            const amplitudes right = amplitudes_of(survey, kind, b, k);
            double bound = 0;
            double variance = 0;
            error_between(&left, &right, kind, a == b, &bound, &variance);
            bounds += bound;
            variances += variance;
        }
        /* Most tries fail, and with many sets the rest of the pairs would take long. */
        if (!(2 * (bounds + ESTIMATE_SIGMAS * sqrt(variances)) <= allowed))
            return false;
    }
    return true;
}

/* A periodic system has no mode at k = 0. */
static double least_k(const task *work, const fourier_tuning *tuning) {
    return greater(work->q[0], work->periodic ? 2 * M_PI / tuning->period : 0);
}

bool fourier_choose_widths(const fourier_survey *survey, fourier_tuning *tuning) {
    const task *work = survey->work;
    for (tuning->centre_width = 6; tuning->centre_width < MOST_WIDTH; tuning->centre_width += 2) {
        const accuracy kind = accuracy_of(survey, tuning, tuning->centre_width, true);
        if (will_do(survey, &kind, least_k(work, tuning)))
            break;
    }
    const float hole = (float)floor(blocks_past_hole(tuning));
    for (int width = LEAST_WIDTH; width <= MOST_WIDTH; width++) {
        float *from = &tuning->from_mode[width - LEAST_WIDTH];
        const accuracy kind = accuracy_of(survey, tuning, width, false);
        const bool built = width <= WIDEST_SINGLE || width % 2 == 0;
        *from = built ? hole : INFINITY;
        while (*from <= (float)tuning->top &&
               !will_do(survey, &kind, 2 * M_PI * *from / tuning->period))
            *from *= 1.25F;
    }
    return !tuning->single || (work->target >= least_single_target &&
                               tuning->from_mode[WIDEST_SINGLE - LEAST_WIDTH] <= hole);
}

/* The window's transform falls as 1 / (pi n), n modes from its middle, and then as a Gaussian. */
static double leak_into(const fourier_tuning *tuning, const double *power, size_t bins,
                        double mode) {
    const double reach = 4 * tuning->period / (2 * M_PI * tuning->blur);
    const double least = tuning->modes.shells.shells_a_mode ? 1 : blocks_past_hole(tuning);
    double most = 0;
    const size_t end = fewer(bins, (size_t)((mode + reach) * BINS_A_MODE) + 1);
    for (size_t bin = (size_t)(greater(mode - reach, least) * BINS_A_MODE); bin < end; bin++)
        most =
            greater(most, power[bin] / greater(M_PI * fabs((double)bin / BINS_A_MODE - mode), 1));
    return most;
}

enum { MOST_KINDS = MOST_WIDTH - LEAST_WIDTH + 2 };

/* A kind of block, and the modes that it may be used for. */
typedef struct {
    accuracy kind;
    double least, most;
} block_kind;

static int list_kinds(const fourier_survey *survey, const fourier_tuning *tuning,
                      block_kind *kinds) {
    const double hole = blocks_past_hole(tuning);
    kinds[0] = (block_kind){accuracy_of(survey, tuning, tuning->centre_width, true), 0,
                            tuning->modes.furthest * blocks_hole(tuning)};
    int count = 1;
    for (int width = blocks_width(tuning, hole); tuning->grid > 0 && width >= LEAST_WIDTH;
         width--) {
        const double from = count == 1 ? hole : tuning->from_mode[width - LEAST_WIDTH];
        if (from <= tuning->top)
            kinds[count++] =
                (block_kind){accuracy_of(survey, tuning, width, false), from, INFINITY};
    }
    return count;
}

typedef struct {
    const fourier_survey *survey;
    const fourier_tuning *tuning;
    const double *power;
    size_t bins;
    const engine_sums *sums;
    block_kind kinds[MOST_KINDS];
    int kind_count;
} estimate;

static amplitudes measured(const estimate *self, const block_kind *block, int set, size_t k,
                           double leak) {
    const task *work = self->survey->work;
    const double least =
        greater(2 * M_PI * block->least / self->tuning->period, least_k(work, self->tuning));
    amplitudes found = amplitudes_of(self->survey, &block->kind, set, greater(work->q[k], least));
    const double value =
        self->sums->value[sum_pair_index((size_t)set, (size_t)set) * work->q_count + k];
    found.power = greater(2 * value + work->sets[set].squares, 0);
    /* A periodic system's window is positive, so nothing that leaks in is cancelled. */
    found.nearby = block->least > 0 && !work->periodic ? leak : found.power;
    return found;
}

/* The window's edge and the modes past the top, of a system in a cube. */
static double cube_tails(const estimate *self, int a, int b, double q) {
    const task *work = self->survey->work;
    const fourier_tuning *tuning = self->tuning;
    const entry_list *list = self->survey->list;
    const double edge = images * tail((tuning->period / 2 - work->diameter) / tuning->blur);
    /* In float, lines are merged in groups, which blurs the top by half a mode. */
    const double top = tuning->top - (tuning->single ? 1 : 0);
    const double left_out = tail((2 * M_PI * top / tuning->period - q) * tuning->blur);
    const double beyond_a = work->sets[a].squares + spot(work, list, a, work->q_max);
    const double beyond_b = work->sets[b].squares + spot(work, list, b, work->q_max);
    return left_out * sqrt(beyond_a * beyond_b) +
           (edge + double_rounding) *
               (term_sizes(work, list, a, b, q) + (a == b ? work->sets[a].squares : 0));
}

/* Likewise of a periodic one, with the interpolation of its modes onto shells. */
static double own_cell_tails(const estimate *self, int a, int b, double q, double leak) {
    const task *work = self->survey->work;
    const double left_out =
        own_cell_tail(work, 2 * M_PI * self->tuning->top / self->tuning->period, q);
    return (left_out *
                sqrt(self->power[(size_t)a * self->bins] * self->power[(size_t)b * self->bins]) +
            own_cell_interpolation(work, self->tuning) * leak) /
               (a == b ? 2 : 1) +
           double_rounding * term_sizes(work, self->survey->list, a, b, q);
}

static void estimate_pair(const estimate *self, int a, int b, size_t k) {
    const task *work = self->survey->work;
    const fourier_tuning *tuning = self->tuning;
    const double per_mode = 2 * M_PI / tuning->period;
    const double mode = work->q[k] / per_mode;
    const double reach = 3 / (tuning->blur * per_mode);
    const double leak_a = leak_into(tuning, &self->power[(size_t)a * self->bins], self->bins, mode);
    const double leak_b =
        a == b ? leak_a : leak_into(tuning, &self->power[(size_t)b * self->bins], self->bins, mode);
    double bound = 0;
    double variance = 0;
    for (const block_kind *block = self->kinds; block < self->kinds + self->kind_count; block++) {
        if (mode + reach < block->least || mode - reach > block->most)
            continue;
        const amplitudes left = measured(self, block, a, k, leak_a);
        const amplitudes right = measured(self, block, b, k, leak_b);
        double own_bound = 0;
        double own_variance = 0;
        error_between(&left, &right, &block->kind, a == b, &own_bound, &own_variance);
        bound = greater(bound, own_bound);
        variance = greater(variance, own_variance);
    }
    const size_t at = sum_pair_index((size_t)a, (size_t)b) * work->q_count + k;
    self->sums->bound[at] =
        bound + (work->periodic ? own_cell_tails(self, a, b, work->q[k], sqrt(leak_a * leak_b))
                                : cube_tails(self, a, b, work->q[k]));
    self->sums->variance[at] = variance + rounding_variance(work, a, b);
}

void fourier_errors(const fourier_survey *survey, const fourier_tuning *tuning, const double *power,
                    size_t bins, const engine_sums *sums, int threads) {
    estimate self = {
        .survey = survey, .tuning = tuning, .power = power, .bins = bins, .sums = sums};
    self.kind_count = list_kinds(survey, tuning, self.kinds);
#pragma omp parallel for num_threads(threads)
    for (size_t k = 0; k < survey->work->q_count; k++)
        for (int a = 0; a < survey->work->set_count; a++)
            for (int b = 0; b <= a; b++)
                estimate_pair(&self, a, b, k);
}

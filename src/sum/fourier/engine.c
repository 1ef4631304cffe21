/* Engine `fourier`: the sums from |A(k)|^2, with no pairs at all. A unit is a block of modes.

   The power of the modes, as a distribution in |k|, transforms to the pair distribution of the
   periodic cube. A window keeps the system's own pairs and drops its images, and a second transform
   gives the sums. docs/methods.md derives it. */
#include <string.h>

#include "gpu.h"
#include "sum/fourier/backend.h"
#include "sum/fourier/kernel.h"
#include "sum/transform.h"

_Static_assert(sizeof(fourier_tuning) <= sizeof((sum_tuning *)0)->value, "the tuning must fit");

/* No more than this many times |n| modes share one n^2, up to |n| = 1e5 and far beyond. */
static const double modes_a_shell = 128;
/* The window's transform has fallen to 3e-18 this many deviations out. */
static const double window_reach = 9;

static debye_status survey_points(session *pass, fourier *self, debye_error *error) {
    const task *work = pass->work;
    self->frame = cube_of(work, &self->tuning);
    TRY(cube_sort(pass, &self->frame, &self->list, error));
    self->survey = (fourier_survey){.work = work,
                                    .list = &self->list,
                                    .load = (double)cube_load(pass, &self->frame, &self->list)};
    const int grids[2] = {self->tuning.grid, self->tuning.centre_grid};
    for (int k = 0; k < 2; k++)
        for (int set = 0; set < work->set_count && grids[k] > 0; set++)
            self->survey.coherence[k] = greater(
                self->survey.coherence[k],
                cube_coherence(&self->frame, &self->list, set, grids[k], pass->machine->threads));
    return DEBYE_OK;
}

static debye_status choose(session *pass, fourier *self, debye_error *error) {
    if (pass->tuning->chosen) {
        memcpy(&self->tuning, pass->tuning->value, sizeof self->tuning);
        /* A little growth shows in the error estimate; this much would not fit in the cube. */
        if (pass->work->diameter < self->tuning.period / 2 - 3 * self->tuning.blur)
            return survey_points(pass, self, error);
    }
    /* If the points turn out too crowded for float, blocks in double have another size. */
    for (bool may_be_single = true;; may_be_single = false) {
        engine_cost cost;
        self->tuning = fourier_tune(pass->work, pass->machine, self->backend, may_be_single, &cost);
        TRY(survey_points(pass, self, error));
        if (fourier_choose_widths(&self->survey, &self->tuning))
            break;
    }
    memcpy(pass->tuning->value, &self->tuning, sizeof self->tuning);
    pass->tuning->chosen = true;
    return DEBYE_OK;
}

static debye_status start(session *pass, const fourier_backend *backend, debye_error *error) {
    const task *work = pass->work;
    fourier *self = pass->state = POOL_ARRAY(&pass->memory, fourier, 1);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->backend = backend;
    TRY(choose(pass, self, error));
    fourier_bins(&self->tuning, &self->span, &self->bins);
    /* A bin holds at most the square of all the weights, for each of its modes. */
    self->tally_unit =
        greater(1, pow(4.0 * (double)work->entries * (self->tuning.top + 2), 2) * 0x1p-60);
    pass->units = blocks_count(&self->tuning);
    TRY(session_make_tally(
        pass, work->pair_count * self->bins.slots * (SHELL_MOMENTS + NOISE_FIELDS), error));
    return backend->open(pass, error);
}

static const spread_kernel *kernel_for(session *pass, const k_block *block) {
    fourier *self = pass->state;
    const bool central = block->hole == 0;
    spread_kernel *kernel = &self->kernels[central ? 0 : block->width];
    if (kernel->width == 0) {
        const double oversampling = central ? CENTRAL_OVERSAMPLING : OVERSAMPLING;
        kernel->gain = POOL_ARRAY(&pass->memory, double, kernel_gains(block->grid, oversampling));
        if (!kernel->gain)
            return NULL;
        kernel_make(block->width, block->grid, oversampling, kernel);
    }
    return kernel;
}

static debye_status run_block(session *pass, const k_block *block, debye_error *error) {
    const fourier *self = pass->state;
    const point_set *sets = pass->work->sets;
    const spread_kernel *kernel = kernel_for(pass, block);
    if (!kernel)
        return OUT_OF_MEMORY(error);
    const double modes = modes_a_shell * (sqrt((double)block->most_square) + 1);
    for (int a = 0; a < pass->work->set_count; a++) {
        if (sets[a].count == 0)
            continue;
        TRY(self->backend->transform_set(pass, block, kernel, a, error));
        for (int b = 0; b <= a; b++) {
            if (sets[b].count == 0)
                continue;
            const double to_integer = 0x1p62 / (sets[a].sizes * sets[b].sizes * modes);
            const uint32_t pair = (uint32_t)sum_pair_index((size_t)a, (size_t)b);
            const shell_sum sum = {a,
                                   b,
                                   to_integer,
                                   1 / (to_integer * self->tally_unit),
                                   bin_word(&self->bins, pair, 0),
                                   SHELL_MOMENTS + NOISE_FIELDS};
            TRY(self->backend->add_shells(pass, block, kernel, &sum, error));
        }
    }
    return DEBYE_OK;
}

static debye_status run(session *pass, uint64_t *next, uint64_t end, double seconds,
                        debye_error *error) {
    const fourier *self = pass->state;
    const double deadline = hardware_clock() + seconds;
    do {
        const k_block block = block_of_unit(&self->tuning, self->frame.extent, (*next)++);
        if (block.count[0] > 0)
            TRY(run_block(pass, &block, error));
    } while (*next < end && hardware_clock() < deadline);
    return DEBYE_OK;
}

/* The integral over r of 4 pi r^2 window(r) g(r) sinc(q r), by the trapezium rule, which is exact
   for a function whose spectrum ends below the rate of sampling. */
static debye_status integrate(session *pass, double *value, debye_error *error) {
    const fourier *self = pass->state;
    const fourier_tuning *tuning = &self->tuning;
    const task *work = pass->work;
    const double highest =
        work->q_max + 2 * M_PI * tuning->top / tuning->period + window_reach / tuning->blur;
    task radial = *work;
    radial.q_step = 2 * M_PI / highest;
    radial.q_count = (size_t)((tuning->period - work->diameter) / radial.q_step);
    double *r = POOL_ARRAY(&pass->memory, double, radial.q_count);
    double *pairs = POOL_ARRAY(&pass->memory, double, work->pair_count *radial.q_count);
    if (!r || !pairs)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < radial.q_count; n++)
        r[n] = (double)(n + 1) * radial.q_step;
    radial.q = r;
    distribution power;
    TRY(distribution_of_tally(&pass->total, &self->bins, work->pair_count, &pass->memory, &power,
                              error));
    TRY(transform(pass->machine, &power, &(term_shape){0}, &radial, pairs, error));
    for (size_t n = 0; n < radial.q_count; n++) {
        const double window = erfc((r[n] - tuning->period / 2) / (sqrt(2) * tuning->blur)) / 2;
        const double weight =
            4 * M_PI * r[n] * radial.q_step * window * self->tally_unit / pow(tuning->period, 3);
        for (size_t pair = 0; pair < work->pair_count; pair++)
            pairs[pair * radial.q_count + n] *= weight;
    }
    sum_sines(pass->machine, work, r, pairs, radial.q_count, value);
    return DEBYE_OK;
}

static debye_status finish(session *pass, const engine_sums *sums, debye_error *error) {
    const fourier *self = pass->state;
    const task *work = pass->work;
    const size_t bins = self->bins.slots;
    double *power = POOL_ARRAY(&pass->memory, double, (size_t)work->set_count *bins);
    if (!power)
        return OUT_OF_MEMORY(error);
    TRY(integrate(pass, sums->value, error));
    for (size_t set = 0; set < (size_t)work->set_count; set++) {
        const size_t pair = sum_pair_index(set, set);
        /* |A|^2 has each pair twice, and each point with itself. */
        for (double *sum = &sums->value[pair * work->q_count];
             sum < &sums->value[(pair + 1) * work->q_count]; sum++)
            *sum = (*sum - work->sets[set].squares) / 2;
        for (size_t bin = 1; bin < bins; bin++) {
            const wide total =
                pass->total.word[bin_word(&self->bins, (uint32_t)pair, (int64_t)bin)];
            const double modes = 4 * M_PI * pow((double)bin, 2) / pow(BINS_A_MODE, 3);
            power[set * bins + bin] = wide_value(total) * self->tally_unit / modes;
        }
    }
    fourier_errors(&self->survey, &self->tuning, power, bins, sums, pass->machine->threads);
    return DEBYE_OK;
}

static engine_cost cpu_cost(const task *work, const hardware *machine) {
    engine_cost cost;
    fourier_tune(work, machine, &fourier_on_host, false, &cost);
    return cost;
}

static debye_status cpu_start(session *pass, debye_error *error) {
    return start(pass, &fourier_on_host, error);
}

const engine fourier_cpu_engine = {
    .name = "fourier",
    .device = SUM_DEVICE_CPU,
    .automatic = true,
    .least_seconds = 3e-3,
    .cost = cpu_cost,
    .start = cpu_start,
    .run = run,
    .finish = finish,
};

#ifdef DEBYE_CUDA

static engine_cost gpu_cost(const task *work, const hardware *machine) {
    engine_cost cost;
    fourier_tune(work, machine, &fourier_on_gpu, true, &cost);
    /* Loading cuFFT and making its plans. */
    cost.seconds += 0.15;
    return cost;
}

static debye_status gpu_begin(session *pass, debye_error *error) {
    return start(pass, &fourier_on_gpu, error);
}

const engine fourier_gpu_engine = {
    .name = "fourier",
    .device = SUM_DEVICE_GPU,
    .automatic = true,
    .load = gpu_load_cufft,
    .cost = gpu_cost,
    .start = gpu_begin,
    .run = run,
    .finish = finish,
};

#endif

/* S(y) = sum of a sin(x y) is band-limited: its highest frequency is the largest x. So it can be
   interpolated at any y from an even table, through a Kaiser-Bessel kernel whose transform the
   amplitudes have been divided by; and for even x, one FFT makes that table. See Dutt and Rokhlin,
   SIAM J. Sci. Comput. 14, 1368 (1993). */
#include "sum/distances/gridding.h"

#include <fftw3.h>
#include <gsl/gsl_sf_bessel.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "sum/context.h"
#include "sum/forks.h"
#include "sum/fourier/kernel.h"

/* The lengths are 2^n and 3 2^n, from this one on. */
enum { LEAST_LENGTH = 128, MOST_LENGTH = LEAST_LENGTH << (FFT_LENGTHS / 2) };
/* In seconds. Below this, a direct sum is over before an FFT is planned. */
static const double least_direct_seconds = 6e-5;

struct gridding {
    spread_kernel kernel;
    _Atomic(fftw_plan) plan[FFT_LENGTHS];
};

size_t fft_length(int index) {
    return (size_t)(index % 2 ? LEAST_LENGTH / 2 * 3 : LEAST_LENGTH) << (index / 2);
}

static int index_for(double least) {
    int index = 0;
    while (index + 1 < FFT_LENGTHS && (double)fft_length(index) < least)
        index++;
    return index;
}

static gridding *gridding_create(void) {
    gridding *self = calloc(1, sizeof *self);
    if (self)
        kernel_fit(GRID_WIDTH, FFT_PADDING / 2.0, &self->kernel);
    return self;
}

void gridding_destroy(gridding *self) {
    if (!self)
        return;
    forks_lock();
    for (int index = 0; index < FFT_LENGTHS; index++)
        if (self->plan[index])
            fftw_destroy_plan(self->plan[index]);
    forks_unlock();
    free(self);
}

/* The context's, which the first thread to want it makes. With no context it is `*own`, which the
   caller destroys. NULL when there is no memory. */
static gridding *gridding_of(const hardware *machine, gridding **own) {
    shared_gridding *kept = context_gridding(machine->context);
    gridding *found = kept ? atomic_load(kept) : NULL;
    if (found)
        return found;
    *own = gridding_create();
    if (!kept || !*own)
        return *own;
    if (atomic_compare_exchange_strong(kept, &found, *own))
        *own = NULL;
    return atomic_load(kept);
}

/* A plan that was measured would differ from run to run, and so would the last digits. */
static fftw_plan plan_of(gridding *self, int index, double *in, fftw_complex *out) {
    if (!self->plan[index]) {
        forks_lock();
        if (!self->plan[index])
            self->plan[index] =
                fftw_plan_dft_r2c_1d((int)fft_length(index), in, out, FFTW_ESTIMATE);
        forks_unlock();
    }
    return self->plan[index];
}

debye_status gridding_kernel(const hardware *machine, spread_kernel *kernel, debye_error *error) {
    gridding *own = NULL, *self = gridding_of(machine, &own);
    if (!self)
        return OUT_OF_MEMORY(error);
    *kernel = self->kernel;
    gridding_destroy(own);
    return DEBYE_OK;
}

void gridding_gains(const hardware *machine, double step, const double *x, size_t count,
                    double *gains) {
    const double shape = kernel_shape(GRID_WIDTH, FFT_PADDING / 2.0);
    const grid_gain gain = {pow(step * GRID_WIDTH / 2, 2), shape,
                            2 * gsl_sf_bessel_I0_scaled(shape) / GRID_WIDTH};
    machine->kernels->find_gains(&gain, x, count, gains);
}

bool gridding_fits(double longest, double x_step, double most_y) {
    return FFT_PADDING * (longest / x_step + 2 * GRID_WIDTH) <= MOST_LENGTH && most_y * x_step < 2;
}

/* For one use of a plan that is there. */
static double planned_seconds(const task *axis, size_t terms, double longest) {
    const double nodes = FFT_PADDING * (longest * axis->q_max / M_PI_2 + 2 * GRID_WIDTH);
    const double each = 2e-9 * (double)(terms + axis->q_count) + 8e-9 * nodes;
    return nodes <= MOST_LENGTH / 2.0 ? each * (double)axis->pair_count : INFINITY;
}

static double direct_seconds(const hardware *machine, const task *axis, size_t terms) {
    return (double)terms * sines_seconds(machine->kernels, axis, axis->pair_count);
}

bool gridding_pays(const hardware *machine, const task *axis, size_t terms, double longest) {
    const double seconds =
        1e-8 * (double)(terms + axis->q_count) + planned_seconds(axis, terms, longest);
    return direct_seconds(machine, axis, terms) > greater(2 * seconds, least_direct_seconds);
}

bool gridding_pays_if_reused(const hardware *machine, const task *axis, size_t terms,
                             double longest) {
    return direct_seconds(machine, axis, terms) > planned_seconds(axis, terms, longest);
}

/* Puts terms on a grid from 0, where a term at -x is minus one at x. The grid ends with the last
   that is not 0. */
static debye_status fold(const sine_terms *terms, double step, pool *memory, sine_terms *folded,
                         debye_error *error) {
    double longest = 0;
    for (size_t row = 0; row < terms->rows; row++)
        for (size_t n = 0; n < terms->count; n++)
            if (terms->amplitude[row * terms->stride + n] != 0)
                longest = greater(longest, fabs(terms->r[n]));
    const size_t count = (size_t)(longest / step + 0.5) + 1;
    double *x = pool_take(memory, terms->rows + 1, count * sizeof *x);
    if (!x)
        return OUT_OF_MEMORY(error);
    double *amplitude = x + count;
    for (size_t n = 0; n < count; n++)
        x[n] = (double)n * step;
    for (size_t n = 0; n < terms->count; n++) {
        const size_t node = (size_t)(fabs(terms->r[n]) / step + 0.5);
        const double sign = terms->r[n] < 0 ? -1 : 1;
        for (size_t row = 0; node > 0 && node < count && row < terms->rows; row++)
            amplitude[row * count + node] += sign * terms->amplitude[row * terms->stride + n];
    }
    *folded = (sine_terms){x, amplitude, count, terms->rows, count};
    return DEBYE_OK;
}

static debye_status tabulate(gridding *self, int index, const double *gains, size_t count,
                             pool *scratch, const sine_table *table, double *value,
                             debye_error *error) {
    const sine_terms *terms = &table->terms;
    const size_t length = fft_length(index);
    double *in = POOL_ARRAY(scratch, double, 2 * length + 2);
    if (!self || !in)
        return OUT_OF_MEMORY(error);
    fftw_complex *out = (fftw_complex *)(in + length);
    fftw_plan plan = plan_of(self, index, in, out);
    if (!plan)
        return FAIL(error, DEBYE_FAILED, "FFTW has no plan for %zu points", length);
    for (size_t row = 0; row < terms->rows; row++) {
        double *own = &value[row * table->stride];
        for (size_t n = 0; n < terms->count; n++)
            in[n] = gains[n] * terms->amplitude[row * terms->stride + n];
        fftw_execute_dft_r2c(plan, in, out);
        for (size_t k = 0; k < count; k++)
            own[k] = -out[k][1];
        for (int k = 1; k < GRID_WIDTH; k++)
            own[-k] = -own[k];
    }
    return DEBYE_OK;
}

debye_status sine_table_fill(const hardware *machine, int index, const double *gains, double most_y,
                             pool *memory, sine_table *table, debye_error *error) {
    const size_t count = (size_t)(most_y / table->step) + GRID_WIDTH;
    table->stride = GRID_WIDTH + count;
    double *value = pool_take(memory, table->terms.rows, table->stride * sizeof *value);
    if (!value)
        return OUT_OF_MEMORY(error);
    table->value = value += GRID_WIDTH;
    pool scratch = {0};
    gridding *own = NULL, *self = gridding_of(machine, &own);
    const debye_status status = tabulate(self, index, gains, count, &scratch, table, value, error);
    gridding_destroy(own);
    pool_release(&scratch);
    return status;
}

debye_status sine_table_make(const hardware *machine, const sine_terms *terms, double x_step,
                             double most_y, pool *memory, sine_table *table, debye_error *error) {
    TRY(fold(terms, x_step, memory, &table->terms, error));
    const int index = index_for(FFT_PADDING * (double)table->terms.count);
    table->step = 2 * M_PI / ((double)fft_length(index) * x_step);
    spread_kernel *kernel = POOL_ARRAY(memory, spread_kernel, 1);
    double *gains = POOL_ARRAY(memory, double, table->terms.count);
    if (!kernel || !gains)
        return OUT_OF_MEMORY(error);
    table->kernel = kernel;
    TRY(gridding_kernel(machine, kernel, error));
    gridding_gains(machine, table->step, table->terms.r, table->terms.count, gains);
    return sine_table_fill(machine, index, gains, most_y, memory, table, error);
}

size_t gridding_small_points(const task *axis, double longest) {
    size_t count = 0;
    while (count < axis->q_count && axis->q[count] * longest < 1)
        count++;
    return count;
}

void gridding_sum_small(const hardware *machine, const sine_terms *terms, const task *axis,
                        size_t count, double *value) {
    for (size_t row = 0; row < terms->rows; row++)
        memset(&value[row * axis->q_count], 0, count * sizeof *value);
    if (count > 0)
        machine->kernels->add_sines(terms, &(axis_run){.q = axis->q, .count = count}, value,
                                    axis->q_count);
}

void sine_table_interpolate(const hardware *machine, const sine_table *table, const double *y,
                            size_t count, size_t stride, double *value) {
    enum { AT_A_TIME = 64 };
    for (size_t first = 0; first < count; first += AT_A_TIME) {
        grid_stencil stencils[AT_A_TIME];
        const size_t some = fewer(AT_A_TIME, count - first);
        machine->kernels->find_stencils(table->kernel, 1 / table->step, &y[first], some, stencils);
        for (size_t row = 0; row < table->terms.rows; row++)
            machine->kernels->read_from_grid(stencils, some, &table->value[row * table->stride],
                                             &value[row * stride + first]);
    }
}

void sine_table_read(const hardware *machine, const sine_table *table, const task *axis,
                     double *value) {
    const sine_terms *terms = &table->terms;
    const size_t count = axis->q_count;
    const size_t first = gridding_small_points(axis, terms->r[terms->count - 1]);
    gridding_sum_small(machine, terms, axis, first, value);
    sine_table_interpolate(machine, table, &axis->q[first], count - first, count, &value[first]);
    enum { AT_A_TIME = 256 };
    for (size_t start = first; start < count; start += AT_A_TIME) {
        const size_t some = fewer(AT_A_TIME, count - start);
        double inverse[AT_A_TIME];
        for (size_t k = 0; k < some; k++)
            inverse[k] = 1 / axis->q[start + k];
        for (size_t row = 0; row < terms->rows; row++)
            for (size_t k = 0; k < some; k++)
                value[row * count + start + k] *= inverse[k];
    }
}

/* The engines' quick sums of sines, for any series of sincs. */
#include "sum/distances/gridding.h"
#include "sum/distances/transform.h"

struct sum_series_plan {
    size_t count;
    const double *x;
    double *inverse; /* 1 / x, or 0 for a term that is constant */
    bool has_constant;
    task axis;
    const gridded_plan *gridded; /* or NULL */
};

debye_status sum_plan_series(const double *x, size_t count, const double *y, size_t y_count,
                             bool is_reused, const sum_options *options, pool *memory,
                             const sum_series_plan **plan, debye_error *error) {
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    sum_series_plan *self = POOL_ARRAY(memory, sum_series_plan, 1);
    double *inverse = POOL_ARRAY(memory, double, count);
    if (!self || !inverse)
        return OUT_OF_MEMORY(error);
    *self = (sum_series_plan){count, x, inverse, .axis.pair_count = 1};
    *plan = self;
    task *axis = &self->axis;
    for (size_t n = 0; n < count; n++) {
        axis->diameter = greater(axis->diameter, x[n]);
        inverse[n] = x[n] > 0 ? 1 / x[n] : 0;
        self->has_constant |= x[n] == 0;
    }
    axis->diameter = axis->diameter > 0 ? axis->diameter : 1;
    TRY(task_take_axis(y, y_count, true, memory, axis, error));
    return (is_reused ? gridding_pays_if_reused : gridding_pays)(&machine, axis, count,
                                                                 axis->diameter)
               ? gridded_plan_make(&machine, x, count, axis, memory, &self->gridded, error)
               : DEBYE_OK;
}

static debye_status sum_rows(const sum_series_plan *plan, const double *given, size_t rows,
                             const hardware *machine, pool *scratch, double *sums,
                             debye_error *error) {
    const size_t count = plan->count, points = plan->axis.q_count;
    double *amplitude = POOL_UNSET(scratch, double, rows *count);
    double *value = plan->axis.is_axis_as_given ? sums : POOL_ARRAY(scratch, double, rows *points);
    if (!amplitude || !value)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows; row++)
        for (size_t n = 0; n < count; n++)
            amplitude[row * count + n] = given[row * count + n] * plan->inverse[n];
    if (plan->gridded) {
        TRY(gridded_sines(machine, plan->gridded, amplitude, rows, value, error));
    } else {
        task axis = plan->axis;
        axis.pair_count = rows;
        sum_sines(machine, &axis, plan->x, amplitude, count,
                  memset(value, 0, rows * points * sizeof *value));
    }
    for (size_t row = 0; (plan->has_constant || !plan->axis.is_axis_as_given) && row < rows;
         row++) {
        double constant = 0;
        for (size_t n = 0; n < count; n++)
            constant += plan->x[n] == 0 ? given[row * count + n] : 0;
        for (size_t k = 0; k < points; k++)
            sums[row * points + plan->axis.place[k]] = constant + value[row * points + k];
    }
    return DEBYE_OK;
}

debye_status sum_planned_series(const sum_series_plan *plan, const double *amplitude, size_t rows,
                                const sum_options *options, double *sums, debye_error *error) {
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    if (rows == 0 || plan->axis.q_count == 0)
        return DEBYE_OK;
    pool scratch = {0};
    const debye_status status = sum_rows(plan, amplitude, rows, &machine, &scratch, sums, error);
    pool_release(&scratch);
    return status;
}

debye_status sum_series_at(const sum_series *series, const double *y, size_t y_count,
                           const sum_options *options, double *sums, debye_error *error) {
    pool memory = {0};
    const sum_series_plan *plan = NULL;
    debye_status status = sum_plan_series(series->x, series->count, y, y_count, false, options,
                                          &memory, &plan, error);
    if (status == DEBYE_OK)
        status = sum_planned_series(plan, series->amplitude, series->rows, options, sums, error);
    pool_release(&memory);
    return status;
}

void sum_gaussians(double rate, const double *x, size_t count, double *values) {
    if (rate == 0) {
        for (size_t k = 0; k < count; k++)
            values[k] = 1;
        return;
    }
    hardware machine;
    (void)hardware_describe(&(sum_options){.threads = 1, .memory = 1}, &machine, NULL);
    machine.kernels->find_gains(&(grid_gain){.rate = -rate}, x, count, values);
}

/* The curves of the model at a position, and their derivatives by finite differences. */
#include "fit/work.h"

/* Of differences, as shares of a parameter's size. */
static const double smooth_step = 1e-5, rough_step = 1e-2;

double *work_new_position(fit_work *work) {
    return POOL_ARRAY(&work->memory, double, work->problem->count);
}

void work_take_position(const fit_work *work, const fit_solution *solution, double *at) {
    for (size_t j = 0; j < work->problem->count; j++)
        at[j] = pow(solution->parameters[j].value,
                    work->problem->parameters[j].kind == FIT_SQUARED ? 2 : 1);
}

static debye_status take_room(fit_work *work, debye_error *error) {
    const size_t count = work->problem->count, terms = work->problem->term_count,
                 points = work->points;
    const struct {
        double **array;
        size_t rows, columns;
    } arrays[] = {{&work->inverse_error, 1, points},
                  {&work->data, 1, points},
                  {&work->bare_data, 1, points},
                  {&work->residual, 1, points},
                  {&work->curves, terms, points},
                  {&work->bare_curves, terms, points},
                  {&work->spare, 2 * terms, points},
                  {&work->jacobian, count, points},
                  {&work->pull, count, terms},
                  {&work->factor, 1, terms},
                  {&work->term_size, 1, terms},
                  {&work->min, 1, count},
                  {&work->max, 1, count},
                  {&work->typical, 1, count},
                  {&work->at, 1, count},
                  {&work->jacobian_at, 1, count},
                  {&work->values, 1, count},
                  {&work->beside, 1, count}};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        *arrays[i].array =
            pool_take(&work->memory, arrays[i].rows, arrays[i].columns * sizeof(double));
        if (!*arrays[i].array)
            return OUT_OF_MEMORY(error);
    }
    work->is_held = POOL_ARRAY(&work->memory, bool, count);
    work->rows = POOL_ARRAY(&work->memory, double *, terms);
    return work->is_held && work->rows ? DEBYE_OK : OUT_OF_MEMORY(error);
}

debye_status work_open(fit_work *work, const fit_problem *problem, debye_error *error) {
    *work = (fit_work){.cost_to_beat = INFINITY, .problem = problem};
    work->first = POOL_ARRAY(&work->memory, size_t, problem->block_count);
    if (!work->first)
        return OUT_OF_MEMORY(error);
    for (size_t b = 0; b < problem->block_count; b++) {
        work->first[b] = work->points;
        work->points += problem->blocks[b].count;
    }
    TRY(take_room(work, error));
    TRY(linear_open(work, error));
    double *data = work->data, *inverse = work->inverse_error;
    for (const fit_block *block = problem->blocks; block < problem->blocks + problem->block_count;
         block++)
        for (size_t k = 0; k < block->count; k++) {
            *inverse = 1 / block->error[k];
            *data++ = block->y[k] * *inverse++;
        }
    memcpy(work->bare_data, work->data, work->points * sizeof *data);
    linear_make_bare(work, work->bare_data, NULL);
    work->data_square = work_dot(work, work->data, work->data);
    for (size_t j = 0; j < problem->count; j++) {
        const fit_parameter *own = &problem->parameters[j];
        const double power = own->kind == FIT_SQUARED ? 2 : 1;
        work->min[j] = pow(own->min, power);
        work->max[j] = pow(own->max, power);
        work->typical[j] = pow(own->typical, power);
    }
    return DEBYE_OK;
}

/* Of many free factors, those that are 0 take no freedom. */
double work_freedom(const fit_work *work) {
    const size_t used = work->problem->count + work->basis_count + work->active.count;
    return fmax((double)work->points - (double)used, 1);
}

/* Outside its own block, a term's curve is 0. */
static debye_status find_curves(fit_work *work, const double *at, double *curves,
                                debye_error *error) {
    const fit_problem *problem = work->problem;
    for (size_t j = 0; j < problem->count; j++)
        work->values[j] = work_value(work, at, j);
    memset(curves, 0, problem->term_count * work->points * sizeof *curves);
    for (size_t t = 0; t < problem->term_count; t++)
        work->rows[t] = &curves[t * work->points + work->first[problem->terms[t].block]];
    debye_status status = problem->model(problem->context, work->values, work->rows, error);
    for (size_t t = 0; t < problem->term_count; t++) {
        const fit_block *block = &problem->blocks[problem->terms[t].block];
        const double *inverse = &work->inverse_error[work->first[problem->terms[t].block]];
        double *row = work->rows[t];
        for (size_t k = 0; k < block->count; k++)
            row[k] *= inverse[k];
        const bool is_finite = isfinite(dot_product(row, row, block->count));
        for (size_t k = 0; status == DEBYE_OK && !is_finite && k < block->count; k++)
            if (!isfinite(row[k] * row[k]))
                status = FAIL(error, FIT_NO_CURVE,
                              "the model has no value at the data's x = %g; exclude that point "
                              "with fit.range",
                              block->x[k]);
    }
    work->met_no_curve |= status == FIT_NO_CURVE;
    return status;
}

static bool are_same(const fit_work *work, const double *a, const double *b) {
    for (size_t j = 0; j < work->problem->count; j++)
        if (a[j] != b[j])
            return false;
    return true;
}

static debye_status visit_again(fit_work *work, debye_error *error) {
    work->has_curves = false;
    TRY(find_curves(work, work->at, work->curves, error));
    work->has_curves = true;
    linear_solve(work);
    return DEBYE_OK;
}

debye_status work_visit(fit_work *work, const double *at, debye_error *error) {
    if (work->has_curves && are_same(work, at, work->at))
        return DEBYE_OK;
    work_copy(work, work->at, at);
    return visit_again(work, error);
}

debye_status work_try(fit_work *work, const double *at, double *cost, debye_error *error) {
    const debye_status status = work_visit(work, at, error);
    *cost = status == DEBYE_OK ? work->cost : INFINITY;
    return status == FIT_NO_CURVE ? DEBYE_OK : status;
}

static void take_differences(fit_work *work, size_t j, const double *const end[2], double across) {
    const size_t terms = work->problem->term_count;
    double *derivative =
        memset(&work->jacobian[j * work->points], 0, work->points * sizeof *derivative);
    for (size_t t = 0; t < terms; t++) {
        const double *whole = &work->curves[t * work->points];
        double *change = &work->spare[t * work->points];
        work->pull[j * terms + t] = 0;
        if (work->factor[t] == 0)
            continue;
        for (size_t k = 0, at = t * work->points; k < work->points; k++, at++)
            change[k] = end[0][at] - end[1][at];
        if (!(work_dot(work, change, change) >
              pow(CURVE_ROUNDING, 2) * work_dot(work, whole, whole)))
            continue;
        work_add(work, work->factor[t] / across, change, derivative);
        work->pull[j * terms + t] = work_dot(work, change, work->residual) / across;
    }
}

/* A smooth parameter takes the first side that has a curve, and a rough one both. */
static debye_status find_derivative(fit_work *work, size_t j, debye_error *error) {
    const bool is_rough = work_is_rough(work, j);
    const double step = (is_rough ? rough_step : smooth_step) * work_size(work, work->at, j);
    const double *end[2] = {work->curves, work->curves};
    double across = 0, *beside = work->beside;
    for (size_t side = 0; side < 2 && (is_rough || across == 0); side++) {
        double *curves = &work->spare[side * work->problem->term_count * work->points];
        work_copy(work, beside, work->at);
        beside[j] += side ? -step : step;
        if (beside[j] < work->min[j] || beside[j] > work->max[j])
            continue;
        const debye_status status = find_curves(work, beside, curves, error);
        if (status == FIT_NO_CURVE)
            continue;
        TRY(status);
        end[side] = curves;
        across += fabs(beside[j] - work->at[j]);
    }
    take_differences(work, j, end, across);
    return DEBYE_OK;
}

static debye_status find_derivatives(fit_work *work, bool rough, debye_error *error) {
    for (size_t j = 0; j < work->problem->count; j++)
        if (!work->is_held[j] && work_is_rough(work, j) == rough)
            TRY(find_derivative(work, j, error));
    return DEBYE_OK;
}

bool work_moves_rough(const fit_work *work) {
    for (size_t j = 0; j < work->problem->count; j++)
        if (!work->is_held[j] && work_is_rough(work, j))
            return true;
    return false;
}

bool work_step_is_wide(const fit_work *work, const double *at, size_t j, const double ends[2]) {
    return ends[1] - ends[0] > 2 * rough_step * work_size(work, at, j);
}

/* New values of a rough parameter may refine the model, and a difference across that change is no
   derivative. */
static debye_status find_rough_derivatives(fit_work *work, debye_error *error) {
    enum { MOST_REFINEMENTS = 3 };
    for (int n = 0; n < MOST_REFINEMENTS && work_moves_rough(work); n++) {
        const double cost = work->cost;
        TRY(find_derivatives(work, true, error));
        TRY(visit_again(work, error));
        if (work->cost == cost)
            break;
    }
    return DEBYE_OK;
}

debye_status work_find_jacobian(fit_work *work, const double *at, debye_error *error) {
    TRY(work_visit(work, at, error));
    if (work->has_jacobian && are_same(work, at, work->jacobian_at))
        return DEBYE_OK;
    work->has_jacobian = false;
    TRY(find_rough_derivatives(work, error));
    TRY(find_derivatives(work, false, error));
    work->has_jacobian = true;
    work_copy(work, work->jacobian_at, at);
    return DEBYE_OK;
}

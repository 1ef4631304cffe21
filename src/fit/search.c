/* What a descent cannot find: the right valley. */
#include <string.h>

#include "fit/work.h"

/* A scan goes half of the typical size each way, in no more steps than this. */
enum { MOST_SCAN_STEPS = 24 };
enum { MOST_DEGREE = 3 };

debye_status search_by_scan(fit_work *work, position *at, debye_error *error) {
    TRY(work_visit(work, at, error));
    double best = work->cost;
    for (size_t j = 0; j < work->problem->count; j++) {
        const fit_unknown *unknown = &work->problem->unknown[j];
        const int steps =
            unknown->scan_step > 0
                ? (int)fmin(unknown->typical / 2 / unknown->scan_step, MOST_SCAN_STEPS)
                : 0;
        const position start = *at;
        for (int n = -steps; n <= steps; n++) {
            position tried = start;
            tried.of[j] += n * unknown->scan_step;
            double cost = INFINITY;
            if (n != 0 && tried.of[j] >= unknown->least && tried.of[j] <= unknown->most)
                TRY(work_try(work, &tried, &cost, error));
            if (cost < best)
                *at = tried;
            best = fmin(best, cost);
        }
    }
    return DEBYE_OK;
}

/* The model as a polynomial in two unknowns, through its curves at a few nodes. With one unknown,
   the second has degree 0. */
typedef struct {
    fit_problem problem;
    size_t index[2];
    int degree[2];
    double node[2][MOST_DEGREE + 1];
    double *curves; /* [node][node][point] */
} polynomial;

static double lagrange(const polynomial *self, int axis, int node, const double *values) {
    double weight = 1;
    for (int other = 0; other <= self->degree[axis]; other++)
        if (other != node)
            weight *= (values[axis] - self->node[axis][other]) /
                      (self->node[axis][node] - self->node[axis][other]);
    return weight;
}

static debye_status polynomial_curve(void *context, const double *values, double *curve,
                                     debye_error *error) {
    (void)error;
    const polynomial *self = context;
    const size_t count = self->problem.points.count;
    const double *known = self->curves;
    memset(curve, 0, count * sizeof *curve);
    for (int a = 0; a <= self->degree[0]; a++) {
        for (int b = 0; b <= self->degree[1]; b++, known += count) {
            const double weight = lagrange(self, 0, a, values) * lagrange(self, 1, b, values);
            for (size_t k = 0; k < count; k++)
                curve[k] += weight * known[k];
        }
    }
    return DEBYE_OK;
}

static void choose_nodes(const fit_problem *whole, polynomial *self) {
    self->problem = *whole;
    self->problem.model = polynomial_curve;
    self->problem.context = self;
    size_t axes = 0;
    for (size_t j = 0; j < whole->count && axes < 2; j++) {
        const fit_unknown *unknown = &whole->unknown[j];
        if (unknown->degree == 0)
            continue;
        const int degree = unknown->degree < MOST_DEGREE ? unknown->degree : MOST_DEGREE;
        for (int n = 0; n <= degree; n++)
            self->node[axes][n] =
                unknown->least + (unknown->most - unknown->least) * (n + 0.25) / (degree + 0.5);
        self->index[axes] = j;
        self->degree[axes] = degree;
        self->problem.unknown[axes++] = *unknown;
    }
    self->problem.count = axes;
}

static position at_node(const polynomial *self, int node) {
    const int across = self->degree[1] + 1;
    return (position){{self->node[0][node / across], self->node[1][node % across]}};
}

static position within(const polynomial *self, position whole, position own) {
    for (size_t axis = 0; axis < self->problem.count; axis++)
        whole.of[self->index[axis]] = own.of[axis];
    return whole;
}

/* A curve of the polynomial costs next to nothing, so a descent starts from every node. */
static debye_status search_nodes(fit_work *work, polynomial *self, fit_work *cheap, position *at,
                                 debye_error *error) {
    const int nodes = (self->degree[0] + 1) * (self->degree[1] + 1);
    TRY(work_open(cheap, &self->problem, error));
    self->curves = POOL_ARRAY(&cheap->memory, double, (size_t)nodes * work->count);
    if (!self->curves)
        return OUT_OF_MEMORY(error);
    TRY(work_visit(work, at, error));
    const double before = work->cost;
    for (int node = 0; node < nodes; node++) {
        const position tried = within(self, *at, at_node(self, node));
        TRY(work_visit(work, &tried, error));
        for (size_t k = 0; k < work->count; k++)
            self->curves[(size_t)node * work->count + k] =
                work->curve[k] * work->problem->points.error[k];
    }
    position best = *at;
    double least = INFINITY;
    for (int node = 0; node < nodes; node++) {
        position own = at_node(self, node);
        bool converged = false;
        TRY(descend(cheap, &own, &converged, error));
        if (cheap->cost < least)
            best = within(self, *at, own);
        least = fmin(least, cheap->cost);
    }
    TRY(work_try(work, &best, &least, error));
    if (least < before)
        *at = best;
    return DEBYE_OK;
}

debye_status search_by_polynomial(fit_work *work, position *at, debye_error *error) {
    polynomial self = {0};
    choose_nodes(work->problem, &self);
    if (self.problem.count == 0)
        return DEBYE_OK;
    fit_work cheap = {0};
    const debye_status status = search_nodes(work, &self, &cheap, at, error);
    pool_release(&cheap.memory);
    return status;
}

/* Keeps free deltas within the bound that the nearest neighbours set. */
#include "job/deltas.h"

/* A start on the bound could stay there, as the first peak then has next to no width. */
static const double max_share = 0.999, max_start = 0.9, typical_share = 0.3;
/* In angstrom: below any bond. Atoms that are nearer together share a site. */
static const double shortest_bond = 0.7;

/* The most that a free delta may be. delta1 comes first, and delta2 has what it leaves. */
static double room_for(const delta_limit *limit, int which, const double *values) {
    const double r = limit->nearest * (1 + values[limit->expansion]);
    if (which == 1)
        return r * fmax(r - values[limit->row[0]], 0);
    return fmax(r - (limit->is_free[1] ? 0 : values[limit->row[1]] / r), 0);
}

debye_status deltas_open(const ensemble *frames, const double *values, delta_limit *limit,
                         debye_error *error) {
    const parameter_table *table = &frames->calc.view.model->parameters;
    const size_t *rows = frames->calc.view.phase->parameter;
    *limit = (delta_limit){
        {rows[PARAM_DELTA1], rows[PARAM_DELTA2]},
        rows[PARAM_EXPANSION],
        {parameters_is_free(table, PARAM_DELTA1), parameters_is_free(table, PARAM_DELTA2)},
        0};
    if (!limit->is_free[0] && !limit->is_free[1])
        return DEBYE_OK;
    double nearest = INFINITY;
    TRY(ensemble_nearest_distance(frames, shortest_bond, &nearest, error));
    limit->nearest = isfinite(nearest) ? nearest : 0;
    const int first = !limit->is_free[0];
    if (limit->nearest > 0 && room_for(limit, first, values) == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s is free, but %s alone already reduces the peak width of the nearest "
                    "neighbours, at %.4g A, to 0; lower that, or free it too",
                    table->rows[limit->row[first]].name, table->rows[limit->row[1 - first]].name,
                    nearest);
    return DEBYE_OK;
}

void deltas_search_share(fit_parameter *search) {
    *search = (fit_parameter){.max = max_share, .typical = typical_share};
}

void deltas_search_plainly(const delta_limit *limit, size_t row, const double *values,
                           fit_parameter *search, double *start) {
    const double room = room_for(limit, row == limit->row[1], values);
    if (max_share * room >= search->max || max_start * room <= search->min)
        return;
    search->max = max_share * room;
    search->max_is_arbitrary = false;
    *start = fmin(*start, max_start * room);
}

void deltas_to_shares(const delta_limit *limit, double *values) {
    double share[2] = {values[limit->row[0]], values[limit->row[1]]};
    for (int which = 0; which < 2 && limit->nearest > 0; which++) {
        if (!limit->is_free[which])
            continue;
        const double room = room_for(limit, which, values);
        share[which] = fmin(share[which] / room, max_start);
        values[limit->row[which]] = share[which] * room;
    }
    for (int which = 0; which < 2; which++)
        values[limit->row[which]] = share[which];
}

void deltas_from_shares(const delta_limit *limit, double *values) {
    for (int which = 0; which < 2 && limit->nearest > 0; which++)
        if (limit->is_free[which])
            values[limit->row[which]] *= room_for(limit, which, values);
}

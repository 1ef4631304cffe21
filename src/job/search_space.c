/* Carries values between the solver, the joint model and the tables of the parts. */
#include "job/search_space.h"

/* The steps that find the uncertainties may take this much more than all the atoms. */
static const double fraction_slack = 1e-3;

/* Of the nearest-neighbour distance. A smaller change is not worth another descent. */
static const double notable_move = 0.01;

static bool is_delta(parameter_id id) {
    return id == PARAM_DELTA1 || id == PARAM_DELTA2;
}

static void copy_part(const search_space *space, size_t part, bool to_part) {
    const joint_model *joint = space->candidate->joint;
    const parameter_table *table = &joint->parts[part].model.parameters;
    for (size_t j = 0; j < table->free_count; j++) {
        double *own = &space->candidate->parts[part].values[table->free[j]];
        double *whole = &space->values[joint->row_of[part][j]];
        /* Factors are no part of the curves. */
        if (parameter_rules[table->rows[table->free[j]].id].effect != CHANGES_NOTHING)
            *(to_part ? own : whole) = *(to_part ? whole : own);
    }
}

/* All the parts of a phase take the nearest neighbours that any of them has. */
static debye_status open_deltas(search_space *space, debye_error *error) {
    const joint_model *joint = space->candidate->joint;
    for (size_t part = 0; part < joint->part_count; part++) {
        const held_part *held = &space->candidate->parts[part];
        delta_limit *own = &space->deltas[part], *first = &space->deltas[part % joint->phase_count];
        for (size_t i = 0; i < held->member_count; i++) {
            delta_limit found;
            TRY(joint_locate(joint, part,
                             deltas_open(&held->members[i].model, held->values, &found, error),
                             error));
            if (own->nearest == 0 || (found.nearest > 0 && found.nearest < own->nearest))
                *own = found;
        }
        if (own->nearest > 0)
            first->nearest = fmin(first->nearest, own->nearest);
    }
    for (size_t part = 0; part < joint->part_count; part++) {
        const parameter_table *table = &joint->parts[part].model.parameters;
        space->deltas[part].nearest = space->deltas[part % joint->phase_count].nearest;
        space->takes_shares[part] = space->deltas[part].nearest > 0;
        for (size_t j = 0; j < table->free_count; j++) {
            const joint_parameter *row = &joint->rows[joint->row_of[part][j]];
            space->takes_shares[part] &=
                !is_delta(row->id) || !(row->is_constrained || row->spans_phases);
        }
        space->has_shares |= space->takes_shares[part];
    }
    return DEBYE_OK;
}

debye_status space_open(search_space *space, fit_candidate *candidate, debye_error *error) {
    const joint_model *joint = candidate->joint;
    pool *memory = &candidate->memory;
    *space = (search_space){candidate,
                            .row = POOL_ARRAY(memory, size_t, joint->count),
                            .values = POOL_ARRAY(memory, double, joint->count),
                            .deltas = POOL_ARRAY(memory, delta_limit, joint->part_count),
                            .takes_shares = POOL_ARRAY(memory, bool, joint->part_count),
                            .remainder = NO_PARAMETER};
    if (!space->row || !space->values || !space->deltas || !space->takes_shares)
        return OUT_OF_MEMORY(error);
    size_t fractions = 0, last = NO_PARAMETER;
    for (size_t j = 0; j < joint->count; j++) {
        const joint_parameter *row = &joint->rows[j];
        space->values[j] = row->source == NO_PARAMETER
                               ? row->start
                               : row->times * joint->rows[row->source].start + row->plus;
        fractions += row->id == PARAM_FRACTION;
        last = row->id == PARAM_FRACTION && !row->is_constrained ? j : last;
    }
    space->has_shares = fractions > 0;
    if (fractions == joint->phase_count)
        space->remainder = last;
    for (size_t j = 0; j < joint->count; j++)
        if (!row_is_linear(&joint->rows[j]) && joint->rows[j].source == NO_PARAMETER &&
            j != space->remainder)
            space->row[space->count++] = j;
    for (size_t part = 0; part < joint->part_count; part++)
        copy_part(space, part, true);
    return open_deltas(space, error);
}

debye_status space_renew_deltas(search_space *space, bool *has_moved, debye_error *error) {
    const size_t parts = space->candidate->joint->part_count;
    search_space now = *space;
    now.deltas = POOL_ARRAY(&space->candidate->memory, delta_limit, parts);
    now.takes_shares = POOL_ARRAY(&space->candidate->memory, bool, parts);
    if (!now.deltas || !now.takes_shares)
        return OUT_OF_MEMORY(error);
    TRY(open_deltas(&now, error));
    *has_moved = false;
    for (size_t part = 0; part < parts; part++)
        *has_moved |= fabs(now.deltas[part].nearest - space->deltas[part].nearest) >
                      notable_move * now.deltas[part].nearest;
    if (*has_moved)
        *space = now;
    return DEBYE_OK;
}

/* Turns the free fractions that have no constraint into shares of what is left, one after another,
   or back. Gives what they all leave. */
static double convert_fractions(const search_space *space, bool to_shares) {
    const joint_model *joint = space->candidate->joint;
    double left = 1;
    for (int in_turn = 0; in_turn < 2; in_turn++) {
        for (size_t j = 0; j < joint->count; j++) {
            if (joint->rows[j].id != PARAM_FRACTION || j == space->remainder ||
                joint->rows[j].is_constrained == in_turn)
                continue;
            double *value = &space->values[j];
            const bool is_share = in_turn && space->in_shares;
            const double plain = is_share && !to_shares ? *value * fmax(left, 0) : *value;
            *value = is_share && to_shares ? (left > 0 ? fmin(plain / left, 1) : 0) : plain;
            left -= plain;
        }
    }
    return left;
}

/* The phases whose fractions are not searched for share the rest, in the ratio that was set. */
static debye_status take_fractions(search_space *space, debye_error *error) {
    const joint_model *joint = space->candidate->joint;
    double *fractions = space->candidate->fractions, held = 1, others = (double)joint->phase_count;
    const double left = convert_fractions(space, false);
    if (left < (space->in_shares ? -1e-12 : -fraction_slack))
        return FAIL(error, FIT_NO_CURVE, "the fractions add up to more than 1");
    for (size_t j = 0; j < joint->count; j++) {
        if (joint->rows[j].id == PARAM_FRACTION && j != space->remainder) {
            held -= joint->fractions[joint->rows[j].entry];
            others--;
        }
    }
    for (size_t p = 0; p < joint->phase_count; p++)
        fractions[p] = left * (held > 1e-12 ? joint->fractions[p] / held : 1 / others);
    for (size_t j = 0; j < joint->count; j++) {
        if (j == space->remainder)
            space->values[j] = left;
        if (joint->rows[j].id == PARAM_FRACTION)
            fractions[joint->rows[j].entry] = space->values[j];
    }
    return DEBYE_OK;
}

debye_status space_take(search_space *space, const double *searched, debye_error *error) {
    const joint_model *joint = space->candidate->joint;
    for (size_t j = 0; j < space->count; j++)
        space->values[space->row[j]] = searched[j];
    for (size_t j = 0; j < joint->count; j++) {
        const joint_parameter *row = &joint->rows[j];
        if (row->source != NO_PARAMETER)
            space->values[j] = row->times * space->values[row->source] + row->plus;
    }
    for (size_t part = 0; part < joint->part_count; part++)
        copy_part(space, part, true);
    for (size_t part = 0; space->in_shares && part < joint->part_count; part++) {
        if (!space->takes_shares[part])
            continue;
        deltas_from_shares(&space->deltas[part], space->candidate->parts[part].values);
        copy_part(space, part, false);
    }
    return take_fractions(space, error);
}

/* A delta that is not searched for as a share keeps within the room that it has now. */
static void bound_delta(search_space *space, size_t index, fit_parameter *search) {
    const joint_model *joint = space->candidate->joint;
    for (size_t part = 0; part < joint->part_count; part++) {
        const parameter_table *table = &joint->parts[part].model.parameters;
        for (size_t j = 0; j < table->free_count; j++) {
            if (joint->row_of[part][j] != index || space->deltas[part].nearest == 0)
                continue;
            if (space->takes_shares[part])
                deltas_search_share(search);
            else
                deltas_search_plainly(&space->deltas[part], table->free[j],
                                      space->candidate->parts[part].values, search,
                                      &space->values[index]);
        }
    }
}

void space_show(search_space *space, bool in_shares, fit_parameter *searches,
                fit_estimate *starts) {
    const joint_model *joint = space->candidate->joint;
    space->in_shares = in_shares;
    for (size_t part = 0; in_shares && part < joint->part_count; part++) {
        if (!space->takes_shares[part])
            continue;
        deltas_to_shares(&space->deltas[part], space->candidate->parts[part].values);
        copy_part(space, part, false);
    }
    (void)convert_fractions(space, true);
    for (size_t j = 0; j < space->count; j++) {
        const joint_parameter *row = &joint->rows[space->row[j]];
        searches[j] = row->search;
        if (row->local != NO_PARAMETER)
            searches[j].scan_step =
                ensemble_scan_step(&space->candidate->parts[row->part].members->model,
                                   &joint->parts[row->part].model.parameters.rows[row->local]);
        if (row->id == PARAM_SCALE && space->values[space->row[j]] > 0)
            searches[j].typical = space->values[space->row[j]];
        if (in_shares && is_delta(row->id))
            bound_delta(space, space->row[j], &searches[j]);
        starts[j].value = space->values[space->row[j]];
    }
}

/* Holds the frames of each part, and adds the curves of phases and of frames with weights. */
#include "job/candidate.h"

#include "calc/mixture.h"

fit_candidate *candidate_make(const joint_model *joint) {
    pool memory = {0};
    fit_candidate *made = POOL_ARRAY(&memory, fit_candidate, 1);
    held_part *parts = POOL_ARRAY(&memory, held_part, joint->part_count);
    double *fractions = POOL_ARRAY(&memory, double, joint->phase_count);
    if (!made || !parts || !fractions) {
        pool_release(&memory);
        return NULL;
    }
    memcpy(fractions, joint->fractions, joint->phase_count * sizeof *fractions);
    *made = (fit_candidate){memory, joint, parts, .fractions = fractions};
    return made;
}

void candidate_release(fit_candidate *candidate) {
    if (!candidate)
        return;
    for (size_t part = 0; part < candidate->joint->part_count; part++) {
        const held_part *held = &candidate->parts[part];
        for (size_t i = 0; i < held->member_count; i++)
            ensemble_release(&held->members[i].model);
        for (size_t i = 0; i < held->count; i++) {
            frame_release(held->frames[i]);
            structure_release(&held->frames[i]->read);
        }
    }
    pool memory = candidate->memory;
    pool_release(&memory);
}

static debye_status prepare(calculator *calc, calc_frame *frame, debye_error *error) {
    TRY(calculator_admit(calc, frame, error));
    TRY(calculator_prepare(calc, frame, 1, error));
    if (frame->status == DEBYE_OK && frame->sample.variances.own &&
        parameters_is_free(&calc->view.model->parameters, PARAM_QBROAD))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: instrument.qbroad cannot be free when the atoms have many different B; "
                    "keep it fixed, or round B to a few values",
                    frame->source);
    return frame->status;
}

debye_status candidate_take(fit_candidate *candidate, size_t part, calculator *calc,
                            calc_frame *frame, debye_error *error) {
    held_part *held = &candidate->parts[part];
    calc_frame *own = POOL_ARRAY(&candidate->memory, calc_frame, 1);
    held->frames = pool_grow(&candidate->memory, held->frames, held->count, &held->capacity,
                             sizeof(calc_frame *));
    if (!own || held->count == held->capacity)
        return OUT_OF_MEMORY(error);
    held->calc = calc;
    held->frames[held->count++] = own;
    *own = *frame;
    frame->read = (structure){0};
    own->atoms = &own->read;
    if (own->status == DEBYE_OK)
        own->status = prepare(calc, own, &own->cause);
    return DEBYE_OK;
}

static debye_status take_weights(fit_candidate *candidate, held_part *held, debye_error *error) {
    const setting_value *set = &candidate->joint->given->of[STRUCTURE_WEIGHTS];
    double sum = 0;
    for (size_t i = 0; i < set->count; i++)
        sum += set->numbers[i];
    if (setting_was_given(set) && (set->count != held->count || sum == 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sstructure.weights has %zu values, for %zu frames; give one for each, with "
                    "at least one above 0",
                    set->where, set->count, held->count);
    held->weights = POOL_ARRAY(&candidate->memory, double, held->count);
    if (!held->weights)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < set->count; i++)
        held->weights[i] = set->numbers[i] / sum;
    return DEBYE_OK;
}

/* Finds the shares of a data set's mixture, and says whether they have changed. They are followed
   by room for as many again. */
static bool compose(const fit_candidate *candidate, size_t dataset) {
    const mixture_atoms *mixture = &candidate->mixtures[dataset];
    const held_part *held = &candidate->parts[dataset * candidate->joint->phase_count];
    double *share = mixture->share + mixture->count;
    for (size_t p = 0; p < candidate->joint->phase_count; p++, held++) {
        mixture_count_species(held->frames, held->count, held->calc->species->count, share);
        for (size_t s = 0; s < held->calc->species->count; s++)
            *share++ *= candidate->fractions[p];
    }
    bool differs = false;
    for (size_t i = 0; i < mixture->count; i++) {
        differs |= mixture->share[i] != mixture->share[mixture->count + i];
        mixture->share[i] = mixture->share[mixture->count + i];
    }
    return differs;
}

static debye_status open_mixture(fit_candidate *candidate, size_t dataset, debye_error *error) {
    const size_t phases = candidate->joint->phase_count;
    const held_part *held = &candidate->parts[dataset * phases];
    mixture_atoms *mixture = &candidate->mixtures[dataset];
    for (size_t p = 0; p < phases; p++)
        mixture->count += held[p].calc->species->count;
    mixture->scatterer = POOL_ARRAY(&candidate->memory, const scatterer *, mixture->count);
    mixture->share = POOL_ARRAY(&candidate->memory, double, 2 * mixture->count);
    if (!mixture->scatterer || !mixture->share)
        return OUT_OF_MEMORY(error);
    for (size_t p = 0, i = 0; p < phases; p++)
        for (size_t s = 0; s < held[p].calc->species->count; s++)
            mixture->scatterer[i++] = held[p].calc->species->entry[s].scatterer;
    (void)compose(candidate, dataset);
    return DEBYE_OK;
}

debye_status candidate_settle(fit_candidate *candidate, debye_error *error) {
    const joint_model *joint = candidate->joint;
    for (size_t part = 0; joint_is_mixture(joint) && !joint->has_phases && part < joint->part_count;
         part++)
        TRY(take_weights(candidate, &candidate->parts[part], error));
    if (!joint->has_phases)
        return DEBYE_OK;
    candidate->mixtures = POOL_ARRAY(&candidate->memory, mixture_atoms, joint->dataset_count);
    if (!candidate->mixtures)
        return OUT_OF_MEMORY(error);
    for (size_t dataset = 0; dataset < joint->dataset_count; dataset++)
        TRY(open_mixture(candidate, dataset, error));
    return DEBYE_OK;
}

debye_status candidate_open(fit_candidate *candidate, const sum_options *options,
                            debye_error *error) {
    for (size_t part = 0; part < candidate->joint->part_count; part++) {
        held_part *held = &candidate->parts[part];
        const model_view *view = &held->calc->view;
        const parameter_table *table = &view->model->parameters;
        const size_t count = held->weights ? held->count : 1;
        held->members = POOL_ARRAY(&candidate->memory, fit_member, count);
        held->values = POOL_ARRAY(&candidate->memory, double, table->count);
        if (!held->members || !held->values)
            return OUT_OF_MEMORY(error);
        memcpy(held->values, table->values, table->count * sizeof *held->values);
        while (held->member_count < count) {
            fit_member *member = &held->members[held->member_count];
            TRY(ensemble_open(&member->model, held->calc, options,
                              &held->frames[held->member_count++], held->count / count, error));
            member->model.calc.view.mixture = candidate_mixture(candidate, part);
            member->curve =
                POOL_ARRAY(&candidate->memory, double, view->experiment->data->points.count);
            if (!member->curve)
                return OUT_OF_MEMORY(error);
        }
    }
    return DEBYE_OK;
}

debye_status member_update(fit_member *member, const double *values, bool exact,
                           debye_error *error) {
    const parameter_table *table = &member->model.calc.view.model->parameters;
    member->is_known &= member->is_exact == exact;
    for (size_t j = 0; j < table->free_count; j++)
        member->is_known &= values[table->free[j]] == member->model.values[table->free[j]];
    if (member->is_known)
        return DEBYE_OK;
    TRY(ensemble_curve(&member->model, values, exact, member->curve, error));
    member->is_known = true;
    member->is_exact = exact;
    return DEBYE_OK;
}

static debye_status add_members(const fit_candidate *candidate, size_t part, curve_accumulator *sum,
                                debye_error *error) {
    const held_part *held = &candidate->parts[part];
    const double fraction = candidate->fractions[part % candidate->joint->phase_count];
    for (size_t i = 0; i < held->member_count; i++)
        TRY(mixture_add(sum, &held->members[i].model.calc,
                        held->weights ? held->weights[i] : fraction, candidate->joint->has_phases,
                        error));
    return DEBYE_OK;
}

static debye_status mix(const fit_candidate *candidate, size_t dataset, curve_accumulator *sum,
                        double *values, debye_error *error) {
    const size_t phases = candidate->joint->phase_count;
    for (size_t part = dataset * phases; part < (dataset + 1) * phases; part++)
        TRY(add_members(candidate, part, sum, error));
    const ensemble *first = &candidate->parts[dataset * phases].members->model;
    debye_table table;
    TRY(accumulator_table(sum, &first->calc.view, first->calc.species, first->curve, &sum->memory,
                          &table, error));
    memcpy(values, table.column[1], table.rows * sizeof *values);
    return DEBYE_OK;
}

/* A phase's own values may change what its atoms are, and so the G(r) of all the phases. */
debye_status candidate_curve(fit_candidate *candidate, size_t dataset, bool exact, double *values,
                             debye_error *error) {
    const size_t phases = candidate->joint->phase_count;
    const held_part *held = &candidate->parts[dataset * phases];
    const measurement *data = joint_data(candidate->joint, dataset);
    for (int round = 0; round < 2; round++) {
        const bool is_stale =
            candidate->mixtures && compose(candidate, dataset) && data->curve == CURVE_PDF;
        for (size_t p = 0; is_stale && p < phases; p++)
            held[p].members->is_known = false;
        for (size_t p = 0; p < phases; p++)
            for (size_t i = 0; i < held[p].member_count; i++)
                TRY(joint_locate(candidate->joint, dataset * phases + p,
                                 member_update(&held[p].members[i], held[p].values, exact, error),
                                 error));
    }
    if (!joint_is_mixture(candidate->joint)) {
        memcpy(values, held->members->curve, data->points.count * sizeof *values);
        return DEBYE_OK;
    }
    curve_accumulator sum = {0};
    const debye_status status = mix(candidate, dataset, &sum, values, error);
    accumulator_release(&sum);
    return status;
}

debye_status candidate_finish(fit_candidate *candidate, size_t part, calculator **calc,
                              debye_error *error) {
    const held_part *held = &candidate->parts[part];
    for (size_t i = 0; i < held->member_count; i++)
        TRY(ensemble_finish(&held->members[i].model, error));
    *calc = &held->members[held->member_count - 1].model.calc;
    if (!held->weights)
        return DEBYE_OK;
    curve_totals *totals = &(*calc)->totals;
    curve_accumulator sum = {0};
    const debye_status status = add_members(candidate, part, &sum, error);
    accumulator_release(&totals->curves.sum);
    totals->curves.sum = sum;
    for (size_t i = 0; i + 1 < held->member_count; i++) {
        const curve_totals *other = &held->members[i].model.calc.totals;
        totals->frames += other->frames;
        totals->seconds += other->seconds;
        totals->worst_error = fmax(totals->worst_error, other->worst_error);
        limits_join(&totals->curves.limits, &other->curves.limits);
    }
    return status;
}

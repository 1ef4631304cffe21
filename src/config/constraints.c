/* Reads fit.constraints: bounds, ties and restraints on the joint parameters. */
#include "config/joint.h"
#include "config/steps.h"

static debye_status refuse_name(const joint_model *joint, const char *where, const char *name,
                                debye_error *error) {
    text_buffer names = {0};
    for (size_t j = 0; j < joint->count; j++)
        text_add(&names, "%s%s", j ? ", " : "; those are ", joint->rows[j].name);
    error_format(error, "%sfit.constraints: '%s' matches no parameter that is free or tied%s",
                 where, name, text_string(&names));
    text_release(&names);
    return DEBYE_BAD_INPUT;
}

static debye_status check_fields(const setting_value *of, debye_error *error) {
    const char *where = of[FIT_CONSTRAINTS].where, *name = of[CONSTRAINTS_NAME].text, *fault = NULL;
    const bool is_tie = of[CONSTRAINTS_EQUALS].text,
               has_times = setting_was_given(&of[CONSTRAINTS_TIMES]);
    const bool is_near = setting_was_given(&of[CONSTRAINTS_NEAR]);
    if (!is_tie && (has_times || setting_was_given(&of[CONSTRAINTS_PLUS])))
        fault = "has times or plus, which need equals";
    else if (has_times && of[CONSTRAINTS_TIMES].number == 0)
        fault = "has times = 0; to fix a parameter, set its value and leave it out of fit.free";
    else if (is_near != setting_was_given(&of[CONSTRAINTS_SIGMA]))
        fault = "needs both near and sigma, or neither";
    else if (!is_tie && !is_near && !setting_was_given(&of[CONSTRAINTS_MIN]) &&
             !setting_was_given(&of[CONSTRAINTS_MAX]))
        fault = "is empty; give it min, max, equals, or near and sigma";
    return fault ? FAIL(error, DEBYE_BAD_INPUT, "%sthe constraint on %s %s", where, name, fault)
                 : DEBYE_OK;
}

static debye_status mark(const joint_model *joint, joint_parameter *row, const char *where,
                         debye_error *error) {
    row->is_constrained = true;
    if (row->id == PARAM_BACKGROUND || (row->id == PARAM_SCALE && joint->has_free_weights))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s is solved by linear least squares, and cannot be constrained; remove the "
                    "constraint",
                    where, row->name);
    return DEBYE_OK;
}

/* Narrows the search to a bound, if that lies within it. */
static void narrow(fit_parameter *search, bool is_upper, double bound, bool is_arbitrary) {
    if (is_upper && bound <= search->max) {
        search->max = bound;
        search->max_is_arbitrary = is_arbitrary;
    } else if (!is_upper && bound >= search->min) {
        search->min = bound;
        search->min_is_arbitrary = is_arbitrary;
    }
}

static debye_status tie(joint_model *joint, const setting_value *of, size_t index,
                        debye_error *error) {
    const char *where = of[FIT_CONSTRAINTS].where, *other = of[CONSTRAINTS_EQUALS].text;
    size_t source = 0;
    while (source < joint->count &&
           !(joint_name_covers(span_of(other), span_of(joint->rows[source].name)) &&
             joint_name_covers(span_of(joint->rows[source].name), span_of(other))))
        source++;
    if (source == joint->count)
        return refuse_name(joint, where, other, error);
    /* With a star, all the others follow one of them. */
    if (source == index && strchr(of[CONSTRAINTS_NAME].text, '*'))
        return DEBYE_OK;
    joint_parameter *row = &joint->rows[index];
    if (row->source != NO_PARAMETER)
        return FAIL(error, DEBYE_BAD_INPUT, "%s%s is tied twice; remove one of the ties", where,
                    row->name);
    row->source = source;
    row->times = setting_was_given(&of[CONSTRAINTS_TIMES]) ? of[CONSTRAINTS_TIMES].number : 1;
    row->plus = of[CONSTRAINTS_PLUS].number;
    return mark(joint, &joint->rows[source], where, error);
}

static debye_status apply(joint_model *joint, const setting_value *of, debye_error *error) {
    const char *where = of[FIT_CONSTRAINTS].where, *name = of[CONSTRAINTS_NAME].text;
    bool has_matched = false;
    TRY(check_fields(of, error));
    for (size_t j = 0; j < joint->count; j++) {
        joint_parameter *row = &joint->rows[j];
        if (!joint_name_covers(span_of(name), span_of(row->name)))
            continue;
        has_matched = true;
        TRY(mark(joint, row, where, error));
        for (setting_id id = CONSTRAINTS_MIN; id <= CONSTRAINTS_MAX; id++)
            if (setting_was_given(&of[id]))
                narrow(&row->search, id == CONSTRAINTS_MAX, of[id].number, false);
        if (setting_was_given(&of[CONSTRAINTS_NEAR])) {
            row->near = of[CONSTRAINTS_NEAR].number;
            row->sigma = of[CONSTRAINTS_SIGMA].number;
        }
        if (of[CONSTRAINTS_EQUALS].text)
            TRY(tie(joint, of, j, error));
    }
    return has_matched ? DEBYE_OK : refuse_name(joint, where, name, error);
}

/* Follows a chain of ties to its end, which takes over the bounds of this one. */
static debye_status resolve(joint_model *joint, joint_parameter *row, debye_error *error) {
    for (size_t steps = 0; joint->rows[row->source].source != NO_PARAMETER; steps++) {
        const joint_parameter next = joint->rows[row->source];
        if (steps == joint->count)
            return FAIL(error, DEBYE_BAD_INPUT, "%sthe ties of %s are circular; remove one of them",
                        joint->given->of[FIT_CONSTRAINTS].where, row->name);
        row->plus += row->times * next.plus;
        row->times *= next.times;
        row->source = next.source;
    }
    fit_parameter *search = &joint->rows[row->source].search;
    const fit_parameter own = row->search;
    narrow(search, row->times < 0, (own.min - row->plus) / row->times, own.min_is_arbitrary);
    narrow(search, row->times > 0, (own.max - row->plus) / row->times, own.max_is_arbitrary);
    return DEBYE_OK;
}

static debye_status check_start(joint_parameter *row, const char *where, debye_error *error) {
    const fit_parameter *search = &row->search;
    if (!(search->min < search->max))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe bounds of %s leave no range: it must be at least %g and at most %g",
                    where, row->name, search->min, search->max);
    if (row->has_start && (row->start < search->min || row->start > search->max))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s starts at %g, outside its bounds of %g and %g; change the starting value "
                    "or a bound",
                    where, row->name, row->start, search->min, search->max);
    row->start = fmin(fmax(row->start, search->min), search->max);
    return DEBYE_OK;
}

debye_status joint_constrain(joint_model *joint, debye_error *error) {
    const setting_value *rules = &joint->given->of[FIT_CONSTRAINTS],
                        *listed = &joint->given->of[FIT_FREE];
    for (size_t i = 0; i < rules->count && (listed->count > 0 || !setting_was_given(listed)); i++)
        TRY(apply(joint, rules->entries[i].of, error));
    for (size_t j = 0; j < joint->count; j++)
        if (joint->rows[j].source != NO_PARAMETER)
            TRY(resolve(joint, &joint->rows[j], error));
    size_t fractions = 0;
    for (size_t j = 0; j < joint->count; j++) {
        joint_parameter *row = &joint->rows[j];
        if (row->is_constrained && row->source == NO_PARAMETER)
            TRY(check_start(row, rules->where, error));
        fractions += row->id == PARAM_FRACTION && row->is_constrained;
    }
    if (fractions == joint->phase_count)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe fractions add up to 1, so they cannot all be constrained; remove the "
                    "constraints of one of them",
                    rules->where);
    return DEBYE_OK;
}

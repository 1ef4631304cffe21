/* What is said of a fit: to the caller, and in the header of its table. */
#include <math.h>

#include "output/output.h"
#include "output/particle.h"

/* With the digits that the uncertainty leaves, and two more. */
static void add_estimate(const fit_estimate *found, text_buffer *out) {
    const double digits = floor(log10(fabs(found->value))) - floor(log10(found->sigma)) + 2;
    text_add(out, "%.*g", isnan(digits) ? 6 : (int)fmin(fmax(digits, 2), 12), found->value);
    if (isnan(found->sigma))
        text_add(out, ", undetermined");
    else
        text_add(out, " +- %.2g", found->sigma);
    text_add(out, "%s\n", found->at_bound ? ", at a bound" : "");
}

static void add_summary(const fit_results *fit, text_buffer *out) {
    const joint_model *joint = fit->found->joint;
    const fit_solution *found = &fit->found->solution;
    if (fit->best_name) {
        text_add(out, "the best of %zu is ", fit->rows.count);
        text_add_quoted(out, fit->best_name);
        text_add(out, ": ");
    }
    text_add(out, "chi2 = %.6g and Rw = %.6g over %zu points%s\n", found->chi2, found->rw,
             fit->found->points, found->converged ? "" : "; not converged");
    for (size_t d = 0; joint->has_datasets && d < joint->dataset_count; d++)
        text_add(out, "data set %s: chi2 = %.6g and Rw = %.6g\n", joint_name(joint, DATASETS, d),
                 found->blocks[d].chi2, found->blocks[d].rw);
}

/* What follows from the parameters of the sample. */
static void add_derived(const fit_outcome *found, text_buffer *out) {
    const joint_model *joint = found->joint;
    for (size_t p = 0; p < joint->phase_count; p++) {
        const char *name = joint->has_phases ? joint_name(joint, PHASES, p) : "the particles";
        if (found->diameters[p].value > 0) {
            text_add(out, "the volume-weighted diameter of %s = ", name);
            add_estimate(&found->diameters[p], out);
        }
        if (joint->phase_count > 1 && !isnan(found->fractions[joint->phase_count + p].value)) {
            text_add(out, "the mass fraction of %s = ", name);
            add_estimate(&found->fractions[joint->phase_count + p], out);
        }
    }
    for (size_t i = 0; i < found->weight_count; i++) {
        if (found->weights[i].value == 0)
            continue;
        text_add(out, "weight %zu of %zu = ", i + 1, found->weight_count);
        add_estimate(&found->weights[i], out);
    }
}

/* Those of the sample come first, and the scales and backgrounds last. */
static void add_parameters(const fit_outcome *found, text_buffer *out) {
    const joint_model *joint = found->joint;
    for (int rank = 0; rank < 3; rank++) {
        for (size_t j = 0; j < joint->count; j++) {
            const parameter_rule *rule = &parameter_rules[joint->rows[j].id];
            const bool is_of_sample = joint_holder(joint->rows[j].id) == PHASES;
            if (rank != (is_of_sample ? 0 : rule->effect != CHANGES_NOTHING ? 1 : 2))
                continue;
            text_add(out, "%s = ", joint->rows[j].name);
            add_estimate(&found->estimates[j], out);
        }
        if (rank == 0)
            add_derived(found, out);
    }
}

/* Adds nothing where both factors are 1. */
static void add_factors(const fit_outcome *found, size_t dataset, text_buffer *out) {
    const joint_model *joint = found->joint;
    const double misfit = found->solution.blocks[dataset].chi2_factor;
    const double correlation = fit_oversampling_factor(&joint_data(joint, dataset)->points);
    if (joint->count == 0 || misfit * correlation == 1)
        return;
    if (joint->has_datasets)
        text_add(out, "data set %s: ", joint_name(joint, DATASETS, dataset));
    text_add(out, "the uncertainties include a factor");
    if (misfit > 1)
        text_add(out, " of %.3g for chi2%s", misfit, correlation > 1 ? ", and one" : "");
    if (correlation > 1)
        text_add(out, " of %.3g for the correlated points of G(r)", correlation);
    text_add(out, "\n");
}

static void add_movement(const moved_atoms *moved, text_buffer *out) {
    if (moved->count == 0)
        return;
    text_add(out, "%zu atoms moved by %.3g A rms, and %.3g A at most", moved->count,
             moved->rms_shift, moved->largest_shift);
    if (isfinite(moved->closest))
        text_add(out, "; the closest pair is at %.3g times the shortest starting distance",
                 moved->closest);
    text_add(out, "\nother positions may fit as well, and the uncertainties assume fixed atoms\n");
}

/* A line for each thing that was found. */
static void add_lines(const fit_results *fit, text_buffer *out) {
    const fit_outcome *found = fit->found;
    clusters_add_lines(&fit->rows, out);
    add_summary(fit, out);
    add_movement(&found->moved, out);
    add_parameters(found, out);
    for (size_t i = 0; i < found->pair_count; i++)
        text_add(out, "%s and %s are correlated (coefficient %.3f)\n",
                 found->joint->rows[found->pairs[i].first].name,
                 found->joint->rows[found->pairs[i].second].name, found->pairs[i].value);
    for (size_t dataset = 0; dataset < found->joint->dataset_count; dataset++)
        add_factors(found, dataset, out);
}

void fit_add_header(const fit_results *fit, text_buffer *out) {
    text_buffer lines = {0};
    add_lines(fit, &lines);
    for (span rest = span_of(text_string(&lines)); !span_is_empty(rest);) {
        text_add(out, "# fit: ");
        text_add_span(out, span_cut(&rest, '\n'));
        text_add(out, "\n");
    }
    out->failed |= lines.failed;
    text_release(&lines);
}

static void warn_of_parameter(const fit_results *fit, size_t index, const listener *caller) {
    const joint_parameter *row = &fit->found->joint->rows[index];
    const fit_estimate *found = &fit->found->estimates[index];
    const bool is_scale = row->id == PARAM_SCALE && found->value == 0;
    const char *name = row->name;
    if (is_scale && found->at_bound)
        tell(caller, DEBYE_WARNING,
             "the scale is at its bound of 0: the model does not match the data at all; check the "
             "structure, fit.curve, fit.axis and q.unit");
    else if (isnan(found->sigma) && row->id == PARAM_SCALE && fit->found->weight_count > 0)
        tell(caller, DEBYE_WARNING,
             "the weights are undetermined: other mixtures of these structures give the same "
             "curve; lower fit.states, or remove the redundant structures");
    else if (isnan(found->sigma))
        tell(caller, DEBYE_WARNING,
             "%s is undetermined: it has almost no effect on the curve, or the same effect as "
             "other parameters; remove it or one of those from fit.free",
             name);
    if (!is_scale && found->at_bound)
        tell(caller, DEBYE_WARNING,
             "%s is at its bound of %.6g, and the data would take it further; it may be "
             "compensating for an error in the model, or its starting value may be far off",
             name, found->value);
}

static const char *why_unconverged(const fit_solution *found) {
    if (found->ran_out)
        return "restart from them, or raise fit.iterations";
    if (found->met_limit)
        return "a parameter reached the end of its search range, so check the model, or restart "
               "from these values";
    return found->met_no_curve
               ? "it reached values at which the model is undefined, such as a negative FWHM^2, so "
                 "free fewer parameters"
               : "no step lowered chi2, so try other starting values, or free fewer parameters";
}

debye_status fit_check_converged(const fit_results *fit, debye_error *error) {
    if (!fit || fit->rows.count > 0 || fit->found->solution.converged)
        return DEBYE_OK;
    return FAIL(error, DEBYE_INACCURATE,
                "the fit did not converge, so its values are only the last that were tried; %s",
                why_unconverged(&fit->found->solution));
}

void fit_tell(const fit_results *fit, const listener *caller) {
    text_buffer lines = {0};
    add_lines(fit, &lines);
    for (span rest = span_of(text_string(&lines)); !span_is_empty(rest);) {
        const span line = span_cut(&rest, '\n');
        tell(caller, DEBYE_NOTE, "fit: %.*s", (int)span_length(line), line.at);
    }
    text_release(&lines);
    /* fit.small_angle is free unasked, and its bounds are its usual values. */
    for (size_t i = 0; i < fit->found->joint->count; i++)
        if (fit->found->joint->rows[i].id != PARAM_SMALL_ANGLE)
            warn_of_parameter(fit, i, caller);
    size_t unconverged = 0;
    for (size_t row = 0; row < fit->rows.count; row++)
        unconverged += fit->screening.column[ROW_STATUS][row] == FIT_UNCONVERGED;
    if (unconverged > 0)
        tell(caller, DEBYE_WARNING,
             "%zu of the %zu fits did not converge; their rows say \"unconverged\"", unconverged,
             fit->rows.count);
    debye_error cause;
    if (fit_check_converged(fit, &cause) != DEBYE_OK)
        tell(caller, DEBYE_WARNING, "%s", cause.message);
}

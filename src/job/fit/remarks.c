/* What is said of a fit: to the caller, in the header of its table, and in the report. */
#include <math.h>

#include "job/fit/fit.h"

/* Past these the uncertainties are too small by a factor that is worth a word. */
static const double poor_chi2 = 2, much_oversampling = 2;

static const fit_estimate *estimate_of(const job_fit *fit, size_t index) {
    return free_estimate(&fit->free.name[index], &fit->best->solution);
}

/* With the digits that the uncertainty leaves, and two more. */
static void add_estimate(const job_fit *fit, size_t index, text_buffer *out) {
    const fit_estimate *found = estimate_of(fit, index);
    const double digits = floor(log10(fabs(found->value))) - floor(log10(found->sigma)) + 2;
    text_add(out, "%s = %.*g", fit->free.name[index].name,
             isnan(digits) ? 6 : (int)fmin(fmax(digits, 2), 12), found->value);
    if (isnan(found->sigma))
        text_add(out, ", undetermined");
    else
        text_add(out, " +- %.2g", found->sigma);
    if (found->at_bound)
        text_add(out, ", at a bound");
}

static void add_summary(const job_fit *fit, text_buffer *out) {
    const fit_solution *found = &fit->best->solution;
    if (fit->best_name) {
        text_add(out, "the best of %zu is ", fit->row_count);
        text_add_quoted(out, fit->best_name);
        text_add(out, ": ");
    }
    text_add(out, "chi2 = %.6g and Rw = %.6g over %zu points%s", found->chi2, found->rw,
             fit->free.problem.points.count, found->converged ? "" : "; not converged");
}

void fit_add_header(const job_outcome *outcome, text_buffer *out) {
    const job_fit *fit = outcome->fit;
    text_add(out, "# fit: ");
    add_summary(fit, out);
    for (size_t i = 0; i < fit->free.name_count; i++) {
        text_add(out, "\n# fit: ");
        add_estimate(fit, i, out);
    }
    text_add(out, "\n");
}

static void warn_of_parameter(const debye_job *job, size_t index) {
    const job_fit *fit = job->outcome.fit;
    const fit_estimate *found = estimate_of(fit, index);
    const char *name = fit->free.name[index].name;
    if (found == &fit->best->solution.scale && found->at_bound)
        tell(&job->caller, DEBYE_WARNING,
             "the scale is at its bound of 0: the model is nothing like the data; check the "
             "structure, fit.curve, fit.axis and q.unit");
    else if (isnan(found->sigma))
        tell(&job->caller, DEBYE_WARNING,
             "%s is undetermined: it has next to no effect on the curve, or the same effect as "
             "other parameters; take it or one of those out of fit.free",
             name);
    if (found != &fit->best->solution.scale && found->at_bound)
        tell(&job->caller, DEBYE_WARNING,
             "%s is at its bound of %.6g, and the data would take it further; it may be making up "
             "for a fault in the model, or have started far off",
             name, found->value);
}

/* A G(r) made from q up to q.max has one independent point in each pi / q.max of r. */
static double oversampling(const job_outcome *outcome) {
    const curve_request *request = &outcome->request;
    const double independent = (request->r.largest - request->r.least) * request->largest_q / M_PI;
    return outcome->fit->curve == CURVE_PDF ? (double)request->r.count / (independent + 1) : 1;
}

static void tell_of_uncertainties(const debye_job *job) {
    const job_fit *fit = job->outcome.fit;
    const double chi2 = fit->best->solution.chi2, times = oversampling(&job->outcome);
    if (fit->free.problem.points.errors_are_true && chi2 > poor_chi2)
        tell(&job->caller, DEBYE_NOTE,
             "the uncertainties take the data's errors as true; by chi2, those or the model are "
             "off by a factor of %.2g",
             sqrt(chi2));
    if (times > much_oversampling)
        tell(&job->caller, DEBYE_NOTE,
             "the uncertainties take the points as independent, and G(r) has %.3g of them in each "
             "pi / q.max; for measured data, multiply the uncertainties by %.2g",
             times, sqrt(times));
}

void fit_tell(const debye_job *job) {
    const job_fit *fit = job->outcome.fit;
    const fit_solution *found = &fit->best->solution;
    text_buffer line = {0};
    add_summary(fit, &line);
    tell(&job->caller, DEBYE_NOTE, "fit: %s", text_string(&line));
    for (size_t i = 0; i < fit->free.name_count; i++) {
        text_clear(&line);
        add_estimate(fit, i, &line);
        tell(&job->caller, DEBYE_NOTE, "fit: %s", text_string(&line));
    }
    text_release(&line);
    if (fit->free.name_count > 0)
        tell_of_uncertainties(job);
    for (size_t i = 0; i < fit->free.name_count; i++)
        warn_of_parameter(job, i);
    size_t unconverged = 0;
    for (size_t row = 0; row < fit->row_count; row++)
        unconverged += fit->screening.column[ROW_STATUS][row] == FIT_UNCONVERGED;
    if (unconverged > 0)
        tell(&job->caller, DEBYE_WARNING,
             "%zu of the %zu fits did not converge; their rows say \"unconverged\"", unconverged,
             fit->row_count);
    else if (!found->converged)
        tell(&job->caller, DEBYE_WARNING,
             "the fit did not converge, so its values are only the last that were tried; %s",
             found->ran_out ? "start from them, or raise fit.iterations"
             : found->met_no_curve
                 ? "it ran into values that have no curve, such as a negative FWHM^2, so free "
                   "fewer parameters"
                 : "no step lowered chi2, so start elsewhere, or free fewer parameters");
}

void fit_add_report(const job_outcome *outcome, text_buffer *out) {
    const job_fit *fit = outcome->fit;
    const fit_solution *found = &fit->best->solution;
    text_add(out, ",\n  \"fit\": {\n    \"chi2\": ");
    text_add_number(out, found->chi2);
    text_add(out, ",\n    \"rw\": ");
    text_add_number(out, found->rw);
    text_add(out, ",\n    \"points\": %zu,\n    \"iterations\": %d,\n    \"converged\": %s",
             fit->free.problem.points.count, found->iterations,
             found->converged ? "true" : "false");
    if (fit->best_name) {
        text_add(out, ",\n    \"best\": ");
        text_add_quoted(out, fit->best_name);
    }
    text_add(out, ",\n    \"parameters\": {");
    for (size_t i = 0; i < fit->free.name_count; i++) {
        const fit_estimate *estimate = estimate_of(fit, i);
        text_add(out, "%s\n      ", i ? "," : "");
        text_add_quoted(out, fit->free.name[i].name);
        text_add(out, ": {\"value\": ");
        text_add_number(out, estimate->value);
        text_add(out, ", \"sigma\": ");
        text_add_number(out, estimate->sigma);
        text_add(out, ", \"undetermined\": %s, \"at_bound\": %s}",
                 isnan(estimate->sigma) ? "true" : "false", estimate->at_bound ? "true" : "false");
    }
    text_add(out, "\n    }\n  }");
}

/* The fraction of hexagonal layers of each phase that has faults, for the notes and the report. */
#include "output/output.h"

/* False where the part has no faults, or no frame that was computed. */
static bool find_fraction(const job_results *results, fit_estimate *found) {
    const calculator *calc = results->curves.calc;
    if (!calc || !calc->last || !sample_has_faults(&calc->last->sample))
        return false;
    double derivatives[2], slopes[2];
    size_t rows[2], count = 0;
    *found =
        (fit_estimate){.value = faults_hexagonal_fraction(
                           stacks_probabilities(&calc->view, &calc->last->sample), derivatives)};
    for (size_t j = 0; results->fit && j < fit_free_count(results->fit); j++) {
        const parameter_id id = fit_free(results->fit, j)->id;
        if (id != PARAM_DEFORMATION && id != PARAM_GROWTH)
            continue;
        rows[count] = results->fit->joint_rows[j];
        slopes[count++] = derivatives[id == PARAM_GROWTH];
    }
    if (count > 0)
        found->sigma = outcome_sigma(results->fit->found, rows, slopes, count);
    return true;
}

void faults_tell(const curve_results *curves, const listener *caller) {
    fit_estimate found;
    if (find_fraction(&(job_results){.curves.calc = curves->calc}, &found))
        tell(caller, DEBYE_NOTE, "faults: on average, %.3g %% of the layers are hexagonal",
             100 * found.value);
}

void faults_add_report(const job_results *results, text_buffer *out) {
    const joint_model *joint = results->joint;
    size_t written = 0;
    for (size_t p = 0; p < (results->has_run ? joint->phase_count : 1); p++) {
        fit_estimate found;
        if (!find_fraction(&results[p], &found))
            continue;
        text_add(out, "%s", written++ ? ", " : ",\n  \"hexagonal_layers\": ");
        if (joint->has_phases) {
            text_add(out, "%s", written == 1 ? "{" : "");
            text_add_quoted(out, joint_name(joint, PHASES, p));
            text_add(out, ": ");
        }
        text_add(out, "{\"value\": ");
        text_add_number(out, found.value);
        text_add(out, ", \"sigma\": ");
        text_add_number(out, found.sigma);
        text_add(out, "}");
    }
    text_add(out, "%s", written > 0 && joint->has_phases ? "}" : "");
}

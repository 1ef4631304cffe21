/* What is said of the curves: in the header of a table, and to the caller after a run. */
#include <math.h>

#include "output/output.h"
#include "physics/periodic.h"

/* Of <|f|^2> over |<f>|^2. A few hundred atoms of a null alloy, drawn at random, have about 100. */
static const double notable_cancellation = 50;
/* Of 1 / Z, and of the error that it leaves. */
static const double notable_magnification = 100, ruinous_error = 0.01;
/* Widths add as squares, so the window has lowered a peak this near to its own by an eighth. */
static const double widths_to_resolve = 2;
/* In standard deviations: a lower peak may be the noise of a disordered box. */
static const double least_peak = 6;

static double resolution_of(const model_view *view) {
    return periodic_resolution(view->phase->window, view->cutoff) * view->request.per_angstrom;
}

static const char *unit_of(const curve_results *curves) {
    return curves->settings.of[Q_UNIT].text;
}

static void add_periodic(const curve_results *curves, pass_kind pass, text_buffer *out) {
    const model_view *view = &curves->calc->view;
    const curve_request *request = &view->request;
    const curve_totals *totals = &curves->calc->totals;
    if (pass != PASS_SHELLS && view->value[PARAM_CRYSTALLITE] > 0)
        text_add(out, "# window: a sphere of diameter %.6g A\n", view->value[PARAM_CRYSTALLITE]);
    else if (pass == PASS_PATTERN)
        text_add(out, "# cutoff: %.6g A\n# resolution: FWHM = %.4g %s\n", view->cutoff,
                 resolution_of(view), unit_of(curves));
    else if (pass == PASS_PDF)
        text_add(out, "# cutoff: %.6g A, with no window\n", view_pdf_cutoff(view, totals->known_r));
    if (pass == PASS_PATTERN && totals->cutoffs_differ)
        text_add(out, "# those are the first member's, and each has its own (periodic.cutoff)\n");
    if (pass != PASS_PATTERN && request->r.max > totals->known_r)
        text_add(out, "# nan past r = %.6g A, half the narrowest width of the box\n",
                 totals->known_r);
    const double least = totals->curves.limits.least_wave_vector;
    if (pass == PASS_PATTERN && request->min_q < least)
        text_add(out, "# nan below q = %.6g %s, the smallest wave vector of the box\n",
                 least * request->per_angstrom, unit_of(curves));
}

void curves_add_header(const job_results *results, const curve_results *curves, curve_kind which,
                       text_buffer *out) {
    const model_view *view = &curves->calc->view;
    const curve_request *request = &view->request;
    const curve_totals *totals = &curves->calc->totals;
    const pass_kind pass = view_pass_of(view, which);
    settings_list(results->whole ? results->whole : &curves->settings, out);
    if (results->joint->has_phases) {
        text_add(out, "# per atom of the mixture of phases\n");
        return;
    }
    text_add(out, "# atoms: %zu\n", results_structure(results, curves->calc)->atoms);
    if (totals->frames > 1 && !view->model->keeps_frames_apart)
        text_add(out, "# the mean of %zu frames\n", totals->frames);
    if (view_is_periodic(view))
        add_periodic(curves, pass, out);
    if (which == CURVE_PDF)
        text_add(out, "# G in 1/A^2, from q = %.6g to %.6g %s\n",
                 request->min_q * request->per_angstrom, request->max_q * request->per_angstrom,
                 unit_of(curves));
    species_add_header(curves->calc->species->book, out);
    const sum_plan *plan = &totals->plan[pass];
    text_add(out, "# method: %s\n# device: %s (%s)\n", plan->method, plan->device_name,
             plan->processor);
}

static debye_status tell_limits(const curve_results *curves, const listener *caller,
                                debye_error *error) {
    const model_view *view = &curves->calc->view;
    const curve_request *request = &view->request;
    const curve_totals *totals = &curves->calc->totals;
    const curve_limits *limits = &totals->curves.limits;
    if (limits->cancellation > notable_cancellation)
        tell(caller, DEBYE_WARNING,
             "the mean scattering factor is near 0 at q = %.4g %s (|<f>|^2 is %.2g of <|f|^2>), as "
             "in a null-scattering alloy, so S(q), G(r) and g(r), which divide by it, have "
             "little or no meaning; use the intensity, or output.partials = \"faber-ziman\"",
             limits->cancelled_q * request->per_angstrom, unit_of(curves),
             1 / limits->cancellation);
    if (request->min_q < limits->least_wave_vector)
        tell(caller, DEBYE_WARNING,
             "the box has no wave vector shorter than %.4g %s, so the rows below that hold nan; a "
             "smaller q needs a larger box",
             limits->least_wave_vector * request->per_angstrom, unit_of(curves));
    if (request->r.max > totals->known_r)
        tell(caller, DEBYE_WARNING,
             "past half its narrowest width, %.4g A, a box shows its own periodic images, so the "
             "rows of G(r) and g(r) there hold nan; a larger r needs a larger box",
             totals->known_r);
    const double magnified = totals->worst_error * limits->magnification;
    if (limits->magnification <= notable_magnification || magnified <= view->model->tolerance)
        return DEBYE_OK;
    debye_error cause;
    error_format(&cause,
                 "the cutoff is long enough to resolve the box's individual wave vectors, and "
                 "between them, as at q = %.4g %s, the error is up to %.2g; shorten "
                 "periodic.cutoff to a few widths of the box, or lower compute.tolerance",
                 limits->gap_q * request->per_angstrom, unit_of(curves), magnified);
    if (magnified > ruinous_error)
        return FAIL(error, DEBYE_BAD_INPUT, "%s", cause.message);
    tell(caller, DEBYE_WARNING, "%s", cause.message);
    return DEBYE_OK;
}

static void tell_resolution(const curve_results *curves, double cell_volume, double *relative,
                            const listener *caller) {
    const model_view *view = &curves->calc->view;
    const curve_request *request = &view->request;
    const curve_totals *totals = &curves->calc->totals;
    const curve_accumulator *sum = &totals->curves.sum;
    for (size_t k = 0; k < request->shown.count; k++)
        relative[k] =
            request->wants[CURVE_INTENSITY]
                ? accumulator_curve(sum, request, 0, CURVE_INTENSITY)[k] / accumulator_self(sum)[k]
                : curves->mean[CURVE_STRUCTURE_FACTOR].column[1][k];
    const curve_peak peak = highest_peak(request->typed_q, relative, request->shown.count);
    const bool is_narrow = peak.width < widths_to_resolve * resolution_of(view) ||
                           (!peak.sampled && view->phase->periodic == PERIODIC_CRYSTALLINE);
    const double noise =
        view->phase->periodic == PERIODIC_DISORDERED
            ? periodic_noise(cell_volume, peak.q / request->per_angstrom,
                             periodic_resolution(view->phase->window, view->cutoff))
            : 0;
    if (is_narrow && peak.height > 1 + least_peak * noise)
        tell(caller, DEBYE_WARNING,
             "the cutoff of %.4g A gives a resolution of %.3g %s, which limits the width and the "
             "height of the peak at q = %.4g; a longer periodic.cutoff sharpens it",
             view->cutoff, resolution_of(view), unit_of(curves), peak.q);
}

static void tell_guinier(const curve_totals *totals, const listener *caller) {
    const guinier_law law = accumulator_guinier(&totals->curves.sum);
    if (isnan(law.radius))
        tell(caller, DEBYE_NOTE,
             "I(0) = %.6g, and there is no Rg: at this contrast the pattern rises from q = 0",
             law.forward);
    else
        tell(caller, DEBYE_NOTE, "Rg = %.4g A and I(0) = %.6g", law.radius, law.forward);
}

static void tell_tensors(const structure *atoms, const listener *caller) {
    for (const atom_site *site = atoms->sites; site < atoms->sites + atoms->site_count; site++)
        if (site->is_anisotropic && !tensor_is_physical(&site->value[SITE_U]))
            tell(caller, DEBYE_WARNING,
                 "sites.%s.u is not positive definite; where the variance of a pair would be "
                 "negative, 0 is used",
                 site->name);
}

debye_status curves_tell(const job_results *results, const curve_results *curves,
                         const listener *caller, debye_error *error) {
    const model_view *view = &curves->calc->view;
    const curve_request *request = &view->request;
    const curve_totals *totals = &curves->calc->totals;
    const pass_kind first = view_first_pass(view);
    TRY(tell_limits(curves, caller, error));
    if (view->solvent.is_there)
        tell_guinier(totals, caller);
    faults_tell(curves, caller);
    if (curves->calc->last)
        tell_tensors(&curves->calc->last->read, caller);
    if (view_is_periodic(view) && first == PASS_PATTERN && view->value[PARAM_CRYSTALLITE] == 0) {
        pool scratch = {0};
        double *relative = POOL_ARRAY(&scratch, double, request->shown.count);
        if (!relative)
            return OUT_OF_MEMORY(error);
        tell(caller, DEBYE_NOTE, "periodic, with a cutoff of %.6g A and a resolution of %.3g %s",
             view->cutoff, resolution_of(view), unit_of(curves));
        tell_resolution(curves, results->input.first.cell_volume, relative, caller);
        pool_release(&scratch);
    }
    const sum_plan *plan = &totals->plan[first];
    char frames[48] = "";
    if (totals->frames > 1)
        (void)snprintf(frames, sizeof frames, " of %zu frames", totals->frames);
    char sizes[64] = "";
    if (totals->sizes_error > 0)
        (void)snprintf(sizes, sizeof sizes, ", and %.1e from the mean over sizes",
                       totals->sizes_error);
    tell(caller, DEBYE_NOTE, "%zu %s%s by %s on %s (%s) in %.3g s; estimated error %.1e%s",
         first == PASS_SHELLS ? request->r.count : curves->calc->grid.summed[first].count,
         first == PASS_SHELLS ? "r" : "q", frames, plan->method, plan->device_name, plan->processor,
         totals->seconds, totals->worst_error, sizes);
    return DEBYE_OK;
}

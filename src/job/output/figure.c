/* Chooses the panels of output.plot: one for each curve that was asked for. */
#include "io/plot.h"
#include "job/fit/fit.h"

#define ANGSTROM "\xC3\x85"
#define INVERSE "\xE2\x81\xBB\xC2\xB9"
#define INVERSE_SQUARED "\xE2\x81\xBB\xC2\xB2"
#define SQUARED "\xC2\xB2"

enum { MOST_PANELS = CURVE_KINDS + 2 };

static const char *intensity_label(const job_outcome *outcome) {
    static const char *const labels[][2] = {
        [RADIATION_XRAY] = {"I (electrons" SQUARED ")", "I / N (electrons" SQUARED ")"},
        [RADIATION_NEUTRON] = {"I (fm" SQUARED ")", "I / N (fm" SQUARED ")"},
        [RADIATION_ELECTRON] = {"I (" ANGSTROM SQUARED ")", "I / N (" ANGSTROM SQUARED ")"},
        [RADIATION_UNIT] = {"I", "I / N"}};
    bool has_unit = false;
    for (size_t s = 0; s < outcome->roster.count; s++) {
        const scatterer *found = outcome->roster.entry[s].scatterer;
        has_unit |= found->form == FORM_TABULATED && found->kind != RADIATION_UNIT;
    }
    if (outcome->request.normalisation == NORMALISE_SELF)
        return "I / self term";
    return labels[has_unit ? outcome->in_effect.of[RADIATION].choice : RADIATION_UNIT]
                 [outcome->request.normalisation == NORMALISE_ATOM];
}

/* The axis, one total, and the partials if they are wanted. Nothing when there is no memory. */
static debye_table part_of(const debye_table *table, size_t total, bool partials, pool *memory) {
    const size_t columns = partials ? table->columns - 1 : 2;
    const char **name = POOL_ARRAY(memory, const char *, columns);
    const double **column = POOL_ARRAY(memory, const double *, columns);
    if (!name || !column)
        return (debye_table){0};
    for (size_t i = 0; i < columns; i++) {
        const size_t from = i == 0 ? 0 : i == 1 ? total : i + 1;
        name[i] = table->name[from];
        column[i] = table->column[from];
    }
    return (debye_table){table->rows, columns, name, column};
}

void job_add_plot(const debye_job *job, text_buffer *out) {
    const job_outcome *outcome = &job->outcome;
    const curve_request *request = &outcome->request;
    const debye_table *mean = outcome->totals.mean;
    const bool per_nm = request->per_angstrom != 1;
    const char *q = per_nm ? "q (nm" INVERSE ")" : "q (" ANGSTROM INVERSE ")";
    const char *r = "r (" ANGSTROM ")";
    plot_panel panels[MOST_PANELS] = {{0}}, *next = panels;
    pool memory = {0};
    const char *shown = outcome->parameters.machine.two_theta ? "2\xCE\xB8 (\xC2\xB0)" : q;
    const job_fit *fit = outcome->fit;
    bool wants[CURVE_KINDS];
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        wants[which] = request->wants[which] && (!fit || fit->has_others);
    if (fit)
        *next++ = fit->curve == CURVE_PDF ? fit_panel(fit, r, "G(r)") : fit_panel(fit, shown, "I");
    if (wants[CURVE_INTENSITY])
        *next++ = (plot_panel){.x_label = shown,
                               .y_label = intensity_label(outcome),
                               .table = mean[CURVE_INTENSITY],
                               .is_intensity = true};
    /* S, and then F, which has the partials that are weighted. */
    for (size_t total = 1; wants[CURVE_STRUCTURE_FACTOR] && total <= 2; total++) {
        const bool has_partials = (request->partials == PARTIALS_WEIGHTED) == (total == 2);
        const char *f = per_nm ? "F(q) (nm" INVERSE ")" : "F(q) (" ANGSTROM INVERSE ")";
        *next = (plot_panel){
            .x_label = q,
            .y_label = total == 1 ? "S(q)" : f,
            .table = part_of(&mean[CURVE_STRUCTURE_FACTOR], total, has_partials, &memory)};
        out->failed |= next++->table.columns == 0;
    }
    if (wants[CURVE_PDF])
        *next++ = (plot_panel){.x_label = r,
                               .y_label = "G(r) (" ANGSTROM INVERSE_SQUARED ")",
                               .table = mean[CURVE_PDF]};
    if (wants[CURVE_DISTANCES])
        *next++ = (plot_panel){
            .x_label = r,
            .y_label = request->periodic == PERIODIC_OFF ? "p(r) (per " ANGSTROM ")" : "g(r)",
            .table = mean[CURVE_DISTANCES]};
    const char *file = outcome->file_count == 1 ? outcome->files[0] : NULL;
    if (file && strrchr(file, '/'))
        file = strrchr(file, '/') + 1;
    if (!out->failed)
        plot_draw(file && strcmp(file, "-") != 0 ? file : NULL, panels, (size_t)(next - panels),
                  out);
    pool_release(&memory);
}

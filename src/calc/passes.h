/* The source of pair sums: each pass as a job for the engines, or for distances that were kept.

   A job is in the lengths of the file. An expansion multiplies its q and divides its cutoff, shells
   and widths, so no coordinate is copied or rounded, and kept distances serve any expansion. */
#ifndef DEBYE_CALC_PASSES_H
#define DEBYE_CALC_PASSES_H

#include "base/error.h"
#include "calc/grid.h"
#include "physics/periodic.h"

/* All that the curves of a sample depend on besides its pair sums. Nothing changes it, so any
   number of threads may share it. */
typedef struct {
    const model_view *view;
    const curve_request *request; /* the view's */
    const species_table *species;
    const q_grid *grid;
    const sample *sample;
} curve_context;

static inline double context_known_r(const curve_context *context) {
    return view_known_r(context->view, &context->sample->cell);
}

/* Of PASS_PATTERN. */
static inline double context_cutoff(const curve_context *context) {
    return context->sample->cutoff > 0 ? context->sample->cutoff
                                       : view_cutoff(context->view, PASS_PATTERN);
}

/* Below this q a disordered box has no pattern. The last factor keeps a q that lies on the limit.
 */
static inline double context_least_q(const curve_context *context) {
    return periodic_least_wave_vector(&context->sample->cell) / view_stretch(context->view) *
           (1 - 1e-12);
}

static inline pdf_axis context_pdf_axis(const curve_context *context) {
    const model_view *view = context->view;
    return (pdf_axis){context->request->r.count, context->request->r.value,
                      view->value[PARAM_QDAMP], view->experiment->lorch,
                      view->value[PARAM_SMALL_ANGLE]};
}

/* U of a component of the sample. */
double component_variance(const curve_context *context, size_t component);

/* Its job points into it, so it must not move. */
typedef struct {
    pool memory; /* pass_release frees it, also after a failure */
    pass_kind kind;
    sum_job job;
    sum_periodic periodic;
    sum_widths widths;
    sum_variances variances;
    size_t ends[2];            /* the nodes of the grid that a job which keeps distances has */
    const double *damping;     /* [component][q]: T */
    const sum_complex *factor; /* those of the grid, or the same in the solvent */
    const double *square;
    sum_result result;
} pair_pass;

/* Makes as much of the job as sum_make_plan needs. One that `keeps` its distances has only the
   least and the largest q. */
debye_status pass_outline(const curve_context *context, pass_kind kind, bool keeps, pair_pass *pass,
                          debye_error *error);

/* Adds the factors and the self term, for sum_run. The grid must have been tabulated. */
debye_status pass_weigh(const curve_context *context, pair_pass *pass, debye_error *error);

void pass_release(pair_pass *pass);

/* Z, the pattern of a disordered box itself, at the q of PASS_PATTERN. A zeroed one is empty. */
typedef struct {
    pool memory;
    double *value; /* NULL where no box is divided by */
    bool is_made;  /* clear it when the grid changes */
    unit_cell cell;
    double stretch, strain, own_cutoff;
} box_pattern;

bool box_pattern_fits(const box_pattern *box, const curve_context *context);

/* Does nothing where it fits already. */
debye_status box_pattern_make(box_pattern *box, const curve_context *context,
                              const sum_options *options, debye_error *error);

#endif

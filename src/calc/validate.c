/* Checks every pass over the last frame against the reference engine. */
#include "calc/calculator.h"
#include "calc/pair_store.h"

static debye_status compare(const calculator *calc, const pair_pass *pass, double seconds,
                            sum_validation *compared, debye_error *error) {
    const pass_plan *plan = &calc->last->plan[pass->kind];
    sum_options options = plan->options;
    options.threads = calc->with.options.threads;
    options.progress = calc->with.caller->progress;
    options.progress_context = calc->with.caller->progress_context;
    return sum_validate(&pass->job, &options, &plan->plan, &pass->result, seconds, compared, error);
}

/* A frame that went into a mixture has only its distances, from which its sums are now made. */
static debye_status validate_pass(const calculator *calc, const pair_pass *pass, double seconds,
                                  sum_validation *compared, debye_error *error) {
    if (!pass->job.keeps_distances)
        return compare(calc, pass, seconds, compared, error);
    const curve_context context = calculator_context(calc, &calc->last->sample);
    pair_pass whole;
    debye_status status =
        pair_store_recall(&(pair_store){.distances = pass->result.distances}, &context, pass->kind,
                          true, &calc->last->plan[pass->kind].options, &whole, error);
    if (status == DEBYE_OK)
        status = compare(calc, &whole, seconds, compared, error);
    pass_release(&whole);
    return status;
}

debye_status calculator_validate(const calculator *calc, double seconds, debye_validation *found,
                                 pass_kind *worst, debye_error *error) {
    const model_view *view = &calc->view;
    if (calc->kind->sum)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "this run cannot be validated, because the reference sum does not support an "
                    "anisotropic U, periodic.diameter, or a free cell or sites; validate a run "
                    "without them");
    double passes = 0;
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        passes += view_needs(view, kind);
    *worst = view_first_pass(view);
    const size_t atoms = sum_point_count(&calc->last->pass[*worst].job);
    *found = (debye_validation){
        .tolerance = view->model->tolerance, .atoms = atoms, .atoms_compared = atoms};
    for (pass_kind kind = *worst; kind < PASS_KINDS; kind++) {
        if (!view_needs(view, kind))
            continue;
        sum_validation compared = {0};
        TRY(validate_pass(calc, &calc->last->pass[kind], seconds / passes, &compared, error));
        if (compared.points < found->atoms_compared)
            found->atoms_compared = compared.points;
        if (kind != PASS_SHELLS) {
            found->q_count += calc->grid.summed[kind].count;
            found->q_compared += compared.q_count;
        }
        if (kind != *worst && compared.error <= found->error)
            continue;
        *worst = kind;
        found->error = compared.error;
        found->q =
            kind == PASS_SHELLS ? 0 : compared.q / view_stretch(view) * view->request.per_angstrom;
    }
    /* A particle with a shell or faults is summed as more points than it has atoms. */
    const particle_set *set = &calc->last->particles;
    if (set->crystal.shell.excluded_count > 0 || set->lattice.vacancy > 0) {
        const double net = rint(
            (1 - set->lattice.vacancy) *
            particle_net_count(&set->crystal, &set->lattice.sizes[set->lattice.size_count - 1]));
        found->atoms_compared = (size_t)(net * ((double)found->atoms_compared / (double)atoms));
        found->atoms = (size_t)net;
    }
    /* The sites of one layer stand for the whole cell of a periodic crystal with faults. */
    if (calc->last->endless.atoms.count > 0) {
        found->atoms *= (size_t)calc->last->endless.packing.repeats;
        found->atoms_compared *= (size_t)calc->last->endless.packing.repeats;
    }
    return DEBYE_OK;
}

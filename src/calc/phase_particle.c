/* The phase that is a particle cut from a crystal, of one size or of a distribution. The atoms that
   are summed are those of a primitive cell, each with its number of copies. */
#include "calc/calculator.h"
#include "calc/clusters.h"

/* Scattering cancels when its sum is under this part of the sum of its sizes. */
static const double cancelling_share = 0.25;

static bool cancels(const calculator *calc, const calc_frame *frame) {
    const structure *atoms = frame->atoms;
    double sum = 0, sizes = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        const scatterer *own = calc->species->entry[frame->species[atoms->species_of[i]]].scatterer;
        const double f =
            structure_occupancy(atoms, i) * own->occupancy * scatterer_factor(own, 0).re;
        sum += f;
        sizes += fabs(f);
    }
    return fabs(sum) < cancelling_share * sizes;
}

debye_status calculator_note_particles(calculator *calc, const particle_set *set,
                                       debye_error *error) {
    const particle *crystal = &set->crystal;
    const structure *cell = &crystal->cell;
    atom_species *species = POOL_ARRAY(&calc->memory, atom_species, (size_t)cell->species_count);
    if (!species)
        return OUT_OF_MEMORY(error);
    for (int i = 0; i < cell->species_count; i++)
        memcpy(species[i].name, cell->species[i].name, LABEL_SIZE);
    for (size_t atom = 0; atom < cell->count; atom++)
        species[cell->species_of[atom]].count += (size_t)cell_runs_count(&set->typical, atom);
    /* With faults these are means, to the nearest atom. */
    double count = 0;
    for (int i = 0; i < cell->species_count; i++) {
        species[i].count = (size_t)rint(stack_filling(&crystal->stack) * (double)species[i].count);
        count += (double)species[i].count;
    }
    calc->totals.sizes_error = set->error;
    calc->totals.particle = (structure_summary){
        (size_t)count, cell->species_count, species,
        count > 0 ? particle_gyration_radius(crystal, &set->typical) : NAN, NAN};
    return DEBYE_OK;
}

static void tell_particles(const calculator *calc, const particle_set *set) {
    const char *output_where = calc->view.phase->particle.output_where;
    text_buffer line = {0};
    particles_describe(set, &line);
    const bool will_change = parameters_effects(&calc->view.model->parameters) & CHANGES_SIZE;
    tell(calc->with.caller, DEBYE_NOTE, "particle: %s%s", will_change ? "at the start, " : "",
         text_string(&line));
    text_release(&line);
    if (calc->view.phase->faults.is_averaged && output_where)
        tell(calc->with.caller, DEBYE_NOTE,
             "%soutput.particle holds one stack, drawn at random with faults.seed = %lu; the "
             "curves are the mean over all stackings",
             output_where, calc->view.phase->faults.seed);
    if (particles_are_several(set) && output_where)
        tell(calc->with.caller, DEBYE_WARNING,
             "%soutput.particle holds only the particle of the mean size; its pattern differs from "
             "that of the size distribution",
             output_where);
}

/* A screening that is only described: its largest cluster stands for all. */
static debye_status choose_largest(const calculator *calc, calc_frame *frame, model_view *view,
                                   phase *own, debye_error *error) {
    cluster_list list = {0};
    TRY(clusters_find(view, frame->atoms, &frame->memory, &list, error));
    const particle_cluster *largest = list.of;
    for (const particle_cluster *cluster = list.of; cluster < list.of + list.count; cluster++)
        largest = cluster->atoms > largest->atoms ? cluster : largest;
    tell(calc->with.caller, DEBYE_NOTE, "particle: %zu clusters, of which the largest is described",
         list.count);
    *view = cluster_view(view, &largest->recipe, own);
    return DEBYE_OK;
}

static debye_status build(calculator *calc, calc_frame *frame, debye_error *error) {
    model_view chosen = calc->view, *view = &chosen;
    phase own;
    if (view->phase->particle.clusters.shapes)
        TRY(choose_largest(calc, frame, view, &own, error));
    const char *output_where = view->phase->particle.output_where;
    if (frame->is_one_of_several && output_where)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%soutput.particle holds one particle, but there are several frames or files; "
                    "choose one, or remove output.particle",
                    output_where);
    size_distribution sizes = particles_sizes(view);
    sizes.cancels = sizes.sd > 0 && cancels(calc, frame);
    debye_error cause;
    const debye_status status = particles_cut(view, frame->atoms, &sizes, calc->with.options.memory,
                                              &frame->particles, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s: %s", frame->source, cause.message);
    frame->atoms = &frame->particles.crystal.cell;
    calc->totals.sizes_error = fmax(calc->totals.sizes_error, frame->particles.error);
    if (!calc->totals.particle.species) {
        if (!recipe_is_screened(&view->phase->particle))
            tell_particles(calc, &frame->particles);
        TRY(calculator_note_particles(calc, &frame->particles, error));
    }
    return calculator_find_species(calc, frame, error);
}

const phase_kind particle_phase = {.build = build};

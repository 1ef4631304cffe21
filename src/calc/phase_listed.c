/* The phase that is one particle whose atoms a fit moves. It is cut once, and its atoms then take
   the crystal's place in the frame, as those of a cluster. */
#include "calc/calculator.h"
#include "calc/restraints.h"

static debye_status list_atoms(const particle_set *set, structure *listed, debye_error *error) {
    const structure *cell = &set->crystal.cell;
    const cell_runs *cut = &set->typical;
    TRY(structure_reserve(listed, (size_t)particle_count(&set->crystal, cut), error));
    for (size_t atom = 0; atom < cell->count; atom++) {
        for (size_t row = 0; row < cell_runs_rows(cut); row++) {
            const cell_run run = cell_runs_of(cut, atom)[row];
            for (int32_t w = run.first; w < run.end; w++) {
                double at[3] = {0};
                cell_runs_copy(cut, cell->cell.edge, &cell->xyz[3 * atom], atom, row, w, at);
                TRY(structure_add_copy(listed, cell, atom, at, error));
            }
        }
    }
    return DEBYE_OK;
}

static debye_status cut_and_list(calculator *calc, calc_frame *frame, debye_error *error) {
    TRY(particle_phase.build(calc, frame, error));
    const double count = particle_count(&frame->particles.crystal, &frame->particles.typical);
    TRY(restraints_check_count(count, false, frame->source, error));
    TRY(restraints_check(frame->atoms, frame->source, error));
    structure listed = {.most_bytes = calc->with.options.memory};
    const debye_status status = list_atoms(&frame->particles, &listed, error);
    structure_release(status == DEBYE_OK ? &frame->read : &listed);
    TRY(status);
    particles_release(&frame->particles);
    frame->read = listed;
    frame->atoms = &frame->read;
    frame->is_to_be_cut = false;
    return calculator_find_species(calc, frame, error);
}

debye_status calculator_note_listed(calculator *calc, const structure *atoms, debye_error *error) {
    const size_t count = (size_t)atoms->species_count;
    atom_species *species = POOL_ARRAY(&calc->memory, atom_species, count);
    if (!species)
        return OUT_OF_MEMORY(error);
    calc->totals.particle =
        (structure_summary){atoms->count, atoms->species_count,
                            memcpy(species, atoms->species, count * sizeof *species),
                            structure_gyration_radius(atoms), NAN};
    return DEBYE_OK;
}

static debye_status build(calculator *calc, calc_frame *frame, debye_error *error) {
    if (frame->is_to_be_cut)
        TRY(cut_and_list(calc, frame, error));
    return calculator_note_listed(calc, frame->atoms, error);
}

const phase_kind listed_particle_phase = {.build = build};

/* Does to a frame what the structure settings ask, in this order: occupancies and B, conformers,
   assembly, scale, cell and sites, exclusions and selection, unwrapping, hydrogens. */
#include <math.h>

#include "input/frames.h"
#include "structure/alternatives.h"
#include "structure/box.h"
#include "structure/solute.h"
#include "structure/unwrap.h"

/* Refinement programs let an occupancy run a little past 1. */
static const double largest_occupancy = 1.05;

/* The frame can be described and not computed. The first reason is kept. */
#define REFUSE_TO_COMPUTE(source, ...)                                                             \
    error_format(*(source)->reader.refusal.message ? NULL : &(source)->reader.refusal, __VA_ARGS__)

static debye_status refuse_unused(const frame_source *source, debye_error *error) {
    const structure *atoms = source->atoms;
    const unsigned used = source->reader.used;
    const struct {
        setting_id id;
        bool has_use;
        const char *lack;
    } uses[] = {
        {SELECT_COLUMN,
         used & USED_COLUMN || frame_selects_by(source, "chain") ||
             frame_selects_by(source, "name") || frame_selects_by(source, "residue"),
         "has no such column"},
        {STRUCTURE_MERGE_MODELS,
         used & USED_MODELS || !source->options.models || source->options.models == MODELS_APART,
         "has no models"},
        {STRUCTURE_TYPES, used & USED_TYPES || atoms->count == 0, "has no numbered types"},
        {STRUCTURE_TOPOLOGY, used & USED_TOPOLOGY, "names its own atoms"},
        {STRUCTURE_ATOM_STYLE, used & USED_ATOM_STYLE, "is not a LAMMPS data file"},
        {STRUCTURE_ORIGIN, used & USED_ORIGIN, "has no ambiguous origin"},
        {STRUCTURE_EXCLUDE_RESIDUES, structure_has_residues(atoms), "has no residues"},
        {STRUCTURE_ASSEMBLY, source->reader.assemblies.length > 0, "defines no assembly"},
        {SELECT_CENTRE, !atoms->is_crystal, "is one cell of a crystal"}};
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        const setting_value *value = &source->of[uses[i].id];
        if (setting_was_given(value) && !uses[i].has_use)
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is set, but %s %s; correct or remove it",
                        value->where, setting_name(uses[i].id), source->name, uses[i].lack);
    }
    for (size_t i = 0; i < source->options.identity.rule_count; i++)
        if (!source->reader.identity.rule_was_used || !source->reader.identity.rule_was_used[i])
            tell(source->caller, DEBYE_WARNING,
                 "%sentry %zu of structure.names matches no atom of %s",
                 source->of[STRUCTURE_NAMES].entries[i].of[STRUCTURE_NAMES].where, i + 1,
                 source->name);
    return DEBYE_OK;
}

/* Programs write 0 for an atom that they have placed, and put charges and scores in the column. */
static debye_status settle_occupancies(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    occupancy_choice choice = source->options.occupancy;
    if (!atoms->has_occupancy || (!atoms->has_pdb_columns && choice != OCCUPANCY_FULL))
        return DEBYE_OK;
    for (size_t i = 0; i < atoms->count && choice != OCCUPANCY_FULL; i++) {
        if (atoms->occupancy[i] >= 0 && atoms->occupancy[i] <= largest_occupancy)
            continue;
        if (choice == OCCUPANCY_FILE)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "atom %zu has the occupancy %g, so that column holds something else; "
                        "remove structure.occupancy",
                        i + 1, atoms->occupancy[i]);
        if (frame_is_first(source))
            tell(source->caller, DEBYE_WARNING,
                 "%s: atom %zu has the occupancy %g, so that column holds something else; every "
                 "atom gets occupancy 1",
                 source->name, i + 1, atoms->occupancy[i]);
        choice = OCCUPANCY_FULL;
    }
    size_t placed = 0;
    atoms->has_occupancy = false;
    for (size_t i = 0; i < atoms->count; i++) {
        double *occupancy = &atoms->occupancy[i];
        const bool is_single = !atoms->has_detail || !atoms->detail[i].conformer;
        const bool is_placed = is_single && choice == OCCUPANCY_AUTO && *occupancy == 0;
        placed += is_placed;
        *occupancy =
            is_placed || (is_single && choice == OCCUPANCY_FULL) ? 1 : fmax(0, fmin(*occupancy, 1));
        atoms->has_occupancy |= *occupancy != 1;
    }
    if (placed && frame_is_first(source))
        text_add(&source->remarks,
                 "; %zu of occupancy 0 taken as fully occupied (structure.occupancy)", placed);
    return DEBYE_OK;
}

/* Unless they are asked for, the B of a PDB file and any negative B are not used. */
static void settle_b(frame_source *source) {
    structure *atoms = source->atoms;
    if (!atoms->has_biso || source->of[THERMAL_FROM_FILE].choice)
        return;
    bool any = false;
    for (size_t i = 0; source->takes_b && !atoms->has_pdb_columns && i < atoms->count; i++) {
        atoms->biso[i] = atoms->biso[i] < 0 ? NAN : atoms->biso[i];
        any |= atoms->biso[i] > 0;
    }
    atoms->has_biso = any || (!source->takes_b && !atoms->has_pdb_columns);
    source->is_revised |= any;
    if (any && frame_is_first(source))
        text_add(&source->remarks, "; B as given (thermal.from_file)");
}

static debye_status choose_conformers(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    const size_t before = atoms->count;
    if (source->of[STRUCTURE_ALTLOCS].choice == ALTLOCS_ALL || atoms->is_crystal ||
        !atoms->has_detail)
        return DEBYE_OK;
    TRY(alternatives_keep_best(atoms, error));
    frame_remark_on_loss(source, before, "in minor conformers (structure.altlocs)");
    return DEBYE_OK;
}

static debye_status build_assembly(frame_source *source, debye_error *error) {
    const assembly *whole = &source->reader.whole;
    const char *wanted = source->options.assembly, *names = text_string(&source->reader.assemblies);
    if (!wanted) {
        if (frame_is_first(source) && !frame_selects_by(source, "chain") &&
            assembly_differs(whole, source->atoms))
            tell(source->caller, DEBYE_WARNING,
                 "%s: the atoms are used as listed, but biological assembly %s is different; "
                 "structure.assembly builds it (the file has %s)",
                 source->name, whole->name, names);
        return DEBYE_OK;
    }
    if (whole->count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.assembly is '%s', which has no operators here; the file has %s",
                    wanted, names);
    if (frame_is_first(source))
        text_add(&source->remarks, "; assembly %s, from %zu atoms", whole->name,
                 source->atoms->count);
    return assembly_build(whole, source->atoms, error);
}

static debye_status convert_unit(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    bool has_elements = false;
    for (int i = 0; i < atoms->species_count; i++)
        has_elements |= atoms->species[i].kind.z > 0;
    if (source->reader.unit == 0 && !source->options.scale && has_elements &&
        source->of[RADIATION].choice != RADIATION_UNIT)
        REFUSE_TO_COMPUTE(
            source,
            "%s: its lengths are in reduced units, but scattering factors need angstrom; set "
            "structure.scale to sigma in angstrom, or set radiation = \"unit\"",
            source->name);
    const double scale = reader_scale(&source->reader);
    return scale == 1 ? DEBYE_OK : structure_scale(atoms, scale, error);
}

/* A particle is cut with the file's cell, and then given the one that is set. */
static debye_status set_crystal(frame_source *source, debye_error *error) {
    if (!source->phase)
        return DEBYE_OK;
    const crystal_recipe *recipe = &source->phase->crystal;
    const size_t first = recipe->sets_cell && setting_was_given(&source->of[PARTICLE_SHAPE]);
    const setting_value *cif = &source->of[OUTPUT_CIF];
    if (cif->text && (!source->atoms->has_cell || frames_are_several(source)))
        return FAIL(error, DEBYE_BAD_INPUT, "%soutput.cif holds one crystal, but %s; remove it",
                    cif->where,
                    source->atoms->has_cell ? "there are several frames" : "there is no cell");
    if (cif->text ||
        (recipe->has_own_sum && source->atoms->has_cell && source->atoms->count <= MOST_SITES))
        TRY(sites_adopt(source->atoms, error));
    return sites_edit(source->atoms, recipe->edits + first, recipe->edit_count - first, error);
}

static debye_status join_pieces(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    if (!atoms->has_cell || atoms->is_crystal)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.unwrap is set, but there is no box; remove it");
    /* A PDB file need not say that its cell is a simulation's box. */
    if (!cell_repeats(&atoms->cell))
        cell_set_repeats(&atoms->cell, true);
    unwrap_result found;
    TRY(unwrap(atoms, true, &found, error));
    if (found.has_endless_bonds && !(source->reader.used & USED_IMAGES))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.unwrap finds bonds that go right through the box, so there is no "
                    "finite molecule to join; select the molecule, or set structure.scale if the "
                    "unit is not the angstrom");
    if (frame_is_first(source))
        text_add(&source->remarks, "; unwrapped");
    return DEBYE_OK;
}

/* The first frame says whether the box is full. A body may drift through a face in any frame. */
static debye_status examine_box(frame_source *source, debye_error *error) {
    const setting_value *of = source->of;
    const bool joins = !setting_was_given(&of[STRUCTURE_UNWRAP]);
    if (of[PERIODIC_KIND].choice != PERIODIC_OFF || setting_was_given(&of[PARTICLE_SHAPE]) ||
        (!frame_is_first(source) && (source->box_is_full || !joins)))
        return DEBYE_OK;
    box_content content = BOX_WHOLE;
    TRY(box_examine(source->atoms, of[SOLVENT].choice, joins, &content, error));
    if (frame_is_first(source))
        source->box_is_full = content == BOX_FULL;
    source->is_revised |= joins && content == BOX_SPLIT;
    if (joins && content == BOX_SPLIT && frame_is_first(source))
        text_add(&source->remarks, "; joined across the faces of the box (structure.unwrap)");
    return DEBYE_OK;
}

static bool excludes_hydrogen(const setting_value *of) {
    for (size_t i = 0; i < of[STRUCTURE_EXCLUDE].count; i++)
        if (span_is(span_of(of[STRUCTURE_EXCLUDE].texts[i]), "H"))
            return true;
    return false;
}

/* In a solvent physics/solvation.c adds them, since it must know which of them exchange. */
static debye_status add_hydrogens(frame_source *source, debye_error *error) {
    const setting_value *of = source->of;
    const int choice = of[STRUCTURE_HYDROGENS].choice;
    const bool in_solvent = of[SOLVENT].choice;
    const bool is_wanted = choice == HYDROGENS_ADD ||
                           (choice == CHOICE_AUTO &&
                            (in_solvent || (source->options.neutrons && !excludes_hydrogen(of))));
    if (!is_wanted || (!frame_is_first(source) && !source->lacks_hydrogens))
        return DEBYE_OK;
    if (frame_is_first(source) &&
        solute_cannot_get_hydrogens(source->atoms, in_solvent || choice == HYDROGENS_ADD))
        REFUSE_TO_COMPUTE(source,
                          "%s: the molecule has no hydrogens, and %s; give a model that has them, "
                          "or the names of its atoms and residues so that they can be added, or "
                          "set structure.hydrogens = \"none\"",
                          source->name,
                          in_solvent                ? "they matter in a solvent"
                          : choice == HYDROGENS_ADD ? "no known residue"
                                                    : "they matter for neutrons");
    if (in_solvent)
        return DEBYE_OK;
    text_buffer unknown = {0};
    size_t added = 0;
    const debye_status status = solute_unite_hydrogens(source->atoms, &added, &unknown, error);
    source->lacks_hydrogens |= added > 0;
    source->is_revised |= added > 0;
    if (added && frame_is_first(source))
        text_add(&source->remarks, "; %zu hydrogens added (structure.hydrogens)", added);
    if (added && unknown.length && frame_is_first(source))
        tell(source->caller, DEBYE_WARNING,
             "%s: these residues are not known, and get no hydrogens:%s; add them with "
             "structure.names, as united atoms such as CH2",
             source->name, text_string(&unknown));
    text_release(&unknown);
    return status;
}

static debye_status edit(frame_source *source, debye_error *error) {
    const setting_value *of = source->of;
    source->is_revised = false;
    TRY(settle_occupancies(source, error));
    settle_b(source);
    TRY(choose_conformers(source, error));
    TRY(build_assembly(source, error));
    TRY(convert_unit(source, error));
    TRY(set_crystal(source, error));
    TRY(frame_select(source, error));
    if (of[STRUCTURE_UNWRAP].choice && !of[SELECT_RADIUS].count)
        TRY(join_pieces(source, error));
    TRY(examine_box(source, error));
    return add_hydrogens(source, error);
}

bool frame_depends_on_positions(const frame_source *source) {
    const setting_value *of = source->of;
    const bool is_examined =
        of[PERIODIC_KIND].choice == PERIODIC_OFF && source->atoms->has_cell &&
        cell_repeats(&source->atoms->cell) &&
        !(setting_was_given(&of[STRUCTURE_UNWRAP]) && setting_was_given(&of[PERIODIC_KIND]));
    return is_examined || of[STRUCTURE_UNWRAP].choice || of[SELECT_RADIUS].count ||
           source->lacks_hydrogens || source->reader.identity.open_count > 0;
}

debye_status frame_prepare(frame_source *source, debye_error *error) {
    if (frame_is_first(source))
        TRY(refuse_unused(source, error));
    debye_error cause;
    const debye_status status = edit(source, &cause);
    if (status == DEBYE_OK)
        return DEBYE_OK;
    if (source->total > 1 && !source->in_memory)
        return FAIL(error, status, "%s: frame %zu: %s", source->name, source->index, cause.message);
    return FAIL(error, status, "%s: %s", source->name, cause.message);
}

/* Does to a frame what the structure settings ask, in this order: conformers, assembly, scale,
   exclusions, selection, unwrapping. */
#include <math.h>

#include "io/format.h"
#include "job/frames/frames.h"
#include "model/alternatives.h"
#include "model/solute.h"
#include "model/unwrap.h"

/* In angstrom: an atom on the sphere is inside it, whatever the rounding. */
static const double surface_margin = 1e-6;

/* Remarks and warnings are for the first frame of a file. */
static bool is_first(const frame_source *source) {
    return source->taken == 1;
}

static void remark_on_loss(frame_source *source, size_t before, const char *why) {
    if (is_first(source) && before > source->atoms->count)
        text_add(&source->remarks, "; %zu left out %s", before - source->atoms->count, why);
}

static bool selects_chains(const frame_source *source) {
    const char *column = source->options.column;
    return column && !(source->reader.used & USED_COLUMN) && span_is(span_of(column), "chain") &&
           source->atoms->has_detail && !source->atoms->is_crystal;
}

static debye_status refuse_unused(const frame_source *source, debye_error *error) {
    const structure *atoms = source->atoms;
    const unsigned used = source->reader.used;
    const struct {
        setting_id id;
        bool has_use;
        const char *lack;
    } uses[] = {
        {SELECT_COLUMN, used & USED_COLUMN || selects_chains(source), "has no such column"},
        {STRUCTURE_TYPES, used & USED_TYPES || atoms->count == 0, "has no numbered types"},
        {STRUCTURE_TOPOLOGY, used & USED_TOPOLOGY, "names its own atoms"},
        {STRUCTURE_ATOM_STYLE, used & USED_ATOM_STYLE, "is no LAMMPS data file"},
        {STRUCTURE_ORIGIN, used & USED_ORIGIN, "leaves no origin open"},
        {STRUCTURE_EXCLUDE_RESIDUES, atoms->has_detail && !atoms->is_crystal, "has no residues"},
        {STRUCTURE_ASSEMBLY, source->reader.assemblies.length > 0, "defines no assembly"},
        {SELECT_CENTRE, !atoms->is_crystal, "is one cell of a crystal"}};
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        const setting_value *value = &source->of[uses[i].id];
        if (setting_was_given(value) && !uses[i].has_use)
            return FAIL(error, DEBYE_BAD_INPUT, "%s%s is set, and %s %s; correct or remove it",
                        value->where, setting_name(uses[i].id), source->name, uses[i].lack);
    }
    return DEBYE_OK;
}

static debye_status choose_conformers(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    const size_t before = atoms->count;
    if (source->of[STRUCTURE_ALTLOCS].choice == ALTLOCS_ALL || atoms->is_crystal ||
        !atoms->has_detail)
        return DEBYE_OK;
    TRY(alternatives_keep_best(atoms, error));
    remark_on_loss(source, before, "in lesser conformers (structure.altlocs)");
    return DEBYE_OK;
}

static debye_status build_assembly(frame_source *source, debye_error *error) {
    const assembly *whole = &source->reader.whole;
    const char *wanted = source->options.assembly, *names = text_string(&source->reader.assemblies);
    if (!wanted) {
        if (is_first(source) && !selects_chains(source) && assembly_differs(whole, source->atoms))
            tell(source->caller, DEBYE_WARNING,
                 "%s: the atoms are used as they are, and biological assembly %s is something "
                 "else; structure.assembly builds it (the file has %s)",
                 source->name, whole->name, names);
        return DEBYE_OK;
    }
    if (whole->count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.assembly is '%s', which has no operators here; the file has %s",
                    wanted, names);
    if (is_first(source))
        text_add(&source->remarks, "; assembly %s, from %zu atoms", whole->name,
                 source->atoms->count);
    return assembly_build(whole, source->atoms, error);
}

/* "O" is any oxygen and "O2-" that ion alone, but "H" is not "D". A number is a type. */
static bool names_species(const char *name, const atom_species *species) {
    const atom_kind kind = label_parse(span_of(name)).kind;
    if (!species->kind.z || strspn(name, "0123456789") == strlen(name))
        return span_is(span_of(name), species->name);
    return kind.z == species->kind.z && kind.mass == species->kind.mass &&
           (!kind.charge || kind.charge == species->kind.charge);
}

static bool is_of_kept_species(structure *atoms, size_t atom, void *dropped) {
    return !((const bool *)dropped)[atoms->species_of[atom]];
}

static bool is_of_other_residue(structure *atoms, size_t atom, void *name) {
    return !span_is(span_of(atoms->detail[atom].residue), *(const char **)name);
}

static void exclude(frame_source *source, setting_id id) {
    structure *atoms = source->atoms;
    const setting_value *names = &source->of[id];
    const size_t before = atoms->count;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->texts[i];
        const size_t had = atoms->count;
        bool dropped[MOST_SPECIES];
        for (int kind = 0; kind < atoms->species_count; kind++)
            dropped[kind] = names_species(name, &atoms->species[kind]);
        if (id == STRUCTURE_EXCLUDE)
            structure_keep(atoms, is_of_kept_species, dropped);
        else
            structure_keep(atoms, is_of_other_residue, &name);
        if (is_first(source) && atoms->count == had)
            tell(source->caller, DEBYE_WARNING, "%s: %s has '%s', which leaves out no atom",
                 source->name, setting_name(id), name);
    }
    remark_on_loss(source, before, id == STRUCTURE_EXCLUDE ? "by label" : "by residue");
}

static bool is_of_chosen_chain(structure *atoms, size_t atom, void *options) {
    return format_selects(options, span_of(atoms->detail[atom].chain));
}

typedef struct {
    const double *centre;
    double radius;
    unit_cell reciprocal;
} sphere;

/* In a box that repeats, the atom moves to its image beside the centre. */
static bool is_in_sphere(structure *atoms, size_t atom, void *context) {
    const sphere *ball = context;
    double offset[3], shift[3], *position = &atoms->xyz[3 * atom];
    for (int k = 0; k < 3; k++)
        offset[k] = position[k] - ball->centre[k];
    if (cell_repeats(&atoms->cell)) {
        cell_fold(&atoms->cell, &ball->reciprocal, offset, shift);
        cell_add(&atoms->cell, shift, position);
    }
    return sqrt(dot(offset, offset)) <= ball->radius + surface_margin;
}

static void select_sphere(frame_source *source) {
    structure *atoms = source->atoms;
    sphere ball = {.centre = source->of[SELECT_CENTRE].numbers,
                   .radius = source->of[SELECT_RADIUS].number};
    bool too_large = false;
    if (cell_repeats(&atoms->cell)) {
        ball.reciprocal = cell_reciprocal(&atoms->cell);
        for (int axis = 0; axis < 3; axis++)
            too_large |= atoms->cell.repeats[axis] &&
                         2 * ball.radius > cell_width(&ball.reciprocal, axis) + surface_margin;
    }
    if (too_large && is_first(source))
        tell(source->caller, DEBYE_WARNING,
             "%s: structure.select.radius is more than half the width of the box, whose faces "
             "therefore cut the sphere",
             source->name);
    structure_keep(atoms, is_in_sphere, &ball);
    /* What is cut out is a cluster, and already in one piece. */
    cell_set_repeats(&atoms->cell, false);
}

static debye_status join_pieces(frame_source *source, debye_error *error) {
    structure *atoms = source->atoms;
    if (!atoms->has_cell || atoms->is_crystal)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.unwrap is set, and there is no box; remove it");
    /* A PDB file need not say that its cell is a simulation's box. */
    if (!cell_repeats(&atoms->cell))
        cell_set_repeats(&atoms->cell, true);
    bool endless = false;
    TRY(unwrap(atoms, &endless, error));
    if (endless && !(source->reader.used & USED_IMAGES))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "structure.unwrap finds bonds that go right through the box, so there is no "
                    "whole to join; select the molecule, or set structure.scale if the unit is not "
                    "the angstrom");
    if (is_first(source))
        text_add(&source->remarks, "; unwrapped");
    return DEBYE_OK;
}

static debye_status edit(frame_source *source, debye_error *error) {
    const setting_value *of = source->of;
    structure *atoms = source->atoms;
    TRY(choose_conformers(source, error));
    TRY(build_assembly(source, error));
    if (of[STRUCTURE_SCALE].number != 1)
        TRY(structure_scale(atoms, of[STRUCTURE_SCALE].number, error));
    exclude(source, STRUCTURE_EXCLUDE_RESIDUES);
    const size_t with_waters = atoms->count;
    if (of[SOLVENT].choice)
        solute_drop_waters(atoms);
    remark_on_loss(source, with_waters, "as water");
    exclude(source, STRUCTURE_EXCLUDE);
    const size_t before = atoms->count;
    if (selects_chains(source))
        structure_keep(atoms, is_of_chosen_chain, &source->options);
    if (of[SELECT_RADIUS].count)
        select_sphere(source);
    remark_on_loss(source, before, "by structure.select");
    if (is_first(source) && source->reader.used & USED_COLUMN)
        text_add(&source->remarks, "; rows selected by %s", source->options.column);
    if (atoms->count == 0)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "no atom is left; check structure.select, structure.exclude and structure.frames");
    if (of[STRUCTURE_UNWRAP].choice && !of[SELECT_RADIUS].count)
        TRY(join_pieces(source, error));
    return DEBYE_OK;
}

debye_status frame_prepare(frame_source *source, debye_error *error) {
    if (is_first(source))
        TRY(refuse_unused(source, error));
    debye_error cause;
    const debye_status status = edit(source, &cause);
    if (status == DEBYE_OK)
        return DEBYE_OK;
    if (source->total > 1)
        return FAIL(error, status, "%s: frame %zu: %s", source->name, source->index, cause.message);
    return FAIL(error, status, "%s: %s", source->name, cause.message);
}

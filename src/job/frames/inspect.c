/* Looks at distances, names and the box. Of a large structure only a slab is searched for
   neighbours, so that a warning never costs more than the reading did. */
#include "job/frames/inspect.h"

#include <math.h>

#include "base/error.h"
#include "model/alternatives.h"
#include "model/atom_names.h"
#include "model/neighbours.h"

enum { MOST_ATOMS_SEARCHED = 1 << 18, SLICES = 256 };

/* In angstrom. The shortest bond is 0.74, and in nm the longest is about 0.45. */
static const double overlap = 0.3, bond_in_nm = 0.5, coincidence = 0.05;
/* From one C-alpha to the next is 3.8: nearer atoms touch, and a narrower gap is no empty space. */
static const double contact = 4;

typedef struct {
    const structure *atoms;
    double middle, half_thickness; /* of the slab, in x */
    size_t searched, crowded, last_crowded;
    bool overlaps;
    neighbour_pair first;
} crowding;

static bool is_in_slab(size_t atom, void *context) {
    crowding *self = context;
    const bool inside = fabs(self->atoms->xyz[3 * atom] - self->middle) <= self->half_thickness;
    self->searched += inside;
    return inside;
}

static bool note_crowding(const neighbour_pair *pair, void *context) {
    crowding *self = context;
    const structure *atoms = self->atoms;
    if (are_alternatives(atoms, pair->atom, pair->earlier) ||
        structure_occupancy(atoms, pair->atom) + structure_occupancy(atoms, pair->earlier) <= 1.001)
        return true;
    if (pair->distance > coincidence && self->last_crowded != pair->atom) {
        self->crowded++;
        self->last_crowded = pair->atom;
    }
    if (pair->distance < overlap && !self->overlaps) {
        self->overlaps = true;
        self->first = *pair;
    }
    return pair->distance >= overlap;
}

static debye_status inspect_distances(const structure *atoms, const char *name, bool scaled,
                                      const listener *caller, debye_error *error) {
    crowding self = {.atoms = atoms, .half_thickness = INFINITY};
    if (atoms->count > MOST_ATOMS_SEARCHED) {
        self.middle = atoms->xyz[3 * (atoms->count / 2)];
        self.half_thickness =
            structure_gyration_radius(atoms) * MOST_ATOMS_SEARCHED / (double)atoms->count;
    }
    const neighbour_search search = {.reach = bond_in_nm,
                                     .most_atoms = MOST_ATOMS_SEARCHED,
                                     .wanted = is_in_slab,
                                     .visit = note_crowding,
                                     .context = &self};
    TRY(neighbours_visit(atoms, &search, error));
    if (!scaled && self.searched > 2 && 2 * self.crowded >= self.searched)
        tell(caller, DEBYE_WARNING,
             "%s: most atoms are within %g A of another; if the file is in nm, set "
             "structure.scale = 10",
             name, bond_in_nm);
    else if (self.overlaps)
        tell(caller, DEBYE_WARNING,
             "%s: atoms %zu (%s) and %zu (%s) are %.2g A apart, closer than %g A; both are "
             "counted, so check for duplicates%s",
             name, self.first.earlier + 1,
             atoms->species[atoms->species_of[self.first.earlier]].name, self.first.atom + 1,
             atoms->species[atoms->species_of[self.first.atom]].name, self.first.distance, overlap,
             scaled ? "" : " and for a unit such as nm");
    return DEBYE_OK;
}

static void inspect_names(const structure *atoms, const char *name, const listener *caller) {
    size_t alphas = 0, carbons = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        const bool carbon = atoms->species[atoms->species_of[i]].kind.z == 6;
        carbons += carbon;
        alphas += carbon && span_is(span_of(atoms->detail[i].name), "CA");
    }
    /* Even polyglycine has only half of its carbons so. */
    if (alphas > 2 && 3 * alphas > 2 * carbons)
        tell(caller, DEBYE_WARNING,
             "%s: this is a C-alpha model, and each of its %zu residues scatters as one carbon "
             "atom; use a model with all the atoms",
             name, alphas);
}

debye_status inspect_atoms(const structure *atoms, const char *name, bool scaled,
                           const listener *caller, debye_error *error) {
    if (atoms->has_detail && !atoms->is_crystal)
        inspect_names(atoms, name, caller);
    return atoms->unlabelled ? DEBYE_OK : inspect_distances(atoms, name, scaled, caller, error);
}

/* How the atoms lie along one edge of the box, in fractions of it. */
typedef struct {
    double least, most;
    double contact;
    double widest_gap; /* once they are folded into the box */
} spread;

static spread spread_along(const structure *atoms, const unit_cell *reciprocal, int axis) {
    spread found = {INFINITY, -INFINITY, contact / cell_width(reciprocal, axis), 0};
    bool taken[SLICES + 1] = {false};
    for (size_t i = 0; i < atoms->count; i++) {
        const double fraction = dot(reciprocal->edge[axis], &atoms->xyz[3 * i]);
        found.least = fraction < found.least ? fraction : found.least;
        found.most = fraction > found.most ? fraction : found.most;
        taken[(int)((fraction - floor(fraction)) * SLICES) % SLICES] = true;
    }
    for (int slice = 0, empty = 0; slice < 2 * SLICES; slice++) {
        empty = taken[slice % SLICES] ? 0 : empty + 1;
        found.widest_gap = fmax(found.widest_gap, (double)empty / SLICES);
    }
    return found;
}

typedef struct {
    const structure *atoms;
    unit_cell reciprocal;
    spread along[3];
    bool is_split;
} crossing;

/* Whether some image of another atom could be beside this one. */
static bool is_near_a_face(size_t atom, void *context) {
    const crossing *self = context;
    for (int axis = 0; axis < 3 && !self->is_split; axis++) {
        const spread *along = &self->along[axis];
        const double fraction = dot(self->reciprocal.edge[axis], &self->atoms->xyz[3 * atom]);
        if (self->atoms->cell.repeats[axis] &&
            fmax(fraction - along->least, along->most - fraction) > 1 - along->contact)
            return true;
    }
    return false;
}

static bool note_crossing(const neighbour_pair *pair, void *context) {
    crossing *self = context;
    self->is_split |= dot(pair->shift, pair->shift) > 0;
    return !self->is_split;
}

/* Whether nearly all the parts of a box cut in four each way have an atom. */
static bool is_spread_throughout(const crossing *self) {
    uint64_t taken = 0;
    for (size_t i = 0; i < self->atoms->count && taken != UINT64_MAX; i++) {
        int part = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double fraction = dot(self->reciprocal.edge[axis], &self->atoms->xyz[3 * i]);
            part = 4 * part + (int)(4 * (fraction - floor(fraction))) % 4;
        }
        taken |= UINT64_C(1) << part;
    }
    return __builtin_popcountll(taken) >= 60;
}

debye_status inspect_box(const structure *atoms, const char *name, size_t frame,
                         const listener *caller, bool *warned, debye_error *error) {
    if (!caller->note || !cell_repeats(&atoms->cell) || atoms->is_crystal)
        return DEBYE_OK;
    crossing self = {.atoms = atoms, .reciprocal = cell_reciprocal(&atoms->cell)};
    int repeating = 0, spanned = 0;
    bool narrow = false;
    for (int axis = 0; axis < 3; axis++) {
        const spread along = self.along[axis] = spread_along(atoms, &self.reciprocal, axis);
        repeating += atoms->cell.repeats[axis];
        spanned += atoms->cell.repeats[axis] && along.widest_gap < fmax(along.contact, 0.1);
        narrow |= atoms->cell.repeats[axis] && along.contact > 0.5;
    }
    /* A long molecule can span a box aslant, and neither fill it nor touch its own image. */
    const bool spans = spanned >= 2 || spanned == repeating;
    const bool full = spans && (narrow || is_spread_throughout(&self));
    const neighbour_search search = {.reach = contact,
                                     .through_faces = true,
                                     .most_atoms = MOST_ATOMS_SEARCHED,
                                     .wanted = is_near_a_face,
                                     .visit = note_crossing,
                                     .context = &self};
    if (!full)
        TRY(neighbours_visit(atoms, &search, error));
    *warned = full || self.is_split;
    if (*warned && spans)
        tell(caller, DEBYE_WARNING,
             "%s: the atoms fill a periodic box and are summed as a finite cluster, so the pattern "
             "holds the box's own shape; periodic = \"disordered\" or \"crystalline\" repeats it, "
             "and structure.select or structure.exclude_residues takes a part of it%s",
             name, full ? "" : ", and structure.unwrap joins a molecule that is split");
    else if (*warned)
        tell(caller, DEBYE_WARNING,
             "%s: in frame %zu atoms touch through a face of the box, so a molecule seems split by "
             "it; structure.unwrap = true joins the parts",
             name, frame);
    return DEBYE_OK;
}

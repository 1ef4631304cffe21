/* Puts a frame into the solvent: each atom becomes a group with the hydrogens that the file leaves
   out, and the layer becomes points of its own. */
#ifndef DEBYE_PHYSICS_SOLVATION_H
#define DEBYE_PHYSICS_SOLVATION_H

#include "physics/solvent.h"
#include "physics/species.h"

/* What one run knows of its groups. The caller sets the first seven and zeroes the rest. */
typedef struct {
    const solvent *water;
    species_book *book;
    pool *memory; /* for what lasts the run */
    const listener *caller;
    bool has_layer;
    bool may_split; /* nothing tells an atom's hydrogens from a point of their own at its place */
    int threads;

    size_t kind_count, kind_capacity;
    struct solvated_kind *kinds;
    const scatterer *bound, *labile; /* the hydrogens that are added */
    char told[sizeof(debye_error)];  /* the last source that had its notes */
} solvation;

/* `wet` lasts as long as `memory`, and is not to be released. Its species are the groups and the
   layer, whose occupancies are areas (a large solute may also have shells of hydrogens, whose
   occupancies are counts); found[wet->species_count] are theirs, and last the run. */
debye_status solvation_apply(solvation *self, const structure *atoms, const char *source,
                             pool *memory, structure *wet, const scatterer **found,
                             debye_error *error);

#endif

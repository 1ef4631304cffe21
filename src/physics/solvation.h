/* Puts a frame into the solvent: each atom becomes a group with the hydrogens that the file leaves
   out, and the layer becomes points of its own. */
#ifndef DEBYE_PHYSICS_SOLVATION_H
#define DEBYE_PHYSICS_SOLVATION_H

#include "physics/solvent_groups.h"

/* `wet` lasts as long as `memory`, and is not to be released. Its species are the groups and the
   layer, whose occupancies are areas (a large solute may also have shells of hydrogens, whose
   occupancies are counts); found[wet->species_count] are theirs, and last the run. */
debye_status solvation_apply(solvation *self, const structure *atoms, const char *source,
                             pool *memory, structure *wet, const scatterer **found,
                             debye_error *error);

#endif

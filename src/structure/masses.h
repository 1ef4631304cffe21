/* What the mass of an atom, in daltons, says of it. */
#ifndef DEBYE_STRUCTURE_MASSES_H
#define DEBYE_STRUCTURE_MASSES_H

#include "structure/atom_names.h"

/* Lighter than this is no atom: a virtual site, a lone pair or a Drude particle. */
#define LIGHTEST_ATOM 0.9

/* Of the H or D that a united atom carries. */
double mass_of_hydrogens(atom_kind kind);

/* The one element, isotope or united atom that has this mass, to the digits given; else z is 0. */
atom_kind kind_of_mass(double mass);

/* An element, as the isotope or the united atom that its mass shows it to be. */
atom_kind kind_with_mass(atom_kind element, double mass);

/* The reading of a name that the mass bears out, or else kind_of_mass. */
atom_kind kind_of_name_and_mass(const name_readings *name, double mass);

#endif

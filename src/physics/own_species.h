/* One entry of the setting `species`, apart from any atoms. */
#ifndef DEBYE_PHYSICS_OWN_SPECIES_H
#define DEBYE_PHYSICS_OWN_SPECIES_H

#include "physics/scattering.h"
#include "settings/settings.h"

/* Checks that the fields of an entry agree, and makes of them all but a substitution. The form is
   FORM_TABULATED when the entry leaves f to the tables. */
debye_status own_species_make(const setting_values *settings, size_t entry, pool *memory,
                              const listener *caller, scatterer *made, debye_error *error);

#endif

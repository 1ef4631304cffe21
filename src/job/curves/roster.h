/* The species of a run, numbered in the order in which its frames first had them. */
#ifndef DEBYE_JOB_CURVES_ROSTER_H
#define DEBYE_JOB_CURVES_ROSTER_H

#include "physics/species.h"

typedef struct {
    char name[LABEL_SIZE];
    const scatterer *scatterer;
} roster_entry;

/* Zeroed but for the first three, it is empty. */
typedef struct {
    species_book *book;
    bool by_name; /* labels that scatter alike are told apart, as partials need */
    bool is_wet;  /* its species are those of solutes */
    size_t count, capacity;
    roster_entry *entry;
} species_roster;

/* Writes the number of each of the frame's species, and adds those that are new. */
debye_status roster_enrol(species_roster *roster, const structure *atoms, const char *source,
                          pool *memory, int *numbers, debye_error *error);

/* The same for species whose scatterers are known. */
debye_status roster_enrol_found(species_roster *roster, const structure *atoms,
                                const scatterer *const *found, pool *memory, int *numbers,
                                debye_error *error);

/* The same with f = 1 for each label, so that atoms which cannot be computed can be planned for. */
debye_status roster_enrol_unknown(species_roster *roster, const structure *atoms, pool *memory,
                                  int *numbers, debye_error *error);

#endif

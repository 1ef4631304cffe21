/* Gives the labels of each frame numbers that hold for the whole run. */
#include "job/curves/roster.h"

#include <math.h>

#include "base/error.h"

static debye_status number_of(species_roster *roster, const char *name, const scatterer *found,
                              pool *memory, int *number, debye_error *error) {
    size_t known = 0;
    while (known < roster->count &&
           (roster->entry[known].scatterer != found ||
            (roster->by_name && strcmp(roster->entry[known].name, name) != 0)))
        known++;
    *number = (int)known;
    if (known < roster->count)
        return DEBYE_OK;
    if (!POOL_GROW(memory, roster->entry, roster->count, roster->capacity))
        return OUT_OF_MEMORY(error);
    roster_entry *entry = &roster->entry[roster->count++];
    entry->scatterer = found;
    memcpy(entry->name, name, LABEL_SIZE);
    return DEBYE_OK;
}

debye_status roster_enrol(species_roster *roster, const structure *atoms, const char *source,
                          pool *memory, int *numbers, debye_error *error) {
    const scatterer *found[MOST_SPECIES];
    TRY(species_find(roster->book, atoms, source, found, error));
    return roster_enrol_found(roster, atoms, found, memory, numbers, error);
}

debye_status roster_enrol_found(species_roster *roster, const structure *atoms,
                                const scatterer *const *found, pool *memory, int *numbers,
                                debye_error *error) {
    for (int i = 0; i < atoms->species_count; i++)
        TRY(number_of(roster, atoms->species[i].name, found[i], memory, &numbers[i], error));
    return DEBYE_OK;
}

debye_status roster_enrol_unknown(species_roster *roster, const structure *atoms, pool *memory,
                                  int *numbers, debye_error *error) {
    static const scatterer unit = {
        .form = FORM_CONSTANT, .constant = {1, 0}, .biso = NAN, .occupancy = 1};
    roster->by_name = true;
    for (int i = 0; i < atoms->species_count; i++)
        TRY(number_of(roster, atoms->species[i].name, &unit, memory, &numbers[i], error));
    return DEBYE_OK;
}

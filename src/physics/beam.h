/* The wavelengths of a beam: one, or the K alpha doublet of an X-ray tube. */
#ifndef DEBYE_PHYSICS_BEAM_H
#define DEBYE_PHYSICS_BEAM_H

#include "settings/settings.h"

enum { MOST_LINES = 2 };

typedef struct {
    int lines;                     /* 0 when no wavelength is set */
    double wavelength[MOST_LINES]; /* in angstrom; the first is the shortest and the strongest */
    double share[MOST_LINES];      /* of the intensity; they add up to 1 */
} beam;

/* The beam of the setting `wavelength`. */
beam beam_of(const setting_value *wavelength);

double beam_mean_wavelength(const beam *source);

#endif

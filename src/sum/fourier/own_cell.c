/* The positive window has a term in |r|^3, so its transform falls only as 2 pi / (cutoff^3 u^4) at
   u from its middle. That sets how far past q_max the modes must go. */
#include "sum/fourier/own_cell.h"

static const double share_of_the_tail = 0.15;
/* The mean power past the top that is planned for, in units of the self term. */
static const double planned_power = 2;
/* The asymptote holds, to within the factor below, from this many times 1 / cutoff on. */
static const double least_margin = 25;
static const double past_asymptote = 1.2;

double own_cell_tail(const task *work, double top, double q) {
    const double margin = top - q;
    /* Beside even power there may be a Bragg shell just past the top. Its area is at most that of
       48 spots at full strength or, where spots are many, of the even power between two shells. */
    const double density = (double)work->entries / work->cell.volume;
    const double shell =
        greater(lesser(top, 30 * cbrt(density)), 48 * 2 * M_PI * M_PI * density / (top * top));
    const double slant = lesser(8, (top + margin / 2) / q);
    return past_asymptote * slant * 2 * M_PI * (1 / 3.0 + shell / margin) /
           pow(work->cutoff * margin, 3);
}

double own_cell_interpolation(const task *work, const fourier_tuning *tuning) {
    const double spacing = 2 * M_PI / (tuning->period * tuning->modes.shells.shells_a_mode);
    return 3 / 128.0 * pow(spacing * work->cutoff, 4);
}

void own_cell_choose_modes(const task *work, fourier_tuning *tuning) {
    const periodic_cell *cell = &work->cell;
    double longest = 0;
    for (int k = 0; k < 3; k++)
        longest = greater(longest, length_of(cell->edge[k]));
    /* No mode is then shorter than 1, and a bin is narrow enough for the longest distance. */
    tuning->period = greater(longest, work->periodic->cutoff);
    tuning->blur = work->cutoff / 4;
    const double allowed = share_of_the_tail * work->target / (planned_power * work->set_count);
    double margin = least_margin / work->cutoff;
    while (own_cell_tail(work, work->q_max + margin, work->q_max) > allowed)
        margin *= 1.05;
    tuning->top = (int)lesser((work->q_max + margin) * tuning->period / (2 * M_PI) + 1, 1e9);

    mode_lattice *modes = &tuning->modes;
    *modes = (mode_lattice){.shells.shells_a_mode = work->target < 1e-7 ? 4096 : 1024,
                            .nearest = tuning->period / longest,
                            .density = cell->volume / pow(tuning->period, 3)};
    for (int k = 0; k < 3; k++) {
        for (int axis = 0; axis < 3; axis++)
            modes->shells.basis[k][axis] = tuning->period * cell->reciprocal[k][axis];
        modes->reach[k] = (int)(tuning->top * length_of(cell->edge[k]) / tuning->period) + 1;
        modes->furthest += length_of(modes->shells.basis[k]);
    }
}

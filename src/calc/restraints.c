/* Each limit is c <= 0, with c in units of the restraints' length. Its penalty is
   max(0, multiplier + stiffness c)^2 / (2 stiffness), and that of a pair is shared among the atoms,
   so that all have about the curvature of the fit itself. */
#include "calc/restraints.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "structure/alternatives.h"
#include "structure/neighbours.h"

/* The descent aims this far inside each limit, because it converges from the forbidden side. */
static const double margin = 2e-3;
static const double first_stiffness = 4, most_stiffness = 1e4;
/* In angstrom. */
static const double first_reach = 4;

typedef struct {
    restraints *self;
    bool is_start;   /* the shortest distances are sought, and not the pairs that are near them */
    double searched; /* the reach of the last search */
    bool *is_wanted; /* [species]: it has pairs that count beyond that */
    bool has_room;
} pair_search;

static double *shortest_of(const restraints *self, size_t a, size_t b) {
    const size_t count = (size_t)self->atoms->species_count;
    return &self->shortest[a < b ? a * count + b : b * count + a];
}

static double *shortest_between(const restraints *self, size_t atom, size_t other) {
    return shortest_of(self, self->atoms->species_of[atom], self->atoms->species_of[other]);
}

/* Up to what distance the pairs of two species count. */
static double range_of(const pair_search *search, double shortest) {
    return search->is_start ? shortest : isinf(shortest) ? 0 : shortest + 2 * search->self->length;
}

static bool wants_atom(size_t atom, void *context) {
    const pair_search *search = context;
    return search->is_wanted[search->self->atoms->species_of[atom]];
}

static bool take_pair(const neighbour_pair *pair, void *context) {
    pair_search *search = context;
    restraints *self = search->self;
    double *shortest = shortest_between(self, pair->atom, pair->earlier);
    if (pair->distance >= range_of(search, *shortest))
        return true;
    if (search->is_start) {
        *shortest = pair->distance;
        return true;
    }
    search->has_room &= POOL_GROW(&self->memory, self->pairs, self->count, self->capacity);
    if (!search->has_room)
        return false;
    close_pair *made = &self->pairs[self->count++];
    *made = (close_pair){pair->atom, .other = pair->earlier};
    if (self->is_periodic)
        cell_add(&self->atoms->cell, pair->shift, made->offset);
    return true;
}

static bool choose_species(const pair_search *search) {
    const structure *atoms = search->self->atoms;
    bool any = false;
    for (size_t a = 0; a < (size_t)atoms->species_count; a++) {
        search->is_wanted[a] = false;
        for (size_t b = 0; b < (size_t)atoms->species_count; b++)
            search->is_wanted[a] |=
                atoms->species[a].count > (a == b) && atoms->species[b].count > 0 &&
                range_of(search, *shortest_of(search->self, a, b)) > search->searched;
        any |= search->is_wanted[a];
    }
    return any;
}

/* Searches ever farther, among just the species whose pairs still count. So a rare species, whose
   atoms are far apart, does not cost a search among all the pairs. */
static debye_status search_pairs(restraints *self, bool is_start, debye_error *error) {
    bool is_wanted[MOST_SPECIES];
    pair_search search = {self, is_start, 0, is_wanted, true};
    neighbour_search among = {.reach = first_reach,
                              .through_faces = self->is_periodic,
                              .wanted = wants_atom,
                              .visit = take_pair,
                              .context = &search};
    while (search.searched < 4 * LARGEST_COORDINATE && choose_species(&search)) {
        TRY(neighbours_visit(self->atoms, &among, error));
        if (!search.has_room)
            return OUT_OF_MEMORY(error);
        search.searched = among.reach;
        among.reach *= 2;
    }
    return DEBYE_OK;
}

debye_status restraints_check_count(double count, bool is_rough, const char *source,
                                    debye_error *error) {
    /* A rough count of a thin shape may be several times off. */
    if (count <= (is_rough ? 10 : 1) * MOST_MOVED_ATOMS)
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s%spositions are free for %s%.*g atoms, and the limit is %d; use a smaller "
                "structure, or remove \"positions\" from fit.free",
                source ? source : "", source ? ": " : "", is_rough ? "about " : "",
                is_rough ? 2 : 15, count, MOST_MOVED_ATOMS);
}

debye_status restraints_check(const structure *atoms, const char *source, debye_error *error) {
    pool scratch = {0};
    const size_t *pairs = NULL;
    size_t count = 0;
    const debye_status status = alternatives_list(atoms, &scratch, &pairs, &count, error);
    pool_release(&scratch);
    if (count == 0)
        return status;
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s: positions cannot be free when atoms share a site, because they would drift "
                "apart; keep one atom on each site",
                source);
}

debye_status restraints_open(restraints *self, debye_error *error) {
    const structure *atoms = self->atoms;
    const size_t pairs = (size_t)atoms->species_count * (size_t)atoms->species_count;
    self->start = POOL_ARRAY(&self->memory, double, 3 * atoms->count);
    self->shortest = POOL_ARRAY(&self->memory, double, pairs);
    if (!self->start || !self->shortest)
        return OUT_OF_MEMORY(error);
    memcpy(self->start, atoms->xyz, 3 * atoms->count * sizeof *self->start);
    for (size_t n = 0; n < pairs; n++)
        self->shortest[n] = INFINITY;
    self->stiffness = first_stiffness;
    self->violation = INFINITY;
    TRY(search_pairs(self, true, error));
    return restraints_measure(self, &(restraint_state){0}, error);
}

/* Writes the vector from the other atom to the first, and gives its length. */
static double separation(const restraints *self, const close_pair *pair, double apart[3]) {
    const double *xyz = self->atoms->xyz;
    for (size_t k = 0; k < 3; k++)
        apart[k] = xyz[3 * pair->atom + k] - xyz[3 * pair->other + k] - pair->offset[k];
    return sqrt(dot(apart, apart));
}

static double pair_excess(const restraints *self, const close_pair *pair, double distance) {
    const double limit = self->closest * *shortest_between(self, pair->atom, pair->other);
    return (limit - distance) / self->length + margin;
}

static double rms_shift(const restraints *self) {
    double square = 0;
    for (size_t n = 0; n < 3 * self->atoms->count; n++)
        square += pow(self->atoms->xyz[n] - self->start[n], 2);
    return sqrt(square / (double)self->atoms->count);
}

static double shift_excess(const restraints *self, double rms) {
    return (rms - self->most_shift) / self->length + margin;
}

/* The derivative of a limit's penalty by its excess, which is also its next multiplier. */
static double force_of(const restraints *self, double multiplier, double excess) {
    return fmax(0, multiplier + self->stiffness * excess);
}

double restraints_penalty(const restraints *self, double *gradient) {
    const double count = (double)self->atoms->count, rms = rms_shift(self);
    const double pull = force_of(self, self->shift_multiplier, shift_excess(self, rms));
    double square = pull * pull;
    for (size_t n = 0; pull > 0 && rms > 0 && n < 3 * self->atoms->count; n++)
        gradient[n] += pull * (self->atoms->xyz[n] - self->start[n]) / (self->length * count * rms);
    for (const close_pair *pair = self->pairs; pair < self->pairs + self->count; pair++) {
        double apart[3];
        const double distance = separation(self, pair, apart);
        const double push = force_of(self, pair->multiplier, pair_excess(self, pair, distance));
        square += push * push / count;
        for (size_t k = 0; push > 0 && distance > 0 && k < 3; k++) {
            const double part = push * apart[k] / (self->length * count * distance);
            gradient[3 * pair->atom + k] -= part;
            gradient[3 * pair->other + k] += part;
        }
    }
    return square / (2 * self->stiffness);
}

static int by_atoms(const void *left, const void *right) {
    const close_pair *a = left, *b = right;
    if (a->atom != b->atom || a->other != b->other)
        return (a->atom != b->atom ? a->atom < b->atom : a->other < b->other) ? -1 : 1;
    for (size_t k = 0; k < 3; k++)
        if (a->offset[k] != b->offset[k])
            return a->offset[k] < b->offset[k] ? -1 : 1;
    return 0;
}

/* Of a pair that is listed twice, one has its multiplier and the other 0. */
static void join_pairs(restraints *self) {
    if (self->count == 0)
        return;
    qsort(self->pairs, self->count, sizeof *self->pairs, by_atoms);
    close_pair *last = self->pairs;
    for (const close_pair *pair = last + 1; pair < self->pairs + self->count; pair++) {
        if (by_atoms(last, pair) == 0)
            last->multiplier += pair->multiplier;
        else
            *++last = *pair;
    }
    self->count = (size_t)(last - self->pairs) + 1;
}

debye_status restraints_measure(restraints *self, restraint_state *state, debye_error *error) {
    TRY(search_pairs(self, false, error));
    join_pairs(self);
    *state = (restraint_state){rms_shift(self), 0, INFINITY};
    for (size_t i = 0; i < self->atoms->count; i++) {
        const double *at = &self->atoms->xyz[3 * i], *start = &self->start[3 * i];
        const double shift[3] = {at[0] - start[0], at[1] - start[1], at[2] - start[2]};
        state->largest_shift = fmax(state->largest_shift, sqrt(dot(shift, shift)));
    }
    for (const close_pair *pair = self->pairs; pair < self->pairs + self->count; pair++) {
        const double shortest = *shortest_between(self, pair->atom, pair->other);
        if (shortest > 0)
            state->closest =
                fmin(state->closest, separation(self, pair, (double[3]){0}) / shortest);
    }
    return DEBYE_OK;
}

void restraints_update(restraints *self) {
    double violation = shift_excess(self, rms_shift(self));
    self->shift_multiplier = force_of(self, self->shift_multiplier, violation);
    for (close_pair *pair = self->pairs; pair < self->pairs + self->count; pair++) {
        const double excess = pair_excess(self, pair, separation(self, pair, (double[3]){0}));
        pair->multiplier = force_of(self, pair->multiplier, excess);
        violation = fmax(violation, excess);
    }
    /* The multipliers alone are too slow while the violation does not halve. */
    if (violation > margin && violation > self->violation / 2)
        self->stiffness = fmin(2 * self->stiffness, most_stiffness);
    self->violation = violation;
}

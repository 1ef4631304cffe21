/* All the values that are tried are multiples of powers of two, so a law that moves a little keeps
   its nodes, and a fit can keep their distances. */
#include "structure/particle_steps.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

/* In angstrom: how well a step is located. A narrow law needs this share of its width. */
static const double resolution = 0x1p-10, resolution_per_width = 0x1p-9;
/* In standard deviations: how far below the median the nodes go. */
static const double low_reach = 4;
/* The surface's part of a pattern wanders as the size grows, like a random walk that has changed it
   wholly after `memory_length` angstrom. So gaps of h leave an error that goes as h / sqrt(width).
   These two were set against sums over every step of gold, ceria and wurtzite. */
static const double memory_length = 2, gap_per_root_width = 0.06, wander_error = 0.25;

/* The values that were seen to give one particle. */
typedef struct {
    double first, last, atoms;
    double before, after; /* the weights that it takes from the merged steps on either side */
} plateau;

typedef struct {
    step_counter counter;
    const step_request *request;
    double width, finest; /* in angstrom */
    double wander;        /* the square of the error so far */
    size_t count, capacity;
    plateau *found;
    pool memory;
} step_search;

static double weight_between(size_law law, double from, double to) {
    return size_law_above(law, log(from)) - size_law_above(law, log(to));
}

/* The law of the values, each counted by a power of itself. */
static size_law weighted(size_law law, double power) {
    return (size_law){law.median + power * law.width * law.width, law.width};
}

static double gap_allowed(const step_search *self, double from, double to) {
    const size_law law = self->request->law;
    const double z =
        fmax(fmax(weighted(law, 2).median - log(to), log(from) - weighted(law, 4).median), 0) /
        law.width;
    const double least = fmax(gap_per_root_width * sqrt(self->width), self->request->least_gap);
    return fmin(fmin(least, self->width / 8) * exp(z * z / 4), law.width * to / 2);
}

/* Goes on from the last plateau to a new one, which takes `share` of the weight between them. */
static debye_status climb(step_search *self, double to, double atoms, double share,
                          debye_error *error) {
    plateau *last = &self->found[self->count - 1];
    const double weight = weight_between(self->request->law, last->last, to);
    last->after = (1 - share) * weight;
    if (!POOL_GROW(&self->memory, self->found, self->count, self->capacity))
        return OUT_OF_MEMORY(error);
    self->found[self->count++] = (plateau){to, to, atoms, share * weight, 0};
    return DEBYE_OK;
}

/* Covers the values from the end of the last plateau up to `to`, where there are that many atoms.
 */
static debye_status divide(step_search *self, double to, double atoms, debye_error *error) {
    plateau *last = &self->found[self->count - 1];
    const double from = last->last, had = last->atoms, middle = (from + to) / 2;
    if (atoms == had) {
        last->last = to;
        return DEBYE_OK;
    }
    if (to - from <= self->finest)
        return climb(self, to, atoms, 0.5, error);
    double between = 0;
    TRY(self->counter.count(self->counter.context, middle, &between, error));
    if (between == had || between == atoms || to - from > gap_allowed(self, from, to)) {
        TRY(divide(self, middle, between, error));
        return divide(self, to, atoms, error);
    }
    self->wander += pow(weight_between(weighted(self->request->law, 3), from, to), 2) *
                    fmin((to - from) / memory_length, 1);
    /* This keeps the mean number of atoms. */
    return climb(self, to, atoms, 0.25 + (between - had) / (atoms - had) / 2, error);
}

static debye_status add_node(step_rule *rule, step_node node, pool *memory, debye_error *error) {
    if (!(node.weight > 0))
        return DEBYE_OK;
    if (!POOL_GROW(memory, rule->nodes, rule->count, rule->capacity))
        return OUT_OF_MEMORY(error);
    rule->nodes[rule->count++] = node;
    return DEBYE_OK;
}

static debye_status add_nodes(const step_search *self, const plateau *flat, pool *memory,
                              step_rule *rule, debye_error *error) {
    const step_request *request = self->request;
    const double across = flat->last - flat->first;
    const double widest =
        isinf(request->widest) ? INFINITY : fmin(request->widest, self->width / 4);
    const size_t pieces = (size_t)exp2(ceil(log2(fmax(across / widest, 1))));
    for (size_t n = 0; n < pieces; n++) {
        const double piece = across / (double)pieces, from = flat->first + piece * (double)n;
        const double weight = weight_between(request->law, from, from + piece) +
                              (n == 0 ? flat->before : 0) + (n + 1 == pieces ? flat->after : 0);
        TRY(add_node(rule, (step_node){from + piece / 2, flat->atoms, weight}, memory, error));
    }
    return DEBYE_OK;
}

static debye_status search(step_search *self, pool *memory, step_rule *rule, debye_error *error) {
    const size_law law = self->request->law;
    const double least = exp(law.median - low_reach * law.width);
    const double stride = exp2(floor(log2(least * law.width / 2)));
    const double first = floor(least / stride) * stride;
    if (!POOL_GROW(&self->memory, self->found, self->count, self->capacity))
        return OUT_OF_MEMORY(error);
    self->found[self->count++] = (plateau){first, first, 0, 1 - size_law_above(law, log(first)), 0};
    TRY(self->counter.count(self->counter.context, first, &self->found->atoms, error));
    double end = first;
    while (end < self->request->largest) {
        /* The stride doubles as the values grow, and they stay its multiples. */
        double next = stride, atoms = 0;
        while (4 * next <= end * law.width && fmod(end, 2 * next) == 0)
            next *= 2;
        end += next;
        TRY(self->counter.count(self->counter.context, end, &atoms, error));
        TRY(divide(self, end, atoms, error));
    }
    self->found[self->count - 1].after = size_law_above(law, log(end));
    rule->error = wander_error * sqrt(self->wander) + size_law_above(weighted(law, 4), log(end));
    for (const plateau *flat = self->found; flat < self->found + self->count; flat++)
        TRY(add_nodes(self, flat, memory, rule, error));
    return DEBYE_OK;
}

debye_status steps_weigh(step_counter counter, const step_request *request, pool *memory,
                         step_rule *rule, debye_error *error) {
    const double width = exp(request->law.median) * request->law.width;
    step_search self = {counter, request, width,
                        .finest = fmin(resolution, resolution_per_width * width)};
    const debye_status status = search(&self, memory, rule, error);
    pool_release(&self.memory);
    return status;
}

/* The last of the whole numbers from `start` towards `limit` that give as many atoms as `start`.
   They stand for multiples of the resolution. */
static debye_status find_end(step_counter counter, double start, double limit, double *end,
                             debye_error *error) {
    double wanted = 0, atoms = 0, leap = limit > start ? 64 : -64, beyond = limit + leap / 64;
    TRY(counter.count(counter.context, start * resolution, &wanted, error));
    *end = start;
    while (fabs(beyond - *end) > 1) {
        const double tried =
            *end + (2 * fabs(leap) < fabs(beyond - *end) ? leap : trunc((beyond - *end) / 2));
        TRY(counter.count(counter.context, tried * resolution, &atoms, error));
        *(atoms == wanted ? end : &beyond) = tried;
        leap *= 2;
    }
    return DEBYE_OK;
}

debye_status steps_find(step_counter counter, double value, double most, double ends[2],
                        debye_error *error) {
    const double limit[2] = {1, fmax(floor(most / resolution), 1)};
    const double at = fmin(fmax(rint(value / resolution), limit[0]), limit[1]);
    found_steps *found = counter.found;
    for (size_t n = 0; found && n < found->count; n++) {
        if (found->ends[n][0] < at * resolution && at * resolution < found->ends[n][1]) {
            memcpy(ends, found->ends[n], sizeof *found->ends);
            return DEBYE_OK;
        }
    }
    for (int side = 0; side < 2; side++) {
        TRY(find_end(counter, at, limit[side], &ends[side], error));
        ends[side] = (ends[side] + side - 0.5) * resolution;
    }
    if (found && POOL_GROW(found->memory, found->ends, found->count, found->capacity))
        memcpy(found->ends[found->count++], ends, sizeof *found->ends);
    return DEBYE_OK;
}

debye_status steps_interpolate(step_counter counter, double value, double most, pool *memory,
                               step_rule *rule, debye_error *error) {
    double ends[2], next[2] = {0};
    TRY(steps_find(counter, value, most, ends, error));
    const double middle = sqrt(ends[0] * ends[1]);
    const int side = value > middle;
    if (value != middle)
        TRY(steps_find(counter, ends[side] + (side - 0.5) * resolution, most, next, error));
    if (value == middle || next[0] == ends[0])
        return add_node(rule, (step_node){middle, .weight = 1}, memory, error);
    const double other = sqrt(next[0] * next[1]), share = (value - middle) / (other - middle);
    const step_node nodes[2] = {{middle, .weight = 1 - share}, {other, .weight = share}};
    TRY(add_node(rule, nodes[!side], memory, error));
    return add_node(rule, nodes[side], memory, error);
}

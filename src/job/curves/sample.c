/* Sorts atoms into groups and gives them weights. The atoms of a species are one group unless the
   file gives them different B: a few values then become groups, and many become channels. */
#include "job/curves/sample.h"

#include <math.h>

#include "model/alternatives.h"
#include "physics/thermal.h"

/* A group costs rows of results, and a channel as much and more passes over the pairs too. */
enum { GROUPS_THAT_ARE_FEW = 48 };

typedef struct {
    const sample_source *source;
    const curve_request *request;
    const species_roster *roster;
    thermal_basis basis;     /* its count is 0 unless there are channels */
    sample_component *group; /* [most_groups]; any variance but NAN stands for the channels */
    int group_count, most_groups;
} sorting;

static const scatterer *scatterer_of(const sorting *self, size_t atom) {
    return self->roster->entry[self->source->species[self->source->atoms->species_of[atom]]]
        .scatterer;
}

static double occupancy_of(const sorting *self, size_t atom) {
    return structure_occupancy(self->source->atoms, atom) * scatterer_of(self, atom)->occupancy;
}

static double copies_of(const sorting *self, size_t atom) {
    return self->source->copies ? self->source->copies[atom] : 1;
}

static bool has_own_variances(const structure *atoms, const curve_request *request) {
    return request->b_from_file && atoms->has_biso;
}

static double own_variance(const sorting *self, size_t atom) {
    const structure *atoms = self->source->atoms;
    const bool own =
        has_own_variances(atoms, self->request) && isnan(scatterer_of(self, atom)->biso);
    return own ? atoms->biso[atom] / B_PER_U : NAN;
}

static bool is_same(sample_component a, sample_component b) {
    return a.species == b.species &&
           (a.variance == b.variance || (isnan(a.variance) && isnan(b.variance)));
}

/* Negative when there would be too many. */
static int find_group(sorting *self, sample_component wanted) {
    for (int group = 0; group < self->group_count; group++)
        if (is_same(self->group[group], wanted))
            return group;
    if (self->group_count == self->most_groups)
        return -1;
    self->group[self->group_count] = wanted;
    return self->group_count++;
}

static bool sort_by_variance(sorting *self, uint16_t *group_of) {
    const structure *atoms = self->source->atoms;
    self->group_count = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        const double own = own_variance(self, i);
        const int group =
            find_group(self, (sample_component){self->source->species[atoms->species_of[i]],
                                                self->basis.count && !isnan(own) ? 0 : own});
        if (group < 0)
            return false;
        group_of[i] = (uint16_t)group;
    }
    return true;
}

/* Thermal factors that are off by e move the amplitude by e times the sum of o |f| at most, and
   so I by 2 e (sqrt(n) + 1) max(I, self), where n atoms scatter together. */
static double error_gain(const sorting *self) {
    const structure *atoms = self->source->atoms;
    double together = 0;
    for (size_t i = 0; i < atoms->count; i++)
        together += copies_of(self, i);
    if (self->request->periodic != PERIODIC_OFF) {
        const double cutoff = fmax(request_cutoff(self->request, PASS_PATTERN),
                                   request_cutoff(self->request, PASS_PDF));
        together *= 1 + 4 * M_PI / 3 * pow(cutoff, 3) / cell_volume(&atoms->cell);
    }
    return 2 * (sqrt(together) + 1);
}

static debye_status sort_atoms(sorting *self, uint16_t *group_of, sample *made,
                               debye_error *error) {
    const structure *atoms = self->source->atoms;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        const double own = own_variance(self, i);
        if (own < 0)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: atom %zu has B = %g, and thermal.from_file takes no negative B; mend "
                        "it, or give its species a biso",
                        self->source->name, i + 1, atoms->biso[i]);
        least = fmin(least, own);
        most = fmax(most, own);
    }
    self->most_groups = atoms->species_count + GROUPS_THAT_ARE_FEW;
    if (sort_by_variance(self, group_of))
        return DEBYE_OK;
    const double gain = error_gain(self);
    self->basis =
        thermal_basis_make(least, most, self->source->largest_t, self->source->allowed / gain);
    made->error = self->basis.error * gain;
    if (made->error > self->source->allowed)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: its B, from %g to %g, cannot be interpolated within compute.tolerance = "
                    "%g; allow more, or round them to a few values",
                    self->source->name, least * B_PER_U, most * B_PER_U, self->request->tolerance);
    self->most_groups = 2 * atoms->species_count;
    (void)sort_by_variance(self, group_of);
    return DEBYE_OK;
}

static debye_status make_groups(sorting *self, pool *memory, sample *made, debye_error *error) {
    const structure *atoms = self->source->atoms;
    const bool by_atom = has_own_variances(atoms, self->request);
    self->most_groups = 2 * atoms->species_count + GROUPS_THAT_ARE_FEW;
    self->group = POOL_ARRAY(memory, sample_component, (size_t)self->most_groups);
    if (!self->group)
        return OUT_OF_MEMORY(error);
    /* In the roster's order, so that frames which list their atoms in different orders are alike.
     */
    uint16_t of_species[MOST_SPECIES] = {0};
    bool as_in_file = true;
    for (int number = 0; number < (int)self->roster->count; number++) {
        for (int i = 0; i < atoms->species_count; i++) {
            if (self->source->species[i] != number)
                continue;
            of_species[i] = (uint16_t)find_group(self, (sample_component){number, NAN});
            as_in_file &= of_species[i] == i;
        }
    }
    made->points.group = self->group_count > 1 ? atoms->species_of : NULL;
    if (!by_atom && (self->group_count == 1 || as_in_file))
        return DEBYE_OK;
    uint16_t *group_of = POOL_ARRAY(memory, uint16_t, atoms->count);
    if (!group_of)
        return OUT_OF_MEMORY(error);
    made->points.group = group_of;
    for (size_t i = 0; i < atoms->count; i++)
        group_of[i] = of_species[atoms->species_of[i]];
    return by_atom ? sort_atoms(self, group_of, made, error) : DEBYE_OK;
}

static debye_status make_weights(const sorting *self, pool *memory, sum_points *points,
                                 debye_error *error) {
    const structure *atoms = self->source->atoms;
    bool as_in_file = self->basis.count == 0;
    for (int group = 0; group < self->group_count; group++)
        as_in_file &= self->roster->entry[self->group[group].species].scatterer->occupancy == 1;
    points->weight = atoms->has_occupancy ? atoms->occupancy : NULL;
    if (as_in_file)
        return DEBYE_OK;
    const size_t channels = (size_t)points->channels;
    double *weight = POOL_ARRAY(memory, double, atoms->count *channels);
    if (!weight)
        return OUT_OF_MEMORY(error);
    points->weight = weight;
    for (size_t i = 0; i < atoms->count; i++, weight += channels) {
        const double own = own_variance(self, i);
        weight[0] = 1;
        if (self->basis.count && !isnan(own))
            thermal_basis_weights(&self->basis, own, weight);
        for (size_t c = 0; c < channels; c++)
            weight[c] *= occupancy_of(self, i);
    }
    return DEBYE_OK;
}

static bool is_layer(const sample *made, const species_roster *roster, size_t group) {
    const sample_component *first = &made->component[group * (size_t)made->points.channels];
    return roster->entry[first->species].scatterer->is_weighted;
}

void sample_add_up(sample *made, const species_roster *roster, const double *copies) {
    static const double unit = 1;
    const sum_points *points = &made->points;
    const size_t groups = (size_t)points->groups, channels = (size_t)points->channels;
    const size_t weights = points->weight ? channels : 1;
    memset(made->occupied, 0, groups * sizeof *made->occupied);
    memset(made->overlap, 0, groups * channels * channels * sizeof *made->overlap);
    for (size_t i = 0; i < points->count; i++) {
        const size_t group = points->group ? points->group[i] : 0;
        const double *weight = points->weight ? &points->weight[i * channels] : &unit;
        const double times = copies ? copies[i] : 1;
        double *overlap = &made->overlap[group * channels * channels], occupancy = 0;
        for (size_t c = 0; c < weights; c++) {
            occupancy += weight[c];
            for (size_t d = 0; d < weights; d++)
                overlap[c * channels + d] += times * weight[c] * weight[d];
        }
        made->occupied[group] +=
            times * occupancy * (is_layer(made, roster, group) ? occupancy : 1);
    }
    made->total = 0;
    for (size_t group = 0; group < groups; group++)
        made->total += is_layer(made, roster, group) ? 0 : made->occupied[group];
}

static debye_status make_totals(const sorting *self, pool *memory, sample *made,
                                debye_error *error) {
    const sum_points *points = &made->points;
    const size_t groups = (size_t)points->groups, channels = (size_t)points->channels;
    made->component_count = groups * channels;
    made->component = POOL_ARRAY(memory, sample_component, groups * channels);
    made->occupied = POOL_ARRAY(memory, double, groups);
    made->overlap = POOL_ARRAY(memory, double, groups *channels *channels);
    if (!made->component || !made->occupied || !made->overlap)
        return OUT_OF_MEMORY(error);
    for (size_t a = 0; a < groups * channels; a++) {
        made->component[a] = self->group[a / channels];
        if (self->basis.count && !isnan(made->component[a].variance))
            made->component[a].variance = self->basis.variance[a % channels];
    }
    sample_add_up(made, self->roster, self->source->copies);
    return DEBYE_OK;
}

debye_status sample_make(const sample_source *source, const curve_request *request,
                         const species_roster *roster, pool *memory, sample *made,
                         debye_error *error) {
    const structure *atoms = source->atoms;
    sorting self = {.source = source, .request = request, .roster = roster};
    *made =
        (sample){.points = {.count = atoms->count, .xyz = atoms->xyz}, .lattice = source->lattice};
    if (request->periodic != PERIODIC_OFF)
        made->cell = atoms->cell;
    TRY(make_groups(&self, memory, made, error));
    made->points.groups = self.group_count;
    made->points.channels = self.basis.count ? self.basis.count : 1;
    TRY(make_weights(&self, memory, &made->points, error));
    TRY(make_totals(&self, memory, made, error));
    return alternatives_list(atoms, memory, &made->points.excluded, &made->points.excluded_count,
                             error);
}

sample_extent sample_measure(const structure *atoms, const curve_request *request) {
    sample_extent extent = {0};
    for (size_t i = 0; has_own_variances(atoms, request) && i < atoms->count; i++)
        extent.variance = fmax(extent.variance, atoms->biso[i] / B_PER_U);
    if (request->periodic != PERIODIC_OFF)
        return extent;
    double centre[3] = {0}, farthest = 0;
    for (size_t i = 0; i < atoms->count; i++)
        for (size_t k = 0; k < 3; k++)
            centre[k] += atoms->xyz[3 * i + k];
    for (size_t k = 0; k < 3; k++)
        centre[k] /= (double)atoms->count;
    for (const double *at = atoms->xyz; at < atoms->xyz + 3 * atoms->count; at += 3) {
        const double offset[3] = {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]};
        farthest = dot(offset, offset) > farthest ? dot(offset, offset) : farthest;
    }
    extent.diameter = 2 * sqrt(farthest);
    return extent;
}

double sample_variance(const sample *made, size_t component, const species_roster *roster,
                       const curve_parameters *parameters) {
    const sample_component *own = &made->component[component];
    if (!isnan(own->variance))
        return own->variance;
    double biso = parameters->species_biso ? parameters->species_biso[own->species] : NAN;
    if (isnan(biso))
        biso = roster->entry[own->species].scatterer->biso;
    return (isnan(biso) ? parameters->biso : biso) / B_PER_U;
}

bool samples_are_alike(const sample *first, const sample *second) {
    const size_t groups = (size_t)first->points.groups, channels = (size_t)first->points.channels;
    bool alike = first->points.groups == second->points.groups &&
                 first->points.channels == second->points.channels;
    for (size_t a = 0; alike && a < first->component_count; a++)
        alike = is_same(first->component[a], second->component[a]);
    for (size_t group = 0; alike && group < groups; group++)
        alike = first->occupied[group] == second->occupied[group];
    for (size_t k = 0; alike && k < groups * channels * channels; k++)
        alike = first->overlap[k] == second->overlap[k];
    return alike;
}

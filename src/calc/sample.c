/* Sorts atoms into groups and gives them weights. The atoms of a species are one group unless the
   file gives them different B: a few values then become groups, and many stay each atom's own. */
#include "calc/sample.h"

#include <math.h>

#include "base/error.h"
#include "structure/alternatives.h"

/* A group costs rows of results, and own variances cost several times as much for each pair. */
enum { GROUPS_THAT_ARE_FEW = 48 };

typedef struct {
    const sample_source *source;
    const model_view *view;
    const species_table *species;
    bool keeps_own;          /* variances, which then count as 0 in the groups */
    sample_component *group; /* [most_groups] */
    int group_count, most_groups;
} sorting;

static const scatterer *scatterer_of(const sorting *self, size_t atom) {
    return self->species->entry[self->source->species[self->source->atoms->species_of[atom]]]
        .scatterer;
}

static double occupancy_of(const sorting *self, size_t atom) {
    return structure_occupancy(self->source->atoms, atom) * scatterer_of(self, atom)->occupancy *
           shell_sign(self->source->shell, atom);
}

static double copies_of(const sorting *self, size_t atom) {
    return self->source->copies ? self->source->copies[atom] : 1;
}

static bool has_own_variances(const structure *atoms, const model_view *view) {
    return (view->phase->takes_b || view->phase->crystal.sets_b) && atoms->has_biso;
}

double atom_variance(const model_view *view, const structure *atoms, size_t atom,
                     const scatterer *species) {
    const bool own = (atoms->has_detail && atoms->detail[atom].has_set_b) ||
                     (view->phase->takes_b && isnan(species->biso));
    return own && atoms->has_biso ? atoms->biso[atom] / B_PER_U : NAN;
}

static bool takes_shell_b(const sorting *self, size_t atom) {
    return self->view->phase->particle.shell.has_own_b && shell_has(self->source->shell, atom);
}

static double own_variance(const sorting *self, size_t atom) {
    return takes_shell_b(self, atom)
               ? NAN
               : atom_variance(self->view, self->source->atoms, atom, scatterer_of(self, atom));
}

static bool is_same(sample_component a, sample_component b) {
    return a.species == b.species && a.takes_shell_b == b.takes_shell_b &&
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
                                                self->keeps_own && !isnan(own) ? 0 : own,
                                                takes_shell_b(self, i)});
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
    if (view_is_periodic(self->view)) {
        const double cutoff =
            fmax(fmax(view_cutoff(self->view, PASS_PATTERN), self->source->cutoff),
                 view_cutoff(self->view, PASS_PDF));
        together *= 1 + 4 * M_PI / 3 * pow(cutoff, 3) / cell_volume(&atoms->cell);
    }
    return 2 * (sqrt(together) + 1);
}

/* The pairs of groups must not take longer than the atoms' own variances would. Widths make each
   pair of groups four times as slow. But what interpolates, or is on a lattice, would turn own
   variances into eight or more groups a species. */
static int count_spare_groups(const sorting *self) {
    enum { LEAST_SPARE_GROUPS = 8, ATOMS_FOR_ALL_GROUPS = 50000 };
    const sample_source *source = self->source;
    if (source->interpolates || source->lattice || source->atoms->count >= ATOMS_FOR_ALL_GROUPS)
        return GROUPS_THAT_ARE_FEW;
    const double affordable =
        sqrt((double)source->atoms->count) / (view_has_widths(self->view) ? 10 : 5);
    return (int)fmax(affordable, LEAST_SPARE_GROUPS);
}

static debye_status sort_atoms(sorting *self, uint16_t *group_of, pool *memory, sample *made,
                               debye_error *error) {
    const structure *atoms = self->source->atoms;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        const double own = own_variance(self, i);
        if (own < 0)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: atom %zu has B = %g, but thermal.from_file does not accept a negative "
                        "B; correct it, or set biso for its species",
                        self->source->name, i + 1, atoms->biso[i]);
        least = fmin(least, own);
        most = fmax(most, own);
    }
    self->most_groups = atoms->species_count + count_spare_groups(self);
    if (sort_by_variance(self, group_of))
        return DEBYE_OK;
    double *own = POOL_ARRAY(memory, double, atoms->count);
    if (!own)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < atoms->count; i++)
        own[i] = fmax(own_variance(self, i), 0);
    const double gain = error_gain(self);
    const double allowed =
        self->source->allowed * (self->view->solvent.is_there ? LEAST_WET_SHARE : 1);
    const variance_basis basis =
        variance_basis_make(least, most, self->source->largest_t, allowed / gain);
    made->variances = (sum_variances){own, 1, basis, basis.error * gain};
    self->keeps_own = true;
    self->most_groups = 3 * atoms->species_count;
    (void)sort_by_variance(self, group_of);
    return DEBYE_OK;
}

static debye_status make_groups(sorting *self, pool *memory, sample *made, debye_error *error) {
    const structure *atoms = self->source->atoms;
    const bool by_atom =
        (has_own_variances(atoms, self->view) && !self->view->phase->crystal.has_own_sum) ||
        self->view->phase->particle.shell.has_own_b;
    self->most_groups = 3 * atoms->species_count + GROUPS_THAT_ARE_FEW;
    self->group = POOL_ARRAY(memory, sample_component, (size_t)self->most_groups);
    if (!self->group)
        return OUT_OF_MEMORY(error);
    /* In the species table's order, so that frames which list their atoms in different orders are
     * alike.
     */
    uint16_t of_species[MOST_SPECIES] = {0};
    bool as_in_file = true;
    for (int number = 0; number < (int)self->species->count; number++) {
        for (int i = 0; i < atoms->species_count; i++) {
            if (self->source->species[i] != number)
                continue;
            of_species[i] = (uint16_t)find_group(self, (sample_component){number, NAN, false});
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
    return by_atom ? sort_atoms(self, group_of, memory, made, error) : DEBYE_OK;
}

static debye_status make_weights(const sorting *self, pool *memory, sum_points *points,
                                 debye_error *error) {
    const structure *atoms = self->source->atoms;
    bool as_in_file = self->source->shell->excluded_count == 0;
    for (int group = 0; group < self->group_count; group++)
        as_in_file &= self->species->entry[self->group[group].species].scatterer->occupancy == 1;
    points->weight = atoms->has_occupancy ? atoms->occupancy : NULL;
    if (as_in_file)
        return DEBYE_OK;
    double *weight = POOL_ARRAY(memory, double, atoms->count);
    if (!weight)
        return OUT_OF_MEMORY(error);
    points->weight = weight;
    for (size_t i = 0; i < atoms->count; i++)
        weight[i] = occupancy_of(self, i);
    return DEBYE_OK;
}

static bool is_layer(const sample *made, const species_table *species, size_t group) {
    return species->entry[made->component[group].species].scatterer->is_weighted;
}

void sample_add_up(sample *made, const species_table *species, const double *copies) {
    const sum_points *points = &made->points;
    const size_t groups = (size_t)points->groups;
    memset(made->occupied, 0, groups * sizeof *made->occupied);
    memset(made->overlap, 0, groups * sizeof *made->overlap);
    /* The sum below waits for each addition, which takes 4 ms for a million atoms. */
    const bool is_plain = !points->group && !points->weight && !copies;
    if (is_plain && groups > 0)
        made->overlap[0] = made->occupied[0] = (double)points->count;
    for (size_t i = 0; !is_plain && i < points->count; i++) {
        const size_t group = points->group ? points->group[i] : 0;
        const double occupancy = points->weight ? points->weight[i] : 1;
        const double times = copies ? copies[i] : 1;
        made->overlap[group] += times * occupancy * occupancy;
        made->occupied[group] +=
            times * occupancy * (is_layer(made, species, group) ? occupancy : 1);
    }
    made->total = 0;
    for (size_t group = 0; group < groups; group++)
        made->total += is_layer(made, species, group) ? 0 : made->occupied[group];
}

static debye_status make_totals(const sorting *self, pool *memory, sample *made,
                                debye_error *error) {
    made->component_count = (size_t)self->group_count;
    made->component = self->group;
    made->occupied = POOL_ARRAY(memory, double, made->component_count);
    made->overlap = POOL_ARRAY(memory, double, made->component_count);
    if (!made->occupied || !made->overlap)
        return OUT_OF_MEMORY(error);
    sample_add_up(made, self->species, self->source->copies);
    return DEBYE_OK;
}

/* The alternatives, and what a shell has at one place. */
static debye_status exclude_pairs(const sample_source *source, pool *memory, sum_points *points,
                                  debye_error *error) {
    const particle_shell *shell = source->shell;
    TRY(alternatives_list(source->atoms, memory, &points->excluded, &points->excluded_count,
                          error));
    if (shell->excluded_count == 0)
        return DEBYE_OK;
    size_t *all = POOL_ARRAY(memory, size_t, 2 * (points->excluded_count + shell->excluded_count));
    if (!all)
        return OUT_OF_MEMORY(error);
    memcpy(all, shell->excluded, 2 * shell->excluded_count * sizeof *all);
    memcpy(&all[2 * shell->excluded_count], points->excluded,
           2 * points->excluded_count * sizeof *all);
    points->excluded = all;
    points->excluded_count += shell->excluded_count;
    return DEBYE_OK;
}

debye_status sample_make(const sample_source *source, const model_view *view,
                         const species_table *species, pool *memory, sample *made,
                         debye_error *error) {
    const structure *atoms = source->atoms;
    sorting self = {.source = source, .view = view, .species = species};
    *made = (sample){.points = {.count = atoms->count, .xyz = atoms->xyz},
                     .lattice = source->lattice,
                     .cutoff = source->cutoff};
    if (view_is_periodic(view))
        made->cell = atoms->cell;
    TRY(make_groups(&self, memory, made, error));
    made->points.groups = self.group_count;
    made->points.channels = 1;
    TRY(make_weights(&self, memory, &made->points, error));
    TRY(make_totals(&self, memory, made, error));
    return exclude_pairs(source, memory, &made->points, error);
}

sample_extent sample_measure(const structure *atoms, const model_view *view) {
    sample_extent extent = {.variance = view->value[PARAM_SHELL_BISO] / B_PER_U};
    for (size_t i = 0; has_own_variances(atoms, view) && i < atoms->count; i++)
        extent.variance = fmax(extent.variance, atoms->biso[i] / B_PER_U);
    /* All of an anisotropic U may lie along one direction. */
    extent.variance *= view->phase->crystal.has_own_sum ? 3 : 1;
    if (view_is_periodic(view))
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

static bool are_same(const void *first, const void *second, size_t count, size_t size) {
    return first && second ? memcmp(first, second, count * size) == 0 : first == second;
}

static bool have_same_variances(const sample *first, const sample *second) {
    const sum_variances *a = &first->variances, *b = &second->variances;
    const size_t count = first->points.count;
    if (!a->own || !b->own)
        return a->own == b->own;
    return count == second->points.count && are_same(a->own, b->own, count, sizeof(double)) &&
           are_same(first->points.weight, second->points.weight, count, sizeof(double)) &&
           are_same(first->points.group, second->points.group, count, sizeof(uint16_t)) &&
           are_same(a->basis.variance, b->basis.variance, MOST_VARIANCE_NODES, sizeof(double));
}

bool samples_are_alike(const model_view *view, const sample *first, const sample *second) {
    /* A disordered box has its own Z, and its own cutoff for G. */
    const bool by_cell =
        view->phase->periodic == PERIODIC_DISORDERED && request_needs_q(&view->request);
    bool alike = !sample_has_faults(first) && first->component_count == second->component_count &&
                 (!by_cell || cells_are_same(&first->cell, &second->cell));
    for (size_t a = 0; alike && a < first->component_count; a++)
        alike = is_same(first->component[a], second->component[a]) &&
                first->occupied[a] == second->occupied[a] &&
                first->overlap[a] == second->overlap[a];
    return alike && have_same_variances(first, second);
}

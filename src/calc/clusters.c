/* Lists the motifs by their counts, and the spheres by the steps at which they gain atoms. */
#include "calc/clusters.h"

#include "base/error.h"
#include "calc/particles.h"
#include "structure/particle_cell.h"
#include "structure/particle_motif.h"

/* A decahedron has no more atoms along its axis than this many times the columns across it. */
enum { LONGEST_DECAHEDRON = 4 };

static const int middle_layer[] = {0};

typedef struct {
    const model_view *view;
    const structure *crystal;
    cluster_range range;
    particle_recipe plain; /* what all the clusters have in common */
    structure primitive;
    unit_cell cube;
    bool is_fcc;
    pool *memory;
    cluster_list *list;
} finder;

model_view cluster_view(const model_view *view, const particle_recipe *cluster, phase *own) {
    model_view made = *view;
    *own = *view->phase;
    own->particle = *cluster;
    made.phase = own;
    return made;
}

static bool is_wanted(const finder *self, shape_kind shape) {
    return self->range.shapes >> shape & 1;
}

/* Many small spheres are octahedra. */
static bool is_known(const finder *self, const particle_cluster *sphere) {
    for (const particle_cluster *other = self->list->of; other < self->list->of + self->list->count;
         other++)
        if (other->recipe.shape == SHAPE_OCTAHEDRON && other->atoms == sphere->atoms &&
            other->recipe.stack.twin_count == sphere->recipe.stack.twin_count &&
            fabs(other->gyration_radius - sphere->gyration_radius) < 1e-9)
            return true;
    return false;
}

static debye_status add(finder *self, const particle_cluster *cluster, debye_error *error) {
    cluster_list *list = self->list;
    if (cluster->atoms < self->range.least || cluster->atoms > self->range.most ||
        (cluster->recipe.shape == SHAPE_SPHERE && list->count > 0 && is_known(self, cluster)))
        return DEBYE_OK;
    if (list->count == MOST_CLUSTERS)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sparticle.atoms gives more than %d clusters; narrow its range, or list fewer shapes",
            self->plain.size_where, MOST_CLUSTERS);
    if (!POOL_GROW(self->memory, list->of, list->count, list->capacity))
        return OUT_OF_MEMORY(error);
    list->of[list->count++] = *cluster;
    return DEBYE_OK;
}

/* Leaves the set empty where the crystal cannot be twinned. */
static debye_status cut(const finder *self, const particle_recipe *recipe, particle_set *set,
                        debye_error *error) {
    phase own;
    const model_view view = cluster_view(self->view, recipe, &own);
    const size_distribution sizes = particles_sizes(&view);
    const debye_status status =
        particles_cut(&view, self->crystal, &sizes, sum_memory_given(), set, error);
    if (status != DEBYE_BAD_INPUT || recipe->stack.twin_count == 0)
        return status;
    particles_release(set);
    return DEBYE_OK;
}

static void measure(const finder *self, const particle *crystal, const cell_runs *runs,
                    particle_cluster *cluster) {
    cluster->atoms =
        particle_count(crystal, runs) / (self->is_fcc ? (double)self->primitive.count : 1);
    cluster->gyration_radius = cluster->atoms > 0 ? particle_gyration_radius(crystal, runs) : 0;
}

/* ---- Motifs ---- */

static debye_status add_motif(finder *self, motif chosen, size_t twins, debye_error *error) {
    particle_cluster cluster = {.recipe = self->plain, .atoms = motif_atoms(&chosen)};
    recipe_set_motif(&cluster.recipe, chosen);
    cluster.recipe.stack.twin_count = twins;
    if (chosen.kind != MOTIF_OCTAHEDRON)
        return add(self, &cluster, error);
    particle_set set = {0};
    const debye_status status = cut(self, &cluster.recipe, &set, error);
    cluster.atoms = 0;
    if (status == DEBYE_OK && set.copies)
        measure(self, &set.crystal, &set.typical, &cluster);
    particles_release(&set);
    TRY(status);
    return add(self, &cluster, error);
}

static double atoms_of(motif_kind kind, int first, int second, int third) {
    return motif_atoms(&(motif){kind, {first, second, third}});
}

static debye_status add_decahedra(finder *self, debye_error *error) {
    const motif_kind kind = MOTIF_DECAHEDRON;
    for (int r = 0; atoms_of(kind, 1, 1, r) <= self->range.most; r++)
        for (int p = 1; atoms_of(kind, p, 1, r) <= self->range.most; p++)
            for (int q = 1; p + q + 2 * r - 1 <= LONGEST_DECAHEDRON * (2 * (p + r) - 1); q++)
                TRY(add_motif(self, (motif){kind, {p, q, r}}, 0, error));
    return DEBYE_OK;
}

static debye_status add_icosahedra(finder *self, debye_error *error) {
    for (int shells = 1; atoms_of(MOTIF_ICOSAHEDRON, shells, 0, 0) <= self->range.most; shells++)
        TRY(add_motif(self, (motif){MOTIF_ICOSAHEDRON, {shells}}, 0, error));
    return DEBYE_OK;
}

/* A twin changes the atoms by less than a factor of 2. No cut takes more than half of them. */
static debye_status add_octahedra(finder *self, size_t twins, debye_error *error) {
    const motif_kind kind = MOTIF_OCTAHEDRON;
    for (int edge = 1; atoms_of(kind, edge, 0, 0) <= 4 * self->range.most; edge++)
        for (int layers = 0; 2 * layers < edge; layers++)
            if (2 * atoms_of(kind, edge, layers, 0) >= self->range.least &&
                atoms_of(kind, edge, layers, 0) <= 2 * self->range.most)
                TRY(add_motif(self, (motif){kind, {edge, layers}}, twins, error));
    return DEBYE_OK;
}

/* ---- Spheres ---- */

static debye_status measure_sphere(const finder *self, const particle *crystal, double diameter,
                                   particle_cluster *cluster, debye_error *error) {
    pool memory = {0};
    cell_runs runs;
    const debye_status status = particle_cut(crystal, diameter, &memory, &runs, error);
    cluster->recipe.size[0] = diameter;
    if (status == DEBYE_OK)
        measure(self, crystal, &runs, cluster);
    pool_release(&memory);
    return status;
}

/* A number with few digits in the middle half of a range. */
static double round_within(const double ends[2]) {
    const double scale = pow(10, ceil(-log10((ends[1] - ends[0]) / 2)));
    return rint((ends[0] + ends[1]) / 2 * scale) / scale;
}

static debye_status walk_spheres(finder *self, const particle *crystal, particle_cluster *cluster,
                                 debye_error *error) {
    double ends[2] = {0, cluster->recipe.size[0]};
    do {
        ends[1] *= 0.9;
        TRY(measure_sphere(self, crystal, ends[1], cluster, error));
    } while (cluster->atoms >= self->range.least && ends[1] > 0.1);
    while (cluster->atoms <= self->range.most) {
        TRY(particle_step(crystal, ends[1], ends, error));
        TRY(measure_sphere(self, crystal, round_within(ends), cluster, error));
        TRY(add(self, cluster, error));
    }
    return DEBYE_OK;
}

static debye_status add_spheres_about(finder *self, const double centre[3], size_t twins,
                                      debye_error *error) {
    const structure *cell = &self->primitive;
    const unit_cell across = cell_reciprocal(&self->crystal->cell);
    particle_cluster cluster = {.recipe = self->plain};
    cluster.recipe.shape = SHAPE_SPHERE;
    cluster.recipe.stack.twin_count = twins;
    cluster.recipe.size[0] =
        2 * cbrt(self->range.least * cell_volume(&cell->cell) / (double)cell->count) +
        cbrt(cell_volume(&cell->cell));
    for (int k = 0; k < 3; k++) {
        const double fraction = rint(1e12 * dot(across.edge[k], centre)) / 1e12;
        cluster.recipe.centre[k] = fraction - floor(fraction);
    }
    particle_set set = {0};
    debye_status status = cut(self, &cluster.recipe, &set, error);
    if (status == DEBYE_OK && set.copies)
        status = walk_spheres(self, &set.crystal, &cluster, error);
    particles_release(&set);
    return status;
}

/* They stand on the first atom of each species or, in fcc, on an atom and in both kinds of hole. A
   twin passes through the centre, and so needs that to be an atom. */
static debye_status add_spheres(finder *self, size_t twins, debye_error *error) {
    static const double holes[2][3] = {{0.5, 0, 0}, {0.25, 0.25, 0.25}};
    const structure *cell = &self->primitive;
    bool has_served[MOST_SPECIES] = {0};
    for (size_t atom = 0; atom < (self->is_fcc ? 1 : cell->count); atom++) {
        if (!has_served[cell->species_of[atom]])
            TRY(add_spheres_about(self, &cell->xyz[3 * atom], twins, error));
        has_served[cell->species_of[atom]] = true;
    }
    for (int hole = 0; self->is_fcc && twins == 0 && hole < 2; hole++) {
        double centre[3] = {cell->xyz[0], cell->xyz[1], cell->xyz[2]};
        cell_add(&self->cube, holes[hole], centre);
        TRY(add_spheres_about(self, centre, 0, error));
    }
    return DEBYE_OK;
}

/* Cutting the smallest of each shape refuses a crystal that cannot have it. */
static debye_status check_shapes(const finder *self, debye_error *error) {
    for (shape_kind shape = 0; shape <= SHAPE_OCTAHEDRON; shape++) {
        particle_recipe recipe = self->plain;
        recipe.shape = SHAPE_SPHERE;
        recipe.size[0] = 2 * cbrt(fabs(cell_volume(&self->crystal->cell)));
        if (shape_is_motif(shape))
            recipe_set_motif(&recipe, motif_member((motif_kind)(shape - SHAPE_DECAHEDRON), 1));
        particle_set set = {0};
        const debye_status status =
            is_wanted(self, shape) ? cut(self, &recipe, &set, error) : DEBYE_OK;
        particles_release(&set);
        TRY(status);
    }
    return DEBYE_OK;
}

static debye_status add_all(finder *self, debye_error *error) {
    TRY(check_shapes(self, error));
    TRY(cell_make_primitive(self->crystal, &self->primitive, error));
    self->is_fcc = cell_find_fcc_cube(&self->primitive, &self->cube, NULL) == DEBYE_OK;
    if (is_wanted(self, SHAPE_DECAHEDRON))
        TRY(add_decahedra(self, error));
    if (is_wanted(self, SHAPE_ICOSAHEDRON))
        TRY(add_icosahedra(self, error));
    for (size_t twins = 0; twins < 2; twins++) {
        if (is_wanted(self, SHAPE_OCTAHEDRON))
            TRY(add_octahedra(self, twins, error));
        if (is_wanted(self, SHAPE_SPHERE))
            TRY(add_spheres(self, twins, error));
    }
    return self->list->count > 0
               ? DEBYE_OK
               : FAIL(error, DEBYE_BAD_INPUT,
                      "%sno cluster of these shapes has %.0f to %.0f atoms; widen particle.atoms",
                      self->plain.size_where, self->range.least, self->range.most);
}

debye_status clusters_find(const model_view *view, const structure *crystal, pool *memory,
                           cluster_list *list, debye_error *error) {
    const particle_recipe *asked = &view->phase->particle;
    if (view->phase->faults.is_averaged)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sthe clusters of particle.atoms have no stacking faults; remove the faults "
                    "from fit.free",
                    asked->size_where);
    finder self = {view, crystal, asked->clusters, *asked, .memory = memory, .list = list};
    self.plain.clusters.shapes = 0;
    self.plain.motif = (motif){0};
    self.plain.stack = (stack_sequence){.twins = middle_layer};
    self.plain.twins_where = asked->size_where;
    self.primitive.most_bytes = crystal->most_bytes;
    const debye_status status = add_all(&self, error);
    structure_release(&self.primitive);
    return status;
}

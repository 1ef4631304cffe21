/* The builder of motifs, with the sizes of their families. */
#include "structure/particle_motif.h"

#include <math.h>

#include "base/error.h"
#include "structure/particle_builder.h"
#include "structure/particle_cell.h"

/* Lengths that differ by less than this share are equal, as a file rounds its cell. */
static const double same_length = 1e-4;
/* A member with less than this share of the particles goes with the next. */
static const double least_share = 1e-7;
/* Faces this far towards the next layers give a shape the volume of its atoms, and pass through no
   site of another stacking. */
static const double almost_halfway = 0.499;

typedef struct {
    motif wanted;
    unit_cell cube; /* before any strain, as is the volume that diameters refer to */
} motif_recipe;

/* ---- The crystal ---- */

/* Only fcc has twelve neighbours at the distance of the densest packing. */
static bool find_cube(unit_cell lattice, unit_cell *cube) {
    const double bond = cbrt(M_SQRT2 * cell_volume(&lattice));
    int neighbours = 0, edges = 0;
    cell_shorten(&lattice, cell_plain_length, NULL);
    for (int n = 0; n < 125 / 2; n++) {
        const int steps[3] = {2 - n / 25, 2 - n / 5 % 5, 2 - n % 5};
        double vector[3] = {0};
        cell_add(&lattice, (const double[]){steps[0], steps[1], steps[2]}, vector);
        const double length = sqrt(dot(vector, vector)) / bond;
        neighbours += fabs(length - 1) < same_length ? 2 : 0;
        if (fabs(length / M_SQRT2 - 1) < same_length && edges < 3)
            memcpy(cube->edge[edges++], vector, sizeof vector);
    }
    return neighbours == 12 && edges == 3;
}

debye_status cell_find_fcc_cube(const structure *primitive, unit_cell *cube, debye_error *error) {
    for (size_t i = 3; i < 3 * primitive->count; i++)
        if (fabs(primitive->xyz[i] - primitive->xyz[i % 3]) > SURFACE_MARGIN)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "its primitive cell has %zu atoms, and not one site", primitive->count);
    *cube = primitive->cell;
    return find_cube(primitive->cell, cube)
               ? DEBYE_OK
               : FAIL(error, DEBYE_BAD_INPUT,
                      "an atom does not have 12 neighbours at the same distance");
}

static double diameter_of(const motif_recipe *recipe, double atoms) {
    return cbrt(1.5 / M_PI * atoms * cell_volume(&recipe->cube));
}

static int number_at(const motif_recipe *recipe, double diameter) {
    return motif_nearest(recipe->wanted.kind, pow(diameter / diameter_of(recipe, 1), 3));
}

static motif motif_at(const motif_recipe *recipe, double diameter) {
    return recipe->wanted.counts[0] > 0
               ? recipe->wanted
               : motif_member(recipe->wanted.kind, number_at(recipe, diameter));
}

/* ---- Octahedra ---- */

/* In halves of the cube's edge, the atoms have |x| + |y| + |z| < edge, and each of those below
   edge - cut. The faces are `slack` of the way to the next layers, and the middle is `shift` of
   them along x. `*diameter` is the one at which the shape has this size. */
static debye_status shape_octahedron(const unit_cell *cube, const int counts[3], double slack,
                                     double shift, pool *memory, particle_shape *shape,
                                     double *diameter, debye_error *error) {
    const unit_cell reciprocal = cell_reciprocal(cube);
    crystal_plane planes[14] = {0};
    for (int n = 0; n < 14; n++) {
        double *hkl = planes[n].hkl, across[3] = {0};
        for (int k = 0; k < 3; k++)
            hkl[k] = n < 8 ? 1 - 2 * (n >> k & 1) : (k == (n - 8) / 2) * (1 - 2 * (n & 1));
        cell_add(&reciprocal, hkl, across);
        const double halves =
            counts[0] - 1 + (n < 8 ? 2 * slack : slack - counts[1]) + shift * hkl[0];
        planes[n].distance = halves / 2 / sqrt(dot(across, across));
    }
    *diameter = 2 * planes->distance;
    return shape_facets(cube, planes, 14, &IDENTITY_SYMOP, 1, memory, shape, error);
}

/* An even edge has its middle in an octahedral hole. The members of a family share an atom. */
static debye_status cut_octahedron(const particle *self, const motif *chosen, pool *memory,
                                   cell_runs *cut, debye_error *error) {
    const motif_recipe *recipe = self->recipe;
    particle plain = *self;
    double diameter = 0;
    TRY(shape_octahedron(&recipe->cube, chosen->counts, almost_halfway, chosen->counts[0] % 2 == 0,
                         memory, &plain.shape, &diameter, error));
    plain.shape.is_strained = self->shape.is_strained;
    plain.shape.strain = self->shape.strain;
    plain.shape.unstrain = self->shape.unstrain;
    return particle_cut_rows(&plain, diameter, memory, cut, error);
}

/* ---- The builder ---- */

static debye_status cut(const particle *self, double diameter, pool *memory, cell_runs *made,
                        debye_error *error) {
    const motif chosen = motif_at(self->recipe, diameter);
    if (chosen.kind == MOTIF_OCTAHEDRON)
        return cut_octahedron(self, &chosen, memory, made, error);
    size_t *counts = POOL_ARRAY(memory, size_t, self->cell.count);
    if (!counts)
        return OUT_OF_MEMORY(error);
    for (size_t atom = 0; atom < self->cell.count; atom++)
        counts[atom] = (size_t)motif_atoms(&chosen);
    double *xyz = NULL;
    TRY(particle_list_open(self, counts, memory, made, &xyz, error));
    for (size_t atom = 0; atom < self->cell.count; atom++)
        motif_place(&chosen, self->cell.cell.edge[2][2], &xyz[3 * made->first[atom]]);
    return DEBYE_OK;
}

static double member_atoms(const motif_recipe *recipe, int number) {
    const motif member = motif_member(recipe->wanted.kind, number);
    return motif_atoms(&member);
}

/* The logarithm of the diameter at which a member gives way to the next. The first is taken to
   begin at half its last diameter. */
static double upper_place(const motif_recipe *recipe, int number) {
    if (number == 0)
        return upper_place(recipe, 1) - M_LN2;
    return log(
        diameter_of(recipe, (member_atoms(recipe, number) + member_atoms(recipe, number + 1)) / 2));
}

static double middle_place(const motif_recipe *recipe, int number) {
    return (upper_place(recipe, number - 1) + upper_place(recipe, number)) / 2;
}

static debye_status step(const particle *self, double diameter, double ends[2],
                         debye_error *error) {
    (void)error;
    const int number = number_at(self->recipe, diameter);
    ends[0] = exp(upper_place(self->recipe, number - 1));
    ends[1] = exp(upper_place(self->recipe, number));
    return DEBYE_OK;
}

static debye_status add_member(const motif_recipe *recipe, int number, double weight,
                               size_grid *grid, debye_error *error) {
    if (!POOL_GROW(&grid->memory, grid->bins, grid->count, grid->capacity))
        return OUT_OF_MEMORY(error);
    grid->bins[grid->count++] = (size_bin){.place = middle_place(recipe, number),
                                           .atoms = member_atoms(recipe, number),
                                           .weight = weight};
    return DEBYE_OK;
}

static debye_status weigh_diameter(const motif_recipe *recipe, double diameter, size_grid *grid,
                                   debye_error *error) {
    int lower = number_at(recipe, diameter);
    lower -= lower > 1 && log(diameter) < middle_place(recipe, lower);
    const double from = middle_place(recipe, lower), to = middle_place(recipe, lower + 1);
    const double part = fmax((log(diameter) - from) / (to - from), 0);
    TRY(add_member(recipe, lower, 1 - part, grid, error));
    return add_member(recipe, lower + 1, part, grid, error);
}

/* The last member stands for all that are larger. The error is what they would add to a Bragg peak,
   which grows as N^4/3, or to the forward peak, as N^2, where the axis has that. */
static debye_status weigh(const particle *self, const size_distribution *sizes, size_grid *grid,
                          double *estimate, debye_error *error) {
    const motif_recipe *recipe = self->recipe;
    grid->count = 0;
    if (sizes->sd == 0)
        return weigh_diameter(recipe, sizes->mean, grid, error);
    const size_law law = size_law_of(sizes);
    const double largest = sizes_largest(sizes);
    const double power = sizes->least_q * largest > 20 ? 4.0 / 3 : 2;
    const int last = number_at(recipe, largest);
    double left = 1, kept = 0, missed = 0;
    for (int number = 1; number <= last; number++) {
        const double above = number < last ? size_law_above(law, upper_place(recipe, number)) : 0;
        if (left - above < least_share && number < last)
            continue;
        TRY(add_member(recipe, number, left - above, grid, error));
        kept += (left - above) * pow(member_atoms(recipe, number), power);
        left = above;
    }
    for (int number = last; number < 4 * last; number++)
        missed += size_law_above(law, upper_place(recipe, number)) *
                  (pow(member_atoms(recipe, number + 1), power) -
                   pow(member_atoms(recipe, number), power));
    *estimate = missed / kept;
    return DEBYE_OK;
}

static void describe(const particle *self, double diameter, text_buffer *out) {
    const motif chosen = motif_at(self->recipe, diameter);
    text_add(out, ", with counts [");
    motif_add_counts(&chosen, ", ", out);
    text_add(out, "]");
    if (((const motif_recipe *)self->recipe)->wanted.counts[0] == 0)
        text_add(out, " at %.4g A", diameter);
}

static void set_normal(shape_face *face, const double direction[3]) {
    for (int k = 0; k < 3; k++)
        face->normal[k] = direction[k] / sqrt(dot(direction, direction));
}

/* The hull of a decahedron has ten {111} and five {100} faces, and three across each of Marks's
   notches: one along it, and one at each end. */
static void decahedron_normal(int n, double direction[3]) {
    const bool is_notch = n >= 15;
    const int tier = n / 5 % 3 - 1;
    const double angle = 0.4 * M_PI * (n % 5 + (is_notch ? 0 : 0.5));
    direction[0] = cos(angle);
    direction[1] = sin(angle);
    direction[2] = tier * sqrt(3) * cos((is_notch ? 0.4 : 0.2) * M_PI);
}

/* The other two motifs have the eight diagonals, and then the twelve other corners of a
 * dodecahedron or the six axes. */
static size_t faces(const particle *self, shape_face *found) {
    const motif_recipe *recipe = self->recipe;
    const motif_kind kind = recipe->wanted.kind;
    const double golden = (1 + sqrt(5)) / 2;
    const int count = kind == MOTIF_DECAHEDRON ? 30 : kind == MOTIF_ICOSAHEDRON ? 20 : 14;
    for (int n = 0; n < count; n++) {
        double along[3] = {n & 1 ? -1 : 1, n & 2 ? -1 : 1, n & 4 ? -1 : 1}, direction[3] = {0};
        if (kind == MOTIF_DECAHEDRON) {
            decahedron_normal(n, direction);
        } else if (n < 8) {
            memcpy(direction, along, sizeof direction);
        } else if (kind == MOTIF_ICOSAHEDRON) {
            direction[(n / 4 + 1) % 3] = along[0] * golden;
            direction[(n / 4 + 2) % 3] = along[1] / golden;
        } else {
            direction[(n - 8) / 2] = along[0];
        }
        memset(along, 0, sizeof along);
        cell_add(&recipe->cube, direction, along);
        set_normal(&found[n], kind == MOTIF_OCTAHEDRON ? along : direction);
    }
    return (size_t)count;
}

static const particle_builder list_builder = {cut,      weigh, step,
                                              describe, faces, .keeps_rows = false};
static const particle_builder row_builder = {cut, weigh, step, describe, faces, .keeps_rows = true};

bool particle_find_motif(const particle *self, double diameter, motif *found) {
    const particle_builder *builder = self->shell.atom ? self->shell.own_builder : self->builder;
    if (builder != &list_builder && builder != &row_builder)
        return false;
    *found = motif_at(self->recipe, diameter);
    return true;
}

static void scale_shape(particle_shape *shape, double factor) {
    for (size_t n = 0; n < shape->face_count; n++)
        shape->faces[n].distance *= factor;
    for (size_t k = 0; k < 3; k++) {
        shape->semi_axis[k] *= factor;
        for (size_t n = 0; n < shape->corner_count; n++)
            shape->corners[n][k] *= factor;
    }
}

debye_status particle_shape_motif(particle *self, const motif *wanted, double diameter,
                                  bool is_restacked, double centre[3], debye_error *error) {
    motif_recipe *recipe = POOL_ARRAY(&self->memory, motif_recipe, 1);
    if (!recipe)
        return OUT_OF_MEMORY(error);
    recipe->wanted = *wanted;
    TRY(cell_find_fcc_cube(&self->cell, &recipe->cube, error));
    memcpy(centre, self->cell.xyz, sizeof(double[3]));
    const int edge = wanted->counts[0];
    double own = edge > 0 ? diameter_of(recipe, motif_atoms(wanted)) : diameter;
    if (wanted->kind == MOTIF_OCTAHEDRON && edge > 0) {
        cell_add(&recipe->cube, (const double[]){edge % 2 ? 0 : 0.5, 0, 0}, centre);
        TRY(shape_octahedron(&recipe->cube, wanted->counts,
                             edge == 1 || is_restacked ? almost_halfway : 0, 0, &self->memory,
                             &self->shape, &own, error));
    } else {
        shape_ellipsoid((const double[]){1, 1, 1}, &self->shape);
        self->recipe = recipe;
        self->builder = wanted->kind == MOTIF_OCTAHEDRON ? &row_builder : &list_builder;
    }
    scale_shape(&self->shape, own / diameter);
    return DEBYE_OK;
}

debye_status particle_finish_motif(particle *self, debye_error *error) {
    if (self->builder != &list_builder)
        return DEBYE_OK;
    unit_cell cube;
    TRY(cell_find_fcc_cube(&self->cell, &cube, error));
    /* The same lattice with a bond along z, where the sums look for columns. */
    const double bond = cbrt(cell_volume(&cube)) / M_SQRT2;
    const double edge[3][3] = {{bond * sqrt(3) / 2, 0, bond / 2},
                               {bond / sqrt(12), bond * sqrt(2.0 / 3), bond / 2},
                               {0, 0, bond}};
    memcpy(self->cell.cell.edge, edge, sizeof edge);
    return DEBYE_OK;
}

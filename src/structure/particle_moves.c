/* The builder of a particle whose shell or relaxation moves its atoms, and of a motif with a shell.
   It lists the plain particle, and then sorts and moves each atom by the ray from the centre. */
#include <math.h>

#include "base/error.h"
#include "structure/particle_builder.h"
#include "structure/particle_moves.h"
#include "structure/particle_steps.h"

/* In angstrom: how far an atom may move between two nodes of a mean. At q = 25 that changes the
   mean of its wave by 0.07 %. */
static const double unnoticed_move = 0.005;
/* Only a relaxation so shallow that it moves hardly any atom would need less. */
static const double least_smooth_length = 0.005;

typedef struct {
    particle_shape shape;
    double diameter, centre[3];
} surface;

/* A builder's particle has the faces that it names, each through its outermost atom. */
static debye_status find_surface(const particle *plain, double diameter, const cell_runs *list,
                                 pool *memory, surface *found, debye_error *error) {
    *found = (surface){plain->shape, diameter, {0}};
    if (!plain->builder)
        return DEBYE_OK;
    shape_face *faces = POOL_ARRAY(memory, shape_face, MOST_FACES);
    if (!faces)
        return OUT_OF_MEMORY(error);
    *found = (surface){{.face_count = plain->builder->faces(plain, faces), .faces = faces}, 1, {0}};
    const size_t count = list->first[plain->cell.count];
    for (size_t n = 0; n < 3 * count; n++)
        found->centre[n % 3] += list->xyz[n] / (double)count;
    for (shape_face *face = faces; face < faces + found->shape.face_count; face++)
        for (size_t n = 0; n < count; n++)
            face->distance = fmax(face->distance, dot(face->normal, &list->xyz[3 * n]) -
                                                      dot(face->normal, found->centre));
    return DEBYE_OK;
}

static debye_status list_plain(const particle *self, double diameter, pool *memory, cell_runs *list,
                               double **xyz, surface *found, debye_error *error) {
    const particle plain = particle_without_shell(self);
    TRY(particle_cut(&plain, diameter, memory, list, error));
    TRY(particle_list(&plain, list, memory, list, xyz, error));
    return find_surface(&plain, diameter, list, memory, found, error);
}

/* Moves an atom, and says whether it is in the core. A ray that misses the core leaves it at the
   centre. */
static bool move_atom(const surface *within, const surface_form *form, double place[3]) {
    static const double origin[3] = {0};
    double ray[3], whole[2] = {0, INFINITY}, core[2] = {0, INFINITY};
    for (int k = 0; k < 3; k++)
        ray[k] = place[k] - within->centre[k];
    shape_clip_inset(&within->shape, within->diameter, form->thickness, origin, ray, core);
    const double length = shape_length_before_strain(&within->shape, ray);
    double gain = form->expansion * (core[0] <= core[1] ? fmax(1 - core[1], 0) : 1);
    if (form->shift != 0 && length > SURFACE_MARGIN) {
        shape_clip(&within->shape, within->diameter, origin, ray, whole);
        gain += form->shift * exp(-fmax(whole[1] - 1, 0) * length / form->depth) / length;
    }
    for (int k = 0; k < 3; k++)
        place[k] += gain * ray[k];
    return core[0] <= 1 && core[1] >= 1;
}

/* Counts the copies that an atom of the cell has in the list, and writes them if there is somewhere
   to. */
static size_t take_copies(shell_atom atom, const cell_runs *plain, const bool *in_core,
                          double *xyz) {
    size_t count = 0;
    for (size_t n = plain->first[atom.site]; n < plain->first[atom.site + 1]; n++) {
        if (atom.role != ROLE_PLAIN && atom.role != (in_core[n] ? ROLE_CORE : ROLE_SHELL))
            continue;
        if (xyz)
            memcpy(&xyz[3 * count], &plain->xyz[3 * n], sizeof(double[3]));
        count++;
    }
    return count;
}

static debye_status list_atoms(const particle *self, double diameter, pool *scratch, pool *memory,
                               cell_runs *made, debye_error *error) {
    const particle_shell *shell = &self->shell;
    cell_runs plain;
    surface within;
    double *xyz = NULL;
    TRY(list_plain(self, diameter, scratch, &plain, &xyz, &within, error));
    bool *in_core = POOL_ARRAY(scratch, bool, plain.first[shell->site_count]);
    size_t *counts = POOL_ARRAY(scratch, size_t, self->cell.count);
    if (!in_core || !counts)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < plain.first[shell->site_count]; n++)
        in_core[n] = move_atom(&within, &shell->form, &xyz[3 * n]);
    for (size_t atom = 0; atom < self->cell.count; atom++)
        counts[atom] = take_copies(shell->atom[atom], &plain, in_core, NULL);
    TRY(particle_list_open(self, counts, memory, made, &xyz, error));
    for (size_t atom = 0; atom < self->cell.count; atom++)
        (void)take_copies(shell->atom[atom], &plain, in_core, &xyz[3 * made->first[atom]]);
    return DEBYE_OK;
}

static debye_status cut(const particle *self, double diameter, pool *memory, cell_runs *made,
                        debye_error *error) {
    pool scratch = {0};
    const debye_status status = list_atoms(self, diameter, &scratch, memory, made, error);
    pool_release(&scratch);
    return status;
}

debye_status particle_inner_radius(const particle *self, double diameter, double *radius,
                                   debye_error *error) {
    pool scratch = {0};
    surface within = {self->shape, diameter, {0}};
    cell_runs list;
    double *xyz = NULL;
    const debye_status status =
        self->shell.own_builder ? list_plain(self, diameter, &scratch, &list, &xyz, &within, error)
                                : DEBYE_OK;
    if (status == DEBYE_OK)
        *radius = shape_inner_radius(&within.shape, within.diameter);
    pool_release(&scratch);
    return status;
}

debye_status particle_count_entries(const particle *self, double diameter, double *count,
                                    debye_error *error) {
    const bool is_built = self->shell.own_builder;
    pool scratch = {0};
    cell_runs made;
    const debye_status status =
        (is_built ? particle_cut : particle_cut_rows)(self, diameter, &scratch, &made, error);
    *count = 0;
    for (size_t atom = 0; status == DEBYE_OK && atom < self->cell.count; atom++)
        if (!is_built || shell_has(&self->shell, atom))
            *count += cell_runs_count(&made, atom);
    pool_release(&scratch);
    return status;
}

/* The surface moves by about half as much as the diameter. */
double shell_smooth_length(const particle *self) {
    const surface_form *form = &self->shell.form;
    const double rate =
        fabs(form->expansion) + (form->shift != 0 ? fabs(form->shift) / form->depth : 0);
    return rate > 0 ? fmax(2 * unnoticed_move / rate, least_smooth_length) : INFINITY;
}

static debye_status count_at_diameter(const void *context, double diameter, double *atoms,
                                      debye_error *error) {
    return particle_count_entries(context, diameter, atoms, error);
}

static debye_status weigh(const particle *self, const size_distribution *sizes, size_grid *grid,
                          double *estimate, debye_error *error) {
    if (sizes->sd == 0)
        return size_grid_weigh_diameter(grid, self, sizes->mean, error);
    pool_release(&grid->memory);
    *grid = (size_grid){0};
    const step_request request = {size_law_of(sizes), sizes_largest(sizes),
                                  shell_smooth_length(self), 0};
    step_rule rule = {0};
    TRY(steps_weigh((step_counter){count_at_diameter, self, NULL}, &request, &grid->memory, &rule,
                    error));
    grid->bins = POOL_ARRAY(&grid->memory, size_bin, rule.count);
    if (!grid->bins)
        return OUT_OF_MEMORY(error);
    for (const step_node *node = rule.nodes; node < rule.nodes + rule.count; node++)
        grid->bins[grid->count++] =
            (size_bin){.place = log(node->value), .atoms = node->atoms, .weight = node->weight};
    grid->capacity = grid->count;
    *estimate = rule.error;
    return DEBYE_OK;
}

static debye_status weigh_as_built(const particle *self, const size_distribution *sizes,
                                   size_grid *grid, double *estimate, debye_error *error) {
    const particle plain = particle_without_shell(self);
    return particle_weigh(&plain, sizes, grid, estimate, error);
}

static debye_status step_as_built(const particle *self, double diameter, double ends[2],
                                  debye_error *error) {
    const particle plain = particle_without_shell(self);
    return particle_step(&plain, diameter, ends, error);
}

static void describe_as_built(const particle *self, double diameter, text_buffer *out) {
    const particle plain = particle_without_shell(self);
    if (plain.builder->describe)
        plain.builder->describe(&plain, diameter, out);
}

const particle_builder *shell_builder(const particle *self) {
    static const particle_builder of_crystal = {
        .cut = cut, .weigh = weigh, .moves_with_size = true};
    static const particle_builder of_builder = {
        .cut = cut, .weigh = weigh_as_built, .step = step_as_built, .describe = describe_as_built};
    return self->shell.own_builder ? &of_builder : &of_crystal;
}

/* Of the vectors that the rotations of a site carry into each other, only the one that lies
   furthest along a fixed direction is taken. Those fill a cone, which cuts one stretch out of each
   row of the lattice.

   Between isotropic sites a term depends on the distance alone. Where there are many, those within
   one step are gathered into moments, and only the few terms that stand for them are spread. */
#include "sum/crystal/pairs.h"

#include <gsl/gsl_integration.h>
#include <string.h>

#include "base/error.h"
#include "sum/widths.h"

/* The fastest wave turns by 157 radians across a panel of the even density. The rule's error is
   about J_128(157 / 2), which is below rounding. */
enum { PANEL_STEPS = 100, PANEL_NODES = 64 };
/* A vector this near to a face of the cone lies on it, and two points this near coincide. */
static const double on_face = 1e-6, least_distance = 1e-5;
/* Terms are gathered if there are this many in a step. */
static const double least_gathered = 4 * MOMENTS;

static double window_of(const crystal_sum *self, double r) {
    const sum_periodic *periodic = self->job->periodic;
    if (!periodic)
        return 1;
    const double diameter = self->crystal->diameter, taper = self->crystal->taper;
    if (diameter == 0 && periodic->window == SUM_WINDOW_POSITIVE)
        return window_at(SUM_WINDOW_POSITIVE, r / periodic->cutoff);
    const double x = diameter > 0 ? r / diameter : 0;
    const double past =
        self->reach > periodic->cutoff ? greater((r - periodic->cutoff) / taper, -1) : -1;
    return (1 - x * (1.5 - x * x / 2)) * (0.5 - past * (0.75 - past * past / 4));
}

static void spread_term(const crystal_sum *self, double weight, double r, double variance,
                        double *row) {
    const double inverse = 1 / (self->blur + variance / (self->step * self->step));
    const double nearest = floor(r / self->step + 0.5), x = r / self->step - nearest;
    double up = exp((x - 0.5) * inverse), down = exp((-x - 0.5) * inverse);
    const double bend = up * down;
    double above =
        weight * window_of(self, r) / r * sqrt(inverse / (2 * M_PI)) * exp(-x * x * inverse / 2);
    double below = above, *centre = &row[self->margin + (size_t)nearest];
    *centre += above;
    for (int t = 1, taps = (int)(self->tail / sqrt(inverse)) + 1; t <= taps; t++) {
        centre[t] += above *= up;
        centre[-t] += below *= down;
        up *= bend;
        down *= bend;
    }
}

/* Two points, and all that the terms of their images share. */
typedef struct {
    double tensor[6], weight;
    double offset[3]; /* fractional */
    const double *from;
    bool is_own;
    double *row;
    moments *gathered; /* [bin], or NULL */
} point_pair;

static point_pair pair_of(const crystal_sum *self, size_t i, size_t j, double times, size_t slice) {
    const sum_points *points = &self->job->points;
    const size_t a = points->group ? points->group[i] : 0, b = points->group ? points->group[j] : 0;
    point_pair pair = {
        .weight =
            times * (a == b ? 2 : 1) * (points->weight ? points->weight[i] * points->weight[j] : 1),
        .from = &points->xyz[3 * i],
        .is_own = i == j,
        .row = &self->spread[(slice * self->rows + sum_pair_index(a, b)) * self->nodes]};
    for (size_t k = 0; k < 6; k++)
        pair.tensor[k] = self->crystal->tensor[6 * i + k] + self->crystal->tensor[6 * j + k];
    for (int k = 0; k < 3; k++) {
        pair.offset[k] = dot_product(self->cell.reciprocal[k], &points->xyz[3 * j]) -
                         dot_product(self->cell.reciprocal[k], &points->xyz[3 * i]);
        pair.offset[k] -= self->job->periodic ? rint(pair.offset[k]) : 0;
    }
    return pair;
}

static void to_cartesian(const crystal_sum *self, const double fraction[3], double v[3]) {
    for (int k = 0; k < 3; k++)
        v[k] = fraction[0] * self->cell.edge[0][k] + fraction[1] * self->cell.edge[1][k] +
               fraction[2] * self->cell.edge[2][k];
}

static void add_image(const crystal_sum *self, const point_pair *pair, const double fraction[3],
                      double times) {
    double v[3];
    to_cartesian(self, fraction, v);
    const double square = dot_product(v, v), r = sqrt(square), *u = pair->tensor;
    if (r >= self->reach - CUTOFF_MARGIN || (r < least_distance && pair->is_own))
        return;
    times *= stack_chance_along(&self->stack, pair->from, v);
    const double place = r / self->step - (double)self->first_bin;
    if (pair->gathered && place >= 0 && place < (double)self->bins) {
        const int64_t bin = (int64_t)place;
        moments_add(&pair->gathered[bin], 2 * (place - (double)bin) - 1, times * pair->weight);
        return;
    }
    const double along = r < least_distance
                             ? (u[0] + u[1] + u[2]) / 3
                             : (v[0] * (u[0] * v[0] + 2 * (u[3] * v[1] + u[4] * v[2])) +
                                v[1] * (u[1] * v[1] + 2 * u[5] * v[2]) + u[2] * v[2] * v[2]) /
                                   square;
    spread_term(self, times * pair->weight, greater(r, least_distance),
                widths_variance(self->job->widths, greater(along, 0), r), pair->row);
}

/* A fractional vector is inside if no normal points away from it. */
typedef struct {
    int count;
    double normal[MOST_SITE_ROTATIONS][3];
} cone;

static cone cone_of(const sum_orbit *orbit) {
    static const double direction[3] = {1, 1.7320508075688772, 4.6692016091029907};
    cone made = {.count = orbit->rotation_count};
    for (int n = 0; n < made.count; n++)
        for (int k = 0; k < 9; k++)
            made.normal[n][k % 3] +=
                direction[k / 3] * ((k / 3 == k % 3) - orbit->rotation[9 * n + k]);
    return made;
}

/* How many vectors one stands for: fewer on a face, and none outside. */
static double copies_of(const cone *within, const double fraction[3]) {
    int faces = 0;
    for (int n = 0; n < within->count; n++) {
        const double height = dot_product(within->normal[n], fraction);
        if (height < -on_face)
            return 0;
        faces += height <= on_face;
    }
    return (double)within->count / faces;
}

/* The images at `fraction` plus any number of the third edge. */
static void add_row(const crystal_sum *self, const point_pair *pair, const cone *within,
                    double fraction[3]) {
    const double *edge = self->cell.edge[2], start = fraction[2], square = dot_product(edge, edge);
    double v[3];
    to_cartesian(self, fraction, v);
    const double middle = -dot_product(v, edge) / square;
    const double half = middle * middle + (self->reach * self->reach - dot_product(v, v)) / square;
    if (half < 0)
        return;
    double low = middle - sqrt(half), high = middle + sqrt(half);
    for (int n = 0; n < within->count && low <= high; n++) {
        const double height = dot_product(within->normal[n], fraction) + 2 * on_face;
        const double slope = within->normal[n][2];
        if (slope > on_face)
            low = greater(low, -height / slope);
        else if (slope < -on_face)
            high = lesser(high, -height / slope);
        else if (height < 0)
            return;
    }
    /* Between its ends, a stretch lies on the same faces throughout. */
    double copies = 0;
    for (int64_t first = (int64_t)ceil(low), last = (int64_t)floor(high), n = first; n <= last;
         n++) {
        fraction[2] = start + (double)n;
        copies = n <= first + 1 || n == last ? copies_of(within, fraction) : copies;
        if (copies > 0)
            add_image(self, pair, fraction, copies);
    }
}

/* A pair of orbits is summed about the one of higher symmetry. */
static bool is_summed_about(const sum_orbit *centre, const sum_orbit *other) {
    return other->count > centre->count || (other->count == centre->count && other >= centre);
}

static void add_about(const crystal_sum *self, const sum_orbit *centre, size_t part) {
    const sum_crystal *crystal = self->crystal;
    const cone within = cone_of(centre);
    const int64_t far[2] = {(int64_t)(self->reach * length_of(self->cell.reciprocal[0])) + 1,
                            (int64_t)(self->reach * length_of(self->cell.reciprocal[1])) + 1};
    for (const sum_orbit *other = crystal->orbits; other < crystal->orbits + crystal->orbit_count;
         other++) {
        if (!is_summed_about(centre, other))
            continue;
        const double times = (double)centre->count / (other == centre ? 2 : 1);
        for (size_t j = other->first; j < other->first + other->count; j++) {
            point_pair pair = pair_of(self, centre->first, j, times, part % SLICES);
            if (self->gathered[other - crystal->orbits])
                pair.gathered =
                    self->gathered[other - crystal->orbits] + part % SLICES * self->bins;
            for (int64_t m = -far[0] + (int64_t)((part + j) % self->parts); m <= far[0];
                 m += (int64_t)self->parts)
                for (int64_t n = -far[1]; n <= far[1]; n++)
                    add_row(self, &pair, &within,
                            (double[]){pair.offset[0] + (double)m, pair.offset[1] + (double)n,
                                       pair.offset[2]});
        }
    }
}

static bool is_isotropic(const crystal_sum *self, const sum_orbit *orbit) {
    const double *u = &self->crystal->tensor[6 * orbit->first];
    return u[0] == u[1] && u[0] == u[2] && u[3] == 0 && u[4] == 0 && u[5] == 0;
}

/* Gives moments to the orbits that have enough terms about this centre, as far as
   MOST_CRYSTAL_NODES allows. */
static bool start_gathering(const crystal_sum *self, const sum_orbit *centre, pool *memory) {
    const double cells = sphere_volume(self->reach) / self->cell.volume;
    double numbers = 0;
    for (size_t n = 0; n < self->crystal->orbit_count; n++) {
        const sum_orbit *other = &self->crystal->orbits[n];
        const double terms = cells * (double)other->count / centre->rotation_count;
        self->gathered[n] = NULL;
        if (self->bins == 0 || terms < least_gathered * (double)self->bins ||
            !is_summed_about(centre, other) || !is_isotropic(self, centre) ||
            !is_isotropic(self, other))
            continue;
        numbers += (double)self->bins * SLICES * MOMENTS;
        if (numbers < MOST_CRYSTAL_NODES / SLICES &&
            !(self->gathered[n] = POOL_ARRAY(memory, moments, SLICES * self->bins)))
            return false;
    }
    return true;
}

/* Each slice spreads its share of the bins. */
static void spread_gathered(const crystal_sum *self, const sum_orbit *centre, size_t slice) {
    double node[MOMENTS];
    for (int k = 0; k < MOMENTS; k++)
        node[k] = moments_node(k);
    for (size_t n = 0; n < self->crystal->orbit_count; n++) {
        const point_pair pair =
            pair_of(self, centre->first, self->crystal->orbits[n].first, 1, slice);
        for (size_t bin = slice; self->gathered[n] && bin < self->bins; bin += SLICES) {
            moments all = {0};
            for (size_t from = 0; from < SLICES; from++)
                for (int k = 0; k < MOMENTS; k++)
                    all.of[k] += self->gathered[n][from * self->bins + bin].of[k];
            for (int k = 0; k < MOMENTS; k++) {
                const double r = ((double)(self->first_bin + bin) + (node[k] + 1) / 2) * self->step;
                spread_term(self, moments_weight(&all, node[k]), r,
                            widths_variance(self->job->widths, greater(pair.tensor[0], 0), r),
                            pair.row);
            }
        }
    }
}

/* The vectors between two points of a particle at one du. */
typedef struct {
    const crystal_sum *sum;
    point_pair pair;
    int32_t du, extent;
} vector_plane;

static void add_line(const void *context, int32_t dv, double copies, const double *counts) {
    const vector_plane *plane = context;
    const double *offset = plane->pair.offset;
    for (int32_t dw = -plane->extent; dw <= plane->extent; dw++) {
        const double count = copies * counts[(ptrdiff_t)dw * LINES_AT_ONCE];
        if (count != 0)
            add_image(plane->sum, &plane->pair,
                      (double[]){offset[0] + plane->du, offset[1] + dv, offset[2] + dw}, count);
    }
}

/* The vectors from the copies of one point of a particle to those of itself and the later ones. */
static void add_from(const crystal_sum *self, vector_room *room, size_t from, size_t part) {
    for (size_t to = from; to < self->job->points.count; to++) {
        const int32_t first = to == from ? 0 : 1 - room->extent[0];
        for (int32_t du = first + (int32_t)part; du < room->extent[0]; du += (int32_t)self->parts) {
            const vector_plane plane = {
                self, pair_of(self, from, to, to == from && du == 0 ? 0.5 : 1, part % SLICES), du,
                room->extent[2]};
            vectors_visit(room, from, to, du, add_line, &plane);
        }
    }
}

static void take_off_excluded(const crystal_sum *self) {
    const sum_points *points = &self->job->points;
    for (const size_t *at = points->excluded; at < points->excluded + 2 * points->excluded_count;
         at += 2) {
        const point_pair pair = pair_of(self, at[0], at[1], -1, 0);
        double nearest[3] = {0}, least = INFINITY, v[3];
        for (int n = 0; n < 27; n++) {
            const int shift[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
            const double image[3] = {pair.offset[0] + shift[0], pair.offset[1] + shift[1],
                                     pair.offset[2] + shift[2]};
            to_cartesian(self, image, v);
            if (length_of(v) < least)
                memcpy(nearest, image, sizeof image);
            least = lesser(least, length_of(v));
        }
        add_image(self, &pair, nearest, 1);
    }
}

static debye_status add_even_density(const crystal_sum *self, double from, double to,
                                     debye_error *error) {
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(PANEL_NODES);
    if (!rule)
        return OUT_OF_MEMORY(error);
    const size_t panels = (size_t)ceil((to - from) / (PANEL_STEPS * self->step));
    for (size_t panel = 0; panel < panels; panel++) {
        const double width = (to - from) / (double)panels, start = from + width * (double)panel;
        for (size_t n = 0; n < PANEL_NODES; n++) {
            double r = 0, weight = 0;
            (void)gsl_integration_glfixed_point(start, start + width, n, &r, &weight, rule);
            spread_term(self, 4 * M_PI * r * r * weight / self->cell.volume, r,
                        widths_variance(self->job->widths, 0, r),
                        &self->spread[(self->rows - 1) * self->nodes]);
        }
    }
    gsl_integration_glfixed_table_free(rule);
    return DEBYE_OK;
}

/* All the pairs about one orbit of an endless crystal, or from one point of a particle. */
static debye_status add_centre(const crystal_sum *self, size_t centre, vector_room *rooms,
                               const sum_options *options, int threads, pool *memory,
                               debye_error *error) {
    const sum_orbit *orbit = rooms ? NULL : &self->crystal->orbits[centre];
    if (!rooms && !start_gathering(self, orbit, memory))
        return OUT_OF_MEMORY(error);
    for (size_t done = 0; done < self->parts; done += SLICES) {
        const double share = (double)centre + (double)done / (double)self->parts;
        if (options->progress && !options->progress(share / (double)crystal_centre_count(self),
                                                    options->progress_context))
            return FAIL(error, DEBYE_STOPPED, "stopped");
#pragma omp parallel num_threads(threads)
        {
#pragma omp for schedule(dynamic)
            for (size_t part = done; part < done + SLICES; part++) {
                if (!rooms)
                    add_about(self, orbit, part);
                else
                    add_from(self, rooms + part % SLICES, centre, part);
            }
#pragma omp for schedule(dynamic) nowait
            for (size_t slice = 0; slice < SLICES; slice++)
                if (!rooms && done + SLICES == self->parts)
                    spread_gathered(self, orbit, slice);
        }
    }
    return DEBYE_OK;
}

debye_status crystal_spread_pairs(const crystal_sum *self, const sum_options *options,
                                  pool *scratch, debye_error *error) {
    const sum_periodic *periodic = self->job->periodic;
    hardware machine;
    TRY(hardware_describe(options, &machine, error));
    vector_room rooms[SLICES];
    if (!periodic && !vector_rooms_make(self->job, SLICES, scratch, rooms))
        return OUT_OF_MEMORY(error);
    for (size_t centre = 0; centre < crystal_centre_count(self); centre++) {
        pool memory = {0};
        const debye_status status = add_centre(self, centre, periodic ? NULL : rooms, options,
                                               crystal_threads(&machine), &memory, error);
        pool_release(&memory);
        TRY(status);
    }
    if (!periodic)
        return DEBYE_OK;
    take_off_excluded(self);
    const double bend = self->reach > periodic->cutoff
                            ? greater(periodic->cutoff - self->crystal->taper, 0)
                            : self->reach;
    TRY(add_even_density(self, 0, bend, error));
    return add_even_density(self, bend, self->reach, error);
}

/* Finds the columns in a list, their symmetry, and their tiles. */
#include "sum/lattice/columns.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* As a share of a coordinate: what rounding may leave between two that are the same. */
static const double rounding = 1e-14;
/* More half steps than this from the origin would overflow. */
static const double most_half_steps = 0x1p28;

static bool steps_along_z(const sum_lattice *lattice) {
    const double *step = lattice->edge[2];
    return step[0] == 0 && step[1] == 0 && step[2] > 0;
}

static bool is_at_half_step(const sum_lattice *lattice, double z) {
    const double halves = 2 * z / lattice->edge[2][2];
    return fabs(halves - rint(halves)) <= rounding * fabs(halves) && fabs(halves) < most_half_steps;
}

bool job_has_columns(const sum_job *job) {
    const sum_lattice *lattice = job->lattice;
    if (!lattice || lattice->size_count > 1 || cell_runs_rows(lattice->sizes) != 1 ||
        !steps_along_z(lattice) || lattice->sizes->extent[2] > most_half_steps)
        return false;
    const int32_t *corner = lattice->sizes->corner;
    bool has = corner[0] == 0 && corner[1] == 0 && corner[2] == 0;
    for (size_t i = 0; has && i < job->points.count; i++)
        has = is_at_half_step(lattice, job->points.xyz[3 * i + 2]);
    return has;
}

/* ---- From a list ---- */

static bool starts_column(const sum_lattice *lattice, const cell_runs *cut, size_t point,
                          size_t n) {
    if (n == cut->first[point])
        return true;
    const double *at = &cut->xyz[3 * n];
    return at[0] != at[-3] || at[1] != at[-2] ||
           rint(2 * (at[2] - at[-1]) / lattice->edge[2][2]) != 2;
}

/* Writes where each point's columns begin. False unless all the copies stand at half steps. */
static bool count_columns(const sum_job *job, const cell_runs *cut, size_t *first) {
    for (size_t point = 0; point < job->points.count; point++) {
        first[point + 1] = first[point];
        for (size_t n = cut->first[point]; n < cut->first[point + 1]; n++) {
            if (!is_at_half_step(job->lattice, cut->xyz[3 * n + 2]))
                return false;
            first[point + 1] += starts_column(job->lattice, cut, point, n);
        }
    }
    return true;
}

/* The columns of two points that are no pair are no pair, where both have the same copies. */
static bool exclude_columns(const sum_points *cell, const cell_runs *cut, const size_t *first,
                            size_t *pairs, size_t *count) {
    for (size_t n = 0; n < cell->excluded_count; n++) {
        const size_t a = cell->excluded[2 * n], b = cell->excluded[2 * n + 1];
        if (cut->runs[a].end != cut->runs[b].end ||
            memcmp(&cut->xyz[3 * cut->first[a]], &cut->xyz[3 * cut->first[b]],
                   (size_t)cut->runs[a].end * sizeof(double[3])) != 0)
            return false;
        for (size_t k = 0; k < first[a + 1] - first[a]; k++, ++*count) {
            pairs[2 * *count] = first[a] + k;
            pairs[2 * *count + 1] = first[b] + k;
        }
    }
    return true;
}

debye_status columns_of_list(const sum_job *job, size_t size, pool *memory, sum_job *made,
                             bool *is_made, debye_error *error) {
    static const double whole = 1;
    const sum_points *cell = &job->points;
    const cell_runs *list = &job->lattice->sizes[size];
    size_t *first = POOL_ARRAY(memory, size_t, cell->count + 1);
    if (!first)
        return OUT_OF_MEMORY(error);
    *is_made = !job->variances && steps_along_z(job->lattice) && count_columns(job, list, first);
    if (!*is_made)
        return DEBYE_OK;
    const size_t count = first[cell->count], channels = (size_t)cell->channels;
    sum_lattice *lattice = POOL_ARRAY(memory, sum_lattice, 1);
    cell_runs *cut = POOL_ARRAY(memory, cell_runs, 1);
    cell_run *runs = POOL_ARRAY(memory, cell_run, count);
    double *xyz = POOL_ARRAY(memory, double, 3 * count);
    uint16_t *group = POOL_ARRAY(memory, uint16_t, count);
    double *weight = pool_take(memory, count, channels * sizeof *weight);
    size_t *pairs = pool_take(memory, cell->excluded_count, 2 * count * sizeof *pairs);
    if (!lattice || !cut || !runs || !xyz || !group || !weight || !pairs)
        return OUT_OF_MEMORY(error);
    *cut = (cell_runs){.extent = {1, 1, 1}, .runs = runs};
    for (size_t point = 0, next = 0; point < cell->count; point++) {
        for (size_t n = list->first[point]; n < list->first[point + 1]; n++) {
            if (starts_column(job->lattice, list, point, n)) {
                memcpy(&xyz[3 * next], &list->xyz[3 * n], sizeof(double[3]));
                group[next] = (uint16_t)point_group(cell, point);
                for (size_t c = 0; c < channels; c++)
                    weight[next * channels + c] = point_weight(cell, point, (int)c);
                next++;
            }
            if (++runs[next - 1].end > cut->extent[2])
                cut->extent[2]++;
        }
    }
    *lattice = (sum_lattice){.size_count = 1, .sizes = cut, .share = &whole};
    memcpy(lattice->edge, job->lattice->edge, sizeof lattice->edge);
    *made = *job;
    made->lattice = lattice;
    made->intensity_only = false;
    made->points =
        (sum_points){count, xyz, cell->groups, group, cell->channels, weight, .excluded = pairs};
    *is_made = exclude_columns(cell, list, first, pairs, &made->points.excluded_count);
    return DEBYE_OK;
}

/* ---- Orbits and tiles ---- */

static int compare_columns(const void *a, const void *b) {
    const column *left = a, *right = b;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : (left->point > right->point) - (left->point < right->point);
}

/* Takes a column to its image between 0 and 36 degrees, and says how many images it has. */
static uint32_t fold(const column *own, double within, double image[2]) {
    const double sector = 4 * M_PI / ORBIT_COLUMNS, radius = hypot(own->x, own->y);
    const double angle = fabs(remainder(atan2(own->y, own->x), sector));
    image[0] = radius * cos(angle);
    image[1] = radius * sin(angle);
    if (radius <= within)
        return 1;
    return radius * lesser(angle, sector / 2 - angle) <= within ? ORBIT_COLUMNS / 2 : ORBIT_COLUMNS;
}

/* How many columns from this one on are all its images, or 0 if they are not. */
static uint32_t measure_orbit(const column *first, size_t left, double within) {
    double image[2], other[2];
    const uint32_t count = fold(first, within, image);
    for (const column *next = first + 1; count <= left && next < first + count; next++) {
        (void)fold(next, within, other);
        if (next->middle != first->middle || next->length != first->length ||
            hypot(other[0] - image[0], other[1] - image[1]) > within)
            return 0;
        for (const column *before = first; before < next; before++)
            if (hypot(next->x - before->x, next->y - before->y) <= 4 * within)
                return 0;
    }
    return count <= left ? count : 0;
}

/* The key sorts by radius, and keeps the images of a column together. */
static bool sort_orbits(column *all, size_t count, double within) {
    for (column *own = all; own < all + count; own++) {
        double image[2];
        (void)fold(own, within, image);
        own->key = hypot(image[0], image[1]) + image[1] / (100 * M_PI);
    }
    qsort(all, count, sizeof *all, compare_columns);
    for (size_t n = 0; n < count; n += all[n].copies) {
        all[n].copies = measure_orbit(&all[n], count - n, within);
        if (all[n].copies == 0)
            return false;
    }
    return true;
}

static void number_orbits(column *all, size_t count, bool is_symmetric, column_kind *kind) {
    for (size_t n = 0; n < count; kind->orbit_count++) {
        const uint32_t copies = is_symmetric ? all[n].copies : 1;
        for (uint32_t k = 0; k < copies; k++, n++) {
            all[n].orbit = (uint32_t)kind->orbit_count;
            all[n].copies = copies;
        }
        kind->orbits[kind->orbit_count] = all[n - 1];
    }
}

/* Strips along x, about as wide as a tile is long, are cut into tiles. */
static void make_tiles(column *all, size_t count, column_kind *kind) {
    double reach = 1;
    for (const column *own = all; own < all + count; own++)
        reach = greater(reach, hypot(own->x, own->y));
    const double side = reach * sqrt(M_PI * TILE_COLUMNS / greater((double)count, 1));
    for (column *own = all; own < all + count; own++)
        own->key = 4 * reach * floor(own->y / side) + own->x;
    qsort(all, count, sizeof *all, compare_columns);
    for (const column *own = all; own < all + count; kind->tile_count++) {
        column_tile *made = &kind->tiles[kind->tile_count];
        *made = (column_tile){.first = own, .least_orbit = own->orbit};
        for (; own < all + count && made->count < TILE_COLUMNS &&
               floor(own->y / side) == floor(made->first->y / side);
             own++) {
            made->count++;
            made->x += (own->x - made->x) / made->count;
            made->y += (own->y - made->y) / made->count;
            made->least_orbit = own->orbit < made->least_orbit ? own->orbit : made->least_orbit;
        }
        for (const column *in = made->first; in < own; in++)
            made->radius = greater(made->radius, hypot(in->x - made->x, in->y - made->y));
    }
}

bool columns_arrange(const task *work, const size_t *first, size_t count, pool *memory,
                     column_kind *kinds) {
    const sum_points *points = work->points;
    column *all = POOL_ARRAY(memory, column, points->count);
    column *orbits = POOL_ARRAY(memory, column, points->count);
    column_tile *tiles = POOL_ARRAY(memory, column_tile, points->count);
    if (!all || !orbits || !tiles)
        return false;
    for (size_t i = 0; i < points->count; i++) {
        const cell_run run = work->lattice->sizes->runs[i];
        const double *home = &points->xyz[3 * i];
        all[i] = (column){.x = home[0],
                          .y = home[1],
                          .middle = (int32_t)rint(2 * home[2] / work->lattice->edge[2][2]) +
                                    run.first + run.end - 1,
                          .length = run.end - run.first,
                          .point = i};
    }
    bool is_symmetric = true;
    for (size_t k = 0; k < count; k++)
        is_symmetric &=
            sort_orbits(&all[first[k]], first[k + 1] - first[k], rounding * work->diameter);
    for (size_t k = 0; k < count; k++) {
        kinds[k] = (column_kind){.orbits = &orbits[first[k]], .tiles = &tiles[first[k]]};
        number_orbits(&all[first[k]], first[k + 1] - first[k], is_symmetric, &kinds[k]);
        make_tiles(&all[first[k]], first[k + 1] - first[k], &kinds[k]);
    }
    return true;
}

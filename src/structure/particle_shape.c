/* Makes the shapes, and finds where a line passes through one. */
#include "structure/particle_shape.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

/* Directions closer than this, in radians, are one. */
static const double same_direction = 1e-9;

static void make_unit(double vector[3]) {
    const double length = sqrt(dot(vector, vector));
    for (int k = 0; k < 3; k++)
        vector[k] /= length;
}

void shape_ellipsoid(const double size[3], particle_shape *shape) {
    *shape = (particle_shape){.round_count = 3};
    for (int k = 0; k < 3; k++) {
        shape->round_axis[k][k] = 1;
        shape->semi_axis[k] = size[k] / size[0] / 2;
    }
}

static debye_status start_faces(pool *memory, particle_shape *shape, debye_error *error) {
    *shape = (particle_shape){.faces = POOL_ARRAY(memory, shape_face, MOST_FACES)};
    return shape->faces ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static void add_slab(particle_shape *shape, const double normal[3], double width) {
    for (int side = 1; side >= -1; side -= 2)
        shape->faces[shape->face_count++] =
            (shape_face){{side * normal[0], side * normal[1], side * normal[2]}, width / 2};
}

/* Narrows a range to where height + t slope is not negative. */
static void clip_behind(double height, double slope, double range[2]) {
    if (slope > 0)
        range[0] = fmax(range[0], -height / slope);
    else if (slope < 0)
        range[1] = fmin(range[1], -height / slope);
    else if (height < 0)
        range[1] = -INFINITY;
}

/* The stretch of the line where two faces meet that the others leave. False when there is none. */
static bool find_edge(const particle_shape *shape, const shape_face *a, const shape_face *b,
                      double start[3], double along[3], double range[2]) {
    cross(a->normal, b->normal, along);
    const double sine_squared = dot(along, along), cosine = dot(a->normal, b->normal);
    if (sine_squared < same_direction * same_direction)
        return false;
    for (int k = 0; k < 3; k++)
        start[k] = ((a->distance - cosine * b->distance) * a->normal[k] +
                    (b->distance - cosine * a->distance) * b->normal[k]) /
                   sine_squared;
    make_unit(along);
    range[0] = -INFINITY;
    range[1] = INFINITY;
    for (size_t n = 0; n < shape->face_count && range[0] <= range[1]; n++) {
        const shape_face *face = &shape->faces[n];
        const double slope = dot(face->normal, along);
        if (face != a && face != b)
            clip_behind(face->distance * (1 + same_direction) - dot(face->normal, start),
                        fabs(slope) < same_direction ? 0 : -slope, range);
    }
    return range[0] <= range[1] && range[1] > -INFINITY;
}

/* The ends of every edge. There are none when the faces leave the shape open. */
static debye_status find_corners(pool *memory, particle_shape *shape, debye_error *error) {
    size_t capacity = 0;
    for (const shape_face *a = shape->faces; a < shape->faces + shape->face_count; a++) {
        for (const shape_face *b = shape->faces; b < a; b++) {
            double start[3], along[3], range[2];
            if (!find_edge(shape, a, b, start, along, range))
                continue;
            if (!isfinite(range[1] - range[0])) {
                shape->corner_count = 0;
                return DEBYE_OK;
            }
            for (int end = 0; end < 2; end++, shape->corner_count++) {
                if (!POOL_GROW(memory, shape->corners, shape->corner_count, capacity))
                    return OUT_OF_MEMORY(error);
                for (int k = 0; k < 3; k++)
                    shape->corners[shape->corner_count][k] = start[k] + range[end] * along[k];
            }
        }
    }
    return DEBYE_OK;
}

debye_status shape_box(const double size[3], pool *memory, particle_shape *shape,
                       debye_error *error) {
    TRY(start_faces(memory, shape, error));
    for (int k = 0; k < 3; k++)
        add_slab(shape, (const double[]){k == 0, k == 1, k == 2}, size[k] / size[0]);
    return find_corners(memory, shape, error);
}

/* Three unit vectors at right angles, the last along the axis. */
static void frame_about(const unit_cell *cell, const double axis[3], double frame[3][3]) {
    memset(frame[2], 0, sizeof frame[2]);
    cell_add(cell, axis, frame[2]);
    make_unit(frame[2]);
    cross(frame[2], cell->edge[axis[1] == 0 && axis[2] == 0], frame[1]);
    make_unit(frame[1]);
    cross(frame[1], frame[2], frame[0]);
}

debye_status shape_cylinder(const unit_cell *cell, const double axis[3], double length,
                            pool *memory, particle_shape *shape, debye_error *error) {
    TRY(start_faces(memory, shape, error));
    shape->corners = pool_take(memory, 2, sizeof *shape->corners);
    if (!shape->corners)
        return OUT_OF_MEMORY(error);
    frame_about(cell, axis, shape->round_axis);
    add_slab(shape, shape->round_axis[2], length);
    shape->has_ends = true;
    shape->round_count = 2;
    shape->corner_count = 2;
    for (int end = 0; end < 2; end++) {
        shape->semi_axis[end] = 0.5;
        for (int k = 0; k < 3; k++)
            shape->corners[end][k] = shape->faces[end].normal[k] * length / 2;
    }
    return DEBYE_OK;
}

debye_status shape_prism(const unit_cell *cell, const double axis[3], double length, pool *memory,
                         particle_shape *shape, debye_error *error) {
    TRY(start_faces(memory, shape, error));
    double frame[3][3];
    frame_about(cell, axis, frame);
    add_slab(shape, frame[2], length);
    shape->has_ends = true;
    for (int side = 0; side < 3; side++) {
        const double angle = M_PI / 6 + side * M_PI / 3;
        double normal[3];
        for (int k = 0; k < 3; k++)
            normal[k] = cos(angle) * frame[0][k] + sin(angle) * frame[1][k];
        add_slab(shape, normal, sqrt(3) / 2);
    }
    return find_corners(memory, shape, error);
}

/* Of two faces with one normal, the nearer stands. */
static debye_status add_face(particle_shape *shape, const shape_face *face, debye_error *error) {
    for (shape_face *other = shape->faces; other < shape->faces + shape->face_count; other++) {
        double apart[3];
        cross(other->normal, face->normal, apart);
        if (dot(other->normal, face->normal) > 0 && sqrt(dot(apart, apart)) < same_direction) {
            other->distance = fmin(other->distance, face->distance);
            return DEBYE_OK;
        }
    }
    if (shape->face_count == MOST_FACES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the planes and their symmetry equivalents give more than %d faces; list fewer",
                    MOST_FACES);
    shape->faces[shape->face_count++] = *face;
    return DEBYE_OK;
}

debye_status shape_facets(const unit_cell *cell, const crystal_plane *planes, size_t count,
                          const symop *operators, size_t operator_count, pool *memory,
                          particle_shape *shape, debye_error *error) {
    TRY(start_faces(memory, shape, error));
    const unit_cell reciprocal = cell_reciprocal(cell);
    for (const crystal_plane *plane = planes; plane < planes + count; plane++) {
        for (const symop *move = operators; move < operators + operator_count; move++) {
            shape_face face = {.distance = plane->distance / (2 * planes->distance)};
            double mate[3] = {0};
            for (int i = 0; i < 9; i++)
                mate[i % 3] += plane->hkl[i / 3] * move->matrix[i / 3][i % 3];
            cell_add(&reciprocal, mate, face.normal);
            make_unit(face.normal);
            TRY(add_face(shape, &face, error));
        }
    }
    TRY(find_corners(memory, shape, error));
    if (shape->corner_count == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the planes and their symmetry equivalents, %zu in all, leave the particle "
                    "open; add planes that close it (the opposite of a plane is included only if "
                    "it is equivalent by symmetry)",
                    shape->face_count);
    return DEBYE_OK;
}

static size_t held_faces(const particle_shape *shape) {
    return shape->length_held_at > 0 ? 2 : 0;
}

void shape_strain(particle_shape *shape, const unit_cell *from, const unit_cell *to) {
    const unit_cell across = cell_reciprocal(from);
    shape->strain = (unit_cell){0};
    for (int k = 0; k < 3; k++)
        cell_add(to, (const double[]){across.edge[0][k], across.edge[1][k], across.edge[2][k]},
                 shape->strain.edge[k]);
    shape->unstrain = cell_reciprocal(&shape->strain);
    shape->is_strained = true;
}

/* A point, by `unstrain`, or a direction to measure along, by `strain`, as it was before. */
static const double *before_strain(const particle_shape *shape, const unit_cell *by,
                                   const double now[3], double room[3]) {
    for (int k = 0; shape->is_strained && k < 3; k++)
        room[k] = dot(by->edge[k], now);
    return shape->is_strained ? room : now;
}

double shape_reach(const particle_shape *shape, double diameter, const double direction[3]) {
    double room[3];
    direction = before_strain(shape, &shape->strain, direction, room);
    double round = 0, straight = 0, nearest = INFINITY;
    for (int k = 0; k < shape->round_count; k++)
        round += pow((shape->semi_axis[k] * diameter + SURFACE_MARGIN) *
                         dot(shape->round_axis[k], direction),
                     2);
    for (size_t n = 0; n < shape->face_count; n++)
        nearest = fmin(nearest, shape->faces[n].distance);
    /* Growing by the margin at the nearest face grows by no less at any. */
    const double scale = diameter + SURFACE_MARGIN / nearest;
    for (size_t n = 0; n < shape->corner_count; n++) {
        const double *axis = shape->faces->normal;
        const double held = held_faces(shape)
                                ? (shape->length_held_at - diameter) *
                                      dot(shape->corners[n], axis) * dot(axis, direction)
                                : 0;
        straight = fmax(straight, dot(shape->corners[n], direction) * scale + held);
    }
    return sqrt(round) + straight;
}

/* How far out a point is in the round part: 1 on its surface. */
static double round_gauge(const particle_shape *shape, double diameter, double inset,
                          const double point[3]) {
    double square = 0;
    for (int k = 0; k < shape->round_count; k++)
        square +=
            pow(dot(shape->round_axis[k], point) / (shape->semi_axis[k] * diameter - inset), 2);
    return sqrt(square);
}

/* The entry lies between what the longest and the shortest semi-axis would add for the inset. */
static double round_entry(const particle_shape *shape, double inset, const double point[3]) {
    const double plain = round_gauge(shape, 1, 0, point);
    double least = INFINITY, most = 0;
    for (int k = 0; k < shape->round_count; k++) {
        least = fmin(least, shape->semi_axis[k]);
        most = fmax(most, shape->semi_axis[k]);
    }
    if (inset == 0 || most == 0)
        return plain;
    double ends[2] = {fmax(plain + inset / most, inset / least), plain + inset / least};
    while (ends[1] - ends[0] > 1e-10 * ends[1]) {
        const double middle = (ends[0] + ends[1]) / 2;
        ends[round_gauge(shape, middle, inset, point) <= 1] = middle;
    }
    return ends[1];
}

double shape_entry(const particle_shape *shape, double inset, const double point[3]) {
    double room[3];
    point = before_strain(shape, &shape->unstrain, point, room);
    double entry = round_entry(shape, inset, point);
    for (size_t n = held_faces(shape); n < shape->face_count; n++) {
        const shape_face *face = &shape->faces[n];
        if (dot(face->normal, point) + inset > entry * face->distance)
            entry = (dot(face->normal, point) + inset) / face->distance;
    }
    return entry;
}

static double face_distance(const particle_shape *shape, double diameter, size_t face) {
    return shape->faces[face].distance *
           (face < held_faces(shape) ? shape->length_held_at : diameter);
}

double shape_inner_radius(const particle_shape *shape, double diameter) {
    double radius = INFINITY;
    for (int k = 0; k < shape->round_count; k++)
        radius = fmin(radius, shape->semi_axis[k] * diameter);
    for (size_t n = 0; n < shape->face_count; n++)
        radius = fmin(radius, face_distance(shape, diameter, n));
    return radius;
}

double shape_length_before_strain(const particle_shape *shape, const double vector[3]) {
    double room[3];
    vector = before_strain(shape, &shape->unstrain, vector, room);
    return sqrt(dot(vector, vector));
}

static void clip_round(const particle_shape *shape, double diameter, double inset,
                       const double start[3], const double step[3], double range[2]) {
    double at[3] = {0}, by[3] = {0};
    for (int k = 0; k < shape->round_count; k++) {
        const double radius = shape->semi_axis[k] * diameter - inset + SURFACE_MARGIN;
        if (radius <= 0) {
            range[1] = -INFINITY;
            return;
        }
        at[k] = dot(shape->round_axis[k], start) / radius;
        by[k] = dot(shape->round_axis[k], step) / radius;
    }
    const double speed = dot(by, by), nearest = speed > 0 ? -dot(at, by) / speed : 0;
    for (int k = 0; k < 3; k++)
        at[k] += nearest * by[k];
    const double room = 1 - dot(at, at);
    if (room < 0) {
        range[1] = -INFINITY;
    } else if (speed > 0) {
        range[0] = fmax(range[0], nearest - sqrt(room / speed));
        range[1] = fmin(range[1], nearest + sqrt(room / speed));
    }
}

void shape_clip_inset(const particle_shape *shape, double diameter, double inset,
                      const double start[3], const double step[3], double range[2]) {
    double room[2][3];
    start = before_strain(shape, &shape->unstrain, start, room[0]);
    step = before_strain(shape, &shape->unstrain, step, room[1]);
    if (shape->round_count)
        clip_round(shape, diameter, inset, start, step, range);
    for (size_t n = 0; n < shape->face_count && range[0] <= range[1]; n++) {
        const shape_face *face = &shape->faces[n];
        clip_behind(face_distance(shape, diameter, n) - inset + SURFACE_MARGIN -
                        dot(face->normal, start),
                    -dot(face->normal, step), range);
    }
}

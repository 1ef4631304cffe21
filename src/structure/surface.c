/* Finds the neighbours of each sphere, of which each hides a cap of it. The near ones have the
   largest caps, so they go first. */
#include "structure/surface.h"

#include <math.h>
#include <stdint.h>

#include "base/error.h"
#include "structure/cell.h"
#include "structure/sphere_caps.h"

enum { BOXES_AROUND = 27, ATOMS_A_THREAD = 2000 };

/* Squared distances, in diameters: of atoms at one point, of near neighbours, and of spheres that
   overlap by more than rounding. */
static const double same_point = 1e-16, near = 0.35, overlapping = 1 - 1e-9;

/* Of a unit sphere. Rounding would decide the centre of a smaller patch. */
static const double least_area = 1e-8;

/* Atoms sorted into boxes one diameter wide, which are kept in a hash table. */
typedef struct {
    size_t count;
    const double *xyz;
    double radius;
    size_t mask;
    size_t *first; /* [mask + 2] */
    struct boxed {
        double at[3];
        size_t atom;
    } * atom;
    size_t step[BOXES_AROUND], steps; /* from a box's slot to each different slot around it */
    size_t most_around;               /* atoms in those slots */
    sphere_dots dots;
} boxes;

static const uint64_t strides[3] = {UINT64_C(0x9E3779B97F4A7C15), UINT64_C(0x632BE5AB), 1};

static size_t slot_of(const boxes *self, const double at[3]) {
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++)
        hash += (uint64_t)(int64_t)floor(at[k] / (2 * self->radius)) * strides[k];
    return hash & self->mask;
}

static void list_steps(boxes *self) {
    for (uint64_t box = 0; box < BOXES_AROUND; box++) {
        self->step[self->steps] =
            ((box / 9 - 1) * strides[0] + (box / 3 % 3 - 1) * strides[1] + box % 3 - 1) &
            self->mask;
        size_t same = 0;
        while (self->step[same] != self->step[self->steps])
            same++;
        self->steps += same == self->steps;
    }
}

static void sort_into_boxes(boxes *self) {
    size_t fullest = 0;
    for (size_t i = 0; i < self->count; i++)
        self->first[slot_of(self, &self->xyz[3 * i])]++;
    for (size_t slot = 0; slot <= self->mask; slot++)
        fullest = self->first[slot] > fullest ? self->first[slot] : fullest;
    self->most_around = self->steps * fullest < self->count ? self->steps * fullest : self->count;
    for (size_t slot = 0; slot <= self->mask; slot++)
        self->first[slot + 1] += self->first[slot];
    for (size_t i = 0; i < self->count; i++) {
        const double *at = &self->xyz[3 * i];
        self->atom[--self->first[slot_of(self, at)]] = (struct boxed){{at[0], at[1], at[2]}, i};
    }
}

/* One thread's lists, each with room for most_around + 1. */
typedef struct {
    sphere_cap *met;  /* as they are found, with the atoms at this point */
    sphere_cap *caps; /* the near ones, and then the far */
    size_t count;     /* of those */
    size_t sharing;   /* the atoms at this point */
    rim_arc *arcs;
} neighbourhood;

static void gather(const boxes *self, const struct boxed *own, neighbourhood *found) {
    const double per_diameter = 0.5 / self->radius;
    const size_t home = slot_of(self, own->at);
    size_t count = 0;
    for (size_t i = 0; i < self->steps; i++) {
        const size_t slot = (home + self->step[i]) & self->mask;
        const struct boxed *end = self->atom + self->first[slot + 1];
        /* Each is written, and then kept or not, because a branch would be a guess. */
        for (const struct boxed *other = self->atom + self->first[slot]; other < end; other++) {
            const double d[] = {(other->at[0] - own->at[0]) * per_diameter,
                                (other->at[1] - own->at[1]) * per_diameter,
                                (other->at[2] - own->at[2]) * per_diameter};
            const double squared = dot(d, d);
            found->met[count] = (sphere_cap){{d[0], d[1], d[2]}, squared};
            count += squared < overlapping;
        }
    }
    const double limits[] = {same_point, near, overlapping};
    size_t kept = 0;
    for (int part = 0; part < 2; part++) {
        for (const sphere_cap *cap = found->met; cap < found->met + count; cap++) {
            found->caps[kept] = *cap;
            kept += (cap->squared >= limits[part]) & (cap->squared < limits[part + 1]);
        }
    }
    found->count = kept;
    found->sharing = count - kept;
}

static surface_patch patch_of(const boxes *self, const struct boxed *own, neighbourhood *found) {
    gather(self, own, found);
    const open_part open = caps_leave_open(found->caps, found->count, &self->dots, found->arcs);
    surface_patch patch = {0, {own->at[0], own->at[1], own->at[2]}};
    if (open.area < least_area)
        return patch;
    patch.area = self->radius * self->radius * open.area / (double)found->sharing;
    for (int k = 0; k < 3; k++)
        patch.centre[k] += self->radius * open.moment[k] / open.area;
    return patch;
}

static bool find_patches(const boxes *self, int threads, surface_patch *patch) {
    bool has_room = true;
#pragma omp parallel num_threads(threads) reduction(&& : has_room) if (self->count > ATOMS_A_THREAD)
    {
        pool memory = {0};
        neighbourhood found = {.met = POOL_UNSET(&memory, sphere_cap, self->most_around + 1),
                               .caps = POOL_UNSET(&memory, sphere_cap, self->most_around + 1),
                               .arcs = POOL_UNSET(&memory, rim_arc, self->most_around + 1)};
        has_room = found.met && found.caps && found.arcs;
#pragma omp for schedule(dynamic, 256)
        for (size_t i = 0; i < self->count; i++)
            if (has_room)
                patch[self->atom[i].atom] = patch_of(self, &self->atom[i], &found);
        pool_release(&memory);
    }
    return has_room;
}

debye_status surface_find(size_t count, const double *xyz, double radius, int threads,
                          surface_patch *patch, debye_error *error) {
    boxes self = {
        .count = count, .xyz = xyz, .radius = radius, .mask = 63, .dots = sphere_dots_all()};
    while (self.mask < count)
        self.mask = 2 * self.mask + 1;
    pool memory = {0};
    self.first = POOL_ARRAY(&memory, size_t, self.mask + 2);
    self.atom = POOL_ARRAY(&memory, struct boxed, count);
    bool has_room = self.first && self.atom;
    if (has_room) {
        list_steps(&self);
        sort_into_boxes(&self);
        has_room = find_patches(&self, threads, patch);
    }
    pool_release(&memory);
    return has_room ? DEBYE_OK : OUT_OF_MEMORY(error);
}

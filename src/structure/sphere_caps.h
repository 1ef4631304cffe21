/* The exact area and centroid of what spherical caps leave open of a unit sphere. */
#ifndef DEBYE_STRUCTURE_SPHERE_CAPS_H
#define DEBYE_STRUCTURE_SPHERE_CAPS_H

#include <stddef.h>

/* The centre d of a cap's rim, with 0 < d.d < 1. The cap hides the points u with u.d > d.d. */
typedef struct {
    double d[3], squared;
} sphere_cap;

/* A part of a rim, as tan(t / 2) of the angle t round it. */
typedef struct {
    double from, to;
} rim_arc;

typedef struct {
    double area;
    double moment[3]; /* the integral of u over that area */
} open_part;

/* Points spread over the sphere. They only save time: the result does not depend on them. No
   point of the sphere is further than the angle DOT_REACH from one. */
enum { SPHERE_DOTS = 128 };
#define DOT_REACH 0.25
typedef struct {
    int count;
    float x[SPHERE_DOTS], y[SPHERE_DOTS], z[SPHERE_DOTS];
} sphere_dots;

sphere_dots sphere_dots_all(void);

/* `all` is from sphere_dots_all. It reorders the caps, and is quickest when the large ones come
   first. `room` is for count + 1 arcs. */
open_part caps_leave_open(sphere_cap *caps, size_t count, const sphere_dots *all, rim_arc *room);

#endif

/* By Stokes's theorem, the area and the moment are integrals along the arcs of the caps' rims that
   no other cap hides. Each arc has a closed form, and the arcs need not be joined into loops.
   Dots on the sphere show beforehand which few rims can have such arcs. */
#include "structure/sphere_caps.h"

#include <math.h>

#include "structure/cell.h"

/* tan(t / 2) at t = pi. */
static const double half_turn = 1e100;

/* A spiral by the golden angle, whose covering radius is 2.73 / sqrt(SPHERE_DOTS). */
sphere_dots sphere_dots_all(void) {
    sphere_dots dots = {.count = SPHERE_DOTS};
    for (int k = 0; k < SPHERE_DOTS; k++) {
        const double z = 1 - (2 * k + 1.0) / SPHERE_DOTS, turn = k * M_PI * (3 - sqrt(5));
        dots.x[k] = (float)(sqrt(1 - z * z) * cos(turn));
        dots.y[k] = (float)(sqrt(1 - z * z) * sin(turn));
        dots.z[k] = (float)z;
    }
    return dots;
}

/* A cap in float, made wider (side = 1) or narrower (-1) by DOT_REACH: u.d > limit. */
typedef struct {
    float x, y, z, limit;
} rough_cap;

static rough_cap rough_cap_of(const sphere_cap *cap, float side) {
    const float squared = (float)cap->squared, cosine = (float)cos(DOT_REACH);
    const float limit =
        squared * cosine - side * sqrtf(squared * (1 - squared)) * (float)sin(DOT_REACH);
    return (rough_cap){(float)cap->d[0], (float)cap->d[1], (float)cap->d[2],
                       side < 0 && squared > cosine * cosine ? 2 : limit};
}

/* Drops the dots that lie so deep in a cap that nothing near them is open. */
static void drop_dots(const sphere_cap *caps, size_t count, sphere_dots *dots) {
    for (size_t n = 0; n < count && dots->count > 0; n++) {
        const rough_cap cap = rough_cap_of(&caps[n], -1);
        int kept = 0;
        for (int i = 0; i < dots->count; i++) {
            const float x = dots->x[i], y = dots->y[i], z = dots->z[i];
            dots->x[kept] = x;
            dots->y[kept] = y;
            dots->z[kept] = z;
            kept += x * cap.x + y * cap.y + z * cap.z <= cap.limit;
        }
        dots->count = kept;
    }
}

/* Moves the caps that come near a dot to the front, the largest first, and counts them. No other
   touches the open part. */
static size_t choose_bordering(sphere_cap *caps, size_t count, const sphere_dots *dots) {
    size_t chosen = 0;
    for (size_t n = 0; n < count; n++) {
        const rough_cap cap = rough_cap_of(&caps[n], 1);
        int reached = 0;
        for (int i = 0; i < dots->count; i++)
            reached += dots->x[i] * cap.x + dots->y[i] * cap.y + dots->z[i] * cap.z > cap.limit;
        if (!reached)
            continue;
        const sphere_cap taken = caps[n];
        caps[n] = caps[chosen];
        size_t place = chosen++;
        for (; place > 0 && caps[place - 1].squared > taken.squared; place--)
            caps[place] = caps[place - 1];
        caps[place] = taken;
    }
    return chosen;
}

/* The circle cosine * axis + sine * (u cos t + v sin t), with u towards the pole. */
typedef struct {
    double cosine, sine, axis[3], u[3], v[3];
} rim;

static rim rim_of(const sphere_cap *cap, const double pole[3]) {
    rim made = {.cosine = sqrt(cap->squared), .sine = sqrt(1 - cap->squared)};
    for (int k = 0; k < 3; k++)
        made.axis[k] = cap->d[k] / made.cosine;
    cross(made.axis, pole, made.v);
    if (dot(made.v, made.v) < 1e-16) {
        const bool along_x = fabs(made.axis[0]) > 0.5;
        cross(made.axis, (double[]){!along_x, along_x, 0}, made.v);
    }
    const double scale = 1 / sqrt(dot(made.v, made.v));
    for (int k = 0; k < 3; k++)
        made.v[k] *= scale;
    cross(made.v, made.axis, made.u);
    return made;
}

/* Both of these change the arcs, which do not overlap, and give their new number. */
static size_t keep_between(rim_arc *arcs, size_t count, double from, double to) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        arcs[kept] =
            (rim_arc){arcs[i].from > from ? arcs[i].from : from, arcs[i].to < to ? arcs[i].to : to};
        kept += arcs[kept].from < arcs[kept].to;
    }
    return kept;
}

static size_t hide_between(rim_arc *arcs, size_t count, double from, double to) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rim_arc arc = arcs[i];
        if (arc.from < from && to < arc.to) {
            arcs[i].to = from;
            arcs[count] = (rim_arc){to, arc.to};
            return count + 1;
        }
        if (arc.from < from)
            arc.to = arc.to < from ? arc.to : from;
        else
            arc.from = arc.from > to ? arc.from : to;
        arcs[kept] = arc;
        kept += arc.from < arc.to;
    }
    return kept;
}

/* Another cap hides the part of a rim with a cos t + b sin t > h. These come from the difference
   of the two caps, so that two which are nearly the same share their rim with no gap or overlap. */
static size_t hide_by_cap(const rim *circle, const sphere_cap *own, const sphere_cap *other,
                          rim_arc *arcs, size_t count) {
    const double apart[] = {other->d[0] - own->d[0], other->d[1] - own->d[1],
                            other->d[2] - own->d[2]};
    const double a = circle->sine * dot(circle->u, apart), b = circle->sine * dot(circle->v, apart);
    const double h = dot(other->d, apart), discriminant = a * a + b * b - h * h;
    if (discriminant <= 0)
        return h < 0 || (h == 0 && other < own) ? 0 : count;
    /* With x = tan(t / 2), that is (h + a) x^2 - 2 b x + h - a < 0. */
    const double larger = b + copysign(sqrt(discriminant), b);
    const double one = (h - a) / larger, two = larger / (h + a);
    const double from = one < two ? one : two, to = one < two ? two : one;
    return signbit(h + a) ? keep_between(arcs, count, from, to)
                          : hide_between(arcs, count, from, to);
}

/* Adds the integrals from t = 0 to one end of an arc: of (1 - cos theta) d phi about the pole, and
   of u x du / 2. */
static void add_end(const rim *circle, const double pole[3], double x, double sign,
                    open_part *sum) {
    const double c = circle->cosine, s = circle->sine, p = dot(pole, circle->axis);
    const double t = 2 * atan(x), sin_t = 2 * x / (1 + x * x), cos_t = (1 - x * x) / (1 + x * x);
    sum->area += sign * (2 * atan((c + p) * x / (1 + c * p + s * dot(pole, circle->u))) - c * t);
    for (int k = 0; k < 3; k++)
        sum->moment[k] +=
            sign * s / 2 *
            (s * t * circle->axis[k] - c * (sin_t * circle->u[k] - cos_t * circle->v[k]));
}

/* Caps that do not touch the open part hide all of an arc or none of it, so one point decides. */
static bool is_hidden(const rim *circle, rim_arc arc, const sphere_cap *caps, size_t count) {
    const double x = arc.from < 0 && arc.to > 0 ? 0 : (arc.from + arc.to) / 2;
    double at[3];
    for (int k = 0; k < 3; k++)
        at[k] = circle->cosine * circle->axis[k] +
                circle->sine * ((1 - x * x) * circle->u[k] + 2 * x * circle->v[k]) / (1 + x * x);
    for (size_t i = 0; i < count; i++)
        if (dot(at, caps[i].d) > caps[i].squared)
            return true;
    return false;
}

open_part caps_leave_open(sphere_cap *caps, size_t count, const sphere_dots *all, rim_arc *room) {
    if (count == 0)
        return (open_part){.area = 4 * M_PI};
    sphere_dots dots = *all;
    drop_dots(caps, count, &dots);
    if (dots.count == 0)
        return (open_part){0};
    /* The area's integrand is singular opposite the pole, so that point is put where it is best
       hidden: at the centre of the largest cap. */
    const sphere_cap *largest = caps;
    for (size_t i = 1; i < count; i++)
        largest = caps[i].squared < largest->squared ? &caps[i] : largest;
    const double scale = -1 / sqrt(largest->squared);
    const double pole[] = {scale * largest->d[0], scale * largest->d[1], scale * largest->d[2]};
    const size_t bordering = choose_bordering(caps, count, &dots);
    open_part sum = {0};
    for (const sphere_cap *own = caps; own < caps + bordering; own++) {
        const rim circle = rim_of(own, pole);
        room[0] = (rim_arc){-half_turn, half_turn};
        size_t arcs = 1;
        for (const sphere_cap *other = caps; other < caps + bordering && arcs > 0; other++)
            arcs = hide_by_cap(&circle, own, other, room, arcs);
        for (size_t i = 0; i < arcs; i++) {
            if (is_hidden(&circle, room[i], caps + bordering, count - bordering))
                continue;
            /* The open part lies outside the rim, so its boundary runs clockwise. */
            add_end(&circle, pole, room[i].from, 1, &sum);
            add_end(&circle, pole, room[i].to, -1, &sum);
        }
    }
    return sum;
}

/* Counts and places the atoms of the motifs. */
#include "structure/motif.h"

#include <math.h>

#include "structure/cell.h"

/* Far past the limit on atoms, for every kind. */
enum { LAST_MEMBER = 1 << 14 };

const char *motif_why_invalid(const motif *self) {
    const int *counts = self->counts;
    if (self->kind == MOTIF_DECAHEDRON)
        return counts[0] < 1 || counts[1] < 1 ? "p and q must be at least 1" : NULL;
    if (self->kind == MOTIF_ICOSAHEDRON)
        return counts[0] < 1 ? "there must be at least 1 shell, which is the central atom" : NULL;
    return counts[0] < 2 * counts[1] + 1 ? "edge must be at least 2 * cut + 1, or the truncations "
                                           "at its two ends would overlap"
                                         : NULL;
}

/* The column at m e_k + n e_k+1 has `height - m - n` atoms. With m > 0 it is of one sector alone.
 */
typedef struct {
    int height, rings, side;
} column_plan;

static column_plan plan_columns(const int counts[3]) {
    const int p = counts[0], q = counts[1], r = counts[2];
    return (column_plan){p + q + 2 * r - 1, p + 2 * r, p + r};
}

static int columns_at(column_plan plan, int m) {
    return plan.rings - m < plan.side ? plan.rings - m : plan.side;
}

double motif_atoms(const motif *self) {
    const double n = self->counts[0], cut = self->counts[1];
    if (self->kind == MOTIF_ICOSAHEDRON)
        return (2 * n - 1) * (5 * n * (n - 1) + 3) / 3;
    if (self->kind == MOTIF_OCTAHEDRON)
        return n * (2 * n * n + 1) / 3 - cut * (cut + 1) * (2 * cut + 1);
    const column_plan plan = plan_columns(self->counts);
    double atoms = plan.height;
    for (int m = 1; m < plan.side; m++) {
        const double columns = columns_at(plan, m);
        atoms += 5 * columns * (plan.height - m - (columns - 1) / 2);
    }
    return atoms;
}

motif motif_member(motif_kind kind, int number) {
    if (kind == MOTIF_DECAHEDRON)
        return (motif){kind, {number - 2 * (number / 4), (number + 1) / 2, number / 4}};
    return (motif){kind, {number, kind == MOTIF_OCTAHEDRON ? (number - 1) / 3 : 0}};
}

int motif_nearest(motif_kind kind, double atoms) {
    int low = 1, high = LAST_MEMBER;
    while (low < high) {
        const int middle = (low + high) / 2;
        const motif smaller = motif_member(kind, middle), larger = motif_member(kind, middle + 1);
        if (2 * atoms > motif_atoms(&smaller) + motif_atoms(&larger))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double *place_column(double x, double y, int atoms, double bond, double *xyz) {
    for (int j = 0; j < atoms; j++) {
        *xyz++ = x;
        *xyz++ = y;
        *xyz++ = bond * (j - (atoms - 1) / 2.0);
    }
    return xyz;
}

static void place_decahedron(column_plan plan, double bond, double *xyz) {
    const double spacing = bond * sqrt(3) / 2;
    xyz = place_column(0, 0, plan.height, bond, xyz);
    for (int sector = 0; sector < 5; sector++) {
        const double from = 0.4 * M_PI * sector, to = 0.4 * M_PI * ((sector + 1) % 5);
        for (int m = 1; m < plan.side; m++)
            for (int n = 0; n < columns_at(plan, m); n++)
                xyz = place_column(spacing * (m * cos(from) + n * cos(to)),
                                   spacing * (m * sin(from) + n * sin(to)), plan.height - m - n,
                                   bond, xyz);
    }
}

/* The atoms that are sums of each of one, two or three corners at least once, and of fewer than
   `shells` in all: those inside a spoke, a fin or a tetrahedron. */
static double *place_sums(const double *const *corner, int count, const double start[3], int shells,
                          double *xyz) {
    for (size_t k = 0; count == 0 && k < 3; k++)
        *xyz++ = start[k];
    for (int times = 1; count > 0 && times < shells; times++) {
        double next[3];
        for (size_t k = 0; k < 3; k++)
            next[k] = start[k] + times * corner[0][k];
        xyz = place_sums(corner + 1, count - 1, next, shells - times, xyz);
    }
    return xyz;
}

/* Two corners are neighbours when they are less than a right angle apart. */
static void place_icosahedron(int shells, double bond, double *xyz) {
    static const double centre[3] = {0};
    const double golden = (1 + sqrt(5)) / 2, scale = bond / hypot(1, golden);
    double corner[12][3] = {{0}};
    for (int n = 0; n < 12; n++) {
        corner[n][(n / 4 + 1) % 3] = n & 1 ? -scale : scale;
        corner[n][(n / 4 + 2) % 3] = (n & 2 ? -scale : scale) * golden;
    }
    xyz = place_sums(NULL, 0, centre, shells, xyz);
    for (int a = 0; a < 12; a++) {
        const double *chosen[3] = {corner[a]};
        xyz = place_sums(chosen, 1, centre, shells, xyz);
        for (int b = 0; b < a; b++) {
            chosen[1] = corner[b];
            if (dot(corner[a], corner[b]) < 0)
                continue;
            xyz = place_sums(chosen, 2, centre, shells, xyz);
            for (int c = 0; c < b; c++) {
                chosen[2] = corner[c];
                if (dot(corner[a], corner[c]) > 0 && dot(corner[b], corner[c]) > 0)
                    xyz = place_sums(chosen, 3, centre, shells, xyz);
            }
        }
    }
}

void motif_place(const motif *self, double bond, double *xyz) {
    if (self->kind == MOTIF_DECAHEDRON)
        place_decahedron(plan_columns(self->counts), bond, xyz);
    else
        place_icosahedron(self->counts[0], bond, xyz);
}

void motif_add_counts(const motif *self, const char *separator, text_buffer *out) {
    for (size_t i = 0; i < motif_counts_length(self->kind); i++)
        text_add(out, "%s%d", i ? separator : "", self->counts[i]);
}

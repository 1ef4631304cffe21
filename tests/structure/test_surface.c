/* The open patches of overlapping spheres. */
#include "structure/cell.h"
#include "structure/sphere_caps.h"
#include "structure/surface.h"
#include "support.h"

static const double radius = 4, whole = 4 * M_PI * 16;

static const surface_patch *patches_of(const double *xyz, size_t count, int threads) {
    surface_patch *patch = POOL_ARRAY(scratch_memory(), surface_patch, count);
    assert_ok(surface_find(count, xyz, radius, threads, patch, &failure));
    return patch;
}

static double *random_cloud(size_t count, double side, uint64_t seed) {
    double *xyz = POOL_ARRAY(scratch_memory(), double, 3 * count);
    for (size_t i = 0; i < 3 * count; i++)
        xyz[i] = side * (double)(next_random(&seed) % 1000001) / 1e6;
    return xyz;
}

/* The centres of 2 n^2 cells of equal area, by Archimedes's projection. */
static void cell_direction(int cell, int n, double u[3]) {
    const int band = cell / (2 * n);
    const double z = (2 * band + 1.0) / n - 1, turn = (cell % (2 * n) + 0.5) * M_PI / n;
    u[0] = sqrt(1 - z * z) * cos(turn);
    u[1] = sqrt(1 - z * z) * sin(turn);
    u[2] = z;
}

/* Each of two spheres of radius R, d apart, keeps 2 pi R (R + d / 2), centred (R - d / 2) / 2 out.
 */
TEST(two_spheres_keep_the_area_of_their_caps) {
    for (int d = 1; d < 10; d++) {
        const surface_patch *patch = patches_of((double[]){-1, 7, 0, -1, 7, d}, 2, 1);
        assert_near(patch[0].area, whole * fmin(1, 0.5 + d / 16.0), 1e-10);
        assert_near(patch[0].centre[2], -fmax(0, 4 - d / 2.0) / 2, 1e-12);
    }
}

/* A band of a sphere has the area 2 pi R times its height. */
TEST(atoms_on_a_line_keep_bands_and_those_at_one_point_share_theirs) {
    const double gaps[] = {0, 1e-15, 1e-9, 1e-6};
    for (size_t n = 0; n < sizeof gaps / sizeof *gaps; n++) {
        const double along[] = {-3, -gaps[n], 0, gaps[n], 2}, way[] = {0.36, -0.48, 0.8};
        double xyz[15];
        for (int i = 0; i < 15; i++)
            xyz[i] = along[i / 3] * way[i % 3];
        const surface_patch *patch = patches_of(xyz, 5, 1);
        assert_near(patch[0].area, 2 * M_PI * radius * (radius + 1.5), 1e-4);
        assert_near(patch[1].area + patch[2].area + patch[3].area, 2 * M_PI * radius * 2.5, 1e-4);
        if (gaps[n] == 0)
            assert_near(patch[1].area, patch[3].area, 1e-12);
    }
}

TEST(every_direction_is_near_a_dot) {
    enum { BANDS = 300 };
    const sphere_dots dots = sphere_dots_all();
    double worst = 1, u[3];
    for (int cell = 0; cell < 2 * BANDS * BANDS; cell++) {
        cell_direction(cell, BANDS, u);
        double nearest = -1;
        for (int i = 0; i < dots.count; i++)
            nearest = fmax(nearest, u[0] * dots.x[i] + u[1] * dots.y[i] + u[2] * dots.z[i]);
        worst = fmin(worst, nearest);
    }
    assert_true(acos(worst) < DOT_REACH - 0.005);
}

static bool is_inside_another(const double *xyz, size_t count, size_t own, const double at[3]) {
    for (size_t i = 0; i < count; i++) {
        const double d[] = {xyz[3 * i] - at[0], xyz[3 * i + 1] - at[1], xyz[3 * i + 2] - at[2]};
        if (i != own && dot(d, d) < radius * radius)
            return true;
    }
    return false;
}

TEST(the_patches_are_those_of_a_fine_grid_on_each_sphere) {
    enum { ATOMS = 30, BANDS = 150, CELLS = 2 * BANDS * BANDS };
    for (int side = 6; side <= 24; side *= 2) {
        const double *xyz = random_cloud(ATOMS, side, (uint64_t)side);
        const surface_patch *patch = patches_of(xyz, ATOMS, 1);
        for (size_t i = 0; i < ATOMS; i++) {
            double share = 0, moment[3] = {0}, u[3], at[3];
            for (int cell = 0; cell < CELLS; cell++) {
                cell_direction(cell, BANDS, u);
                for (size_t k = 0; k < 3; k++)
                    at[k] = xyz[3 * i + k] + radius * u[k];
                const double open = is_inside_another(xyz, ATOMS, i, at) ? 0 : 1.0 / CELLS;
                share += open;
                for (size_t k = 0; k < 3; k++)
                    moment[k] += open * u[k];
            }
            assert_near(patch[i].area / whole, share, 1e-3);
            for (size_t k = 0; k < 3; k++)
                assert_near(patch[i].area / whole * (patch[i].centre[k] - xyz[3 * i + k]) / radius,
                            moment[k], 1e-3);
        }
    }
}

static void turn(const double from[3], double to[3]) {
    to[0] = 0.6 * from[0] - 0.8 * from[1] + 1e3;
    to[1] = 0.48 * from[0] + 0.36 * from[1] - 0.8 * from[2];
    to[2] = 0.64 * from[0] + 0.48 * from[1] + 0.6 * from[2] - 77;
}

/* The count must be prime to 1009. */
static void expect_the_same_turned_and_shuffled(const double *xyz, size_t count) {
    double *turned = POOL_ARRAY(scratch_memory(), double, 3 * count);
    for (size_t i = 0; i < count; i++)
        turn(&xyz[3 * i], &turned[3 * (i * 1009 % count)]);
    const surface_patch *one = patches_of(xyz, count, 1), *other = patches_of(turned, count, 3);
    for (size_t i = 0; i < count; i++) {
        const surface_patch *same = &other[i * 1009 % count];
        double centre[3];
        turn(one[i].centre, centre);
        assert_near(same->area, one[i].area, 1e-7 * whole);
        for (int k = 0; k < 3; k++)
            assert_near(same->area * (same->centre[k] - centre[k]), 0, 1e-5);
    }
}

/* In a crystal many rims meet at one point. Where two just touch, the error is the square root of
   the rounding. */
TEST(the_order_of_the_atoms_their_orientation_and_the_threads_change_nothing) {
    expect_the_same_turned_and_shuffled(random_cloud(3000, 40, 1), 3000);
    const double spacings[] = {2, 4, 8 / sqrt(3), 8 / sqrt(2), 8};
    for (size_t n = 0; n < sizeof spacings / sizeof *spacings; n++) {
        double xyz[3 * 125];
        for (int i = 0; i < 3 * 125; i++) {
            const int place[] = {i / 3 % 5, i / 15 % 5, i / 75};
            xyz[i] = spacings[n] * place[i % 3];
        }
        expect_the_same_turned_and_shuffled(xyz, 125);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(two_spheres_keep_the_area_of_their_caps),
        CASE(atoms_on_a_line_keep_bands_and_those_at_one_point_share_theirs),
        CASE(every_direction_is_near_a_dot),
        CASE(the_patches_are_those_of_a_fine_grid_on_each_sphere),
        CASE(the_order_of_the_atoms_their_orientation_and_the_threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Distributions of sizes, against the sum over every step. A pair is there when the later of its
   atoms is, so that sum needs only each atom's chance. */
#include <stdlib.h>

#include "calc/family.h"
#include "reading.h"

enum { POINTS = 12 };
static const double q[POINTS] = {0, 0.05, 0.2, 0.33, 0.5, 0.9, 1.5, 2.2, 2.67, 3.1, 3.7, 8};
#define AXIS "q.values=[0,0.05,0.2,0.33,0.5,0.9,1.5,2.2,2.67,3.1,3.7,8] "

static const char gold[] = "x\n4.08\n0 0.5 0.5\n0.5 0 0.5\n0.5 0.5 0\nAu\n1\nDirect\n0 0 0\n";

typedef struct {
    int at[3]; /* in half edges of the cubic cell */
    double chance;
} site;

static int by_chance(const void *a, const void *b) {
    const site *left = a, *right = b;
    return (left->chance < right->chance) - (left->chance > right->chance);
}

/* Gives the mean I and the mean number of atoms. `size` has the proportions of an ellipsoid or a
   box about `centre`, and the logarithms of the diameters have this mean and deviation. */
static double exact_mean(bool box, const double size[3], const double centre[3], double median,
                         double width, double *intensity) {
    enum { REACH = 15, SIDE = 2 * REACH + 1, SQUARES = 3 * SIDE * SIDE };
    site *sites = POOL_ARRAY(scratch_memory(), site, (size_t)SIDE * SIDE * SIDE);
    double *pairs = POOL_ARRAY(scratch_memory(), double, SQUARES), atoms = 0;
    size_t count = 0;
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) {
        site next = {{n % SIDE - REACH, n / SIDE % SIDE - REACH, n / SIDE / SIDE - REACH}, 0};
        double entry = 0;
        for (int k = 0; k < 3; k++) {
            const double width_needed =
                2 * fabs(2.04 * next.at[k] - 4.08 * centre[k]) * size[0] / size[k];
            entry = box ? fmax(entry, width_needed) : hypot(entry, width_needed);
        }
        next.chance = erfc((log(entry) - median) / width / sqrt(2)) / 2;
        if ((next.at[0] + next.at[1] + next.at[2]) % 2 == 0 && next.chance > 1e-7)
            sites[count++] = next;
    }
    qsort(sites, count, sizeof *sites, by_chance);
    for (const site *a = sites; a < sites + count; a++) {
        atoms += a->chance;
        for (const site *b = sites; b < a; b++) {
            const int x = a->at[0] - b->at[0], y = a->at[1] - b->at[1], z = a->at[2] - b->at[2];
            pairs[x * x + y * y + z * z] += 2 * a->chance;
        }
    }
    for (size_t k = 0; k < POINTS; k++) {
        intensity[k] = atoms;
        for (int square = 1; square < SQUARES; square++)
            intensity[k] += pairs[square] * (k ? sinc(q[k] * 2.04 * sqrt(square)) : 1);
    }
    return atoms;
}

static void expect_mean(const char *settings, bool box, const double size[3],
                        const double centre[3], size_distribution sizes) {
    const double variance = log1p(pow(sizes.sd / sizes.mean, 2));
    double wanted[POINTS];
    const double atoms = exact_mean(
        box, size, centre, log(sizes.mean) - variance / 2 - (sizes.by_volume ? 3 * variance : 0),
        sqrt(variance), wanted);
    use_input(gold, settings);
    const double *found = run_column(1);
    for (size_t k = 0; k < POINTS; k++)
        assert_near(found[k], wanted[k], 2.5e-3 * fmax(wanted[k], atoms));
}

static const double cube[3] = {1, 1, 1}, origin[3] = {0};

TEST(the_mean_is_that_over_every_step) {
    expect_mean(AXIS "particle.shape=sphere particle.sizes.mean=24 particle.sizes.sd=3.5", false,
                cube, origin, (size_distribution){.mean = 24, .sd = 3.5});
    expect_mean(AXIS "particle.shape=sphere particle.sizes.mean=40 particle.sizes.sd=0.3", false,
                cube, origin, (size_distribution){.mean = 40, .sd = 0.3});
    /* Fractions of the primitive cell's edges. */
    expect_mean(AXIS
                "particle.shape=ellipsoid particle.size=[5,3,4] particle.centre=[0.1,0.24,0.5] "
                "particle.sizes.mean=25 particle.sizes.sd=4",
                false, (const double[]){5, 3, 4}, (const double[]){0.37, 0.3, 0.17},
                (size_distribution){.mean = 25, .sd = 4});
    expect_mean(
        AXIS "particle.shape=box particle.size=[9,7,6] particle.sizes.mean=20 particle.sizes.sd=3",
        true, (const double[]){9, 7, 6}, origin, (size_distribution){.mean = 20, .sd = 3});
}

TEST(a_wide_distribution_reaches_as_far_as_its_forward_peak_needs) {
    expect_mean(AXIS "particle.shape=sphere particle.sizes.mean=9 particle.sizes.sd=3", false, cube,
                origin, (size_distribution){.mean = 9, .sd = 3});
}

TEST(weights_by_volume_are_those_by_number_times_the_cube_of_the_diameter) {
    expect_mean(AXIS "particle.shape=sphere particle.sizes.mean=20 particle.sizes.sd=4 "
                     "particle.sizes.weight=volume",
                false, cube, origin, (size_distribution){.mean = 20, .sd = 4, .by_volume = true});
}

TEST(particles_too_small_to_hold_an_atom_count_in_the_mean) {
    expect_mean(AXIS "particle.shape=sphere particle.centre=[0.5,0.5,0.5] particle.sizes.mean=4.2 "
                     "particle.sizes.sd=0.8",
                false, cube, (const double[]){0.5, 0.5, 0.5},
                (size_distribution){.mean = 4.2, .sd = 0.8});
}

/* Rock salt with f = 1 and -1. Its I(0) is the square of the excess of one ion, and the ions at
   sqrt(n) half edges from the centre are all of the sign of (-1)^n. */
TEST(the_steps_of_a_crystal_whose_scattering_cancels_are_not_merged) {
    enum { REACH = 22, SIDE = 2 * REACH + 1 };
    double shell[3 * REACH * REACH + 1] = {0}, excess = 0, wanted = 0;
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) {
        const int x = n % SIDE - REACH, y = n / SIDE % SIDE - REACH, z = n / SIDE / SIDE - REACH;
        shell[x * x + y * y + z * z]++;
    }
    const double variance = log1p(pow(4.0 / 55, 2)), median = log(55) - variance / 2;
    for (int n = 0; n <= REACH * REACH; n++) {
        const double grown = excess + (n % 2 ? -shell[n] : shell[n]);
        wanted += (grown * grown - excess * excess) *
                  erfc((log(4.08 * sqrt(n)) - median) / sqrt(2 * variance)) / 2;
        excess = grown;
    }
    use_input(replaced(gold, "Au\n1\nDirect\n", "Na Cl\n1 1\nDirect\n0.5 0.5 0.5\n"),
              "species.Cl.f=-1 particle.shape=sphere particle.sizes.mean=55 particle.sizes.sd=4");
    assert_near(run_column(1)[0], wanted, 2.5e-3 * wanted);
    assert_string_equal(warnings(), "");
}

/* The mean of single spheres, each of which the lattice engine's own tests cover. A sphere of rock
   salt takes in a shell of atoms at each diameter a sqrt(n), and one of gold at every other. */
static void expect_mean_of_spheres(const char *crystal, const char *settings, int stride,
                                   double mean, double sd) {
    const double variance = log1p(pow(sd / mean, 2)), median = log(mean) - variance / 2;
    double wanted[POINTS] = {0}, atoms = 0, larger = 1;
    char size[96];
    for (int n = 0; larger > 1e-6; n += stride) {
        const double next = erfc((log(4.08 * sqrt(n + stride)) - median) / sqrt(2 * variance)) / 2;
        if (next > 1 - 1e-6)
            continue;
        use_input(crystal, settings);
        (void)snprintf(size, sizeof size, "particle.diameter=%.6f", 4.08 * sqrt(n + 0.5));
        use_settings(size);
        const double *found = run_column(1);
        for (size_t k = 0; k < POINTS; k++)
            wanted[k] += (larger - next) * found[k];
        atoms += (larger - next) * json_number(debye_report(job), "atoms");
        larger = next;
    }
    use_input(crystal, settings);
    (void)snprintf(size, sizeof size, "particle.sizes.mean=%g particle.sizes.sd=%g", mean, sd);
    use_settings(size);
    const double *found = run_column(1);
    const double estimate = json_number(debye_report(job), "sizes_error_estimate");
    assert_true(estimate > 0 && estimate < 5e-3);
    assert_true(json_number(debye_report(job), "error_estimate") >= estimate);
    for (size_t k = 0; k < POINTS; k++)
        assert_near(found[k], wanted[k], estimate * fmax(wanted[k], atoms));
}

TEST(large_particles_are_within_the_estimate_between_their_peaks) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* It would take half a minute, and smaller particles run the same code. */
#endif
    expect_mean_of_spheres(gold, AXIS "particle.shape=sphere", 2, 140, 2);
    expect_mean_of_spheres(replaced(gold, "Au\n1\nDirect\n", "Na Cl\n1 1\nDirect\n0.5 0.5 0.5\n"),
                           AXIS "species.Cl.f=-1 particle.shape=sphere", 1, 90, 2);
}

TEST(every_curve_of_a_distribution_is_the_same_from_listed_atoms) {
    static const char *const curves[] = {"intensity", "structure_factor", "pdf", "distances"};
    double first[COUNT_OF(curves)][13];
    for (int listed = 0; listed < 2; listed++) {
        use_input(
            gold,
            "particle.shape=sphere particle.sizes.mean=12 particle.sizes.sd=1.5 thermal.biso=0.5 "
            "thermal.delta2=2 r.min=2 r.max=8 r.step=0.5 output.intensity=i "
            "output.structure_factor=s "
            "output.pdf=g output.distances=p compute.tolerance=1e-7");
        assert_ok(debye_set(job, "q.values", NULL, &failure));
        use_settings(listed ? "compute.method=histogram" : "compute.method=lattice");
        use_settings("q.min=1 q.max=13 q.step=1");
        assert_ok(debye_run(job, &failure));
        for (size_t n = 0; n < COUNT_OF(curves); n++) {
            const double *found = debye_result(job, curves[n])->column[1];
            for (size_t k = 0; listed && k < 13; k++)
                assert_near(found[k], first[n][k], 1e-5 * (fabs(first[n][k]) + 1));
            memcpy(first[n], found, sizeof first[n]);
        }
    }
}

typedef struct {
    particle_set set;
    particle_family family;
    sum_complex factor[POINTS];
    double self[POINTS];
    sum_job sum;
} kept_sizes;

static void open_family(kept_sizes *kept, const char *settings) {
    *kept = (kept_sizes){0};
    use_input(gold, settings);
    use_settings("compute.memory=1G");
    structure cell = {
        .has_cell = true,
        .cell = {{{0, 2.04, 2.04}, {2.04, 0, 2.04}, {2.04, 2.04, 0}}, {true, true, true}}};
    assert_ok(structure_add(&cell, span_of("Au"), origin, 1, &failure));
    assert_ok(debye_describe(job, &failure));
    const model_view *view = &job->work.parts->calc.view;
    const size_distribution sizes = particles_sizes(view);
    assert_ok(particles_cut(view, &cell, &sizes, 1e9, &kept->set, &failure));
    structure_release(&cell);
    family_open(&kept->family, &kept->set);
    for (size_t k = 0; k < POINTS; k++) {
        kept->factor[k].re = 1;
        kept->self[k] = kept->set.copies[0];
    }
    kept->sum = (sum_job){
        .points = {.count = 1, .xyz = kept->set.crystal.cell.xyz, .groups = 1, .channels = 1},
        .q_count = POINTS,
        .q = q,
        .factor = kept->factor,
        .self = kept->self,
        .lattice = &kept->set.lattice};
}

static double mixed_intensity(kept_sizes *kept, double mean, double sd, size_t k) {
    const sum_options options = {.tolerance = 1e-6, .device = SUM_DEVICE_CPU, .threads = 1};
    sum_result result;
    assert_ok(family_mix(&kept->family, &(size_distribution){.mean = mean, .sd = sd}, &kept->sum,
                         &options, &failure));
    assert_ok(sum_from_distances(kept->family.mixture.distances, &kept->sum, &options, &result,
                                 &failure));
    const double intensity = result.intensity[k] - kept->self[k] + kept->family.copies[0];
    pool_release(&result.memory);
    return intensity;
}

static void close_family(kept_sizes *kept) {
    family_release(&kept->family);
    particles_release(&kept->set);
}

TEST(a_family_gives_another_mean_and_width_with_no_new_counting) {
    kept_sizes kept;
    open_family(&kept, "particle.shape=sphere particle.sizes.mean=20 particle.sizes.sd=3");
    (void)mixed_intensity(&kept, 20, 3, 0);
    const size_t counted = kept.family.member_count;
    double wanted[POINTS];
    const double variance = log1p(pow(2.5 / 18, 2));
    const double atoms =
        exact_mean(false, cube, origin, log(18) - variance / 2, sqrt(variance), wanted);
    for (size_t k = 0; k < POINTS; k++)
        assert_near(mixed_intensity(&kept, 18, 2.5, k), wanted[k], 2.5e-3 * fmax(wanted[k], atoms));
    assert_in_range(kept.family.member_count, counted, counted + 1);
    close_family(&kept);
}

TEST(a_corrected_family_is_the_mean_that_a_run_gives) {
    static const char settings[] =
        "particle.shape=sphere particle.sizes.mean=90 particle.sizes.sd=3";
    double wanted[POINTS];
    use_input(gold, AXIS "compute.tolerance=1e-7");
    use_settings(settings);
    memcpy(wanted, run_column(1), sizeof wanted);
    kept_sizes kept;
    open_family(&kept, settings);
    const sum_options options = {.tolerance = 1e-6, .device = SUM_DEVICE_CPU, .threads = 1};
    assert_ok(family_correct(&kept.family, &kept.set.sizes, &kept.sum, &options, &failure));
    for (size_t k = 0; k < POINTS; k++)
        assert_near(mixed_intensity(&kept, 90, 3, k), wanted[k],
                    1e-5 * fmax(wanted[k], kept.set.copies[0]));
    close_family(&kept);
}

/* 43 atoms are within the diameters a sqrt(6) to a sqrt(8), and 55 from there to a sqrt(10). */
TEST(one_diameter_passes_through_each_particle_and_rises_between_them) {
    kept_sizes kept;
    open_family(&kept, "particle.shape=sphere particle.diameter=11");
    const double lower = 4.08 * pow(48, 0.25), upper = 4.08 * pow(80, 0.25);
    assert_near(mixed_intensity(&kept, lower, 0, 0), 43 * 43, 1e-3);
    assert_near(mixed_intensity(&kept, upper, 0, 0), 55 * 55, 1e-3);
    assert_near(mixed_intensity(&kept, sqrt(lower * upper), 0, 0), (43 * 43 + 55 * 55) / 2.0, 1e-3);
    double ends[2];
    assert_ok(particle_step(&kept.family.crystal, 11, ends, &failure));
    assert_near(ends[0], 4.08 * sqrt(6), 1e-9);
    assert_near(ends[1], 4.08 * sqrt(8), 1e-9);
    assert_near(mixed_intensity(&kept, 1, 0, 0), 1, 1e-9);
    close_family(&kept);
}

/* In a slice one plane thick, 9 atoms are within a sqrt(4) to a sqrt(8). */
TEST(a_cylinder_keeps_its_length_as_its_diameter_changes) {
    kept_sizes kept;
    open_family(
        &kept,
        "particle.shape=cylinder particle.axis=[1,1,-1] particle.diameter=2 particle.length=3");
    assert_near(mixed_intensity(&kept, 4.08 * pow(32, 0.25), 0, 0), 9 * 9, 1e-3);
    close_family(&kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_mean_is_that_over_every_step),
        CASE(a_wide_distribution_reaches_as_far_as_its_forward_peak_needs),
        CASE(weights_by_volume_are_those_by_number_times_the_cube_of_the_diameter),
        CASE(particles_too_small_to_hold_an_atom_count_in_the_mean),
        CASE(the_steps_of_a_crystal_whose_scattering_cancels_are_not_merged),
        CASE(large_particles_are_within_the_estimate_between_their_peaks),
        CASE(every_curve_of_a_distribution_is_the_same_from_listed_atoms),
        CASE(a_family_gives_another_mean_and_width_with_no_new_counting),
        CASE(a_corrected_family_is_the_mean_that_a_run_gives),
        CASE(one_diameter_passes_through_each_particle_and_rises_between_them),
        CASE(a_cylinder_keeps_its_length_as_its_diameter_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

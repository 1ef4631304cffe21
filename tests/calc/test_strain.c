/* Microstrain, in each kind of phase. */
#include "tables.h"

static double strain_factor(double strain, double r, double q) {
    return exp(-pow(strain * r * q, 2) / 2);
}

static double strained_cluster(const made_atoms *atoms, double strain, made_widths widths,
                               double q) {
    double sum = made_self(atoms);
    for (size_t i = 0; i < atoms->count; i++) {
        for (size_t j = 0; j < i; j++) {
            const double r = made_distance(atoms, i, j, NULL);
            sum += 2 * made_term(atoms, i, j, r, q, widths) * strain_factor(strain, r, q);
        }
    }
    return sum;
}

TEST(each_pair_of_a_cluster_gains_the_variance_of_the_strain) {
    static const struct {
        const char *settings;
        double strain, biso, spread, tolerance;
        made_widths widths;
    } cases[] = {{"microstrain=0.005", 0.005, 0, 0, 1e-4, {0, 0, 0}},
                 {"microstrain=0.1 compute.tolerance=1e-8", 0.1, 0, 0, 1e-8, {0, 0, 0}},
                 {"microstrain=0.02 thermal.delta2=3", 0.02, 0.5, 0, 1e-4, {0, 3, 0}},
                 {"microstrain=0.02 compute.method=histogram", 0.02, 0.3, 0.02, 1e-4, {0, 0, 0}}};
    made_atoms *atoms = made_cluster(80, 30, 1);
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        for (size_t i = 0; i < atoms->count; i++)
            atoms->biso[i] = cases[n].biso + cases[n].spread * (double)i;
        use_atoms(atoms, TWO_SPECIES "q.min=0 q.step=0.7 expansion=0.02");
        use_settings(cases[n].settings);
        const double *found = run_column(1), *q = debye_result(job, "intensity")->column[0];
        const made_atoms *larger = made_larger(atoms, 1.02);
        for (size_t k = 0; k < debye_result(job, "intensity")->rows; k++) {
            const double wanted = strained_cluster(larger, cases[n].strain, cases[n].widths, q[k]);
            assert_near(found[k], wanted, cases[n].tolerance * fmax(wanted, made_self(atoms)));
        }
        assert_ok(debye_validate(job, 5, NULL, &failure));
    }
}

/* One atom in a cube, with no window. The even density is integrated by Simpson's rule. */
static double strained_crystal(const made_atoms *atom, double cutoff, double strain, double q) {
    enum { STEPS = 4000, CELLS = 8, SIDE = 2 * CELLS + 1 };
    double sum = 1;
    for (int n = 0; n < SIDE * SIDE * SIDE; n++) {
        const int cells[3] = {n % SIDE - CELLS, n / SIDE % SIDE - CELLS, n / SIDE / SIDE - CELLS};
        const double r = made_distance(atom, 0, 0, (double[]){cells[0], cells[1], cells[2]});
        sum += r > 0 && r < cutoff ? sinc(q * r) * strain_factor(strain, r, q) : 0;
    }
    for (int n = 1; n <= STEPS; n++) {
        const double r = cutoff * n / STEPS, weight = n == STEPS ? 1 : 2 + 2 * (n % 2);
        sum -= weight * cutoff / STEPS / 3 * 4 * M_PI * r * r * sinc(q * r) *
               strain_factor(strain, r, q) / cell_volume(&atom->cell);
    }
    return sum;
}

TEST(the_even_density_of_a_crystal_is_strained_with_its_pairs) {
    const made_atoms *atom = made_at_random(1, cubic_cell(3), 2);
    use_atoms(atom, "species.A.f=1 periodic={kind=\"crystalline\";cutoff=22.2;window=\"none\"} "
                    "microstrain=0.015 q.min=0.3 q.max=9 q.count=12");
    const double *found = run_column(1), *q = debye_result(job, "intensity")->column[0];
    for (size_t k = 0; k < 12; k++) {
        const double wanted = strained_crystal(atom, 22.2, 0.015, q[k]);
        assert_near(found[k], wanted, 1e-4 * fmax(wanted, 1));
    }
    assert_ok(debye_validate(job, 5, NULL, &failure));
}

TEST(one_atom_in_a_disordered_box_is_an_ideal_gas_whatever_the_strain) {
    use_atoms(made_at_random(1, cubic_cell(6), 3),
              "species.A.f=1 periodic={kind=\"disordered\";cutoff=12} microstrain=0.03 q.min=1.5 "
              "q.max=9 q.count=9");
    const double *found = run_column(1);
    for (size_t k = 0; k < 9; k++)
        assert_near(found[k], 1, 1e-3);
}

TEST(a_strain_that_can_have_no_effect_is_refused) {
    const char *dimer = "2\n\nC 0 0 0\nC 0 0 2\n";
    const char *const cases[][3] = {
        {dimer, "microstrain=0.01 output.distances=p", "no effect on output.distances"},
        {dimer, "microstrain=0.01 thermal.delta2=1",
         "thermal.delta2 scales the thermal peak widths"},
        {dimer, "microstrain=0.01 compute.method=direct", "method 'direct' cannot"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_pair_of_a_cluster_gains_the_variance_of_the_strain),
        CASE(the_even_density_of_a_crystal_is_strained_with_its_pairs),
        CASE(one_atom_in_a_disordered_box_is_an_ideal_gas_whatever_the_strain),
        CASE(a_strain_that_can_have_no_effect_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

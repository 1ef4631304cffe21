/* The mean over stacking faults, against the sum over every stacking of a few layers, each with the
   probability that its definition gives. */
#include "stacks.h"

#define SPHERE "particle.shape=sphere particle.diameter=11.3 "
#define FAULTS "faults.deformation=0.07 faults.growth=0.21 "
#define PERIODIC "periodic=crystalline periodic.cutoff=14 "

enum { MOST_LAYERS = 6, MOST_STACKINGS = 729 };
static const double deformation = 0.07, growth = 0.21;

/* Adds to chance[the registries as digits of base 3] each way for a stack to go on. */
static void follow_chain(int left, int digits, int hand, double turn, double odds, double *chance) {
    if (left == 0)
        chance[digits] += odds;
    for (int way = 0; left > 0 && way < 4; way++) {
        const int turned = way & 1 ? -hand : hand, step = way & 2 ? -turned : turned;
        follow_chain(left - 1, 3 * digits + (digits % 3 + step + 3) % 3, turned, turn,
                     odds * (way & 1 ? turn : 1 - turn) * (way & 2 ? deformation : 1 - deformation),
                     chance);
    }
}

static void find_chances(int layers, bool is_hexagonal, double chance[MOST_STACKINGS]) {
    memset(chance, 0, MOST_STACKINGS * sizeof *chance);
    for (int start = 0; start < 6; start++)
        follow_chain(layers - 1, start / 2, start % 2 ? 1 : -1, is_hexagonal ? 1 - growth : growth,
                     1.0 / 6, chance);
}

/* The shape must lie within that many layers, of which the last is layer 2. */
static void add_mean(const stack_shape *shape, int layers, bool is_hexagonal, double weight,
                     double pattern[STACK_POINTS]) {
    double chance[MOST_STACKINGS];
    find_chances(layers, is_hexagonal, chance);
    for (int digits = 0; digits < MOST_STACKINGS; digits++) {
        char letters[MOST_LAYERS + 1] = "";
        for (int n = 0, rest = digits; n < layers; n++, rest /= 3)
            letters[n] = (char)('A' + rest % 3);
        if (chance[digits] > 0)
            add_stack(shape, letters, 3 - layers, weight * chance[digits], pattern);
    }
}

TEST(a_particle_is_the_mean_over_its_stackings) {
    for (int kind = 0; kind < 4; kind++) {
        const bool is_hexagonal = kind & 1, is_double = kind & 2;
        double wanted[STACK_POINTS] = {0};
        add_mean(&(stack_shape){{11.3, 11.3, 11.3}, .is_double = is_double}, 5 + is_double,
                 is_hexagonal, 1, wanted);
        assert_pattern(layered_crystal(3 - is_hexagonal, is_double),
                       is_double ? SPHERE FAULTS DOUBLE_FACTORS : SPHERE FAULTS, wanted, 1e-9);
        assert_near(json_number(debye_report(job), "value"),
                    is_hexagonal ? 0.79 - 0.1302 * 0.58 : 0.21 + 0.1302 * 0.58, 1e-12);
    }
}

TEST(any_shape_has_that_mean_by_either_method) {
    double wanted[STACK_POINTS] = {0};
    add_mean(&(stack_shape){{19.3, 4.1, 10.7}, .is_box = true}, 5, false, 1, wanted);
    const char *box = "particle.shape=box particle.size=[19.3,4.1,10.7] " FAULTS "compute.method=?";
    assert_pattern(layered_crystal(3, false), replaced(box, "?", "lattice"), wanted, 1e-9);
    assert_pattern(layered_crystal(3, false), replaced(box, "?", "reference"), wanted, 1e-9);
}

TEST(a_shell_keeps_the_stacking_of_its_core) {
    const char *shell = SPHERE FAULTS DOUBLE_FACTORS
        "species.Cd.f=2 particle.shell={thickness=2.2;replace=[\"Zn\",\"Cd\"];hollow=?}";
    for (int is_hollow = 0; is_hollow < 2; is_hollow++) {
        double wanted[STACK_POINTS] = {0};
        add_mean(
            &(stack_shape){
                {11.3, 11.3, 11.3}, .is_double = true, .core = 6.9, .is_hollow = is_hollow},
            6, true, 1, wanted);
        assert_pattern(layered_crystal(2, true), replaced(shell, "?", is_hollow ? "true" : "false"),
                       wanted, 1e-9);
        assert_ok(debye_validate(job, 0.1, NULL, &failure));
    }
    use_input(layered_crystal(3, false), SPHERE FAULTS "particle.relaxation={shift=0.1;depth=2}");
    assert_refused(debye_run(job, &failure), "faults cannot be combined exactly with");
}

TEST(sizes_and_stackings_are_independent) {
    const double width = sqrt(log1p(pow(0.7 / 6, 2))), median = log(6) - width * width / 2;
    double wanted[STACK_POINTS] = {0}, below = 0;
    /* A site's distance squared is a whole number of these, so no two steps are merged. */
    for (int square = 0; below < 1 - 1e-6; square++) {
        const double end = 2 * NET * sqrt((square + 1) / 3.0), size = end - 1e-3;
        const double above = erfc((median - log(end)) / width * M_SQRT1_2) / 2;
        add_mean(&(stack_shape){.width = {size, size, size}}, 5, false, above - below, wanted);
        below = above;
    }
    assert_pattern(layered_crystal(3, false),
                   "particle.shape=sphere particle.sizes.mean=6 particle.sizes.sd=0.7 " FAULTS,
                   wanted, 2e-3);
}

/* The mean number of atoms at a distance from an atom of a single layer, times a term. */
static double sum_about_atom(bool is_hexagonal, double cutoff, double q) {
    double chance[MOST_STACKINGS], sum = 0;
    for (int layer = 0; layer < MOST_LAYERS; layer++) {
        find_chances(layer + 1, is_hexagonal, chance);
        for (int digits = 0; digits < (int)pow(3, layer); digits++) {
            for (int n = 0; chance[digits] > 0 && n < 17 * 17; n++) {
                const int whole[2] = {n % 17 - 8, n / 17 - 8};
                const double u = whole[0] + digits % 3 / 3.0, v = whole[1] + digits % 3 / 3.0;
                const double r =
                    sqrt(NET * NET * (u * u + u * v + v * v) + pow(layer * SPACING, 2));
                if (r > 0 && r < cutoff)
                    sum += 3 * chance[digits] * (layer ? 2 : 1) * (q > 0 ? sinc(q * r) : 1);
            }
        }
    }
    return sum;
}

TEST(a_periodic_crystal_has_the_mean_neighbours_of_an_atom) {
    const double density = 1 / (NET * NET * sqrt(0.75) * SPACING), cutoff = 14;
    for (int layers = 2; layers <= 3; layers++) {
        use_input(layered_crystal(layers, false),
                  STACK_AXIS PERIODIC FAULTS "periodic.window=none");
        const double *found = run_column(1);
        for (int k = 0; k < STACK_POINTS; k++) {
            const double q = stack_q[k], x = q * cutoff;
            const double even =
                4 * M_PI * (q > 0 ? (sin(x) - x * cos(x)) / pow(q, 3) : pow(cutoff, 3) / 3);
            assert_near(found[k],
                        layers * (1 + sum_about_atom(layers == 2, cutoff, q) - density * even),
                        1e-7);
        }
    }
}

/* Runs a job, and copies a column of its first table. */
static const double *kept_column(const char *crystal, const char *settings, const char *more,
                                 size_t *rows) {
    use_input(crystal, settings);
    use_settings(more);
    const double *found = run_column(1);
    *rows = job->work.results->curves.mean[CURVE_INTENSITY].rows;
    return memcpy(pool_take(scratch_memory(), *rows, sizeof *found), found, *rows * sizeof *found);
}

TEST(with_no_faults_a_periodic_crystal_is_the_perfect_one) {
    const char *const settings[] = {
        STACK_AXIS PERIODIC DOUBLE_FACTORS "thermal.biso=0.6 thermal.delta2=2",
        STACK_AXIS DOUBLE_FACTORS "periodic=crystalline periodic.diameter=17 thermal.biso=0.6"};
    for (int n = 0; n < 4; n++) {
        size_t rows = 0;
        const char *crystal = layered_crystal(2 + n % 2, true);
        const double *perfect = kept_column(crystal, settings[n / 2], "", &rows);
        const double *faulted = kept_column(crystal, settings[n / 2], "faults.growth=0", &rows);
        for (size_t k = 0; k < rows; k++)
            assert_near(faulted[k], perfect[k], 1e-8 * (fabs(perfect[k]) + 30));
    }
}

TEST(only_growth_faults_turn_one_crystal_into_the_other) {
    size_t rows = 0;
    const char *settings = STACK_AXIS DOUBLE_FACTORS "periodic=crystalline periodic.diameter=17";
    const double *cubic = kept_column(layered_crystal(3, true), settings, "", &rows);
    const double *turned =
        kept_column(layered_crystal(2, true), settings, "faults.growth=1", &rows);
    for (size_t k = 0; k < rows; k++)
        assert_near(turned[k] / 2, cubic[k] / 3, 1e-8 * (fabs(cubic[k]) + 30));
}

/* Gold and silver on one site, which are no pair. */
static const char alloy[] =
    "2\nLattice=\"0 2.1 2.1 2.1 0 2.1 2.1 2.1 0\" Properties=species:S:1:pos:R:3:occupancy:R:1:"
    "shared_site:I:1:alternative:I:1\nAu 0 0 0 0.7 1 1\nAg 0 0 0 0.3 1 2\n";

TEST(validation_covers_every_curve_and_shared_sites) {
    const char *const samples[] = {
        SPHERE, PERIODIC, "particle.shape=sphere particle.sizes.mean=7 particle.sizes.sd=0.3"};
    for (size_t n = 0; n < 2 * COUNT_OF(samples); n++) {
        use_input(n % 2 ? alloy : layered_crystal(2, true),
                  STACK_AXIS FAULTS "radiation=neutron thermal.biso=0.5 thermal.delta1=1 "
                                    "output.intensity=i.dat output.distances=p.dat r.max=9");
        use_settings(samples[n / 2]);
        debye_validation found;
        assert_ok(debye_run(job, &failure));
        assert_ok(debye_validate(job, 10, &found, &failure));
        assert_true(found.error < 1e-9 && found.atoms_compared == found.atoms);
    }
}

TEST(drawn_stacks_repeat_and_have_the_mean_pattern) {
    enum { SEEDS = 150 };
    double wanted[STACK_POINTS] = {0}, sum[STACK_POINTS] = {0}, squares[STACK_POINTS] = {0};
    add_mean(&(stack_shape){.width = {11.3, 11.3, 11.3}}, 5, true, 1, wanted);
    const char *first = NULL;
    for (int seed = 0; seed <= SEEDS; seed++) {
        char setting[32];
        (void)snprintf(setting, sizeof setting, "faults.seed=%d", seed % SEEDS);
        use_input(layered_crystal(2, false),
                  SPHERE FAULTS "output.particle=p.xyz compute.threads=1");
        use_settings(setting);
        assert_ok(debye_run(job, &failure));
        assert_ok(debye_write(job, NULL, &failure));
        const char *stack = file_text("p.xyz");
        first = first ? first : stack;
        if (seed == SEEDS)
            assert_string_equal(stack, first);
        use_input(stack, STACK_AXIS "compute.threads=1");
        const double *found = run_column(1);
        for (int k = 0; seed < SEEDS && k < STACK_POINTS; k++) {
            sum[k] += found[k] / SEEDS;
            squares[k] += pow(found[k] - wanted[k], 2) / SEEDS;
        }
    }
    assert_contains(first, "faults_seed=0");
    for (int k = 0; k < STACK_POINTS; k++)
        assert_near(sum[k], wanted[k], 4 * sqrt(squares[k] / SEEDS));
}

TEST(a_long_drawn_stack_has_the_stated_fraction_of_hexagonal_layers) {
    enum { REACH = 50000 };
    stack_sequence drawn;
    assert_ok(faults_draw((fault_probabilities){deformation, growth, false}, 7, REACH,
                          scratch_memory(), &drawn, &failure));
    assert_near((double)drawn.twin_count / (2 * REACH), 0.21 + 0.1302 * 0.58, 0.007);
}

/* Fits the curve that `truth` gives from `start`, and gives the report. */
static const char *refit(const char *crystal, const char *both, const char *truth,
                         const char *start) {
    write_file("input", crystal);
    fresh_job();
    use_settings("structure.file=input thermal.biso=0.5");
    use_settings(both);
    use_settings(truth);
    use_settings("output.intensity=data.dat q.min=1.5 q.max=7 q.step=0.04");
    assert_ok(debye_run(job, &failure));
    assert_ok(debye_write(job, NULL, &failure));
    fresh_job();
    use_settings("structure.file=input thermal.biso=0.5 fit.data=data.dat fit.weights=none");
    use_settings(both);
    use_settings(start);
    assert_ok(debye_run(job, &failure));
    return debye_report(job);
}

static double fitted(const char *report, const char *name) {
    return json_number(strstr(strstr(report, "\"parameters\""), name), "value");
}

TEST(a_fit_finds_both_probabilities) {
    const char *const samples[] = {"particle.shape=sphere particle.diameter=24", PERIODIC,
                                   "periodic=crystalline periodic.diameter=20"};
    for (size_t n = 0; n < COUNT_OF(samples); n++) {
        const char *report = refit(layered_crystal(2 + (int)n % 2, true), samples[n], FAULTS,
                                   "fit.free=[\"scale\",\"faults.growth\",\"faults.deformation\"]");
        assert_near(fitted(report, "faults.growth"), growth, 1e-4);
        assert_near(fitted(report, "faults.deformation"), deformation, 1e-4);
    }
}

/* Only the first has a mirror that halves the counting. */
TEST(runs_and_fits_of_slanted_shapes_agree_with_the_reference) {
    const char *const shapes[] = {
        "particle.shape=cylinder particle.diameter=9 particle.length=16",
        "particle.shape=cylinder particle.diameter=9 particle.length=16 particle.axis=[3,1,2]",
        "particle.shape=ellipsoid particle.size=[9,16,12] particle.centre=[0.1,0.37,0.2]",
        "particle.shape=sphere particle.diameter=12 particle.centre=[0.1,0.37,0.2] cell.c=7.6"};
    for (size_t n = 0; n < COUNT_OF(shapes); n++) {
        const char *report = refit(layered_crystal(3, true), shapes[n], FAULTS,
                                   "faults.deformation=0.07 fit.free=[\"faults.growth\"]");
        assert_near(fitted(report, "faults.growth"), growth, 1e-6);
        debye_validation found;
        assert_ok(debye_validate(job, 10, &found, &failure));
        assert_true(found.error < 1e-8 && found.atoms_compared == found.atoms);
    }
}

TEST(a_fit_finds_faults_with_a_free_cell) {
    if (!HAS_GEMMI)
        skip();
    const char *const samples[] = {"particle.shape=sphere particle.diameter=18", PERIODIC};
    for (size_t n = 0; n < COUNT_OF(samples); n++) {
        const char *report = refit(fixture("cif/magnesium.cif"), samples[n],
                                   "faults.growth=0.21 cell.a=3.22 cell.c=5.19",
                                   "fit.free=[\"cell\",\"faults.growth\"]");
        assert_near(fitted(report, "faults.growth"), growth, 1e-4);
        assert_near(fitted(report, "cell.c"), 5.19, 1e-4);
    }
}

TEST(the_threads_change_no_digit) {
    size_t rows = 0;
    const char *settings = FAULTS "periodic=crystalline periodic.cutoff=260 q.values=[2.2,2.6,7.9]";
    const double *alone =
        kept_column(layered_crystal(3, false), settings, "compute.threads=1", &rows);
    assert_memory_equal(
        kept_column(layered_crystal(3, false), settings, "compute.threads=3", &rows), alone,
        rows * sizeof *alone);
}

TEST(a_fit_finds_faults_with_sizes_expansion_and_motion) {
    const char *report =
        refit(layered_crystal(3, false), "particle.shape=sphere",
              FAULTS "particle.sizes.mean=18 particle.sizes.sd=2 expansion=0.004 thermal.biso=0.9",
              "particle.sizes.mean=15 particle.sizes.sd=3 "
              "fit.free=[\"scale\",\"faults.growth\",\"faults.deformation\",\"particle.sizes."
              "mean\",\"particle.sizes.sd\",\"expansion\",\"thermal.biso\"]");
    assert_near(fitted(report, "faults.growth"), growth, 0.005);
    assert_near(fitted(report, "faults.deformation"), deformation, 0.005);
    assert_near(fitted(report, "particle.sizes.mean"), 18, 0.1);
    assert_near(fitted(report, "expansion"), 0.004, 1e-4);
    assert_true(json_number(strstr(report, "hexagonal_layers"), "sigma") > 0);
}

TEST(faults_that_cannot_be_are_refused) {
    const char *fcc = layered_crystal(3, false);
    const char *iron = "x\n3\n1 0 0\n0 1 0\n0 0 1\nFe\n2\nDirect\n0 0 0\n.5 .5 .5\n";
    const char *const cases[][3] = {
        {iron, SPHERE FAULTS, "faults: the crystal is not close-packed"},
        {iron, PERIODIC FAULTS, "faults: the crystal is not close-packed"},
        {fcc, FAULTS "periodic=disordered", "need a particle or an infinite crystal"},
        {fcc, FAULTS "periodic=off", "need a particle or an infinite crystal"},
        {fcc, SPHERE FAULTS "particle.twins=[1]", "keep one"},
        {fcc, SPHERE "faults.seed=3", "there are no faults"},
        {fcc, SPHERE FAULTS "cell.a=3.1", "no longer hexagonal"},
        {fcc, SPHERE FAULTS "compute.method=histogram", "cannot average over stacking"},
        {fcc, FAULTS "periodic=crystalline periodic.cutoff=9e4 compute.memory=1G", "of memory"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_particle_is_the_mean_over_its_stackings),
        CASE(any_shape_has_that_mean_by_either_method),
        CASE(a_shell_keeps_the_stacking_of_its_core),
        CASE(sizes_and_stackings_are_independent),
        CASE(a_periodic_crystal_has_the_mean_neighbours_of_an_atom),
        CASE(with_no_faults_a_periodic_crystal_is_the_perfect_one),
        CASE(only_growth_faults_turn_one_crystal_into_the_other),
        CASE(validation_covers_every_curve_and_shared_sites),
        CASE(drawn_stacks_repeat_and_have_the_mean_pattern),
        CASE(a_long_drawn_stack_has_the_stated_fraction_of_hexagonal_layers),
        CASE(a_fit_finds_both_probabilities),
        CASE(runs_and_fits_of_slanted_shapes_agree_with_the_reference),
        CASE(a_fit_finds_faults_with_a_free_cell),
        CASE(the_threads_change_no_digit),
        CASE(a_fit_finds_faults_with_sizes_expansion_and_motion),
        CASE(faults_that_cannot_be_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

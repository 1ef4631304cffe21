/* Periodic boxes: the definitions, and what gases, liquids and crystals must give. */
#include "physics/periodic.h"
#include "tables.h"

static const unit_cell tilted = {{{7, 0, 0}, {3, 8, 0}, {-2, 1.5, 6.5}}, {true, true, true}};

static double window(double x) {
    return (1 - x) * sinc(2 * M_PI * x) + (1 - cos(2 * M_PI * x)) / (2 * M_PI * M_PI * x);
}

static double damping(const made_atoms *atoms, size_t i, double q) {
    return exp(-atoms->biso[i] * q * q / (16 * M_PI * M_PI));
}

/* For a cutoff of at most two widths of the cell. */
static double crystalline(const made_atoms *atoms, double q, double cutoff, made_widths widths) {
    double sum = made_self(atoms), amplitude = 0, even = 0;
    for (size_t i = 0; i < atoms->count; i++) {
        amplitude += made_weight(atoms, i) * damping(atoms, i, q);
        for (size_t n = 0; n < atoms->count * 125; n++) {
            const size_t steps[] = {n % 5, n / 5 % 5, n / 25 % 5}, j = n / 125;
            const double r = made_distance(
                atoms, i, j,
                (double[]){(double)steps[0] - 2, (double)steps[1] - 2, (double)steps[2] - 2});
            if (r > 0 && r < cutoff)
                sum += window(r / cutoff) * made_term(atoms, i, j, r, q, widths);
        }
    }
    for (int n = 0; n < 2000; n++) {
        const double r = (n + 0.5) * cutoff / 2000;
        even += 4 * M_PI * r * r * window(r / cutoff) * sinc(q * r) * cutoff / 2000;
    }
    return sum - amplitude * amplitude / cell_volume(&atoms->cell) * even;
}

static double disordered(const made_atoms *atoms, double q, double cutoff, made_widths widths) {
    made_atoms *one = made_at_random(1, atoms->cell, 1);
    const double box = crystalline(one, q, cutoff, (made_widths){0}) / made_self(one);
    double diffuse = made_self(atoms);
    for (size_t i = 0; i < atoms->count; i++)
        diffuse -= pow(made_weight(atoms, i) * damping(atoms, i, q), 2);
    return diffuse + (crystalline(atoms, q, cutoff, widths) - diffuse) / box;
}

TEST(both_kinds_are_as_defined_with_occupancies_motion_and_expansion) {
    made_atoms *atoms = made_at_random(60, tilted, 1);
    for (size_t i = 0; i < atoms->count; i++) {
        atoms->occupancy[i] = i % 4 ? 1 : 0.5;
        atoms->biso[i] = 1 + 0.02 * (double)i;
    }
    for (int variant = 0; variant < 4; variant++) {
        const made_widths widths = {.delta2 = variant < 2 ? 0 : 2};
        /* Sixty values of B stay the atoms' own, and eight become groups. */
        atoms->count = variant == 1 || variant == 2 ? 60 : 8;
        use_atoms(atoms, TWO_SPECIES "thermal.from_file=true expansion=0.1 periodic.cutoff=11 "
                                     "q.values=[1.1,2.5,6] compute.tolerance=1e-6 "
                                     "output.partials=weighted");
        use_settings(variant % 2 ? "periodic=disordered" : "periodic=crystalline");
        use_settings(variant < 2 ? "" : "thermal.delta2=2");
        run_for("intensity");
        const debye_table *table = debye_result(job, "intensity");
        for (size_t k = 0; k < 3; k++) {
            const double wanted = (variant % 2 ? disordered : crystalline)(
                made_larger(atoms, 1.1), table->column[0][k], 11, widths);
            assert_near(table->column[1][k], wanted, 2e-6 * fmax(wanted, made_self(atoms)));
            assert_near(table->column[2][k] + table->column[3][k] + table->column[4][k],
                        table->column[1][k], 1e-9);
        }
        assert_ok(debye_validate(job, 5, NULL, &failure));
    }
}

/* 200 frames leave a noise of 4 % in S at the first few wave vectors, and 1 % in g at r = 1. An
   atom has 63 of the 64 others near it. */
TEST(an_ideal_gas_has_s_and_g_of_one) {
    text_buffer text = {0};
    for (uint64_t frame = 0; frame < 200; frame++)
        add_frame(made_at_random(64, cubic_cell(10), 1000 * frame + 1), &text);
    use_text(&text, "radiation=unit periodic={kind=\"disordered\";cutoff=15} "
                    "q={min=0.5;max=6;step=0.25} r={min=1;max=9;step=1}");
    run_for("structure_factor distances");
    const double *s = result_of("structure_factor", "S"), *g = result_of("distances", "g");
    assert_true(isnan(s[0]));
    assert_contains(warnings(), "no wave vector shorter than 0.6283");
    assert_null(strstr(warnings(), "resolution"));
    for (size_t k = 1; k <= 22; k++)
        assert_near(s[k], 1, k < 5 ? 0.1 : 0.04);
    for (size_t k = 0; k < 5; k++)
        assert_near(g[k], 63.0 / 64, k < 2 ? 0.04 : 0.015);
    assert_true(isnan(g[5]) && isnan(g[8]));
}

/* A dimer's images are 18 and 20 A away. Within a cutoff of 11.25 A, F(q) is sin(2 q) / 2 less the
   term of the even density. */
TEST(the_images_of_a_disordered_box_do_not_ripple_into_its_pdf) {
    use_input("2\nLattice=\"20 0 0 0 20 0 0 0 20\"\nC 1 0 0\nC 3 0 0\n",
              "periodic=disordered q.values=[0.5,12] r={min=1;max=25;step=1} "
              "compute.tolerance=1e-8");
    run_for("pdf");
    const double *found = result_of("pdf", "G");
    for (int r = 1; r <= 10; r++) {
        double wanted = 0;
        for (int n = 0; n < 20000; n++) {
            const double q = 0.5 + (n + 0.5) * 11.5 / 20000, x = 11.25 * q;
            const double even = 4 * M_PI * 2 / 8000 * (sin(x) - x * cos(x)) / (q * q);
            wanted += M_2_PI * (sin(2 * q) / 2 - even) * sin(q * r) * 11.5 / 20000;
        }
        assert_near(found[r - 1], wanted, 1e-5);
    }
    assert_true(isnan(found[10]) && isnan(found[19]));
    assert_contains(warnings(), "past half its narrowest width, 10 A");
    write_file("g.dat", "1 0\n2 1\n3 0\n11 0\n");
    use_settings("fit.data=g.dat fit.curve=pdf");
    assert_ok(debye_ask_for(job, "pdf", false, &failure));
    assert_ok(debye_set(job, "q.values", NULL, &failure));
    use_settings("q={min=0.5;max=12}");
    assert_refused(debye_run(job, &failure), "shorten fit.range");
}

/* Up to r.max there are 1e12 images. */
TEST(the_rows_of_g_that_hold_nan_cost_nothing) {
    use_input("2\nLattice=\"10 0 0 0 10 0 0 0 10\"\nC 1 0 0\nC 6 0 0\n",
              "periodic=disordered r={min=1;max=60000;step=1}");
    run_for("distances");
    const double *found = result_of("distances", "g");
    /* The other atom is at the limit on both sides. */
    assert_near(found[4], 2 * 500 / (4 * M_PI / 3 * (pow(5.5, 3) - pow(4.5, 3))), 1e-12);
    assert_true(found[3] == 0 && isnan(found[5]) && isnan(found[59999]));
    use_settings("r.min=6");
    run_for("distances");
    assert_true(isnan(result_of("distances", "g")[0]));
}

/* The tilted cell's narrowest width is 5.9 A. */
TEST(a_mean_and_its_partials_end_where_the_smallest_box_does) {
    text_buffer text = {0};
    for (uint64_t frame = 0; frame < 6; frame++)
        add_frame(made_at_random(30, frame == 3 ? tilted : cubic_cell(10), frame + 1), &text);
    use_text(&text,
             TWO_SPECIES "periodic=disordered r={min=2;max=6;step=0.5} q.max=8 expansion=0.1 "
                         "output.partials=faber-ziman");
    run_for("pdf distances");
    static const char *const columns[][2] = {
        {"pdf", "G"}, {"pdf", "G(A-B)"}, {"distances", "g"}, {"distances", "g(B-B)"}};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        for (size_t k = 0; k < 9; k++)
            assert_int_equal(isnan(result_of(columns[i][0], columns[i][1])[k]) != 0, k > 2);
}

/* Hard spheres of diameter 1, moved at random from a cubic lattice. */
static void shake(made_atoms *atoms, double side, int moves, uint64_t *seed) {
    for (int move = 0; move < moves; move++) {
        double *atom = atoms->xyz[(size_t)(uniform(seed) * (double)atoms->count)], to[3];
        for (size_t k = 0; k < 3; k++)
            to[k] = atom[k] + 0.4 * (uniform(seed) - 0.5);
        bool is_free = true;
        for (size_t j = 0; is_free && j < atoms->count; j++) {
            double offset[3];
            for (size_t k = 0; k < 3; k++)
                offset[k] =
                    to[k] - atoms->xyz[j][k] - side * nearbyint((to[k] - atoms->xyz[j][k]) / side);
            is_free = atoms->xyz[j] == atom || dot(offset, offset) >= 1;
        }
        if (is_free)
            memcpy(atom, to, sizeof to);
    }
}

/* The mean of |A(k)|^2 / N over the wave vectors 2 pi n / side with that n^2. */
static double shell_mean(const made_atoms *atoms, double side, int square) {
    double sum = 0, count = 0;
    for (int index = 0; index < 17 * 17 * 17; index++) {
        const int steps[] = {index % 17 - 8, index / 17 % 17 - 8, index / 289 - 8};
        const double n[] = {steps[0], steps[1], steps[2]};
        if (dot(n, n) != square)
            continue;
        double re = 0, im = 0;
        for (size_t i = 0; i < atoms->count; i++) {
            re += cos(2 * M_PI / side * dot(n, atoms->xyz[i]));
            im += sin(2 * M_PI / side * dot(n, atoms->xyz[i]));
        }
        sum += (re * re + im * im) / (double)atoms->count;
        count++;
    }
    return sum / count;
}

/* A cutoff of 25 widths tells these shells of wave vectors from their neighbours. */
TEST(a_hard_sphere_liquid_has_the_s_of_its_own_wave_vectors) {
    static const int squares[] = {1, 2, 6, 14, 22, 26};
    const double side = 4.5;
    made_atoms *atoms = made_at_random(64, cubic_cell(side), 1);
    for (size_t k = 0; k < 3 * atoms->count; k++)
        atoms->xyz[k / 3][k % 3] = side / 4 * (double)(k / 3 >> 2 * (k % 3) & 3);
    uint64_t seed = 7;
    shake(atoms, side, 20000, &seed);
    double q[COUNT_OF(squares)];
    for (size_t k = 0; k < COUNT_OF(squares); k++)
        q[k] = 2 * M_PI / side * sqrt(squares[k]);
    use_atoms(atoms, "radiation=unit periodic={kind=\"disordered\";cutoff=112}");
    assert_ok(debye_set_numbers(job, "q.values", q, COUNT_OF(q), &failure));
    run_for("structure_factor");
    for (size_t k = 0; k < COUNT_OF(squares); k++) {
        const double wanted = shell_mean(atoms, side, squares[k]);
        assert_near(result_of("structure_factor", "S")[k], wanted, 0.01 * wanted);
    }
}

static const char *const compared[][2] = {
    {"structure_factor", "S"}, {"pdf", "G"}, {"distances", "g"}};

/* Runs the job for those three, and keeps them or compares with those kept. */
static void run_and_compare(const double *kept[3]) {
    use_settings("periodic={kind=\"crystalline\";cutoff=25} q={min=0.1;max=10;step=0.1} "
                 "r={max=8;step=0.2} thermal.biso=0.5 compute.tolerance=1e-8");
    run_for("structure_factor pdf distances");
    for (size_t i = 0; i < 3; i++) {
        const double *found = result_of(compared[i][0], compared[i][1]);
        for (size_t k = 0; kept[i] && k < debye_result(job, compared[i][0])->rows; k++)
            assert_near(found[k], kept[i][k], 2e-6);
        kept[i] = found;
    }
}

TEST(a_supercell_gives_the_curves_of_its_cell) {
    const double *kept[3] = {0};
    made_atoms *atoms = made_at_random(6, tilted, 2);
    use_atoms(atoms, TWO_SPECIES);
    run_and_compare(kept);
    for (; atoms->count < 36; atoms->count++) {
        const size_t i = atoms->count, steps[] = {i / 6 % 2, i / 12};
        memcpy(atoms->xyz[i], atoms->xyz[i % 6], sizeof *atoms->xyz);
        cell_add(&tilted, (double[]){(double)steps[0], 0, (double)steps[1]}, atoms->xyz[i]);
        atoms->label[i] = atoms->label[i % 6];
        atoms->occupancy[i] = 1;
    }
    for (size_t k = 0; k < 3; k++) {
        atoms->cell.edge[0][k] *= 2;
        atoms->cell.edge[2][k] *= 3;
    }
    use_atoms(atoms, TWO_SPECIES);
    run_and_compare(kept);
}

TEST(splitting_an_element_into_two_labels_changes_nothing) {
    const double *kept[3] = {0};
    made_atoms *atoms = made_at_random(20, tilted, 3);
    use_atoms(atoms, "species.A.f=4 species.B.f=4 output.partials=faber-ziman");
    run_and_compare(kept);
    /* The partials weigh in by their concentrations, 0.7 and 0.3. */
    for (size_t k = 0; k <= 40; k++)
        assert_near(0.49 * result_of("distances", "g(A-A)")[k] +
                        0.42 * result_of("distances", "g(A-B)")[k] +
                        0.09 * result_of("distances", "g(B-B)")[k],
                    kept[2][k], 1e-9);
    memset(atoms->label, 0, sizeof atoms->label);
    use_atoms(atoms, "species.A.f=4");
    run_and_compare(kept);
}

TEST(a_cutoff_that_lowers_the_peak_of_a_liquid_draws_a_warning) {
    write_file("argon.xyz", file_text(SOURCE_DIR "/examples/argon.xyz"));
    use_settings("structure.file=argon.xyz periodic={kind=\"disordered\";cutoff=70} q.max=4");
    assert_ok(debye_run(job, &failure));
    assert_string_equal(warnings(), "");
    use_settings("periodic.cutoff=11");
    assert_ok(debye_run(job, &failure));
    assert_contains(warnings(), "the cutoff of 11 A gives a resolution of 0.782 1/A");
}

#define SIMPLE_CUBIC "1\nLattice=\"3 0 0 0 3 0 0 0 3\"\nC 0 0 0\n"

TEST(the_default_window_gives_no_negative_intensity_and_a_sharp_cutoff_does) {
    use_input(SIMPLE_CUBIC, "periodic={kind=\"crystalline\";cutoff=10} compute.tolerance=1e-9");
    assert_ok(debye_set(job, "q.values", NULL, &failure));
    use_settings("q={min=0;max=10}");
    const double *intensity = run_column(1);
    for (size_t k = 0; k <= 1000; k++)
        assert_true(intensity[k] > -1e-9);
    assert_near(intensity[50], 0, 0.02);
    assert_contains(warnings(), "limits the width and the height of the peak");
    use_settings("periodic.window=none");
    assert_near(run_column(1)[50], -3.04, 0.005);
}

/* Six neighbours at 3 A make the integral of r G over the peak 6, less the even density's share. */
TEST(the_first_peak_of_a_periodic_g_holds_the_neighbours) {
    use_input(SIMPLE_CUBIC, "periodic=crystalline thermal.biso=0.6 q.values=[0,35] "
                            "r={min=2.405;max=3.595;step=0.01}");
    run_for("pdf");
    const double *r = result_of("pdf", "r"), *g = result_of("pdf", "G");
    double neighbours = 0;
    for (size_t k = 0; k < 120; k++)
        neighbours += (r[k] * g[k] + 4 * M_PI * r[k] * r[k] / 27) * 0.01;
    assert_near(neighbours, 6, 1e-3);
    assert_ok(debye_validate(job, 5, NULL, &failure));
}

TEST(the_nearest_image_counts_and_the_default_cutoff_is_in_the_header) {
    const char *box = "2\nLattice=\"20 0 0 0 20 0 0 0 20\"\nC 1 0 0\nC 19 0 0\n";
    use_input(box, "periodic=disordered output.intensity=- r={max=3;step=1}");
    run_for("distances");
    const double *g = result_of("distances", "g");
    assert_near(g[1] + g[3], 0, 0);
    assert_near(g[2], 2 * 8000.0 / 4 / (4 * M_PI / 3 * (pow(2.5, 3) - pow(1.5, 3))), 1e-9);
    /* 30 times the cube root of 4000, and 8.6 over that. */
    assert_contains(printed_table(), "# cutoff: 476.22 A\n# resolution: FWHM = 0.01806 1/A\n");
    assert_null(strstr(warnings(), "face"));
    const unit_cell cube = cubic_cell(400);
    assert_near(periodic_default_cutoff(&cube, 999, 1000, true), 4000, 1e-9);
    assert_near(periodic_default_cutoff(&cube, 1000, 1000, true), 1200, 1e-9);
    assert_near(periodic_default_cutoff(&cube, 1000000, 1e6, false), 400, 1e-9);
}

TEST(the_least_wave_vector_does_not_depend_on_the_choice_of_edges) {
    const unit_cell sheared = {{{10, 0, 0}, {70, 8, 0}, {-30, 40, 5}}, {true, true, true}};
    assert_near(periodic_least_wave_vector(&sheared), 2 * M_PI / 10, 1e-12);
}

TEST(rows_below_the_least_wave_vector_do_not_spoil_those_smeared_with_them) {
    use_atoms(made_at_random(30, cubic_cell(8), 4),
              "radiation=unit periodic={kind=\"disordered\";cutoff=16} q={min=0.7;max=2;step=0.1} "
              "instrument.dq_over_q=0.1");
    const double *intensity = run_column(1);
    assert_true(isnan(intensity[0]) && intensity[1] > 0);
    assert_contains(printed_table(), "# nan below q = 0.785398 1/A");
}

TEST(what_is_no_periodic_box_is_refused_with_what_can_be_done) {
    const char *const cases[][3] = {
        {"1\n\nC 0 0 0\n", "periodic=disordered", "has no cell"},
        {SIMPLE_CUBIC "1\n\nC 0 0 0\n", "periodic=crystalline periodic.cutoff=9",
         "frame 1 has no cell"},
        {"1\nLattice=\"3 0 0 0 3 0 0 0 3\" pbc=\"T F T\"\nC 0 0 0\n", "periodic=crystalline",
         "only along a and c, but periodic needs all three directions; either remove periodic"},
        {"1\nLattice=\"3 0 0 0 3 0 0 0 3\" pbc=\"F F F\"\nC 0 0 0\n", "periodic=crystalline",
         "does not describe a periodic box"},
        {SIMPLE_CUBIC, "periodic={kind=\"disordered\";window=\"none\"}", "must be \"positive\""},
        {SIMPLE_CUBIC, "periodic.cutoff=9", "no effect without periodic.kind"},
        {SIMPLE_CUBIC, "periodic=crystalline structure.unwrap=true", "no effect on a periodic"},
        {SIMPLE_CUBIC, "periodic=crystalline structure.select={centre=[0,0,0];radius=1}",
         "cuts out a cluster"},
        {SIMPLE_CUBIC, "periodic=crystalline compute.method=direct", "method 'direct' cannot"}};
    assert_all_refused(cases, COUNT_OF(cases));
    (void)described("1\n\nC 0 0 0\n", "periodic=disordered");
    assert_contains(warnings(), "a run would stop here");
}

TEST(set_can_turn_off_the_box_of_a_run_file) {
    use_input(SIMPLE_CUBIC, "periodic=off");
    use_run_file("periodic = { kind = \"crystalline\"; cutoff = 9; };");
    assert_near(run_column(1)[1], 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_images_of_a_disordered_box_do_not_ripple_into_its_pdf),
        CASE(the_rows_of_g_that_hold_nan_cost_nothing),
        CASE(a_mean_and_its_partials_end_where_the_smallest_box_does),
        CASE(both_kinds_are_as_defined_with_occupancies_motion_and_expansion),
        CASE(an_ideal_gas_has_s_and_g_of_one),
        CASE(a_hard_sphere_liquid_has_the_s_of_its_own_wave_vectors),
        CASE(a_supercell_gives_the_curves_of_its_cell),
        CASE(splitting_an_element_into_two_labels_changes_nothing),
        CASE(a_cutoff_that_lowers_the_peak_of_a_liquid_draws_a_warning),
        CASE(the_default_window_gives_no_negative_intensity_and_a_sharp_cutoff_does),
        CASE(the_first_peak_of_a_periodic_g_holds_the_neighbours),
        CASE(the_nearest_image_counts_and_the_default_cutoff_is_in_the_header),
        CASE(the_least_wave_vector_does_not_depend_on_the_choice_of_edges),
        CASE(rows_below_the_least_wave_vector_do_not_spoil_those_smeared_with_them),
        CASE(what_is_no_periodic_box_is_refused_with_what_can_be_done),
        CASE(set_can_turn_off_the_box_of_a_run_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

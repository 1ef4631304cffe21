/* debye_evaluate and debye_differentiate against runs and debye_gradient of each member by itself.
   With the argument "gpu" the arrays are on a GPU. */
#include <stdio.h>

#include "support.h"

#if HAS_CUDA
#include <cuda_runtime_api.h>
#endif

enum { COPIES = 3, MOST_ATOMS = 40, MOST_ROWS = 40, KINDS = 3, ALL = COPIES * MOST_ATOMS };
enum { OCCUPANCY = 1, BISO = 2, CELL = 4, SINGLE = 8, THROUGH_HOST = 16 };

static bool is_on_gpu;
static void *stream;
static uint64_t seed;
static const char *under_test = "";

typedef struct {
    size_t count; /* of one copy */
    unsigned has;
    double of[KINDS][3 * ALL];
} test_atoms;

static test_atoms make_atoms(size_t count, unsigned has) {
    test_atoms made = {count, .has = has};
    seed = count;
    for (size_t i = 0; i < 3 * count * COPIES; i++) {
        made.of[0][i] = (float)(7 * uniform(&seed));
        made.of[1][i] = (float)(0.3 + 0.6 * uniform(&seed));
        made.of[2][i] = (float)(0.3 + uniform(&seed));
    }
    return made;
}

static debye_structure copy_of(const test_atoms *atoms, size_t copy) {
    static const char *const labels[] = {"Cd", "O", "H"};
    static const double cell[] = {7, 0, 0, 1, 7.5, 0, -0.5, 0.8, 8};
    static int types[MOST_ATOMS];
    for (size_t i = 0; i < atoms->count; i++)
        types[i] = (int)(i % 5 % 3);
    const size_t first = copy * atoms->count;
    return (debye_structure){atoms->count,
                             &atoms->of[0][3 * first],
                             labels,
                             types,
                             3,
                             atoms->has & OCCUPANCY ? &atoms->of[1][first] : NULL,
                             atoms->has & BISO ? &atoms->of[2][first] : NULL,
                             .cell = atoms->has & CELL ? cell : NULL};
}

/* Numbers where and as the calls are to find them. They last until the end of the test. */
static void *placed(const double *numbers, size_t count, bool is_single) {
    const size_t bytes = count * (is_single ? sizeof(float) : sizeof(double));
    void *array = pool_take(scratch_memory(), 1, bytes);
    assert_non_null(array);
    for (size_t n = 0; n < count; n++) {
        if (is_single)
            ((float *)array)[n] = numbers ? (float)numbers[n] : NAN;
        else
            ((double *)array)[n] = numbers ? numbers[n] : NAN;
    }
#if HAS_CUDA
    void *there = NULL;
    if (is_on_gpu) {
        assert_int_equal(cudaMalloc(&there, bytes), cudaSuccess);
        assert_int_equal(cudaMemcpyAsync(there, array, bytes, cudaMemcpyHostToDevice, stream),
                         cudaSuccess);
        return there;
    }
#endif
    return array;
}

static double number_at(const void *array, size_t n, bool is_single) {
    union {
        float single;
        double whole;
    } number;
    const size_t size = is_single ? sizeof(float) : sizeof(double);
    if (!is_on_gpu)
        memcpy(&number, (const char *)array + n * size, size);
#if HAS_CUDA
    else
        assert_true(cudaMemcpyAsync(&number, (const char *)array + n * size, size,
                                    cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
                    cudaStreamSynchronize(stream) == cudaSuccess);
#endif
    return is_single ? number.single : number.whole;
}

static debye_arrays arrays_of(const test_atoms *atoms) {
    const size_t count = COPIES * atoms->count;
    const bool is_single = atoms->has & SINGLE;
    return (debye_arrays){count,
                          placed(atoms->of[0], 3 * count, is_single),
                          atoms->has & OCCUPANCY ? placed(atoms->of[1], count, is_single) : NULL,
                          atoms->has & BISO ? placed(atoms->of[2], count, is_single) : NULL,
                          is_single,
                          is_on_gpu,
                          .stream = stream};
}

typedef struct {
    size_t rows;
    double values[COPIES * MOST_ROWS], weights[COPIES * MOST_ROWS], by[KINDS][3 * ALL];
} exact_results;

static void find_exact(const test_atoms *atoms, const char *name, exact_results *exact) {
    for (size_t copy = 0; copy < COPIES; copy++) {
        const debye_structure one = copy_of(atoms, copy);
        assert_ok(debye_set_structure(job, &one, &failure));
        assert_ok(debye_run(job, &failure));
        const debye_table *table = debye_result(job, name);
        const size_t rows = exact->rows = table->rows, first = copy * atoms->count;
        assert_in_range(rows, 1, MOST_ROWS);
        for (size_t k = 0; k < rows; k++) {
            exact->values[copy * rows + k] = table->column[1][k];
            exact->weights[copy * rows + k] =
                isnan(table->column[1][k]) ? 0 : (float)(uniform(&seed) - 0.5);
        }
        debye_derivatives into = {atoms->count, &exact->by[0][3 * first],
                                  one.occupancy ? &exact->by[1][first] : NULL,
                                  one.biso ? &exact->by[2][first] : NULL};
        assert_ok(debye_gradient(job, name, &exact->weights[copy * rows], rows, &into, &failure));
    }
}

static void expect_close(const void *found, const double *exact, size_t count, bool is_single,
                         double allowed) {
    double error = 0, norm = 0;
    for (size_t n = 0; found && n < count; n++) {
        const double number = number_at(found, n, is_single);
        assert_int_equal(isnan(number) != 0, isnan(exact[n]) != 0);
        error = isnan(number) ? error : hypot(error, number - exact[n]);
        norm = isnan(number) ? norm : hypot(norm, exact[n]);
    }
    if (!(error <= allowed * norm))
        fail_msg("%s: %zu numbers are off by %.2g of their norm", under_test, count, error / norm);
}

static void expect_arrays(test_atoms atoms, const char *name, const char *settings) {
    static exact_results exact;
    const bool is_single = atoms.has & SINGLE;
    under_test = settings;
    fresh_job();
    use_settings("compute.threads=1 compute.tolerance=1e-9");
    use_settings(settings);
    assert_ok(debye_ask_for(job, name, true, &failure));
    find_exact(&atoms, name, &exact);

    use_settings(is_single ? "compute.tolerance=1e-4" : "compute.tolerance=1e-9");
    use_settings(is_on_gpu ? "compute.device=auto" : "compute.device=cpu");
    const debye_arrays arrays = arrays_of(&atoms);
    const size_t numbers = COPIES * exact.rows, heard = strlen(notes());
    void *values = placed(NULL, numbers, is_single);
    const debye_array_derivatives into = {
        placed(NULL, 3 * arrays.count, is_single),
        arrays.occupancy ? placed(NULL, arrays.count, is_single) : NULL,
        arrays.biso ? placed(NULL, arrays.count, is_single) : NULL};
    assert_ok(debye_evaluate(job, name, &arrays, values, numbers, &failure));
    assert_ok(debye_differentiate(job, name, &arrays, placed(exact.weights, numbers, is_single),
                                  numbers, &into, &failure));
    expect_close(values, exact.values, numbers, is_single, is_single ? 1e-4 : 1e-8);
    const double allowed = is_single ? 1e-3 : 1e-8;
    expect_close(into.positions, exact.by[0], 3 * arrays.count, is_single, allowed);
    expect_close(into.occupancy, exact.by[1], arrays.count, is_single, allowed);
    expect_close(into.biso, exact.by[2], arrays.count, is_single, allowed);
    /* Atoms that come to the host are read there, with a note. */
    assert_int_equal(strlen(notes()) > heard, !is_on_gpu || (atoms.has & THROUGH_HOST) != 0);
}

static void expect_in_both(size_t count, unsigned has, const char *name, const char *settings) {
    expect_arrays(make_atoms(count, has), name, settings);
    expect_arrays(make_atoms(count, has | SINGLE), name, settings);
}

#define ON_Q "q.min=0 q.max=12 q.step=0.75 "
#define ON_R "r.min=0 r.max=6 r.step=0.25 q.min=0.4 q.max=6 "
#define ON_ANGLES "wavelength=CuKa two_theta.min=10 two_theta.max=40 two_theta.step=2 "

TEST(the_intensity) {
    expect_in_both(MOST_ATOMS, 0, "intensity", ON_Q "thermal.biso=0.5");
    expect_in_both(1, OCCUPANCY, "intensity", ON_Q);
    expect_in_both(9, BISO, "intensity", ON_Q "radiation=neutron expansion=0.03");
    expect_in_both(7, OCCUPANCY, "intensity", ON_Q "compton=true output.normalisation=atom");
    expect_in_both(7, OCCUPANCY | BISO, "intensity", ON_Q "output.normalisation=self");
    expect_in_both(7, 0, "intensity", ON_Q "structure.scale=1.7 q.unit=1/nm");
    expect_in_both(7, OCCUPANCY, "intensity", ON_Q "species=({name=\"Cd\";occupancy=0.6;biso=2;})");
}

TEST(through_an_instrument) {
    expect_in_both(4, OCCUPANCY, "intensity", ON_ANGLES "instrument.zero=0.2");
    expect_in_both(4, BISO, "intensity", ON_ANGLES "instrument.w=0.2 instrument.eta=0.4");
    expect_in_both(4, OCCUPANCY, "intensity",
                   ON_Q "instrument.dq_over_q=0.03 output.normalisation=self");
}

TEST(the_structure_factor_and_the_pdf) {
    expect_in_both(9, OCCUPANCY, "structure_factor", ON_Q "anomalous=true wavelength=0.5");
    expect_in_both(9, BISO, "structure_factor", ON_Q "microstrain=0.01 thermal.delta1=1.5");
    expect_in_both(6, OCCUPANCY | BISO, "pdf", ON_R "instrument.qdamp=0.05 instrument.lorch=true");
    expect_in_both(16, 0, "pdf",
                   ON_R "thermal.biso=1 thermal.delta2=4 instrument.qbroad=0.1 expansion=-0.02");
}

TEST(periodic_boxes) {
    const unsigned all = CELL | OCCUPANCY | BISO;
    expect_in_both(5, CELL | OCCUPANCY, "intensity",
                   ON_Q "periodic=crystalline periodic.cutoff=12");
    expect_in_both(5, CELL, "structure_factor",
                   ON_Q
                   "periodic=crystalline periodic.cutoff=9 periodic.window=none thermal.biso=1");
    expect_in_both(9, all, "structure_factor", ON_Q "periodic=disordered periodic.cutoff=9");
    expect_in_both(5, all, "intensity",
                   ON_Q "periodic=disordered periodic.cutoff=9 thermal.delta2=2 expansion=0.05");
    expect_in_both(2, CELL | OCCUPANCY, "intensity",
                   "q.values=[0.5,1,2] periodic=disordered periodic.cutoff=8 instrument.fwhm=0.3");
    expect_in_both(5, CELL | OCCUPANCY, "pdf", ON_R "periodic=disordered");
}

TEST(what_a_gpu_cannot_do_in_place_goes_through_the_host) {
    expect_in_both(6, THROUGH_HOST, "intensity", ON_Q "compute.method=direct");
    test_atoms atoms = make_atoms(6, THROUGH_HOST);
    atoms.of[0][3 * 7 + 1] = 1e6;
    expect_arrays(atoms, "intensity", ON_Q);
}

/* At this tolerance they go to the histogram engine. The derivative by the occupancies needs the
   values too. */
TEST(large_members_stay_on_the_gpu) {
    enum { SIDE = 23, COUNT = SIDE * SIDE * SIDE, ROWS = 3 };
    static double xyz[3 * COUNT], occupancy[COUNT], exact[COUNT];
    static const double weights[ROWS] = {1, -2, 0.5};
    if (!is_on_gpu)
        skip();
    for (size_t i = 0; i < COUNT; i++) {
        const size_t along[] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
        for (size_t k = 0; k < 3; k++)
            xyz[3 * i + k] = 3 * (double)along[k] + uniform(&seed);
        occupancy[i] = i % 9 ? 0.5 + uniform(&seed) / 2 : 0;
    }
    use_settings("q.values=[1,2.2,6] thermal.biso=0.5 compute.tolerance=1e-9");
    assert_ok(debye_ask_for(job, "structure_factor", true, &failure));
    assert_ok(
        debye_set_structure(job, &(debye_structure){COUNT, xyz, .occupancy = occupancy}, &failure));
    assert_ok(debye_run(job, &failure));
    double wanted[ROWS];
    memcpy(wanted, debye_result(job, "structure_factor")->column[1], sizeof wanted);
    assert_ok(debye_gradient(job, "structure_factor", weights, ROWS,
                             &(debye_derivatives){COUNT, .occupancy = exact}, &failure));

    use_settings("compute.device=auto compute.tolerance=1e-7");
    const debye_arrays arrays = {COUNT, placed(xyz, COUNT_OF(xyz), false),
                                 placed(occupancy, COUNT, false), .is_on_gpu = true,
                                 .stream = stream};
    void *values = placed(NULL, ROWS, false);
    const debye_array_derivatives into = {.occupancy = placed(NULL, COUNT, false)};
    const size_t heard = strlen(notes());
    assert_ok(debye_evaluate(job, "structure_factor", &arrays, values, ROWS, &failure));
    assert_ok(debye_differentiate(job, "structure_factor", &arrays, placed(weights, ROWS, false),
                                  ROWS, &into, &failure));
    assert_int_equal(strlen(notes()), heard);
    expect_close(values, wanted, ROWS, false, 1e-7);
    expect_close(into.occupancy, exact, 200, false, 1e-6);
}

TEST(members_may_be_padded_with_empty_sites) {
    test_atoms atoms = make_atoms(MOST_ATOMS, OCCUPANCY);
    for (size_t i = 2; i < MOST_ATOMS; i++) {
        memcpy(&atoms.of[0][3 * i], atoms.of[0], 3 * sizeof(double));
        atoms.of[1][i] = 0;
    }
    expect_arrays(atoms, "intensity", ON_Q);
}

TEST(a_copy_of_a_batch_has_all_its_members) {
    static const double xyz[] = {0, 0, 0, 0, 0, 2, 5, 5, 5, 0, 0, 0, 0, 3, 0, 1, 1, 1};
    const debye_structure members[] = {{2, .xyz = xyz}, {1, .xyz = xyz}};
    use_settings("q.values=[1,2] compute.device=auto");
    assert_ok(debye_set_batch(job, &(debye_batch){2, .members = members}, &failure));
    const debye_arrays arrays = {6, placed(xyz, 18, false), .is_on_gpu = is_on_gpu,
                                 .stream = stream};
    void *values = placed(NULL, 8, false);
    for (int again = 0; again < 2; again++) {
        assert_ok(debye_evaluate(job, "intensity", &arrays, values, 8, &failure));
        const double exact[] = {dimer_intensity(1, 2), dimer_intensity(2 + again, 2), 1, 1,
                                dimer_intensity(1, 3), dimer_intensity(2 + again, 3), 1, 1};
        expect_close(values, exact, 8, false, 1e-4);
        use_settings("q.values=[1,3]");
    }
}

TEST(bad_arrays_are_refused_by_name) {
    test_atoms atoms = make_atoms(5, OCCUPANCY);
    debye_arrays arrays = arrays_of(&atoms);
    void *rows = placed(atoms.of[1], 6, false);
    use_settings("q.values=[1,2] compute.device=auto");
    assert_refused(debye_evaluate(job, "intensity", &arrays, rows, 6, &failure), "atoms in memory");
    const debye_structure one = copy_of(&atoms, 0);
    assert_ok(debye_set_structure(job, &one, &failure));
    assert_refused(debye_evaluate(job, "distances", &arrays, rows, 6, &failure), "'distances'");
    assert_refused(debye_evaluate(job, "intensity", &arrays, rows, 5, &failure),
                   "3 members of 2 rows");
    assert_refused(debye_differentiate(job, "intensity", &arrays, rows, 6,
                                       &(debye_array_derivatives){.biso = rows}, &failure),
                   "needs their array");
    const debye_array_derivatives into = {.positions = placed(NULL, 45, false)};
    assert_refused(
        debye_differentiate(job, "intensity", &arrays, placed(NULL, 6, false), 6, &into, &failure),
        "member 0: weight 0");
    if (is_on_gpu)
        assert_refused(debye_evaluate(job, "intensity", &arrays, atoms.of[2], 6, &failure),
                       "the array of values must be on gpu:0");
    arrays.count--;
    assert_refused(debye_evaluate(job, "intensity", &arrays, rows, 6, &failure), "14 atoms");
    atoms.of[1][7] = 1.5;
    arrays = arrays_of(&atoms);
    assert_refused(debye_evaluate(job, "intensity", &arrays, rows, 6, &failure),
                   "member 1, atom 2: the occupancy");
    atoms.of[1][7] = 1;
    atoms.of[0][3 * 11 + 2] = NAN;
    arrays = arrays_of(&atoms);
    assert_refused(debye_evaluate(job, "intensity", &arrays, rows, 6, &failure),
                   "member 2, atom 1: z is nan");
}

/* Frames from the host reach a GPU in one launch. */
TEST(a_batch_from_memory_gives_the_same) {
    static exact_results exact;
    const test_atoms atoms = make_atoms(MOST_ATOMS, OCCUPANCY | CELL);
    use_settings(ON_Q
                 "compute.tolerance=1e-9 periodic=crystalline periodic.cutoff=8 thermal.biso=1");
    find_exact(&atoms, "intensity", &exact);
    const debye_structure members[] = {copy_of(&atoms, 0), copy_of(&atoms, 1), copy_of(&atoms, 2)};
    assert_ok(debye_set_batch(job, &(debye_batch){COPIES, .members = members}, &failure));
    use_settings(is_on_gpu ? "compute.tolerance=1e-4 compute.device=gpu"
                           : "compute.tolerance=1e-4");
    assert_ok(debye_run(job, &failure));
    assert_contains(debye_report(job), is_on_gpu ? "\"device\": \"gpu:0\"" : "\"device\": \"cpu\"");
    assert_ok(debye_validate(job, 100, NULL, &failure));
    double found[3 * ALL];
    const size_t numbers = COPIES * exact.rows;
    assert_ok(debye_copy_frames(job, "intensity", 1, found, numbers, &failure));
    expect_close(placed(found, numbers, false), exact.values, numbers, false, 1e-4);
    assert_ok(debye_gradient(job, "intensity", exact.weights, numbers,
                             &(debye_derivatives){ALL, .positions = found}, &failure));
    expect_close(placed(found, COUNT_OF(found), false), exact.by[0], COUNT_OF(found), false, 1e-3);
}

static bool start_gpu(void) {
#if HAS_CUDA
    /* This stream does not wait for the default one, nor that for it. */
    return cudaStreamCreateWithFlags((cudaStream_t *)&stream, cudaStreamNonBlocking) == cudaSuccess;
#else
    return false;
#endif
}

int main(int argc, char **argv) {
    is_on_gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    if (is_on_gpu && !start_gpu()) {
        puts("SKIPPED: there is no GPU");
        return 77;
    }
    const struct CMUnitTest tests[] = {CASE(the_intensity),
                                       CASE(through_an_instrument),
                                       CASE(the_structure_factor_and_the_pdf),
                                       CASE(periodic_boxes),
                                       CASE(what_a_gpu_cannot_do_in_place_goes_through_the_host),
                                       CASE(large_members_stay_on_the_gpu),
                                       CASE(members_may_be_padded_with_empty_sites),
                                       CASE(a_copy_of_a_batch_has_all_its_members),
                                       CASE(bad_arrays_are_refused_by_name),
                                       CASE(a_batch_from_memory_gives_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

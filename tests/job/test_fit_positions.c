/* Fits that move the atoms. The data are the curves of a cube whose corners were moved, and the
   restraints are checked on the atoms that are written. */
#include <stdlib.h>

#include "fitting.h"

enum { ATOMS = 8, MOST_READ = 16 };

#define CUBE "structure.file=start.xyz thermal.biso=0.4 compute.threads=1 "
#define PDF CUBE "q.min=0.6 q.max=10 "
#define FIT_PDF "fit.curve=pdf output.particle=moved.xyz "

typedef struct {
    size_t count;
    double at[MOST_READ][3];
} positions;

static void write_cube(const char *path, double shift, const char *comment) {
    uint64_t seed = 5;
    text_buffer text = {0};
    text_add(&text, "%d\n%s\n", ATOMS, comment);
    for (int i = 0; i < ATOMS; i++) {
        text_add(&text, "%s", __builtin_parity((unsigned)i) ? "Cd" : "Se");
        for (int k = 0; k < 3; k++)
            text_add(&text, " %.12f", 2.6 * (i >> k & 1) + shift * gaussian_noise(&seed));
        text_add(&text, "\n");
    }
    write_file(path, text_string(&text));
    text_release(&text);
}

static positions read_positions(const char *path) {
    char *at = (char *)file_text(path);
    positions found = {.count = strtoul(at, &at, 10)};
    assert_in_range(found.count, 1, MOST_READ);
    at = strchr(at + 1, '\n');
    for (size_t i = 0; i < found.count; i++, at = strchr(at, '\n')) {
        at = strchr(at, ' ');
        for (int k = 0; k < 3; k++)
            found.at[i][k] = strtod(at, &at);
    }
    return found;
}

static double distance(const double a[3], const double b[3]) {
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static double rms_shift(const char *from, double stretch) {
    const positions start = read_positions(from), moved = read_positions("moved.xyz");
    double square = 0;
    assert_int_equal(moved.count, start.count);
    for (size_t i = 0; i < start.count; i++)
        for (int k = 0; k < 3; k++)
            square += pow(moved.at[i][k] - stretch * start.at[i][k], 2);
    return sqrt(square / (double)start.count);
}

/* The least distance in the cube, over its edge for unlike atoms and its face's diagonal for like.
 */
static double closest_share(double period) {
    const positions moved = read_positions("moved.xyz");
    double least = INFINITY;
    for (unsigned i = 0; i < ATOMS; i++) {
        for (unsigned j = 0; j < i; j++) {
            double image[3];
            for (int k = 0; k < 3; k++)
                image[k] = moved.at[i][k] + remainder(moved.at[j][k] - moved.at[i][k], period);
            least = fmin(least, distance(moved.at[i], image) / 2.6 /
                                    (__builtin_parity(i ^ j) ? 1 : sqrt(2)));
        }
    }
    return least;
}

static void make_data(const char *name, const char *model, const char *axis, const char *comment) {
    write_cube("start.xyz", 0.08, comment);
    write_data(plain_curve(name, model, axis), 1.5, 0.01, NULL);
    write_cube("start.xyz", 0, comment);
}

static double fit_and_write(const char *model, const char *more) {
    assert_ok(try_fit(model, more));
    assert_ok(debye_write(job, NULL, &failure));
    return fitted_rw();
}

static void make_pdf(void) {
    make_data("pdf", PDF, "r.min=1.5 r.max=6 r.step=0.1", "");
}

TEST(free_atoms_reach_the_data_and_the_file_gives_the_fitted_curve) {
    make_pdf();
    const double rigid = fit_and_write(PDF, "fit.curve=pdf");
    const double rw =
        fit_and_write(PDF, FIT_PDF "fit.free=[\"scale\",\"positions\"] "
                                   "fit.restraint.shift=0.3 fit.restraint.closest=0.7");
    assert_true(rigid > 0.05 && rw < 1e-3);
    assert_near(fitted("scale"), 1.5, 0.01);
    assert_near(json_number(debye_report(job), "rms_shift"), rms_shift("start.xyz", 1), 1e-9);
    assert_near(fit_and_write(PDF, "structure.file=moved.xyz fit.curve=pdf"), rw, 1e-6);
}

TEST(each_restraint_holds_and_is_reached) {
    make_pdf();
    (void)fit_and_write(PDF, FIT_PDF "fit.free=[\"scale\",\"positions\",\"expansion\"] "
                                     "fit.restraint.shift=0.03");
    assert_near(rms_shift("start.xyz", 1 + fitted("expansion")), 0.02975, 0.00025);
    (void)fit_and_write(PDF, FIT_PDF "fit.free=[\"scale\",\"positions\"] fit.restraint.shift=0.3 "
                                     "fit.restraint.closest=0.99");
    assert_near(closest_share(1e3), 0.991, 0.001);
    assert_near(json_number(debye_report(job), "closest"), closest_share(1e3), 1e-9);
}

TEST(a_fit_that_is_cut_short_keeps_its_restraints) {
    make_pdf();
    assert_ok(try_fit(PDF, FIT_PDF "fit.free=[\"scale\",\"positions\"] fit.iterations=1 "
                                   "fit.restraint.shift=0.03 fit.restraint.closest=0.995"));
    assert_ends(debye_write(job, NULL, &failure), DEBYE_INACCURATE, "fit.iterations");
    assert_true(rms_shift("start.xyz", 1) <= 0.03 && closest_share(1e3) >= 0.995);
}

TEST(atoms_that_fit_already_stay) {
    write_cube("start.xyz", 0, "");
    write_data(plain_curve("intensity", CUBE, "q.max=8 q.step=0.2"), 1, 0.01, NULL);
    assert_near(fit_and_write(CUBE, "fit.free=[\"positions\"] output.particle=moved.xyz"), 0, 1e-9);
    assert_near(rms_shift("start.xyz", 1), 0, 1e-9);
}

TEST(a_box_keeps_its_images_apart_and_is_written_with_its_cell) {
    static const char *const box = CUBE "periodic=crystalline periodic.cutoff=8";
    make_data("intensity", box, "q.min=1 q.max=8 q.step=0.2",
              "Lattice=\"5.2 0 0 0 5.2 0 0 0 5.2\"");
    const double rigid = fit_and_write(box, "");
    const double rw = fit_and_write(box, "fit.free=[\"scale\",\"positions\"] "
                                         "fit.restraint.closest=0.98 output.particle=moved.xyz");
    assert_true(rw < 0.8 * rigid);
    assert_near(closest_share(5.2), 0.981, 0.001);
    assert_near(fit_and_write(box, "structure.file=moved.xyz"), rw, 1e-5);
}

TEST(a_cut_particle_is_listed_and_moved) {
    static const char *const cut = "structure.file=cell.xyz thermal.biso=0.4 compute.threads=1 "
                                   "particle.shape=sphere particle.diameter=6";
    write_file("cell.xyz", "1\nLattice=\"0 2 2 2 0 2 2 2 0\"\nAu 0 0 0\n");
    (void)plain_curve("intensity", cut, "q.values=1 output.particle=cut.xyz");
    assert_ok(debye_write(job, NULL, &failure));
    write_data(plain_curve("intensity", cut, "q.max=6 q.step=0.1 expansion=0.01"), 1, 0.01, NULL);
    const double rigid = fit_and_write(cut, "");
    assert_true(fit_and_write(cut, "fit.free=[\"scale\",\"positions\"] output.particle=moved.xyz "
                                   "output.structure_factor=s.dat") < rigid / 100);
    /* The twelve outer atoms of 13 have to move out by 1 %. */
    assert_near(rms_shift("cut.xyz", 1), 0.01 * sqrt(8 * 12 / 13.0), 0.005);
    assert_contains(file_text("s.dat"), "atoms: 13");
}

TEST(two_data_sets_move_the_same_atoms) {
    make_data("intensity", CUBE "radiation=neutron", "q.min=0.5 q.max=10 q.step=0.25", "");
    assert_int_equal(rename("data", "neutrons"), 0);
    make_data("intensity", CUBE, "q.min=0.5 q.max=10 q.step=0.25", "");
    double rw[2];
    for (int moves = 0; moves < 2; moves++) {
        fresh_job();
        use_settings(CUBE "datasets=({name=\"x\";fit={data=\"data\";};},"
                          "{name=\"n\";radiation=\"neutron\";fit={data=\"neutrons\";};})");
        use_settings(moves ? "fit.free=[\"scale\",\"positions\"] fit.restraint.shift=0.2" : "");
        assert_ok(debye_run(job, &failure));
        rw[moves] = json_number(parameter("n"), "rw");
    }
    assert_true(rw[1] < rw[0] / 5);
}

TEST(what_cannot_go_with_free_positions_is_refused) {
    static const char *const refused[][2] = {
        {"fit.free=[\"scale\"] fit.restraint.shift=0.2", "no effect unless"},
        {"fit.restraint.closest=1.2", "fit.restraint.closest"},
        {"solvent=true", "solvent cannot be combined with free positions"},
        {"output.refined=again.cfg", "use output.particle"},
        {"checkpoint.file=state", "cannot be resumed"},
        {"output.frames=each", "screening"},
        {"structure.file=two.xyz", "2 frames"},
        {"structure.weights=1", "not with phases or weights"},
        {"structure.file=shared.xyz", "atoms share a site"},
        {"particle.shape=sphere particle.sizes.mean=9 particle.sizes.sd=1", "many structures"},
        {"particle.shape=sphere particle.diameter=9 fit.free=[\"positions\",\"particle.diameter\"]",
         "cannot both be free"}};
    write_cube("start.xyz", 0, "");
    write_file("two.xyz", repeated(file_text("start.xyz"), 2));
    write_file("shared.xyz", "2\nProperties=species:S:1:pos:R:3:occupancy:R:1:shared_site:I:1:"
                             "alternative:I:1\nCd 0 0 0 0.5 1 1\nZn 0 0 0 0.5 1 2\n");
    write_data(plain_curve("intensity", CUBE, "q.min=0.1 q.max=0.4 q.step=0.05"), 1, 0.01, NULL);
    for (size_t n = 0; n < COUNT_OF(refused); n++) {
        fresh_job();
        use_settings(CUBE "fit.data=data fit.free=[\"positions\"]");
        const debye_status status = try_settings(refused[n][0]);
        assert_refused(status == DEBYE_OK ? debye_run(job, &failure) : status, refused[n][1]);
    }
}

/* The particles would not fit in the memory that is allowed, had they been cut first. */
TEST(too_many_atoms_are_refused_before_they_are_listed) {
    static const char *const refused[][2] = {
        {"particle.shape=sphere particle.diameter=4000", "about 2.1e+09 atoms"},
        {"particle.shape=icosahedron particle.counts=[400]", "about 2."},
        /* The magic number of 31 shells, and a box of 47^3 cubes of one atom. */
        {"particle.shape=icosahedron particle.counts=[32]", "for 104223 atoms"},
        {"structure.file=cubic.xyz particle.shape=box particle.size=[141,141,141]",
         "for 103823 atoms"},
        {"structure.file=row.xyz", "for 100001 atoms"}};
    write_file("cell.xyz", "1\nLattice=\"0 2 2 2 0 2 2 2 0\"\nAu 0 0 0\n");
    write_file("cubic.xyz", "1\nLattice=\"3 0 0 0 3 0 0 0 3\"\nAu 0 0 0\n");
    text_buffer row = {0};
    text_add(&row, "100001\n\n");
    for (int i = 0; i < 100001; i++)
        text_add(&row, "Au %d %d %d\n", 3 * (i % 50), 3 * (i / 50 % 50), 3 * (i / 2500));
    write_file("row.xyz", text_string(&row));
    text_release(&row);
    write_file("data", "0.1 5\n0.2 4\n0.3 3\n0.4 2\n");
    for (size_t n = 0; n < COUNT_OF(refused); n++) {
        fresh_job();
        use_settings(
            "structure.file=cell.xyz compute.memory=20M fit.data=data fit.free=[\"positions\"]");
        use_settings(refused[n][0]);
        assert_refused(debye_run(job, &failure), refused[n][1]);
        assert_contains(failure.message, "the limit is 100000");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(free_atoms_reach_the_data_and_the_file_gives_the_fitted_curve),
        CASE(each_restraint_holds_and_is_reached),
        CASE(a_fit_that_is_cut_short_keeps_its_restraints),
        CASE(atoms_that_fit_already_stay),
        CASE(a_box_keeps_its_images_apart_and_is_written_with_its_cell),
        CASE(a_cut_particle_is_listed_and_moved),
        CASE(two_data_sets_move_the_same_atoms),
        CASE(what_cannot_go_with_free_positions_is_refused),
        CASE(too_many_atoms_are_refused_before_they_are_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

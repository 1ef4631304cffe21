/* Builds the model systems. */
#include "systems.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lattice.h"
#include "sum/portable.h"

static const double gold_spacing = 4.078 / 2;
static const double ceria_spacing = 5.411 / 2;
static const double thermal_displacement = 0.1;

typedef enum { CUBIC, COMMENSURATE, ORTHORHOMBIC, TRICLINIC } symmetry;
typedef enum {
    NONE,
    THERMAL,
    MELTED,
    HOLLOW,
    HALVED,
    STRAY,
    COLLAPSED,
    PAIRED,
    DILUTE,
    FLUORITE
} change;

typedef struct {
    const char *name;
    double aspect[3];
    symmetry cell;
    bool turned;
    change after;
} shape;

static const shape shapes[] = {
    {"gold", {1, 1, 1}, CUBIC, false, NONE},
    {"gold-turned", {1, 1, 1}, CUBIC, true, NONE},
    {"gold-thermal", {1, 1, 1}, CUBIC, false, THERMAL},
    {"commensurate", {1, 1, 1}, COMMENSURATE, false, NONE},
    {"orthorhombic", {1, 1, 1}, ORTHORHOMBIC, false, NONE},
    {"triclinic", {1, 1, 1}, TRICLINIC, true, NONE},
    {"triclinic-thermal", {1, 1, 1}, TRICLINIC, true, THERMAL},
    {"liquid", {1, 1, 1}, CUBIC, false, MELTED},
    {"rod", {1, 1, 40}, CUBIC, false, NONE},
    {"rod-turned", {1, 1, 200}, ORTHORHOMBIC, true, NONE},
    {"sheet", {40, 40, 1}, CUBIC, true, NONE},
    {"shell", {1, 1, 1}, CUBIC, true, HOLLOW},
    {"two-clusters", {1, 1, 1}, CUBIC, false, HALVED},
    {"stray-atom", {1, 1, 1}, CUBIC, false, STRAY},
    {"one-point", {1, 1, 1}, CUBIC, false, COLLAPSED},
    {"shared-sites", {1, 1, 1}, CUBIC, false, PAIRED},
    {"dilute", {1, 1, 1}, CUBIC, true, DILUTE},
    {"ceria", {1, 1, 1}, CUBIC, false, FLUORITE},
};

const char *shape_name(size_t index) {
    return index < sizeof shapes / sizeof shapes[0] ? shapes[index].name : NULL;
}

static void give_up(const char *why, const char *what) {
    (void)fprintf(stderr, "%s: %s\n", why, what);
    abort();
}

static const shape *shape_called(const char *name) {
    for (size_t k = 0; shape_name(k); k++)
        if (strcmp(name, shapes[k].name) == 0)
            return &shapes[k];
    give_up("no such shape", name);
    return shapes;
}

/* Each use has its own stream, so that one choice does not move the others. */
enum { TURN, MOVE, SPECIES, WEIGHT, AXIS, VARIANCE };

static double uniform(const system_recipe *recipe, int stream, uint64_t n) {
    return scramble_real(scramble(recipe->seed * 8 + (uint64_t)stream) + n);
}

static double normal(const system_recipe *recipe, int stream, uint64_t n) {
    return sqrt(-2 * log(1 - uniform(recipe, stream, 2 * n))) *
           cos(2 * M_PI * uniform(recipe, stream, 2 * n + 1));
}

static lattice lattice_of(const system_recipe *recipe) {
    static const double cells[][3][3] = {
        [CUBIC] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        [COMMENSURATE] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        [ORTHORHOMBIC] = {{1, 0, 0}, {0, 1.0731, 0}, {0, 0, 1.1593}},
        [TRICLINIC] = {{1, 0, 0}, {0.1379, 1.0731, 0}, {-0.2113, 0.0871, 1.1593}},
    };
    const shape *kind = shape_called(recipe->shape);
    /* A commensurate lattice has its planes on the grids that the engines derive from q_max. */
    const double quarter_period = M_PI / (2 * recipe->q_max);
    const double spacing = kind->cell == COMMENSURATE
                               ? quarter_period * ceil(gold_spacing / quarter_period)
                           : kind->after == FLUORITE ? ceria_spacing
                                                     : gold_spacing;
    const double atoms_a_site = kind->after == HOLLOW ? 1 - 0.729 : kind->after == FLUORITE ? 3 : 1;
    const double sites = (double)recipe->atoms / atoms_a_site;
    const double size =
        cbrt(sites / (2 * M_PI / 3) / (kind->aspect[0] * kind->aspect[1] * kind->aspect[2]));
    lattice crystal;
    for (int a = 0; a < 3; a++) {
        crystal.radius[a] = size * kind->aspect[a];
        for (int k = 0; k < 3; k++)
            crystal.basis[a][k] = spacing * cells[kind->cell][a][k];
    }
    for (int axis = 0; kind->turned && axis < 3; axis++) {
        const double angle = 2 * M_PI * uniform(recipe, TURN, (uint64_t)axis);
        for (int a = 0; a < 3; a++) {
            double *u = &crystal.basis[a][(axis + 1) % 3];
            double *v = &crystal.basis[a][(axis + 2) % 3];
            const double turned = *u * cos(angle) - *v * sin(angle);
            *v = *u * sin(angle) + *v * cos(angle);
            *u = turned;
        }
    }
    return crystal;
}

static size_t hollow_out(double *xyz, size_t count, double radius) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (hypot(hypot(xyz[3 * i], xyz[3 * i + 1]), xyz[3 * i + 2]) >= radius)
            memmove(&xyz[3 * kept++], &xyz[3 * i], 3 * sizeof *xyz);
    return kept;
}

/* Each site becomes a cation and, after it, two anions on the cube's diagonal. */
static double *add_anions(pool *memory, const double *sites, size_t *count) {
    static const double offsets[] = {0, 0.5, -0.5};
    *count *= 3;
    double *xyz = must_take(memory, 3 * *count, sizeof *xyz);
    for (size_t n = 0; n < 3 * *count; n++)
        xyz[n] = sites[n / 9 * 3 + n % 3] + ceria_spacing * offsets[n / 3 % 3];
    return xyz;
}

static void disturb(const system_recipe *recipe, change after, double *xyz, size_t count) {
    static const double far_off[3] = {3e6, 1e5, 0};
#pragma omp parallel for if (count > 100000)
    for (size_t n = 0; n < 3 * count; n++) {
        if (after == THERMAL)
            xyz[n] += thermal_displacement * normal(recipe, MOVE, n);
        else if (after == MELTED)
            xyz[n] += 0.8 * normal(recipe, MOVE, n);
        else if (after == DILUTE)
            xyz[n] = 40 * (xyz[n] + normal(recipe, MOVE, n));
        else if ((after == HALVED && n / 3 >= count / 2) || (after == STRAY && n / 3 == count / 3))
            xyz[n] += far_off[n % 3];
        else if (after == COLLAPSED)
            xyz[n] = 1.25;
        else if (after == PAIRED && n / 3 % 2 == 1)
            xyz[n] = xyz[n - 3];
    }
}

/* Whole cubes of the face-centred lattice, as many along each edge as the aspect asks. */
static double *fill_box(model_system *system, const lattice *crystal, size_t *count) {
    const system_recipe *recipe = &system->recipe;
    sum_periodic *box = must_take(&system->memory, 1, sizeof *box);
    *box = (sum_periodic){.cutoff = recipe->cutoff,
                          .window = recipe->sharp ? SUM_WINDOW_NONE : SUM_WINDOW_POSITIVE};
    system->job.periodic = box;
    size_t cubes[3];
    for (int a = 0; a < 3; a++) {
        cubes[a] = (size_t)fmax(1, rint(crystal->radius[a] * cbrt(M_PI / 6)));
        for (int k = 0; k < 3; k++)
            box->edge[a][k] = 2 * (double)cubes[a] * crystal->basis[a][k];
    }
    *count = 4 * cubes[0] * cubes[1] * cubes[2];
    double *xyz = must_take(&system->memory, 3 * *count, sizeof *xyz);
    for (size_t i = 0; i < *count; i++) {
        for (size_t a = 0, rest = i / 4; a < 3; rest /= cubes[a++]) {
            const size_t steps = 2 * (rest % cubes[a]) + (i % 4 != 3 && i % 4 != a);
            for (size_t k = 0; k < 3; k++)
                xyz[3 * i + k] += (double)steps * crystal->basis[a][k];
        }
    }
    return xyz;
}

/* Fills the box of an unturned cubic shape again. */
static double *fill_grains(model_system *system, size_t *count) {
    const size_t grains = (size_t)system->recipe.grains;
    const double side = system->job.periodic->edge[0][0] / (double)grains;
    const size_t room = 2 * *count;
    double *xyz = must_take(&system->memory, 3 * room, sizeof *xyz);
    *count = 0;
    for (size_t grain = 0; grain < grains * grains * grains; grain++) {
        const size_t place[3] = {grain % grains, grain / grains % grains, grain / grains / grains};
        model_system ball =
            system_make(&(system_recipe){.shape = "gold-turned",
                                         .atoms = (size_t)(pow(side / gold_spacing, 3) * 1.4),
                                         .seed = grain});
        const sum_points *points = &ball.job.points;
        for (const double *p = points->xyz; p < points->xyz + 3 * points->count; p += 3) {
            /* The gap keeps the atoms of two grains apart. */
            if (fmax(fabs(p[0]), fmax(fabs(p[1]), fabs(p[2]))) > side / 2 - 0.5 || *count == room)
                continue;
            for (size_t k = 0; k < 3; k++)
                xyz[3 * *count + k] = p[k] + side * (double)place[k];
            ++*count;
        }
        pool_release(&ball.memory);
    }
    return xyz;
}

static double *fill_ellipsoid(model_system *system, const lattice *crystal, size_t *count) {
    *count = lattice_points(crystal, NULL);
    double *xyz = must_take(&system->memory, 3 * *count, sizeof *xyz);
    lattice_points(crystal, xyz);
    return xyz;
}

static void make_points(model_system *system) {
    const system_recipe *recipe = &system->recipe;
    const change after = shape_called(recipe->shape)->after;
    const lattice crystal = lattice_of(recipe);
    size_t count = 0;
    double *xyz = (recipe->cutoff > 0 ? fill_box : fill_ellipsoid)(system, &crystal, &count);
    if (recipe->grains)
        xyz = fill_grains(system, &count);
    if (after == HOLLOW)
        count = hollow_out(xyz, count, 0.9 * gold_spacing * crystal.radius[0]);
    else if (after == FLUORITE)
        xyz = add_anions(&system->memory, xyz, &count);
    else if (after != NONE)
        disturb(recipe, after, xyz, count);

    const bool by_site = after == FLUORITE && recipe->species <= 1 && recipe->dopant == 0;
    const int groups = by_site || recipe->dopant > 0 ? 2
                       : recipe->species > 1         ? recipe->species
                                                     : 1;
    uint16_t *group = groups > 1 ? must_take(&system->memory, count, sizeof *group) : NULL;
    for (size_t i = 0; group && i < count; i++) {
        const double draw = uniform(recipe, SPECIES, i);
        group[i] = by_site              ? i % 3 > 0
                   : recipe->dopant > 0 ? draw < recipe->dopant
                                        : (uint16_t)(draw * groups);
    }
    const int channels = recipe->channels > 0 ? recipe->channels : 1;
    const bool partial = recipe->occupancy > 0;
    const size_t weights = recipe->channels > 0 || partial ? count * (size_t)channels : 0;
    double *weight = weights ? must_take(&system->memory, weights, sizeof *weight) : NULL;
    for (size_t n = 0; n < weights; n++) {
        const double draw = uniform(recipe, WEIGHT, n);
        weight[n] = partial ? 1 - draw * (1 - recipe->occupancy) : draw < 0.1 ? 0 : 3 * draw - 1;
    }
    system->job.points = (sum_points){count, xyz, groups, group, channels, .weight = weight};
}

/* With contrast, the first two components all but cancel, as titanium and zirconium do. */
static sum_complex factor_of(const system_recipe *recipe, size_t component, double q) {
    static const sum_complex lengths[] = {{5.8, 0}, {-5.6, 0}, {6.5, -13.8}, {-3.7, 0}, {1.2, 0}};
    if (!recipe->contrast)
        return (sum_complex){1, 0};
    const sum_complex length = lengths[component % 5];
    const double fall = exp(-0.02 * (double)component * q);
    return (sum_complex){length.re * fall, length.im * fall};
}

static void make_factors(model_system *system) {
    sum_job *job = &system->job;
    const sum_points *points = &job->points;
    const size_t channels = (size_t)points->channels;
    const size_t components = (size_t)points->groups * channels;
    sum_complex *factor = must_take(&system->memory, components * job->q_count, sizeof *factor);
    double *self = must_take(&system->memory, job->q_count, sizeof *self);
    double *squares = must_take(&system->memory, components, sizeof *squares);
    for (size_t n = 0; n < points->count * channels; n++)
        squares[(points->group ? points->group[n / channels] : 0) * channels + n % channels] +=
            points->weight ? points->weight[n] * points->weight[n] : 1;
    for (size_t a = 0; a < components; a++) {
        for (size_t k = 0; k < job->q_count; k++) {
            const sum_complex f = factor_of(&system->recipe, a, job->q[k]);
            factor[a * job->q_count + k] = f;
            self[k] += squares[a] * (f.re * f.re + f.im * f.im);
        }
    }
    job->factor = factor;
    job->self = self;
}

static void make_variances(model_system *system) {
    const system_recipe *recipe = &system->recipe;
    const size_t count = system->job.points.count;
    const double most = recipe->biso / (8 * M_PI * M_PI), gain = 2 * (sqrt((double)count) + 1);
    double *own = must_take(&system->memory, count, sizeof *own);
    for (size_t i = 0; i < count; i++)
        own[i] = most * (1 - 0.8 * uniform(recipe, VARIANCE, i));
    sum_variances *variances = must_take(&system->memory, 1, sizeof *variances);
    const variance_basis basis =
        variance_basis_make(most / 5, most, pow(recipe->q_max, 2) / 2, 1e-8 / gain);
    *variances = (sum_variances){own, 1, basis, basis.error * gain};
    system->job.variances = variances;
}

model_system system_make(const system_recipe *recipe) {
    model_system system = {.recipe = *recipe};
    make_points(&system);
    double *q = must_take(&system.memory, recipe->q_count, sizeof *q);
    for (size_t k = 0; k < recipe->q_count; k++) {
        const double moved = recipe->uneven ? uniform(recipe, AXIS, k) : 0;
        q[k] = recipe->q_max * ((double)k + 1 - moved) / (double)recipe->q_count;
    }
    system.job.q = q;
    system.job.q_count = recipe->q_count;
    make_factors(&system);
    if (recipe->biso > 0)
        make_variances(&system);
    return system;
}

model_system system_of(const double *xyz, size_t count, const double *q, size_t q_count) {
    model_system system = {
        .job = {.points = {.count = count, .xyz = xyz, .groups = 1, .channels = 1},
                .q = q,
                .q_count = q_count}};
    make_factors(&system);
    return system;
}

void system_add_widths(model_system *system, double variance, double delta1, double delta2,
                       double qbroad) {
    const int components = system->job.points.groups * system->job.points.channels;
    double *variances = must_take(&system->memory, (size_t)components, sizeof *variances);
    sum_widths *widths = must_take(&system->memory, 1, sizeof *widths);
    for (int a = 0; a < components; a++)
        variances[a] = variance * (1 + 0.7 * a);
    *widths = (sum_widths){delta1, delta2, qbroad, variances, 0};
    system->job.widths = widths;
}

void system_add_strain(model_system *system, double strain) {
    system_add_widths(system, 0.002, 0, 1, 0);
    ((sum_widths *)system->job.widths)->strain = strain;
}

/* Every site of the lattice has the same surroundings, so one in a primitive cell stands for all.
 */
static const double *periodic_lattice_truth(model_system *system, const lattice *crystal) {
    const sum_job *job = &system->job;
    model_system site = system_of((double[3]){0}, 1, job->q, job->q_count);
    sum_periodic primitive = *job->periodic;
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < 3; k++)
            primitive.edge[a][k] = crystal->basis[(a + 1) % 3][k] + crystal->basis[(a + 2) % 3][k];
    site.job.periodic = &primitive;
    /* Past a million terms a q, the histogram's measured pairs do as well. */
    const double *one = system_truth_by(&site, primitive.cutoff < 150 ? "reference" : "histogram",
                                        SUM_DEVICE_CPU, primitive.cutoff < 150 ? 1e-9 : 1e-7);
    double *truth = must_take(&system->memory, job->q_count, sizeof *truth);
    for (size_t k = 0; k < job->q_count; k++)
        truth[k] = one[k] * (double)job->points.count;
    pool_release(&site.memory);
    return truth;
}

const double *system_lattice_truth(model_system *system) {
    const system_recipe *recipe = &system->recipe;
    if (!recipe->shape || shape_called(recipe->shape)->after != NONE || recipe->contrast ||
        system->job.points.weight || recipe->grains || system->job.widths || system->job.variances)
        return NULL;
    const lattice crystal = lattice_of(recipe);
    if (system->job.periodic)
        return periodic_lattice_truth(system, &crystal);
    double *truth = must_take(&system->memory, system->job.q_count, sizeof *truth);
    lattice_intensity(&crystal, system->job.q, system->job.q_count, truth);
    return truth;
}

model_system system_on_lattice(model_system *system) {
    static const double origin[3] = {0};
    const lattice crystal = lattice_of(&system->recipe);
    model_system counted = {.recipe = system->recipe, .job = system->job};
    counted.job.points = (sum_points){.count = 1, .xyz = origin, .groups = 1, .channels = 1};
    counted.job.lattice = lattice_as_runs(&crystal, &system->memory);
    return counted;
}

debye_status system_run(const model_system *system, const sum_options *options, sum_plan *plan,
                        sum_result *result, debye_error *error) {
    *result = (sum_result){0};
    const debye_status status = sum_make_plan(&system->job, options, plan, error);
    return status == DEBYE_OK ? sum_run(&system->job, options, plan, result, error) : status;
}

const double *system_truth_by(model_system *system, const char *method, sum_device device,
                              double tolerance) {
    const sum_options options = {.tolerance = tolerance, .method = method, .device = device};
    sum_plan plan;
    sum_result result;
    debye_error error;
    if (system_run(system, &options, &plan, &result, &error) != DEBYE_OK)
        give_up("no truth", error.message);
    double *truth = must_take(&system->memory, system->job.q_count, sizeof *truth);
    memcpy(truth, result.intensity, system->job.q_count * sizeof *truth);
    pool_release(&result.memory);
    return truth;
}

double system_error(const model_system *system, const double *intensity, const double *truth) {
    double worst = 0;
    for (size_t k = 0; k < system->job.q_count; k++) {
        const double off = fabs(intensity[k] - truth[k]);
        if (isnan(off))
            return INFINITY;
        if (off > 0)
            worst = fmax(worst, off / fmax(truth[k], system->job.self[k]));
    }
    return worst;
}

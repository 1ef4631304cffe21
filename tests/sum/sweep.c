/* The tolerance sweep: shape x axis x species x tolerance x engine, against exact lattice counts or
   a sum in double by another engine. It fails when an error is above its tolerance or its estimate.

       sweep cpu|gpu ATOMS [SEED [EVERY [METHOD [FIRST]]]]

   runs every EVERY-th system, from shape number FIRST on, and prints, for each engine and
   tolerance, the median and the worst of error / tolerance: the worst says whether the promise is
   kept, the median what caution costs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "sum/engine.h"

static const double tolerances[] = {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9};
enum {
    TOLERANCES = sizeof tolerances / sizeof tolerances[0],
    MOST_ENGINES = 16,
    MOST_CASES = 1024
};

/* An engine is left out of a case that would take it longer than this, for each atom. */
static const double most_seconds = 5e-5;
/* What the truths themselves are good to. */
static const double truth_error = 5e-11;

static const system_recipe axes[] = {
    {.q_max = 30, .q_count = 300},  {.q_max = 4, .q_count = 130, .uneven = true},
    {.q_max = 12, .q_count = 15},   {.q_max = 1, .q_count = 200},
    {.q_max = 0.12, .q_count = 60},
};

static const system_recipe mixtures[] = {
    {.species = 1},
    {.species = 3, .contrast = true},
    {.dopant = 0.01},
    {.species = 1, .channels = 2, .contrast = true},
    {.species = 2, .occupancy = 0.1},
};

/* After the shapes come periodic boxes. The cutoff is in sides of a cube of as many atoms. */
static const system_recipe boxes[] = {
    {.shape = "gold", .cutoff = 1},
    {.shape = "commensurate", .cutoff = 0.5, .sharp = true},
    {.shape = "triclinic", .cutoff = 1},
    {.shape = "sheet", .cutoff = 0.7},
    {.shape = "gold-thermal", .cutoff = 0.8},
    {.shape = "liquid", .cutoff = 0.3, .sharp = true},
};

typedef struct {
    double ratios[MOST_CASES];
    int count, repeated;
} record;

typedef struct {
    sum_device device;
    const char *method;
    record records[MOST_ENGINES][TOLERANCES];
    double closest; /* of error / estimate */
    int passed, failed, skipped;
} sweep;

static void try_engine(sweep *all, size_t index, size_t t, const model_system *system,
                       const double *truth) {
    const sum_options options = {
        .tolerance = tolerances[t], .method = engine_at(index)->name, .device = all->device};
    sum_plan plan;
    sum_result result = {0};
    debye_error error = {"wrong"};
    if (sum_make_plan(&system->job, &options, &plan, &error) != DEBYE_OK ||
        plan.seconds - plan.start_seconds > most_seconds * (double)system->recipe.atoms ||
        plan.bytes > 4e9) {
        all->skipped++;
        return;
    }
    const bool ran = sum_run(&system->job, &options, &plan, &result, &error) == DEBYE_OK;
    const double found = ran ? system_error(system, result.intensity, truth) : INFINITY;
    pool_release(&result.memory);
    record *own = &all->records[index][t];
    assert_true(own->count < MOST_CASES);
    own->ratios[own->count++] = found / tolerances[t];
    own->repeated += result.passes > 1;
    all->closest = fmax(all->closest, found / (result.error_estimate + truth_error));
    if (found <= tolerances[t] && found <= result.error_estimate + truth_error) {
        all->passed++;
        return;
    }
    all->failed++;
    const system_recipe *recipe = &system->recipe;
    printf("FAILED %s: shape=%s atoms=%zu seed=%llu species=%d dopant=%g contrast=%d channels=%d "
           "occupancy=%g q_max=%g q_count=%zu uneven=%d cutoff=%g sharp=%d tolerance=%g: error %g, "
           "estimated %g "
           "(%s)\n",
           options.method, recipe->shape, recipe->atoms, (unsigned long long)recipe->seed,
           recipe->species, recipe->dopant, recipe->contrast, recipe->channels, recipe->occupancy,
           recipe->q_max, recipe->q_count, recipe->uneven, recipe->cutoff, recipe->sharp,
           tolerances[t], found, result.error_estimate, ran ? "wrong" : error.message);
}

static void try_system(sweep *all, const system_recipe *recipe) {
    model_system system = system_make(recipe);
    const double *truth = system_lattice_truth(&system);
    const model_system counted = truth && !recipe->cutoff ? system_on_lattice(&system) : system;
    if (!truth)
        truth =
            system_truth_by(&system, recipe->cutoff ? "histogram" : "direct", all->device, 1e-9);
    for (size_t index = 0; engine_at(index); index++) {
        const engine *method = engine_at(index);
        if (method->device != all->device || !method->automatic || method->needs ||
            (method == &lattice_engine && !counted.job.lattice) ||
            (all->method && strcmp(all->method, method->name) != 0))
            continue;
        /* The direct engine has one way for all tight tolerances, and on the CPU for all others. */
        const bool direct = strcmp(method->name, "direct") == 0;
        const size_t loose = !direct ? TOLERANCES : all->device == SUM_DEVICE_GPU ? 3 : 0;
        for (size_t t = 0; t < TOLERANCES; t++)
            if (t < loose || t == TOLERANCES - 1)
                try_engine(all, index, t, method == &lattice_engine ? &counted : &system, truth);
    }
    pool_release(&system.memory);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The nth shape or box; it has no shape when there are no more. */
static system_recipe geometry_of(size_t n) {
    size_t shapes = 0;
    while (shape_name(shapes))
        shapes++;
    if (n >= shapes && n - shapes < sizeof boxes / sizeof boxes[0])
        return boxes[n - shapes];
    return (system_recipe){.shape = shape_name(n)};
}

static void report(sweep *all) {
    printf("%-10s %9s %6s %9s %9s %9s\n", "engine", "tolerance", "cases", "median", "worst",
           "run again");
    for (size_t index = 0; engine_at(index); index++) {
        for (size_t t = 0; t < TOLERANCES; t++) {
            record *own = &all->records[index][t];
            if (own->count == 0)
                continue;
            qsort(own->ratios, (size_t)own->count, sizeof(double), by_value);
            printf("%-10s %9.0e %6d %9.2g %9.2g %9d\n", engine_at(index)->name, tolerances[t],
                   own->count, own->ratios[own->count / 2], own->ratios[own->count - 1],
                   own->repeated);
        }
    }
    printf("worst error / estimate: %.2g\n", all->closest);
    printf("%d passed, %d failed, %d skipped\n", all->passed, all->failed, all->skipped);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        (void)fputs("usage: sweep cpu|gpu ATOMS [SEED [EVERY [METHOD|all [FIRST]]]]\n", stderr);
        return 2;
    }
    static sweep all;
    all.device = strcmp(argv[1], "gpu") == 0 ? SUM_DEVICE_GPU : SUM_DEVICE_CPU;
    all.method = argc > 5 && strcmp(argv[5], "all") != 0 ? argv[5] : NULL;
    if (all.device == SUM_DEVICE_GPU && !have_gpu())
        return SKIPPED;
    const uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
    const uint64_t every = argc > 4 ? (uint64_t)fmax(strtod(argv[4], NULL), 1) : 1;
    enum { AXES = sizeof axes / sizeof axes[0], MIXTURES = sizeof mixtures / sizeof mixtures[0] };
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const uint64_t first = argc > 6 ? strtoull(argv[6], NULL, 10) * AXES * MIXTURES : 0;
    for (uint64_t n = first + seed % every; geometry_of(n / AXES / MIXTURES).shape; n += every) {
        system_recipe recipe = mixtures[n % MIXTURES];
        const system_recipe *axis = &axes[n / MIXTURES % AXES];
        const system_recipe geometry = geometry_of(n / AXES / MIXTURES);
        recipe.shape = geometry.shape;
        recipe.seed = 1000 * seed + n;
        recipe.atoms = (size_t)(strtod(argv[2], NULL) * (0.7 + 0.6 * scramble_real(recipe.seed)));
        recipe.cutoff = geometry.cutoff * cbrt(17 * (double)recipe.atoms);
        recipe.sharp = geometry.sharp;
        recipe.q_max = axis->q_max;
        recipe.q_count = axis->q_count;
        recipe.uneven = axis->uneven;
        try_system(&all, &recipe);
    }
    report(&all);
    return all.failed > 0 || all.passed == 0;
}

/* Starts from one part, and divides every part by each thing that has a spread in turn. */
#include "calc/population.h"

#include "base/error.h"
#include "calc/surfaces.h"
#include "structure/particle_builder.h"
#include "structure/particle_moves.h"
#include "structure/particle_steps.h"

/* A bin is log-normal, and this many of the steps between bins wide. Equal shares then add up to a
   density that is even to 0.2 %. */
static const double bin_width = 0.6;
/* In angstrom: a core this wide has every layer that a wider one has. */
static const double probe_diameter = 40;
/* In standard deviations: how far the lengths go past the peak of their square. */
static const double length_reach = 3.6;
/* The ends of a rod this many diameters long are a small part of it, and its layers may be merged
   to this share of its length. */
static const double long_rod = 10, long_rod_gap = 0x1p-7;

typedef struct {
    const model_view *view;
    const particle *crystal;
    step_memory *steps; /* NULL unless it is fitted */
    population *made;
} dividing;

/* A part, and which of its numbers a counter varies. */
typedef struct {
    const particle *crystal;
    particle_part part;
    bool of_length;
} part_probe;

/* The steps of one probe, whose part has 0 for the number that varies. */
struct probed_steps {
    particle_part part;
    bool of_length;
    found_steps found;
};

bool parts_are_same(const particle_part *a, const particle_part *b) {
    return a->length == b->length && a->sizes.mean == b->sizes.mean && a->sizes.sd == b->sizes.sd &&
           a->form.thickness == b->form.thickness && a->form.expansion == b->form.expansion &&
           a->form.shift == b->form.shift && a->form.depth == b->form.depth;
}

static bool is_free(const model_view *view, parameter_id id) {
    return parameters_is_free(&view->model->parameters, id);
}

static bool has_free_size(const model_view *view) {
    return is_free(view, PARAM_DIAMETER) || is_free(view, PARAM_SIZE_MEAN);
}

static size_distribution bin_sizes(const size_bins *bins, size_t k, size_distribution sizes) {
    sizes.mean = size_bin_diameter(bins, k);
    sizes.sd = sizes.mean * bin_width * log(bins->max / bins->min) / (double)(bins->count - 1);
    return sizes;
}

void population_bin_moments(const model_view *view, size_distribution *sizes) {
    const size_bins *bins = &view->phase->particle.bins;
    double mean = 0, square = 0;
    for (size_t k = 0; k < bins->count; k++) {
        const size_distribution bin = bin_sizes(bins, k, *sizes);
        mean += view->values[bins->first_row + k] * bin.mean;
        square += view->values[bins->first_row + k] * (bin.mean * bin.mean + bin.sd * bin.sd);
    }
    sizes->mean = mean;
    sizes->sd = sqrt(square - mean * mean);
}

particle_part population_typical(const model_view *view) {
    return (particle_part){1, view->value[PARAM_LENGTH_MEAN], surfaces_form(view),
                           particles_sizes(view)};
}

bool population_varies(const model_view *view) {
    return view->value[PARAM_LENGTH_MEAN] > 0 || view->phase->particle.bins.count > 0 ||
           is_free(view, PARAM_SHELL_THICKNESS) || is_free(view, PARAM_SHELL_EXPANSION) ||
           is_free(view, PARAM_RELAXATION_SHIFT) || is_free(view, PARAM_RELAXATION_DEPTH) ||
           (view->phase->particle.shell.moves && view->value[PARAM_SIZE_SD] == 0 &&
            has_free_size(view));
}

particle part_particle(const particle *crystal, const particle_part *part) {
    particle own = *crystal;
    own.shell.form = part->form;
    if (part->length > 0)
        own.shape.length_held_at = part->length / (2 * own.shape.faces->distance);
    return own;
}

/* The particle whose steps a free diameter takes. A free thickness has those of the core. */
static particle stepped_particle(const model_view *view, const particle *crystal) {
    const particle_part typical = population_typical(view);
    const particle own = part_particle(crystal, &typical);
    return is_free(view, PARAM_SHELL_THICKNESS) ? particle_without_shell(&own) : own;
}

static debye_status add_part(const dividing *self, particle_part part, double share,
                             debye_error *error) {
    population *made = self->made;
    part.share *= share;
    if (!(part.share > 0))
        return DEBYE_OK;
    if (!POOL_GROW(&made->memory, made->parts, made->count, made->capacity))
        return OUT_OF_MEMORY(error);
    made->parts[made->count++] = part;
    return DEBYE_OK;
}

static bool is_fitted_in_steps(const dividing *self, parameter_id id) {
    const fit_parameter *search = &view_parameter(self->view, id)->search;
    return self->steps && is_free(self->view, id) && search->kind == FIT_DISCRETE &&
           !search->slides;
}

static debye_status by_diameter(const dividing *self, particle_part part, debye_error *error) {
    const model_view *view = self->view;
    const size_bins *bins = &view->phase->particle.bins;
    for (size_t k = 0; k < bins->count; k++) {
        part.sizes = bin_sizes(bins, k, part.sizes);
        TRY(add_part(self, part, view->values[bins->first_row + k], error));
    }
    if (bins->count > 0)
        return DEBYE_OK;
    if (part.sizes.sd > 0 ||
        !(is_fitted_in_steps(self, PARAM_DIAMETER) || is_fitted_in_steps(self, PARAM_SIZE_MEAN)))
        return add_part(self, part, 1, error);
    const particle stepped = stepped_particle(view, self->crystal);
    /* A search is mostly at the middle of a step, which is much quicker to find than the grid. */
    double middle = 0;
    TRY(particle_step_middle(&stepped, part.sizes.mean, &middle, error));
    if (fabs(middle - part.sizes.mean) < SURFACE_MARGIN)
        return add_part(self, part, 1, error);
    size_grid grid = {0};
    double estimate = 0;
    const debye_status status = particle_weigh(&stepped, &part.sizes, &grid, &estimate, error);
    pool_adopt(&self->made->memory, &grid.memory);
    TRY(status);
    for (const size_bin *bin = grid.bins; bin < grid.bins + grid.count; bin++) {
        if (bin->weight == 0)
            continue;
        TRY(particle_step_middle(&stepped, exp(bin->place), &part.sizes.mean, error));
        TRY(add_part(self, part, bin->weight, error));
    }
    return DEBYE_OK;
}

static debye_status count_probe(const void *context, double value, double *atoms,
                                debye_error *error) {
    part_probe trial = *(const part_probe *)context;
    *(trial.of_length ? &trial.part.length : &trial.part.form.thickness) = value;
    const particle own = part_particle(trial.crystal, &trial.part);
    return particle_count_entries(&own, trial.part.sizes.mean, atoms, error);
}

/* Makes the probe of a part's length or thickness, and gives the most that it is to be asked for.
 */
static debye_status open_probe(const particle *crystal, const particle_part *part, bool of_length,
                               part_probe *made, double *most, debye_error *error) {
    *made = (part_probe){crystal, *part, of_length};
    const particle own = part_particle(crystal, part);
    if (!of_length)
        return particle_inner_radius(&own, part->sizes.mean, most, error);
    made->part.sizes.mean =
        fmin(sizes_largest(&part->sizes), probe_diameter + 2 * part->form.thickness);
    *most = 2 * part->length + probe_diameter;
    return DEBYE_OK;
}

/* Without memory for its steps, it finds them again each time. */
static step_counter counter_of(const part_probe *trial, step_memory *steps) {
    struct probed_steps own = {
        trial->part, trial->of_length, {.memory = steps ? &steps->memory : NULL}};
    *(own.of_length ? &own.part.length : &own.part.form.thickness) = 0;
    for (size_t n = steps ? steps->count : 0; n-- > 0;)
        if (steps->of[n].of_length == own.of_length &&
            parts_are_same(&steps->of[n].part, &own.part))
            return (step_counter){count_probe, trial, &steps->of[n].found};
    if (!steps || !POOL_GROW(&steps->memory, steps->of, steps->count, steps->capacity))
        return (step_counter){count_probe, trial, NULL};
    steps->of[steps->count] = own;
    return (step_counter){count_probe, trial, &steps->of[steps->count++].found};
}

debye_status population_step(const model_view *view, const particle *crystal, step_memory *steps,
                             parameter_id id, double value, double ends[2], debye_error *error) {
    if (id == PARAM_DIAMETER || id == PARAM_SIZE_MEAN) {
        const particle stepped = stepped_particle(view, crystal);
        return particle_step(&stepped, value, ends, error);
    }
    particle_part part = population_typical(view);
    part.length = id == PARAM_LENGTH_MEAN ? value : part.length;
    part_probe trial;
    double most = 0;
    TRY(open_probe(crystal, &part, id == PARAM_LENGTH_MEAN, &trial, &most, error));
    return steps_find(counter_of(&trial, steps), value, most, ends, error);
}

static debye_status weigh_lengths(const dividing *self, particle_part part, step_counter counter,
                                  step_rule *rule, debye_error *error) {
    const size_law law = size_law_of(
        &(size_distribution){.mean = part.length, .sd = self->view->value[PARAM_LENGTH_SD]});
    const double least_gap =
        part.length > long_rod * part.sizes.mean ? long_rod_gap * part.length : 0;
    part.length = exp(law.median + (2 * law.width + length_reach) * law.width);
    const particle longest = part_particle(self->crystal, &part);
    TRY(particles_check_size(&longest, sizes_largest(&part.sizes), sum_memory_given(), error));
    const step_request request = {law, part.length, shell_smooth_length(&longest), least_gap};
    TRY(steps_weigh(counter, &request, &self->made->memory, rule, error));
    self->made->error = fmax(self->made->error, rule->error);
    return DEBYE_OK;
}

static debye_status by_steps(const dividing *self, particle_part part, bool of_length,
                             debye_error *error) {
    double *value = of_length ? &part.length : &part.form.thickness, most = 0;
    part_probe trial;
    TRY(open_probe(self->crystal, &part, of_length, &trial, &most, error));
    const step_counter counter = counter_of(&trial, self->steps);
    step_rule rule = {0};
    TRY(of_length && self->view->value[PARAM_LENGTH_SD] > 0
            ? weigh_lengths(self, part, counter, &rule, error)
            : steps_interpolate(counter, *value, most, &self->made->memory, &rule, error));
    for (const step_node *node = rule.nodes; node < rule.nodes + rule.count; node++) {
        *value = node->value;
        TRY(add_part(self, part, node->weight, error));
    }
    return DEBYE_OK;
}

static debye_status by_length(const dividing *self, particle_part part, debye_error *error) {
    return self->view->value[PARAM_LENGTH_SD] > 0 || is_fitted_in_steps(self, PARAM_LENGTH_MEAN)
               ? by_steps(self, part, true, error)
               : add_part(self, part, 1, error);
}

static debye_status by_thickness(const dividing *self, particle_part part, debye_error *error) {
    return is_fitted_in_steps(self, PARAM_SHELL_THICKNESS) ? by_steps(self, part, false, error)
                                                           : add_part(self, part, 1, error);
}

debye_status population_make(const model_view *view, const particle *crystal, bool cancels,
                             step_memory *steps, population *made, debye_error *error) {
    static debye_status (*const divisions[])(const dividing *, particle_part, debye_error *) = {
        by_diameter, by_length, by_thickness};
    const dividing self = {view, crystal, steps, made};
    particle_part whole = population_typical(view);
    whole.sizes.cancels = cancels;
    TRY(add_part(&self, whole, 1, error));
    for (size_t n = 0; n < sizeof divisions / sizeof *divisions; n++) {
        const particle_part *before = made->parts;
        const size_t count = made->count;
        made->parts = NULL;
        made->count = made->capacity = 0;
        for (size_t i = 0; i < count; i++)
            TRY(divisions[n](&self, before[i], error));
    }
    return DEBYE_OK;
}

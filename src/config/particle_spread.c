/* The settings of a particle's lengths, and of a distribution of sizes that has no assumed form. */
#include "config/particle_spread.h"

/* The default step between bins, in ln D, and the most bins that the default gives. */
static const double usual_bin_step = 0.02;
enum { MOST_USUAL_BINS = 160, LEAST_BINS = 5 };

static bool is_of_free_form(setting_id id) {
    return id == SIZES_MIN || id == SIZES_MAX || id == SIZES_COUNT || id == SIZES_SHARES;
}

static debye_status check_free_sizes(setting_value *of, debye_error *error) {
    const setting_value *form = &of[SIZES_FORM], *shares = &of[SIZES_SHARES];
    const bool is_free = sizes_are_free(of);
    for (setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!setting_was_given(&of[id]) || !setting_is_in(id, "particle.sizes") ||
            id == SIZES_FORM || is_of_free_form(id) == is_free ||
            setting_displace(of, id, SIZES_FORM))
            continue;
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s has no effect %s particle.sizes.form = \"free\"; %s", of[id].where,
                    setting_name(id), is_free ? "with" : "without",
                    is_free ? "remove it" : "set that, or remove it");
    }
    if (!is_free)
        return DEBYE_OK;
    if (!(of[SIZES_MIN].number > 0 && of[SIZES_MAX].number >= 1.1 * of[SIZES_MIN].number))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.sizes.form = \"free\" needs particle.sizes.min and max, the range "
                    "of the diameters in angstrom, with max at least 1.1 times min",
                    form->where);
    double sum = 0;
    for (size_t k = 0; k < shares->count; k++)
        sum += shares->numbers[k];
    if (setting_was_given(shares) &&
        (sum == 0 || shares->count < LEAST_BINS || shares->count > MOST_SIZE_BINS ||
         (setting_was_given(&of[SIZES_COUNT]) && of[SIZES_COUNT].number != (double)shares->count)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.sizes.shares has %zu values; give one for each of the "
                    "particle.sizes.count bins (%d to %d of them), with at least one above 0",
                    shares->where, shares->count, LEAST_BINS, MOST_SIZE_BINS);
    return DEBYE_OK;
}

static debye_status check_lengths(setting_value *of, debye_error *error) {
    const setting_value *mean = &of[LENGTHS_MEAN], *sd = &of[LENGTHS_SD];
    const int shape = of[PARTICLE_SHAPE].choice;
    const bool has_axis = shape == SHAPE_CYLINDER || shape == SHAPE_PRISM;
    if (setting_displace(of, LENGTHS_MEAN, has_axis ? PARTICLE_LENGTH : PARTICLE_SHAPE))
        (void)setting_displace(of, LENGTHS_SD, has_axis ? PARTICLE_LENGTH : PARTICLE_SHAPE);
    if (setting_was_given(mean) != setting_was_given(sd))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.lengths needs both mean and sd, in angstrom; sd = 0 is one length",
                    setting_was_given(mean) ? mean->where : sd->where);
    if (!setting_was_given(mean))
        return DEBYE_OK;
    if (!has_axis)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.lengths is for a \"cylinder\" or a \"prism\", but the shape is "
                    "\"%s\"; remove it",
                    mean->where, of[PARTICLE_SHAPE].text);
    if (setting_was_given(&of[PARTICLE_LENGTH]) &&
        !setting_displace(of, PARTICLE_LENGTH, LENGTHS_MEAN))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.length and particle.lengths both give the length; keep one",
                    of[PARTICLE_LENGTH].where);
    if (sd->number > mean->number)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.lengths.sd is more than the mean, which makes the tail of the "
                    "distribution too long to compute; lower it",
                    sd->where);
    return DEBYE_OK;
}

debye_status config_check_spread(setting_value *of, debye_error *error) {
    TRY(check_free_sizes(of, error));
    TRY(check_lengths(of, error));
    const int shape = of[PARTICLE_SHAPE].choice;
    if (sizes_are_free(of) && (shape == SHAPE_CYLINDER || shape == SHAPE_PRISM) &&
        !setting_was_given(&of[LENGTHS_MEAN]) && !setting_was_given(&of[PARTICLE_DIAMETER]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfree sizes of a %s need particle.lengths, or else particle.diameter, which "
                    "with particle.length fixes the aspect ratio",
                    of[SIZES_FORM].where, of[PARTICLE_SHAPE].text);
    return DEBYE_OK;
}

static debye_status check_finding(const configuration *config, debye_error *error) {
    const setting_value *of = config->settings.of;
    const phase *made = config->model.phases;
    if (made->particle.bins.are_fitted && config->data.rows == 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.sizes.form = \"free\" needs a fit to find the distribution; set "
                    "fit.data, or give particle.sizes.shares",
                    of[SIZES_FORM].where);
    if (made->particle.bins.are_fitted && made->crystal.has_own_sum)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.sizes.form = \"free\" cannot be combined with an anisotropic u, "
                    "free sites or a free non-cubic cell; refine those with log-normal sizes first",
                    of[SIZES_FORM].where);
    if (of[OUTPUT_SIZES].text && !made->particle.bins.are_fitted)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%soutput.sizes holds the distribution that a fit finds; set "
                    "particle.sizes.form = \"free\" with no shares, move output.sizes into the "
                    "phase with that form, or remove it",
                    of[OUTPUT_SIZES].where);
    return DEBYE_OK;
}

debye_status config_size_bins(configuration *config, debye_error *error) {
    const setting_value *of = config->settings.of, *shares = &of[SIZES_SHARES];
    size_bins *bins = &config->model.phases->particle.bins;
    if (!sizes_are_free(of))
        return check_finding(config, error);
    const double usual =
        ceil(log(of[SIZES_MAX].number / of[SIZES_MIN].number) / usual_bin_step) + 1;
    *bins = (size_bins){.count = setting_was_given(shares) ? shares->count
                                 : setting_was_given(&of[SIZES_COUNT])
                                     ? (size_t)of[SIZES_COUNT].number
                                     : (size_t)fmin(usual, MOST_USUAL_BINS),
                        .min = of[SIZES_MIN].number,
                        .max = of[SIZES_MAX].number,
                        .first_row = config->model.parameters.count,
                        .are_fitted = !setting_was_given(shares)};
    /* A fit starts with the same volume in each bin. */
    double start[MOST_SIZE_BINS] = {0}, sum = 0;
    for (size_t k = 0; k < bins->count; k++)
        sum += start[k] =
            bins->are_fitted ? pow(size_bin_diameter(bins, k), -3) : shares->numbers[k];
    for (size_t k = 0; k < bins->count; k++) {
        const parameter row = {
            .id = PARAM_SIZE_SHARE, .name = setting_name(SIZES_SHARES), .where = "", .entry = k};
        if (parameters_add(&config->model.parameters, row, start[k] / sum, &config->memory) ==
            NO_PARAMETER)
            return OUT_OF_MEMORY(error);
    }
    return check_finding(config, error);
}

debye_status config_put_shares(const configuration *config, const double *values, pool *memory,
                               setting_value *of, debye_error *error) {
    const size_bins *bins = &config->model.phases->particle.bins;
    if (!bins->are_fitted)
        return DEBYE_OK;
    double *shares = POOL_ARRAY(memory, double, bins->count);
    if (!shares)
        return OUT_OF_MEMORY(error);
    memcpy(shares, &values[bins->first_row], bins->count * sizeof *shares);
    of[SIZES_SHARES] = (setting_value){
        .source = of[SIZES_FORM].source, .where = "", .count = bins->count, .numbers = shares};
    return DEBYE_OK;
}

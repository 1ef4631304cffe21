/* The order in which the settings become a model. All that can be judged from the settings alone is
   judged here, before a large file is read. */
#include "config/motif.h"
#include "config/particle_spread.h"

setting_id config_output_of(curve_kind which) {
    static const setting_id outputs[CURVE_KINDS] = {OUTPUT_INTENSITY, OUTPUT_STRUCTURE_FACTOR,
                                                    OUTPUT_PDF, OUTPUT_DISTANCES};
    return outputs[which];
}

static debye_status settle_resources(const config_input *input, setting_value *of,
                                     debye_error *error) {
    const setting_value *file = &of[CHECKPOINT_FILE];
    if (!input->forgives && !file->text && setting_was_given(&of[CHECKPOINT_EVERY]))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%scheckpoint.every has no effect without checkpoint.file; set that too",
                    of[CHECKPOINT_EVERY].where);
    if (!input->forgives && file->text && strcmp(file->text, "-") == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%scheckpoint.file must be a file, and not '-'",
                    file->where);
    if (!file->text)
        of[CHECKPOINT_EVERY].source = SOURCE_NONE;
    setting_value *threads = &of[COMPUTE_THREADS], *memory = &of[COMPUTE_MEMORY];
    threads->source = setting_was_given(threads) ? threads->source : SOURCE_DEFAULT;
    threads->number = input->threads;
    memory->source = setting_was_given(memory) ? memory->source : SOURCE_DEFAULT;
    memory->number = input->memory;
    return DEBYE_OK;
}

static debye_status make_plain_request(const config_input *input, configuration *config,
                                       debye_error *error) {
    experiment *made = config->model.experiments;
    bool *wants = made->request.wants, any = false;
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        any |= wants[which] |=
            input->asked[which] || config->settings.of[config_output_of(which)].text;
    wants[CURVE_INTENSITY] |= !any;
    return config_request(&config->settings, &config->memory, input->caller, &made->request,
                          &made->instrument, error);
}

static debye_status make_requests(const config_input *input, configuration *config, free_list *list,
                                  debye_error *error) {
    experiment *made = config->model.experiments;
    TRY(config_take_data(input, config, error));
    if (config->data.rows == 0)
        return make_plain_request(input, config, error);
    const setting_values before = config->settings;
    debye_error cause;
    const debye_status status = config_fit(input, config, list, &cause);
    TRY(pass_on_failure(input->forgives ? input->caller : NULL, status, &cause, error));
    if (status == DEBYE_OK)
        return DEBYE_OK;
    const curve_kind meant = made->data ? made->data->curve : CURVE_INTENSITY;
    config->settings = before;
    *list = (free_list){0};
    *made = (experiment){0};
    made->request.wants[meant] = true;
    return make_plain_request(input, config, error);
}

static debye_status make_experiment(const config_input *input, configuration *config,
                                    debye_error *error) {
    setting_value *of = config->settings.of;
    experiment *made = config->model.experiments;
    TRY(config_solvent(of, &made->solvent, error));
    TRY(config_beam(of, input->caller, &made->beam, error));
    made->has_layer = of[SOLVENT_C2].number != 0 || config->data.rows > 0;
    made->lorch = of[INSTRUMENT_LORCH].choice;
    if (!made->solvent.is_there)
        return DEBYE_OK;
    TRY(config_check_solution(of, &made->request, error));
    if (made->data)
        TRY(config_check_solution(of, &made->data->request, error));
    const double max_q = fmax(made->request.max_q, made->data ? made->data->request.max_q : 0);
    if (max_q > SOLVENT_SOUND_Q)
        tell(input->caller, DEBYE_WARNING,
             "the solvent is modelled as a continuum, which is inaccurate past q = %g 1/A, and the "
             "axis reaches %g; shorten the axis, or leave q unset for the small-angle default",
             SOLVENT_SOUND_Q, max_q);
    return DEBYE_OK;
}

static debye_status make_phase(const config_input *input, configuration *config,
                               debye_error *error) {
    const setting_value *of = config->settings.of, *own_b = &of[THERMAL_FROM_FILE];
    const experiment *seen_by = config->model.experiments;
    phase *made = config->model.phases;
    /* A B that is set or fitted for all atoms stands in place of theirs. */
    const bool has_common_b =
        setting_was_given(&of[THERMAL_BISO]) || setting_was_given(&of[THERMAL_UISO]);
    *made = (phase){.kind = of[SOLVENT].choice         ? PHASE_SOLUTE
                            : particle_is_wanted(of)   ? PHASE_PARTICLE
                            : of[PERIODIC_KIND].choice ? PHASE_BOX
                                                       : PHASE_CLUSTER,
                    .takes_b = setting_was_given(own_b)
                                   ? own_b->choice
                                   : !has_common_b &&
                                         (seen_by->data || request_needs_q(&seen_by->request)),
                    .needs_b_where = own_b->choice ? own_b->where : NULL,
                    .adds_hydrogens = of[STRUCTURE_HYDROGENS].choice != HYDROGENS_NONE,
                    .periodic = (periodicity)of[PERIODIC_KIND].choice,
                    .window = (sum_window)of[PERIODIC_WINDOW].choice,
                    .cutoff = of[PERIODIC_CUTOFF].number};
    TRY(config_species(of, &config->memory, input->caller, made, error));
    return particle_is_wanted(of) ? config_particle(of, &config->memory, &made->particle, error)
                                  : DEBYE_OK;
}

debye_status config_make(const config_input *input, configuration *config, debye_error *error) {
    *config = (configuration){.given = input->settings, .settings = *input->settings};
    setting_value *of = config->settings.of;
    config->model = (model){.phases = POOL_ARRAY(&config->memory, phase, 1),
                            .experiments = POOL_ARRAY(&config->memory, experiment, 1),
                            .tolerance = of[COMPUTE_TOLERANCE].number,
                            .keeps_frames_apart = of[OUTPUT_FRAMES].choice == FRAMES_EACH};
    if (!config->model.phases || !config->model.experiments)
        return OUT_OF_MEMORY(error);
    TRY(settle_resources(input, of, error));
    TRY(config_check_particle(of, error));
    config->model.keeps_frames_apart |= clusters_are_wanted(of);
    free_list list = {0};
    TRY(make_requests(input, config, &list, error));
    if (clusters_are_wanted(of) && config->data.rows == 0 && !input->forgives)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sparticle.atoms ranks clusters by fitting them, but there are no data; set "
                    "fit.data, or build one particle with particle.counts or particle.diameter",
                    of[PARTICLE_ATOMS].where);
    TRY(make_experiment(input, config, error));
    TRY(make_phase(input, config, error));
    TRY(config_stacking(of, &config->memory, config->model.phases, error));
    TRY(config_crystal(of, &list, &config->memory, config->model.phases, error));
    TRY(config_parameters(&list, config, error));
    TRY(config_size_bins(config, error));
    TRY(config_surface(config, error));
    debye_error cause;
    TRY(pass_on_failure(input->forgives ? input->caller : NULL, config_positions(config, &cause),
                        &cause, error));
    TRY(config_files(input, config, error));
    /* What has been settled since the fit's own settings were made. */
    for (setting_id id = 0; id < SETTING_COUNT; id++)
        if (setting_is_in(id, "structure") || setting_is_in(id, "solvent"))
            config->fit_settings.of[id] = of[id];
    return DEBYE_OK;
}

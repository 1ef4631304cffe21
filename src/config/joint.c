/* Makes the settings of each part, by laying those of its phase and its data set over the rest. */
#include "config/joint.h"

#include "config/motif.h"
#include "config/steps.h"

enum { MOST_PARTS = 1024 };

debye_status joint_locate(const joint_model *joint, size_t part, debye_status status,
                          debye_error *error) {
    if (status == DEBYE_OK || status == DEBYE_STOPPED || !error)
        return status;
    debye_error cause = *error;
    if (joint->has_phases)
        error_format(error, "phase '%s': %s", joint_name(joint, PHASES, part % joint->phase_count),
                     cause.message);
    cause = *error;
    if (joint->has_datasets)
        error_format(error, "data set '%s': %s",
                     joint_name(joint, DATASETS, part / joint->phase_count), cause.message);
    return status;
}

/* Of a list with names, the entries outside that the inner one lacks still hold. */
static debye_status add_outer_entries(setting_id list, const setting_value *outer, pool *memory,
                                      setting_value *inner, debye_error *error) {
    setting_values *all = POOL_ARRAY(memory, setting_values, outer->count + inner->count);
    if (!all)
        return OUT_OF_MEMORY(error);
    const size_t own = inner->count;
    for (size_t i = 0; i < own; i++)
        all[i] = inner->entries[i];
    inner->entries = all;
    for (size_t i = 0; i < outer->count; i++) {
        const setting_value *fields = outer->entries[i].of;
        size_t same = 0;
        while (same < own && !span_is(span_of(fields[list + 1].text), all[same].of[list + 1].text))
            same++;
        if (same == own)
            all[inner->count++] = outer->entries[i];
        for (setting_id id = list + 1; same < own && setting_in_list(id, list); id++)
            if (!setting_was_given(&all[same].of[id]))
                all[same].of[id] = fields[id];
    }
    return DEBYE_OK;
}

static debye_status lay_over(joint_model *joint, setting_id list, size_t index,
                             setting_values *settings, debye_error *error) {
    const setting_value *held = &joint->given->of[list];
    setting_drop(&settings->of[list]);
    for (setting_id id = 0; held->count > 0 && id < SETTING_COUNT; id++) {
        setting_value own = held->entries[index].of[id];
        if (!setting_was_given(&own) || setting_holder(id) != list)
            continue;
        own.source = own.source == SOURCE_CALLER ? SOURCE_ENTRY_CALLER : SOURCE_ENTRY_RUN_FILE;
        if (setting_rules[id].kind == KIND_ENTRIES && setting_list_is_named(id))
            TRY(add_outer_entries(id, &settings->of[id], &joint->memory, &own, error));
        settings->of[id] = own;
    }
    return DEBYE_OK;
}

/* The members of a batch have their own curves by default, where they can have. */
static void settle_frames(const config_input *input, const joint_model *joint, setting_value *of) {
    setting_value *frames = &of[OUTPUT_FRAMES];
    if (memory_has_members(input->atoms) && of[STRUCTURE_FILE].source < SOURCE_CALLER &&
        of[STRUCTURE_LIST].source < SOURCE_CALLER && !setting_was_given(frames) &&
        !joint_is_mixture(joint) && !joint->has_datasets)
        *frames = (setting_value){.source = SOURCE_RUN_FILE,
                                  .where = "",
                                  .text = "each",
                                  .choice = FRAMES_EACH,
                                  .count = 1};
}

static debye_status make_part(const config_input *input, joint_model *joint, size_t part,
                              debye_error *error) {
    setting_values *settings = POOL_ARRAY(&joint->memory, setting_values, 1);
    if (!settings)
        return OUT_OF_MEMORY(error);
    *settings = *joint->given;
    TRY(lay_over(joint, PHASES, part % joint->phase_count, settings, error));
    TRY(lay_over(joint, DATASETS, part / joint->phase_count, settings, error));
    TRY(joint_choose_free(joint, part, settings, error));
    settle_frames(input, joint, settings->of);
    config_input own = *input;
    own.settings = settings;
    configuration *config = &joint->parts[part];
    TRY(joint_locate(joint, part, config_make(&own, config, error), error));
    settings->of[FIT_FREE] = config->settings.of[FIT_FREE] = config->fit_settings.of[FIT_FREE] =
        joint->given->of[FIT_FREE];
    return DEBYE_OK;
}

static debye_status check_names(const joint_model *joint, setting_id list, debye_error *error) {
    const setting_value *held = &joint->given->of[list];
    for (size_t i = 0; i < held->count; i++)
        if (strpbrk(joint_name(joint, list, i), ".*"))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%sthe name '%s' in %s has a dot or a star, which would make the names of "
                        "its parameters ambiguous; choose another",
                        held->entries[i].of[list].where, joint_name(joint, list, i),
                        setting_name(list));
    return DEBYE_OK;
}

/* Those that are not set share equally what the others leave of 1. */
static debye_status take_fractions(joint_model *joint, debye_error *error) {
    const setting_value *phases = &joint->given->of[PHASES];
    double sum = 0, unset = (double)joint->phase_count;
    for (size_t p = 0; p < phases->count; p++) {
        sum += phases->entries[p].of[PHASES_FRACTION].number;
        unset -= setting_was_given(&phases->entries[p].of[PHASES_FRACTION]);
    }
    if (unset > 0 ? sum > 1 : sum == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%sthe fractions that are set add up to %g; %s",
                    phases->where, sum,
                    unset > 0 ? "that leaves nothing for the other phases, so set theirs too"
                              : "make one of them larger");
    for (size_t p = 0; p < joint->phase_count; p++) {
        const setting_value *own = phases->count ? &phases->entries[p].of[PHASES_FRACTION] : NULL;
        joint->fractions[p] =
            own && setting_was_given(own) ? own->number / (unset > 0 ? 1 : sum) : (1 - sum) / unset;
    }
    return DEBYE_OK;
}

static bool requests_agree(const curve_request *first, const curve_request *second) {
    for (curve_kind which = 0; which < CURVE_KINDS; which++)
        if (request_rows(first, which) != request_rows(second, which))
            return false;
    return first->shown.min == second->shown.min && first->shown.max == second->shown.max &&
           first->r.min == second->r.min && first->r.max == second->r.max;
}

/* Refuses what has no meaning for several parts, or for a mixture. */
static debye_status check_part(const joint_model *joint, size_t part, debye_error *error) {
    const configuration *config = &joint->parts[part];
    const setting_value *of = config->settings.of;
    const experiment *own = config->model.experiments;
    const experiment *first = joint->parts[part - part % joint->phase_count].model.experiments;
    const bool has_weights = joint->has_free_weights || setting_was_given(&of[STRUCTURE_WEIGHTS]);
    if (config->model.keeps_frames_apart &&
        (joint->has_phases || joint->has_datasets || has_weights))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s cannot be combined with phases, datasets or weights; remove it",
                    of[clusters_are_wanted(of) ? PARTICLE_ATOMS : OUTPUT_FRAMES].where,
                    config_screening_cause(of));
    if (config->model.keeps_frames_apart && of[OUTPUT_REFINED].text)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%soutput.refined is not available in a screening; fit the best structure by itself",
            of[OUTPUT_REFINED].where);
    const bool moves = config->model.phases->movement.is_free;
    if (moves != joint->parts->model.phases->movement.is_free ||
        (moves && (has_weights || joint->has_phases)))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%spositions can be free only for a single structure, not with phases or weights",
            of[FIT_FREE].where);
    if (has_weights && joint->has_phases)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the frames of a phase cannot have weights; make each of them a phase");
    if (joint->has_free_weights &&
        (joint->dataset_count > 1 || of[OUTPUT_NORMALISATION].choice == NORMALISE_SELF))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "%sweights can be free only with one data set, and not with output.normalisation "
            "= \"self\"; make each structure a phase, and free their fractions",
            of[FIT_FREE].where);
    if (joint->has_phases &&
        (own->request.wants[CURVE_DISTANCES] || own->request.partials != PARTIALS_NONE))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "output.distances and output.partials are not available with several phases; "
                    "run each phase by itself");
    if (!own->data != !joint_data(joint, 0))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "some data sets have fit.data and some have none; give "
                    "each its data, or leave the others out");
    if (!requests_agree(&own->request, &first->request))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the phases have different default axes; set the range of q and of r");
    return DEBYE_OK;
}

debye_status joint_make(const config_input *input, joint_model *joint, debye_error *error) {
    const setting_value *phases = &input->settings->of[PHASES],
                        *datasets = &input->settings->of[DATASETS];
    *joint = (joint_model){.given = input->settings,
                           .has_phases = phases->count > 0,
                           .has_datasets = datasets->count > 0,
                           .phase_count = phases->count + !phases->count,
                           .dataset_count = datasets->count + !datasets->count};
    const size_t parts = joint->phase_count * joint->dataset_count;
    if (parts > MOST_PARTS)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%zu phases times %zu data sets are more than the limit of %d", phases->count,
                    datasets->count, MOST_PARTS);
    joint->parts = POOL_ARRAY(&joint->memory, configuration, parts);
    joint->fractions = POOL_ARRAY(&joint->memory, double, joint->phase_count);
    if (!joint->parts || !joint->fractions)
        return OUT_OF_MEMORY(error);
    joint->part_count = parts;
    TRY(check_names(joint, PHASES, error));
    TRY(check_names(joint, DATASETS, error));
    TRY(take_fractions(joint, error));
    bool all_fit = true;
    for (size_t part = 0; part < parts; part++) {
        TRY(make_part(input, joint, part, error));
        all_fit &= joint->parts[part].model.experiments->data != NULL;
    }
    debye_error cause;
    debye_status status = all_fit ? joint_add_rows(joint, &cause) : DEBYE_OK;
    if (status == DEBYE_OK && all_fit)
        status = joint_constrain(joint, &cause);
    for (size_t part = 0; status == DEBYE_OK && part < parts; part++)
        status = check_part(joint, part, &cause);
    return pass_on_failure(input->forgives ? input->caller : NULL, status, &cause, error);
}

void joint_release(joint_model *joint) {
    for (size_t part = 0; part < joint->part_count; part++)
        pool_release(&joint->parts[part].memory);
    pool_release(&joint->memory);
}

debye_status joint_assemble(const joint_model *joint, const setting_values *parts,
                            const double *fractions, pool *memory, setting_values *whole,
                            debye_error *error) {
    static const setting_id lists[] = {PHASES, DATASETS};
    *whole = *parts;
    for (size_t n = 0; n < 2; n++) {
        const setting_id list = lists[n];
        setting_value *held = &whole->of[list];
        *held = joint->given->of[list];
        setting_values *entries = POOL_ARRAY(memory, setting_values, held->count);
        if (!entries)
            return OUT_OF_MEMORY(error);
        for (size_t i = 0; i < held->count; i++) {
            entries[i] = held->entries[i];
            if (list == PHASES)
                setting_put(&entries[i].of[PHASES_FRACTION], fractions[i]);
            for (setting_id id = 0; id < SETTING_COUNT; id++) {
                if (setting_holder(id) != list)
                    continue;
                entries[i].of[id] = parts[list == PHASES ? i : i * joint->phase_count].of[id];
                setting_drop(&whole->of[id]);
            }
        }
        held->entries = entries;
    }
    return DEBYE_OK;
}

/* The whole model of a job: its phases, the data sets that see them, and their free parameters. A
   part is one phase as one data set sees it, and has a configuration of its own. Most jobs have
   one. */
#ifndef DEBYE_CONFIG_JOINT_H
#define DEBYE_CONFIG_JOINT_H

#include "config/config.h"

/* A parameter that is free or tied. All the parts that have a row of its name share it. */
typedef struct {
    const char *name; /* as it is reported */
    parameter_id id;
    size_t entry;       /* as in a parameter; of a fraction, its phase */
    size_t part, local; /* the first part that has it, and its row there */
    bool spans_phases;
    double start;
    bool has_start; /* from the settings */
    fit_parameter search;

    bool is_constrained; /* it has a constraint, or another is tied to it */
    size_t source;       /* NO_PARAMETER, or it is `times` that untied one, plus `plus` */
    double times, plus;
    double near, sigma; /* of a restraint; sigma is 0 without one */
} joint_parameter;

/* A zeroed one may be released. */
typedef struct {
    pool memory;
    const setting_values *given;
    bool has_phases, has_datasets; /* the settings have those lists */
    size_t phase_count, dataset_count, part_count;
    configuration *parts; /* [data set][phase] */
    double *fractions;    /* [phase]: as they are set, and adding to 1 */

    size_t count, capacity;
    joint_parameter *rows;
    size_t **row_of; /* [part][its free parameters] */
    bool has_free_weights;
    size_t max_states; /* how many of the free weights may be above 0; 0 for no limit */
} joint_model;

debye_status joint_make(const config_input *input, joint_model *joint, debye_error *error);

void joint_release(joint_model *joint);

/* The name of an entry of PHASES or DATASETS. */
static inline const char *joint_name(const joint_model *joint, setting_id list, size_t index) {
    return joint->given->of[list].entries[index].of[list + 1].text;
}

static inline const measurement *joint_data(const joint_model *joint, size_t dataset) {
    return joint->parts[dataset * joint->phase_count].model.experiments->data;
}

/* Whether the curves of a data set are a sum over phases, or over frames with weights. */
static inline bool joint_is_mixture(const joint_model *joint) {
    return joint->has_phases || joint->has_free_weights ||
           setting_was_given(&joint->given->of[STRUCTURE_WEIGHTS]);
}

/* PHASES or DATASETS: which of them may have a parameter of this kind for its own. */
static inline setting_id joint_holder(parameter_id id) {
    const bool is_of_data =
        parameter_rules[id].owner == OF_EXPERIMENT || id == PARAM_BACKGROUND || id == PARAM_BLANK;
    return is_of_data ? DATASETS : PHASES;
}

/* Passes `status` on. A failure's message is made to say which part it is of. */
debye_status joint_locate(const joint_model *joint, size_t part, debye_status status,
                          debye_error *error);

/* Puts the settings in effect of the parts together again, with lists of phases and data sets.
   `parts` is [part], and `fractions` [phase]. */
debye_status joint_assemble(const joint_model *joint, const setting_values *parts,
                            const double *fractions, pool *memory, setting_values *whole,
                            debye_error *error);

/* ---- For joint.c ---- */

/* joint_free.c: leaves in a part's fit.free just its own names, without their phase or data set. */
debye_status joint_choose_free(joint_model *joint, size_t part, setting_values *settings,
                               debye_error *error);

/* joint_free.c: joins the free parameters of the parts. */
debye_status joint_add_rows(joint_model *joint, debye_error *error);

/* joint_free.c: whether a name of fit.free, as "phases.*.cell", stands for a parameter. */
bool joint_name_covers(span pattern, span name);

/* constraints.c */
debye_status joint_constrain(joint_model *joint, debye_error *error);

#endif

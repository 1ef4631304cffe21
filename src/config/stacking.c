/* Checks the settings of twins and of stacking faults, and gives them to the phase. */
#include <gsl/gsl_sort_int.h>

#include "config/steps.h"

static debye_status read_twins(const setting_value *list, pool *memory, particle_recipe *recipe,
                               debye_error *error) {
    int *twins = POOL_ARRAY(memory, int, list->count);
    if (!twins)
        return OUT_OF_MEMORY(error);
    for (size_t n = 0; n < list->count; n++) {
        twins[n] = (int)list->numbers[n];
        if (twins[n] != list->numbers[n])
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%sparticle.twins has %g, but layers are numbered with whole numbers; "
                        "layer 0 holds the centre",
                        list->where, list->numbers[n]);
    }
    gsl_sort_int(twins, 1, list->count);
    for (size_t n = 1; n < list->count; n++)
        if (twins[n] == twins[n - 1])
            return FAIL(error, DEBYE_BAD_INPUT, "%sparticle.twins has layer %d twice; remove one",
                        list->where, twins[n]);
    recipe->stack = (stack_sequence){.twin_count = list->count, .twins = twins};
    recipe->twins_where = list->where;
    return DEBYE_OK;
}

static debye_status read_faults(const setting_value *of, phase *made, debye_error *error) {
    const setting_value *seed = &of[FAULTS_SEED];
    const setting_value *probability =
        &of[setting_was_given(&of[FAULTS_GROWTH]) ? FAULTS_GROWTH : FAULTS_DEFORMATION];
    made->faults = (fault_recipe){.is_averaged = setting_was_given(probability),
                                  .seed = setting_was_given(seed) ? (unsigned long)seed->number : 1,
                                  .where = probability->where};
    if (!made->faults.is_averaged)
        return setting_was_given(seed) ? FAIL(error, DEBYE_BAD_INPUT,
                                              "%sfaults.seed is set, but there are no faults; set "
                                              "faults.growth or faults.deformation, or remove it",
                                              seed->where)
                                       : DEBYE_OK;
    if (made->kind != PHASE_PARTICLE && made->periodic != PERIODIC_CRYSTALLINE)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfaults need a particle or an infinite crystal; set particle.shape, or "
                    "periodic = \"crystalline\"",
                    probability->where);
    if (of[PARTICLE_TWINS].count > 0)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%sfaults and particle.twins are both set: faults gives the mean over all "
                    "stackings, and particle.twins a single stacking; keep one",
                    probability->where);
    return DEBYE_OK;
}

debye_status config_stacking(const setting_value *of, pool *memory, phase *made,
                             debye_error *error) {
    TRY(read_faults(of, made, error));
    return read_twins(&of[PARTICLE_TWINS], memory, &made->particle, error);
}

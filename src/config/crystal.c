/* The cell and the sites of a crystal: from the settings to the phase, and from a fit's results
   back to the settings. */
#include "config/steps.h"

static setting_id setting_of_field(size_t site, int field) {
    return site == THE_CELL ? CELL_A + field : SITES_X + (field < SITE_U ? field : SITE_U);
}

static debye_status make_edit(const setting_value *of, size_t site, site_edit *edit,
                              debye_error *error) {
    const setting_value *u = &of[SITES_U];
    *edit = (site_edit){.name = site == THE_CELL ? NULL : of[SITES_NAME].text, .where = ""};
    if (edit->name && setting_was_given(u) && u->count != 6)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%ssites.%s.u has %zu numbers; it takes u11, u22, u33, u12, u13 and u23",
                    u->where, edit->name, u->count);
    if (edit->name && setting_was_given(u) && u->source == of[SITES_BISO].source)
        return FAIL(error, DEBYE_BAD_INPUT, "%ssite '%s' has both biso and u; keep one", u->where,
                    edit->name);
    for (int k = 0; k < site_field_count(site); k++) {
        const setting_value *set = &of[setting_of_field(site, k)];
        const bool counts =
            setting_was_given(set) && (!edit->name || k < SITE_BISO ||
                                       (k == SITE_BISO) == (of[SITES_BISO].source > u->source));
        edit->value[k] = !counts ? NAN : set == u ? u->numbers[k - SITE_U] : set->number;
        edit->where = counts && !*edit->where ? set->where : edit->where;
        if (set == u && k < SITE_U + 3 && edit->value[k] < 0)
            return FAIL(error, DEBYE_BAD_INPUT, "%ssites.%s.u has %s = %g, which cannot be below 0",
                        u->where, edit->name, site_field_name(site, k), edit->value[k]);
    }
    return DEBYE_OK;
}

/* The cell comes first, and "*" before the names that it would otherwise undo. */
debye_status config_crystal_edits(const setting_value *of, pool *memory, crystal_recipe *made,
                                  debye_error *error) {
    const setting_value *list = &of[SITES];
    site_edit *edits = POOL_ARRAY(memory, site_edit, 1 + list->count);
    if (!edits)
        return OUT_OF_MEMORY(error);
    *made = (crystal_recipe){.edits = edits};
    for (setting_id id = CELL_A; id <= CELL_GAMMA; id++)
        made->sets_cell |= setting_was_given(&of[id]);
    if (made->sets_cell)
        TRY(make_edit(of, THE_CELL, &edits[made->edit_count++], error));
    for (size_t turn = 0; turn < 2 * list->count; turn++) {
        const setting_value *fields = list->entries[turn % list->count].of;
        if ((turn < list->count) == (strcmp(fields[SITES_NAME].text, "*") == 0))
            TRY(make_edit(fields, 0, &edits[made->edit_count++], error));
    }
    return DEBYE_OK;
}

static void find_cubic_edge(const free_list *list, crystal_recipe *recipe) {
    bool leads[SITE_FIELDS] = {true, true, true, true, true, true};
    if (list->crystal.count > 0)
        site_keep_independent(&list->crystal, THE_CELL, leads);
    for (int k = 1; k < CELL_FIELDS; k++)
        if (leads[k])
            return;
    for (const free_choice *choice = list->of; choice < list->of + list->count; choice++) {
        if (choice->id == PARAM_CELL) {
            recipe->cubic_edge = choice->start;
            recipe->cubic_field = (int)(choice->entry % SITE_FIELDS);
        }
    }
}

debye_status config_crystal(const setting_value *of, const free_list *list, pool *memory,
                            phase *made, debye_error *error) {
    crystal_recipe *recipe = &made->crystal;
    TRY(config_crystal_edits(of, memory, recipe, error));
    if (of[OUTPUT_CIF].text && (of[STRUCTURE_FILE].count > 1 || of[STRUCTURE_LIST].text))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%soutput.cif holds one crystal, but there are several files; remove it",
                    of[OUTPUT_CIF].where);
    const setting_value *diameter = &of[PERIODIC_DIAMETER];
    const char *cause = diameter->number > 0 ? "periodic.diameter" : NULL, *where = diameter->where;
    for (const site_edit *edit = recipe->edits + recipe->sets_cell;
         edit < recipe->edits + recipe->edit_count; edit++) {
        const bool has_u = !isnan(edit->value[SITE_U]);
        recipe->sets_b |= has_u || !isnan(edit->value[SITE_BISO]);
        cause = has_u ? "a site's u" : cause;
        where = has_u ? edit->where : where;
    }
    for (const free_choice *choice = list->of; choice < list->of + list->count; choice++) {
        recipe->sets_b |= choice->id == PARAM_SITE && choice->entry % SITE_FIELDS >= SITE_BISO;
        cause = choice->id == PARAM_SITE ? choice->name : cause;
    }
    const bool is_cut = made->kind == PHASE_PARTICLE;
    if (is_cut && !cause)
        find_cubic_edge(list, recipe);
    for (const free_choice *choice = list->of; choice < list->of + list->count; choice++)
        cause = choice->id == PARAM_CELL && recipe->cubic_edge == 0 ? choice->name : cause;
    if (!cause)
        return DEBYE_OK;
    if (made->periodic != PERIODIC_CRYSTALLINE && !is_cut)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s%s needs periodic = \"crystalline\"%s; set that, or remove it", where, cause,
                    diameter->number > 0 ? "" : " or a particle with no solvent");
    for (const free_choice *choice = list->of; choice < list->of + list->count; choice++)
        if (choice->id == PARAM_DIAMETER ||
            (choice->id == PARAM_SIZE_MEAN && of[SIZES_SD].number == 0))
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "%sthe size of one particle cannot be fitted together with %s; fit it "
                "first, with expansion, or fit a distribution with particle.sizes.sd above 0",
                of[FIT_FREE].where, cause);
    if (of[COMPUTE_METHOD].choice != CHOICE_AUTO)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%swith %s the crystal is always summed by the method 'crystal'; "
                    "remove compute.method",
                    where, cause);
    made->kind = is_cut ? PHASE_CRYSTAL_PARTICLE : PHASE_CRYSTAL;
    recipe->has_own_sum = true;
    return DEBYE_OK;
}

/* ---- The results ---- */

/* Writes the fields that are free, and those that were set, which may have followed them. */
static debye_status put_fields(const parameter_table *table, const structure *atoms, size_t site,
                               pool *memory, setting_value *of, debye_error *error) {
    double *value = POOL_ARRAY(memory, double, SITE_FIELDS);
    if (!value)
        return OUT_OF_MEMORY(error);
    site_values(atoms, site, value);
    for (int k = 0; k < site_field_count(site); k++) {
        const setting_id id = setting_of_field(site, k);
        if (!setting_was_given(&of[id]) && parameters_find_field(table, site, k) == NO_PARAMETER)
            continue;
        setting_put(&of[id], value[k]);
        if (id == SITES_U) {
            of[id].count = 6;
            of[id].numbers = &value[SITE_U];
        }
    }
    if (site != THE_CELL)
        setting_drop(&of[atoms->sites[site].is_anisotropic ? SITES_BISO : SITES_U]);
    return DEBYE_OK;
}

static debye_status put_sites(const parameter_table *table, const structure *atoms, pool *memory,
                              setting_value *list, debye_error *error) {
    setting_values *entries = POOL_ARRAY(memory, setting_values, list->count + table->free_count);
    if (!entries)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < list->count; i++)
        entries[i] = list->entries[i];
    list->entries = entries;
    for (size_t site = 0; site < atoms->site_count; site++) {
        const span name = span_of(atoms->sites[site].name);
        size_t i = 0;
        while (i < list->count && !span_is(name, entries[i].of[SITES_NAME].text))
            i++;
        bool has_free = false;
        for (int k = 0; k < SITE_FIELDS; k++)
            has_free |= parameters_find_field(table, site, k) != NO_PARAMETER;
        if (i == list->count && has_free) {
            for (setting_id id = 0; id < SETTING_COUNT; id++)
                setting_drop(&entries[i].of[id]);
            setting_put(&entries[i].of[SITES_NAME], 0);
            entries[list->count++].of[SITES_NAME].text = text_copy(memory, name);
            if (!entries[i].of[SITES_NAME].text)
                return OUT_OF_MEMORY(error);
            list->source = setting_was_given(list) ? list->source : SOURCE_RUN_FILE;
        }
        if (i < list->count)
            TRY(put_fields(table, atoms, site, memory, entries[i].of, error));
    }
    return DEBYE_OK;
}

debye_status config_put_crystal(const configuration *config, const double *values, pool *memory,
                                setting_value *of, debye_error *error) {
    const parameter_table *table = &config->model.parameters;
    if (!(parameters_effects(table) & CHANGES_CRYSTAL))
        return DEBYE_OK;
    /* With no atoms to move. */
    structure crystal = config->crystal;
    crystal.count = 0;
    crystal.sites = POOL_ARRAY(memory, atom_site, crystal.site_count);
    if (!crystal.sites)
        return OUT_OF_MEMORY(error);
    for (size_t site = 0; site < crystal.site_count; site++)
        crystal.sites[site] = config->crystal.sites[site];
    TRY(parameters_put_crystal(table, values, &crystal, error));
    TRY(put_fields(table, &crystal, THE_CELL, memory, of, error));
    return put_sites(table, &crystal, memory, &of[SITES], error);
}

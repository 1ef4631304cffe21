/* Turns the entries of `species` into scatterers. */
#include "config/steps.h"

static debye_status check_fields(const setting_value *of, debye_error *error) {
    static const setting_id rivals[][2] = {
        {SPECIES_F, SPECIES_RADIUS}, {SPECIES_F, SPECIES_TABLE}, {SPECIES_RADIUS, SPECIES_TABLE}};
    static const setting_id needs[][2] = {{SPECIES_F_IMAG, SPECIES_F},
                                          {SPECIES_RADIUS, SPECIES_CONTRAST},
                                          {SPECIES_CONTRAST, SPECIES_RADIUS},
                                          {SPECIES_FRACTION, SPECIES_AS}};
    const char *name = of[SPECIES_NAME].text;
    for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
        if (setting_was_given(&of[rivals[i][0]]) && setting_was_given(&of[rivals[i][1]]))
            return FAIL(error, DEBYE_BAD_INPUT, "%sspecies '%s' has both %s and %s; keep one",
                        of[SPECIES].where, name, setting_short_name(rivals[i][0]),
                        setting_short_name(rivals[i][1]));
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++)
        if (setting_was_given(&of[needs[i][0]]) && !setting_was_given(&of[needs[i][1]]))
            return FAIL(error, DEBYE_BAD_INPUT, "%sspecies '%s' has %s, which needs %s; add it",
                        of[needs[i][0]].where, name, setting_short_name(needs[i][0]),
                        setting_short_name(needs[i][1]));
    return DEBYE_OK;
}

/* Tables of f are often against s = sin(theta) / lambda, where small-angle scattering has s for q.
 */
static debye_status check_table_axis(const curve *table, debye_error *error) {
    const curve_facts *facts = &table->facts;
    const bool is_s = lower_case(facts->x_name[0]) == 's' && !is_letter(facts->x_name[1]);
    if (facts->axis == X_UNSTATED || (facts->axis == X_Q && !is_s))
        return DEBYE_OK;
    return FAIL(error, DEBYE_BAD_INPUT,
                "%s: the header says that x is '%s', but a table of f must be against q = 4 pi "
                "sin(theta) / lambda; convert it if needed, and name the column q",
                table->name, *facts->x_name ? facts->x_name : "r");
}

static debye_status read_table(const setting_value *path, const setting_value *q_unit, pool *memory,
                               const listener *caller, scatterer *made, debye_error *error) {
    const curve_query query = {.use = CURVE_AS_FACTORS, .axis = X_Q};
    curve table;
    debye_error cause;
    const debye_status status = curve_read(path->text, &query, memory, caller, &table, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s%s", path->where, cause.message);
    if (table.rows < 2 || table.columns > 3)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "%s: a table of f needs at least two rows, each with q, f and optionally the "
                    "imaginary part of f; this has %zu rows of %zu columns",
                    table.name, table.rows, table.columns);
    TRY(check_table_axis(&table, error));
    /* The unit that another file's header gave to q.unit says nothing of this one. */
    const bool is_per_nm =
        table.facts.is_per_nm || (!table.facts.is_per_angstrom && setting_was_given(q_unit) &&
                                  q_unit->choice == UNIT_PER_NM);
    const double unit = is_per_nm ? 0.1 : 1;
    double *q = POOL_ARRAY(memory, double, table.rows);
    if (!q)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < table.rows; i++) {
        q[i] = table.x[i] * unit;
        if (i > 0 ? q[i] <= q[i - 1] : q[i] < 0)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s: q is %g in row %zu; it must rise from row to row, from 0 or more",
                        table.name, table.x[i], i + 1);
        if (table.sigma && isnan(table.sigma[i]))
            return FAIL(error, DEBYE_BAD_INPUT, "%s: the imaginary part at q = %g is not finite",
                        table.name, table.x[i]);
    }
    made->form = FORM_CURVE;
    made->rows = table.rows;
    made->q = q;
    made->re = table.y;
    made->im = table.sigma;
    return DEBYE_OK;
}

static debye_status make_own(const setting_value *of, const setting_value *q_unit, pool *memory,
                             const listener *caller, scatterer *made, debye_error *error) {
    TRY(check_fields(of, error));
    *made = (scatterer){
        .biso = setting_was_given(&of[SPECIES_BISO]) ? of[SPECIES_BISO].number : NAN,
        .occupancy = setting_was_given(&of[SPECIES_OCCUPANCY]) ? of[SPECIES_OCCUPANCY].number : 1};
    if (setting_was_given(&of[SPECIES_F])) {
        made->form = FORM_CONSTANT;
        made->constant = (sum_complex){of[SPECIES_F].number, of[SPECIES_F_IMAG].number};
    }
    if (setting_was_given(&of[SPECIES_RADIUS])) {
        made->form = FORM_SPHERE;
        made->radius = of[SPECIES_RADIUS].number;
        made->constant.re = of[SPECIES_CONTRAST].number * 4 * M_PI / 3 * pow(made->radius, 3);
    }
    if (setting_was_given(&of[SPECIES_TABLE]))
        return read_table(&of[SPECIES_TABLE], q_unit, memory, caller, made, error);
    return DEBYE_OK;
}

debye_status config_species(const setting_value *of, pool *memory, const listener *caller,
                            phase *made, debye_error *error) {
    const setting_value *list = &of[SPECIES];
    species_entry *entries = POOL_ARRAY(memory, species_entry, list->count);
    if (!entries)
        return OUT_OF_MEMORY(error);
    made->species = entries;
    made->species_count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const setting_value *fields = list->entries[i].of, *fraction = &fields[SPECIES_FRACTION];
        entries[i] = (species_entry){.name = fields[SPECIES_NAME].text,
                                     .as = fields[SPECIES_AS].text,
                                     .fraction = setting_was_given(fraction) ? fraction->number : 1,
                                     .where = fields[SPECIES].where,
                                     .as_where = fields[SPECIES_AS].where,
                                     .table = fields[SPECIES_TABLE].text};
        TRY(make_own(fields, &of[Q_UNIT], memory, caller, &entries[i].own, error));
    }
    return DEBYE_OK;
}

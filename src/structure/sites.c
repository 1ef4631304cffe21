/* The changes that a symmetry allows form a linear space, which the mean of its operators projects
   on. Elimination gives a basis of it in which each vector is led by one field. */
#include "structure/sites.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"

const int tensor_axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

/* How far a given value may be from its symmetry, as 0.3333 is from 1/3. */
static const double rounding = 1e-4;
static const double degree = M_PI / 180;

const char *site_field_name(size_t site, int field) {
    static const char *const of_cell[] = {"a", "b", "c", "alpha", "beta", "gamma"};
    static const char *const of_site[] = {"x",   "y",   "z",   "occupancy", "biso", "u11",
                                          "u22", "u33", "u12", "u13",       "u23"};
    return (site == THE_CELL ? of_cell : of_site)[field];
}

static void metric_of(const unit_cell *cell, double metric[6]) {
    for (int k = 0; k < 6; k++)
        metric[k] = dot(cell->edge[tensor_axes[k][0]], cell->edge[tensor_axes[k][1]]);
}

/* The angle alpha goes with the metric's last term, and gamma with its fourth. */
static void parameters_of(const double metric[6], double value[6]) {
    for (int k = 0; k < 3; k++)
        value[k] = sqrt(metric[k]);
    for (int k = 3; k < 6; k++)
        value[8 - k] =
            acos(metric[k] / (value[tensor_axes[k][0]] * value[tensor_axes[k][1]])) / degree;
}

void site_values(const structure *atoms, size_t site, double value[SITE_FIELDS]) {
    double metric[6];
    metric_of(&atoms->cell, metric);
    if (site == THE_CELL)
        parameters_of(metric, value);
    else
        memcpy(value, atoms->sites[site].value, sizeof atoms->sites[site].value);
}

debye_status sites_adopt(structure *atoms, debye_error *error) {
    if (atoms->site_count > 0)
        return DEBYE_OK;
    if (!atoms->has_cell || atoms->count > MOST_SITES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "only a cell of at most %d atoms has sites; give a crystal, such as a CIF",
                    MOST_SITES);
    if (!atoms->detail)
        atoms->detail = POOL_ARRAY(&atoms->memory, atom_detail, atoms->capacity);
    if (!atoms->detail)
        return OUT_OF_MEMORY(error);
    /* The atoms are images by this, and the file still states no symmetry. */
    static const symop identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    atoms->symmetry = &identity;
    atoms->symmetry_count = 0;
    const unit_cell reciprocal = cell_reciprocal(&atoms->cell);
    uint16_t seen[MOST_SPECIES] = {0};
    for (size_t i = 0; i < atoms->count; i++) {
        atom_site site = {.value = {0, 0, 0, structure_occupancy(atoms, i),
                                    atoms->has_biso ? atoms->biso[i] : NAN, NAN},
                          .leader = i};
        for (int k = 0; k < 3; k++)
            site.value[k] = site.start[k] = dot(reciprocal.edge[k], &atoms->xyz[3 * i]);
        (void)snprintf(site.name, sizeof site.name, "%.24s%d", structure_species(atoms, i)->name,
                       ++seen[atoms->species_of[i]]);
        TRY(structure_add_site(atoms, &site, error));
        if (!atoms->has_detail)
            atoms->detail[i] = (atom_detail){0};
        atoms->detail[i].site = (uint16_t)i;
        atoms->detail[i].image = 0;
    }
    atoms->has_detail = true;
    return DEBYE_OK;
}

bool site_is_named(const structure *atoms, size_t site, span name) {
    if (!span_is(name, "*") && !span_is(name, atoms->sites[site].name))
        return false;
    for (size_t i = 0; i < atoms->count; i++)
        if (atoms->detail[i].site == site)
            return true;
    return false;
}

debye_status sites_refuse_name(const structure *atoms, span name, const char *where,
                               debye_error *error) {
    text_buffer names = {0};
    for (size_t site = 0; site < atoms->site_count && names.length < 200; site++)
        if (site_is_named(atoms, site, span_of("*")))
            text_add(&names, "%s %s", names.length ? "," : "", atoms->sites[site].name);
    error_format(error, "%sno site is called '%.*s'; the crystal has%s%s", where, SHOWN(name),
                 text_string(&names), names.length < 200 ? "" : ", ...");
    text_release(&names);
    return DEBYE_BAD_INPUT;
}

static bool site_is_kept_by(const structure *atoms, size_t site, const symop *move) {
    return site == THE_CELL || symop_keeps(move, atoms->sites[site].start);
}

/* Adds M T M' to `sum`. */
static void add_turned(double m[3][3], const double tensor[6], double sum[6]) {
    for (int k = 0; k < 6; k++) {
        const double *u = m[tensor_axes[k][0]], *v = m[tensor_axes[k][1]];
        for (int n = 0; n < 6; n++) {
            const int i = tensor_axes[n][0], j = tensor_axes[n][1];
            sum[k] += tensor[n] * (u[i] * v[j] + (i == j ? 0 : u[j] * v[i]));
        }
    }
}

static void reciprocal_lengths(const unit_cell *cell, double length[3]) {
    const unit_cell reciprocal = cell_reciprocal(cell);
    for (int k = 0; k < 3; k++)
        length[k] = 1 / cell_width(&reciprocal, k);
}

/* Replaces a shift (of `size` 3), a site's U or the cell's metric by its mean over the symmetry. */
static void symmetrise(const structure *atoms, size_t site, int size, double *value) {
    double sum[6] = {0}, count = 0, star[3], m[3][3];
    reciprocal_lengths(&atoms->cell, star);
    for (const symop *move = atoms->symmetry; move < atoms->symmetry + atoms->symmetry_count;
         move++) {
        if (!site_is_kept_by(atoms, site, move))
            continue;
        count++;
        for (int k = 0; size == 3 && k < 3; k++)
            sum[k] += dot(move->matrix[k], value);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                m[i][j] =
                    site == THE_CELL ? move->matrix[j][i] : move->matrix[i][j] * star[j] / star[i];
        if (size == 6)
            add_turned(m, value, sum);
    }
    for (int k = 0; count > 0 && k < size; k++)
        value[k] = sum[k] / count;
}

typedef struct {
    int size, count;
    int lead[6]; /* the field that is 1 in this vector, and 0 in the others */
    double vector[6][6];
} freedom;

static void lead_with(freedom *self, int field) {
    int best = self->count;
    for (int n = best; n < self->size; n++)
        best = fabs(self->vector[n][field]) > fabs(self->vector[best][field]) ? n : best;
    if (best == self->size || fabs(self->vector[best][field]) < 1e-9)
        return;
    double led[6];
    for (int k = 0; k < 6; k++)
        led[k] = self->vector[best][k] / self->vector[best][field];
    memmove(self->vector[best], self->vector[self->count], sizeof led);
    for (int n = 0; n < self->size; n++) {
        const double share = self->vector[n][field];
        for (int k = 0; k < 6; k++)
            self->vector[n][k] -= share * led[k];
    }
    memcpy(self->vector[self->count], led, sizeof led);
    self->lead[self->count++] = field;
}

/* Turns a small change of the metric into that of the cell's parameters. */
static void to_parameters(const double at[6], double change[6]) {
    double moved[6];
    for (int k = 0; k < 3; k++)
        moved[k] = change[k] / (2 * at[k]);
    for (int k = 3; k < 6; k++) {
        const int i = tensor_axes[k][0], j = tensor_axes[k][1];
        const double angle = at[8 - k] * degree;
        moved[8 - k] =
            (cos(angle) * (moved[i] / at[i] + moved[j] / at[j]) - change[k] / (at[i] * at[j])) /
            (sin(angle) * degree);
    }
    memcpy(change, moved, sizeof moved);
}

/* The fields that are given lead before the others. `at` has the parameters of a cell. */
static freedom freedom_of(const structure *atoms, size_t site, int size, const double *at,
                          const double *given) {
    freedom made = {.size = size};
    for (int n = 0; n < size; n++) {
        made.vector[n][n] = 1;
        symmetrise(atoms, site, size, made.vector[n]);
        if (at)
            to_parameters(at, made.vector[n]);
    }
    for (int turn = 0; turn < 2 * size; turn++)
        if ((turn < size) == !isnan(given[turn % size]))
            lead_with(&made, turn % size);
    return made;
}

/* Brings each leading field to its given value, or else to its old one. */
static void follow(const freedom *moves, const double *given, const double *old, double *value) {
    for (int n = 0; n < moves->count; n++) {
        const int field = moves->lead[n];
        const double step = (isnan(given[field]) ? old : given)[field] - value[field];
        for (int k = 0; k < moves->size; k++)
            value[k] += step * moves->vector[n][k];
    }
}

static void even_cell(const structure *atoms, const unit_cell *cell, double value[6]) {
    double metric[6];
    metric_of(cell, metric);
    symmetrise(atoms, THE_CELL, 6, metric);
    parameters_of(metric, value);
}

static void keep_leading(const structure *atoms, size_t site, int size, const double *at,
                         bool *wanted) {
    double given[6];
    for (int k = 0; k < size; k++) {
        given[k] = wanted[k] ? 0 : NAN;
        wanted[k] = false;
    }
    const freedom moves = freedom_of(atoms, site, size, at, given);
    for (int n = 0; n < moves.count; n++)
        wanted[moves.lead[n]] = !isnan(given[moves.lead[n]]);
}

void site_keep_independent(const structure *atoms, size_t site, bool wanted[SITE_FIELDS]) {
    if (site == THE_CELL) {
        double at[6];
        even_cell(atoms, &atoms->cell, at);
        keep_leading(atoms, site, 6, at, wanted);
        return;
    }
    keep_leading(atoms, site, 3, NULL, wanted);
    keep_leading(atoms, site, 6, NULL, &wanted[SITE_U]);
}

void sites_find_floating(const structure *atoms, bool floats[3]) {
    floats[0] = floats[1] = floats[2] = true;
    keep_leading(atoms, THE_CELL, 3, NULL, floats);
}

static debye_status check_given(const structure *atoms, size_t site, const double *given,
                                const double *value, debye_error *error) {
    const bool is_cell = site == THE_CELL;
    for (int k = 0; k < site_field_count(site); k++)
        if (fabs(given[k] - value[k]) > (k < 3 && !is_cell ? 5 : 1) * rounding)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s.%s = %g breaks the symmetry of the %s, which makes it %.6g; correct "
                        "or remove it",
                        is_cell ? "cell" : "sites.", is_cell ? "" : atoms->sites[site].name,
                        site_field_name(site, k), given[k], is_cell ? "crystal" : "site",
                        fabs(value[k]) < 1e-12 ? 0 : value[k]);
    return DEBYE_OK;
}

/* Ties are linear in the parameters of a conventional cell. In another, these are Newton's steps.
 */
static debye_status put_cell(structure *atoms, const double *given, debye_error *error) {
    double old[6], value[6], tried[6];
    unit_cell cell = atoms->cell;
    even_cell(atoms, &cell, old);
    memcpy(value, old, sizeof old);
    double missed = 1;
    for (int step = 0; step < 6 && missed > 1e-14; step++) {
        const freedom moves = freedom_of(atoms, THE_CELL, 6, value, given);
        follow(&moves, given, old, value);
        if (!cell_from_parameters(value, &cell))
            return FAIL(
                error, DEBYE_BAD_INPUT,
                "edges of %g, %g and %g A with angles of %g, %g and %g do not form a valid cell",
                value[0], value[1], value[2], value[3], value[4], value[5]);
        memcpy(tried, value, sizeof value);
        even_cell(atoms, &cell, value);
        missed = 0;
        for (int k = 0; k < 6; k++)
            missed = fmax(missed, fabs(value[k] / tried[k] - 1));
    }
    TRY(check_given(atoms, THE_CELL, given, value, error));
    memcpy(cell.repeats, atoms->cell.repeats, sizeof cell.repeats);
    structure_change_cell(atoms, &cell);
    return DEBYE_OK;
}

void site_isotropic_tensor(const unit_cell *cell, double biso, double u[6]) {
    const unit_cell reciprocal = cell_reciprocal(cell);
    double metric[6];
    metric_of(&reciprocal, metric);
    for (int k = 0; k < 6; k++)
        u[k] = biso / B_PER_U * metric[k] /
               sqrt(metric[tensor_axes[k][0]] * metric[tensor_axes[k][1]]);
}

static void turn_tensor(const unit_cell *cell, const symop *move, const double own[6],
                        double u[6]) {
    double star[3], m[3][3] = {{0}};
    reciprocal_lengths(cell, star);
    for (int n = 0; n < 27; n++)
        m[n / 9][n % 3] +=
            cell->edge[n / 3 % 3][n / 9] * move->matrix[n / 3 % 3][n % 3] * star[n % 3];
    memset(u, 0, 6 * sizeof *u);
    add_turned(m, own, u);
}

void atom_tensor(const structure *atoms, size_t atom, double u[6]) {
    const atom_detail *detail = &atoms->detail[atom];
    turn_tensor(&atoms->cell, &atoms->symmetry[detail->image],
                &atoms->sites[detail->site].value[SITE_U], u);
}

bool tensor_is_physical(const double u[6]) {
    const double a = u[0] + 1e-9, b = u[1] + 1e-9, c = u[2] + 1e-9;
    return a > 0 && a * b > u[3] * u[3] &&
           a * b * c + 2 * u[3] * u[4] * u[5] > a * u[5] * u[5] + b * u[4] * u[4] + c * u[3] * u[3];
}

static bool has_any(const double *given, int count) {
    while (count > 0 && isnan(given[count - 1]))
        count--;
    return count > 0;
}

static void move_position(structure *atoms, size_t leader, const double shift[3]) {
    for (atom_site *site = atoms->sites; site < atoms->sites + atoms->site_count; site++)
        for (int k = 0; site->leader == leader && k < 3; k++)
            site->value[k] += shift[k];
    for (size_t i = 0; i < atoms->count; i++) {
        const symop *move = &atoms->symmetry[atoms->detail[i].image];
        if (atoms->sites[atoms->detail[i].site].leader == leader)
            cell_add(&atoms->cell,
                     (const double[]){dot(move->matrix[0], shift), dot(move->matrix[1], shift),
                                      dot(move->matrix[2], shift)},
                     &atoms->xyz[3 * i]);
    }
}

debye_status site_put(structure *atoms, size_t site, const double *given, debye_error *error) {
    if (site == THE_CELL)
        return put_cell(atoms, given, error);
    atom_site *own = &atoms->sites[site];
    double value[SITE_FIELDS], shift[3], u[6];
    site_values(atoms, site, value);
    if (has_any(given, 3)) {
        const freedom moves = freedom_of(atoms, site, 3, NULL, given);
        follow(&moves, given, own->value, value);
    }
    for (int k = SITE_OCCUPANCY; k <= SITE_BISO; k++)
        value[k] = isnan(given[k]) ? value[k] : given[k];
    const bool sets_u = has_any(&given[SITE_U], 6), sets_b = sets_u || !isnan(given[SITE_BISO]);
    if (sets_u) {
        const freedom moves = freedom_of(atoms, site, 6, NULL, &given[SITE_U]);
        if (isnan(value[SITE_U]))
            site_isotropic_tensor(&atoms->cell, fmax(value[SITE_BISO], 0), &value[SITE_U]);
        symmetrise(atoms, site, 6, &value[SITE_U]);
        follow(&moves, &given[SITE_U], &value[SITE_U], &value[SITE_U]);
        turn_tensor(&atoms->cell, &IDENTITY_SYMOP, &value[SITE_U], u);
        value[SITE_BISO] = fmax(B_PER_U * (u[0] + u[1] + u[2]) / 3, 0);
    } else if (sets_b) {
        value[SITE_U] = NAN;
    }
    TRY(check_given(atoms, site, given, value, error));
    for (int k = 0; k < 3; k++)
        shift[k] = value[k] - own->value[k];
    move_position(atoms, own->leader, shift);
    memcpy(own->value, value, sizeof value);
    own->is_anisotropic = sets_b ? sets_u : own->is_anisotropic;
    for (size_t i = 0; i < atoms->count; i++) {
        if (atoms->detail[i].site != site)
            continue;
        atoms->detail[i].has_set_b |= sets_b;
        TRY(structure_describe(atoms, i, given[SITE_OCCUPANCY], sets_b ? value[SITE_BISO] : NAN,
                               error));
    }
    return DEBYE_OK;
}

static debye_status edit_site(structure *atoms, size_t site, const site_edit *edit,
                              debye_error *error) {
    debye_error cause;
    const debye_status status = site_put(atoms, site, edit->value, &cause);
    if (status != DEBYE_OK)
        return FAIL(error, status, "%s%s", edit->where, cause.message);
    for (size_t i = 0; site != THE_CELL && i < atoms->symmetry_count; i++)
        if (symop_keeps(&atoms->symmetry[i], atoms->sites[site].value) &&
            !site_is_kept_by(atoms, site, &atoms->symmetry[i]))
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%ssites.%s is moved onto a symmetry element, where its atoms would lie "
                        "on each other; change the site in the file",
                        edit->where, atoms->sites[site].name);
    return DEBYE_OK;
}

debye_status sites_edit(structure *atoms, const site_edit *edits, size_t count,
                        debye_error *error) {
    for (const site_edit *edit = edits; edit < edits + count; edit++) {
        if (!atoms->has_cell)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s is set, but the atoms have no cell; give a crystal, or remove it",
                        edit->where, edit->name ? "sites" : "cell");
        if (!edit->name) {
            TRY(edit_site(atoms, THE_CELL, edit, error));
            continue;
        }
        TRY(sites_adopt(atoms, error));
        bool is_found = false;
        for (size_t site = 0; site < atoms->site_count; site++) {
            if (!site_is_named(atoms, site, span_of(edit->name)))
                continue;
            is_found = true;
            TRY(edit_site(atoms, site, edit, error));
        }
        if (!is_found)
            return sites_refuse_name(atoms, span_of(edit->name), edit->where, error);
    }
    return DEBYE_OK;
}

/* The tables of a fit: the curve beside the data, and the rows of a screening. */
#include <math.h>

#include "io/table.h"
#include "output/output.h"
#include "output/particle.h"

static char *keep_text(pool *memory, text_buffer *text) {
    char *kept = text->failed ? NULL : text_copy(memory, span_of(text_string(text)));
    text_release(text);
    return kept;
}

/* The cluster; or the file, and the frame unless it is the file's only one and its first. */
static void add_row_name(const job_results *results, size_t row, text_buffer *out) {
    const fit_results *fit = results->fit;
    if (fit->rows.clusters.count > 0) {
        cluster_add_name(screening_cluster(&fit->rows, row), out);
        return;
    }
    const double *own = screening_row(&fit->rows, row);
    const bool has_next =
        row + 1 < fit->rows.count && screening_row(&fit->rows, row + 1)[ROW_FILE] == own[ROW_FILE];
    text_add(out, "%s", results_file(results, (size_t)own[ROW_FILE]));
    if (own[ROW_FRAME] > 0 || (own[ROW_FRAME] == 0 && has_next))
        text_add(out, ":%.0f", own[ROW_FRAME]);
}

static debye_status make_screening(const job_results *results, pool *memory, debye_error *error) {
    static const char *const first_names[] = {"file", "frame", "status", "chi2", "rw"};
    fit_results *fit = results->fit;
    const size_t width = fit->rows.width, columns = width + (fit->rows.clusters.count > 0);
    const size_t rows = fit->rows.count, names = results->joint->count;
    const char **name = POOL_ARRAY(memory, const char *, columns);
    const double **column = POOL_ARRAY(memory, const double *, columns);
    double *values = POOL_ARRAY(memory, double, columns *rows);
    if (!name || !column || !values)
        return OUT_OF_MEMORY(error);
    memcpy((void *)name, (const void *)first_names, sizeof first_names);
    name[columns - 1] = "atoms";
    name[width - 1] = "at_bounds";
    for (size_t i = 0; i < names; i++) {
        text_buffer text = {0};
        name[ROW_VALUES + i] = results->joint->rows[i].name;
        text_add(&text, "sigma(%s)", name[ROW_VALUES + i]);
        name[ROW_VALUES + names + i] = keep_text(memory, &text);
        if (!name[ROW_VALUES + names + i])
            return OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < columns; i++) {
        column[i] = &values[i * rows];
        for (size_t row = 0; row < rows; row++)
            values[i * rows + row] = i < width ? screening_row(&fit->rows, row)[i]
                                               : screening_cluster(&fit->rows, row)->atoms;
    }
    fit->screening = (debye_table){rows, columns, name, column};
    text_buffer text = {0};
    add_row_name(results, fit->rows.best, &text);
    fit->best_name = keep_text(memory, &text);
    return fit->best_name ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static double factor_of(const fit_results *fit, parameter_id id, size_t entry, double held) {
    for (size_t j = 0; j < fit_free_count(fit); j++)
        if (fit_free(fit, j)->id == id && fit_free(fit, j)->entry == entry)
            return fit->estimates[j].value;
    return held;
}

/* Adds to what is drawn the part of the model that is from each phase, and that from the blanks. */
static debye_status add_components(const job_results *results, const char **name,
                                   const double **column, pool *memory, debye_error *error) {
    fit_results *fit = results->fit;
    const joint_model *joint = results->joint;
    const measurement *data = fit_data(fit);
    const size_t rows = data->points.count;
    const double scale = factor_of(fit, PARAM_SCALE, 0, fit->curves.calc->view.value[PARAM_SCALE]);
    const bool phases_add = joint->phase_count > 1 && data->request.normalisation != NORMALISE_SELF;
    double *room = pool_take(memory, joint->phase_count + 1, rows * sizeof *room);
    if (!room)
        return OUT_OF_MEMORY(error);
    for (size_t p = 0; phases_add && p < joint->phase_count; p++, room += rows) {
        const calculator *calc = results[p].fit->curves.calc;
        const curve_accumulator *sum = &calc->totals.curves.sum;
        const double *own = accumulator_curve(sum, &calc->view.request, 0, data->curve);
        for (size_t k = 0; k < rows; k++)
            room[k] =
                scale * fit->found->fractions[p].value * own[k] / sum->value[COUNTER_OCCUPIED];
        name[fit->drawn.columns] = joint_name(joint, PHASES, p);
        column[fit->drawn.columns++] = room;
    }
    for (size_t i = 0; i < data->blank_count; i++) {
        const double factor = factor_of(fit, PARAM_BLANK, i, data->added[i].factor);
        for (size_t k = 0; k < rows; k++)
            room[k] += factor * data->added[i].y[k];
    }
    name[fit->drawn.columns] = "blank";
    column[fit->drawn.columns] = room;
    fit->drawn.columns += data->blank_count > 0;
    return DEBYE_OK;
}

debye_status fit_make_tables(const job_results *results, pool *memory, debye_error *error) {
    fit_results *fit = results->fit;
    const fit_block *points = &fit_data(fit)->points;
    /* The first four are the table, and the rest what is drawn as lines. */
    const char *x = fit->curves.mean[fit_data(fit)->curve].name[0];
    const double *fitted = fit_block_of(fit)->fitted;
    const char *names[] = {x, "data", "error", "model", x, "model"};
    const double *columns[] = {points->x, points->y, fit->found->errors[fit->dataset],
                               fitted,    points->x, fitted};
    const char **name = POOL_ARRAY(memory, const char *, 7 + results->joint->phase_count);
    const double **column = POOL_ARRAY(memory, const double *, 7 + results->joint->phase_count);
    if (!name || !column)
        return OUT_OF_MEMORY(error);
    memcpy((void *)name, (const void *)names, sizeof names);
    memcpy((void *)column, (const void *)columns, sizeof columns);
    fit->table = (debye_table){points->count, 4, name, column};
    fit->drawn = (debye_table){points->count, 2, name + 4, column + 4};
    TRY(add_components(results, name + 4, column + 4, memory, error));
    return fit->rows.count ? make_screening(results, memory, error) : DEBYE_OK;
}

/* A name stays one column, and is never taken for a comment: other bytes are written as in a URL.
 */
static void add_as_word(const char *name, text_buffer *out) {
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at <= ' ' || *at == 127 || strchr("#%\"", *at))
            text_add(out, "%%%02X", *at);
        else
            text_add(out, "%c", *at);
    }
}

debye_status fit_write(const job_results *results, output_file *file, text_buffer *buffer,
                       const listener *caller, debye_error *error) {
    static const char *const statuses[] = {
        [FIT_CONVERGED] = "ok", [FIT_UNCONVERGED] = "unconverged", [FIT_FAILED] = "failed"};
    const fit_results *fit = results->fit;
    if (fit->rows.count == 0)
        return table_write(file, buffer, &fit->table, 1, caller, error);
    if (table_is_numpy(file))
        return table_write(file, buffer, &fit->screening, 1, caller, error);
    const size_t columns = fit->screening.columns;
    text_add(buffer, "# name");
    for (size_t i = ROW_STATUS; i < columns; i++)
        text_add(buffer, " %s", fit->screening.name[i]);
    text_add(buffer, "\n");
    for (size_t row = 0; row < fit->rows.count; row++) {
        const double *value = screening_row(&fit->rows, row);
        text_buffer name = {0};
        add_row_name(results, row, &name);
        add_as_word(text_string(&name), buffer);
        buffer->failed |= name.failed;
        text_release(&name);
        text_add(buffer, " %s", statuses[(int)value[ROW_STATUS]]);
        for (size_t i = ROW_CHI2; i < columns; i++)
            text_add(buffer, i + 1 < fit->rows.width ? " %.11e" : " %.0f",
                     fit->screening.column[i][row]);
        text_add(buffer, "\n");
        TRY(output_write(file, buffer, error));
    }
    return DEBYE_OK;
}

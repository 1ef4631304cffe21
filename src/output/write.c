/* The outputs of a job: checked before the computing starts, and written all or none after it. */
#include "io/particle_file.h"
#include "io/table.h"
#include "output/output.h"
#include "output/warnings.h"

typedef struct {
    job_results *results;
    const listener *caller;
    FILE *stream;
    text_buffer buffer;
} writing;

typedef struct {
    const job_results *results;
    curve_kind which;
} block_source;

static debye_status make_block(const void *context, size_t index, pool *memory, text_buffer *header,
                               debye_table *table, debye_error *error) {
    const block_source *source = context;
    const job_results *results = source->results;
    const frame_label label = results->blocks.places[index].label;
    text_add(header, "%s# ", index ? "\n\n" : "");
    text_add_quoted(header, results_file(results, label.file));
    if (label.frame == NO_FRAME)
        text_add(header, " failed\n");
    else
        text_add(header, " frame %zu\n", label.frame);
    return blocks_make_table(&results->blocks, index, results->curves.calc, source->which, memory,
                             table, error);
}

static debye_status write_fit(writing *self, curve_kind which, output_file *file,
                              debye_error *error) {
    (void)which;
    const fit_results *fit = self->results->fit;
    warnings_start_header(self->results->warnings, &self->buffer);
    curves_add_header(self->results, &fit->curves, fit_data(fit)->curve, &self->buffer);
    fit_add_header(fit, &self->buffer);
    return fit_write(self->results, file, &self->buffer, self->caller, error);
}

static debye_status write_curve(writing *self, curve_kind which, output_file *file,
                                debye_error *error) {
    const job_results *results = self->results;
    if (results->fit && results->fit->rows.count)
        return write_fit(self, which, file, error);
    warnings_start_header(results->warnings, &self->buffer);
    curves_add_header(results, &results->curves, which, &self->buffer);
    const int threads = (int)results->config->settings.of[COMPUTE_THREADS].number;
    const table_blocks blocks = {results->blocks.count, make_block,
                                 &(block_source){results, which}};
    return blocks.count
               ? table_write_blocks(file, &self->buffer, &blocks, threads, self->caller, error)
               : table_write(file, &self->buffer, &results->curves.mean[which], threads,
                             self->caller, error);
}

static debye_status write_plot(writing *self, curve_kind which, output_file *file,
                               debye_error *error) {
    (void)which;
    figure_add(self->results, &self->buffer);
    return output_write(file, &self->buffer, error);
}

static debye_status write_particle(writing *self, curve_kind which, output_file *file,
                                   debye_error *error) {
    (void)which;
    const calculator *calc = self->results->curves.calc;
    if (calc->view.phase->movement.is_free)
        return particle_write_atoms(calc->last->atoms, view_is_periodic(&calc->view),
                                    view_stretch(&calc->view), self->caller, file, &self->buffer,
                                    error);
    const particle_set *set = &calc->last->particles;
    const fault_recipe *faults = &calc->view.phase->faults;
    particle_set drawn = {0};
    char keys[48] = "";
    debye_status status = DEBYE_OK;
    if (faults->is_averaged) {
        status = stacks_draw(&calc->view, &calc->last->read, set, calc->with.options.memory, &drawn,
                             error);
        (void)snprintf(keys, sizeof keys, " faults_seed=%lu", faults->seed);
        set = &drawn;
    }
    if (status == DEBYE_OK)
        status = particle_write(&set->crystal, &set->typical, view_stretch(&calc->view), keys,
                                self->caller, file, &self->buffer, error);
    particles_release(&drawn);
    return status;
}

static debye_status write_sizes(writing *self, curve_kind which, output_file *file,
                                debye_error *error) {
    (void)which;
    const fit_results *fit = self->results->fit;
    warnings_start_header(self->results->warnings, &self->buffer);
    fit_add_header(fit, &self->buffer);
    text_add(&self->buffer,
             "# Number and volume fractions, in bins of equal width in ln D; each adds up to 1.\n");
    return table_write(file, &self->buffer, &fit->found->sizes.table, 1, self->caller, error);
}

static debye_status write_cif(writing *self, curve_kind which, output_file *file,
                              debye_error *error) {
    (void)which;
    TRY(crystal_add_cif(self->results->curves.calc, self->results->fit, &self->buffer, error));
    return output_write(file, &self->buffer, error);
}

static debye_status write_report(writing *self, curve_kind which, output_file *file,
                                 debye_error *error) {
    (void)which;
    report_add(self->results, &self->buffer);
    return output_write(file, &self->buffer, error);
}

static debye_status write_refined(writing *self, curve_kind which, output_file *file,
                                  debye_error *error) {
    (void)which;
    fit_add_header(self->results->fit, &self->buffer);
    settings_write(self->results->refined, &self->buffer);
    return output_write(file, &self->buffer, error);
}

/* The checkpoint is written elsewhere, and is checked like the rest. */
static const struct {
    debye_status (*write)(writing *self, curve_kind which, output_file *file, debye_error *error);
    setting_id id;
    curve_kind which;
} outputs[] = {{write_curve, OUTPUT_INTENSITY, CURVE_INTENSITY},
               {write_curve, OUTPUT_STRUCTURE_FACTOR, CURVE_STRUCTURE_FACTOR},
               {write_curve, OUTPUT_PDF, CURVE_PDF},
               {write_curve, OUTPUT_DISTANCES, CURVE_DISTANCES},
               {write_plot, OUTPUT_PLOT, 0},
               {write_particle, OUTPUT_PARTICLE, 0},
               {write_sizes, OUTPUT_SIZES, 0},
               {write_cif, OUTPUT_CIF, 0},
               {write_fit, OUTPUT_FIT, 0},
               {write_refined, OUTPUT_REFINED, 0},
               {write_report, OUTPUT_REPORT, 0},
               {NULL, CHECKPOINT_FILE, 0}};

enum { OUTPUT_COUNT = sizeof outputs / sizeof *outputs };

static bool is_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

/* Where an output goes: a path, "-" or NULL. The fit, or else the intensity, takes the stream when
   no table or plot has a file, unless another output has taken it. */
static const char *destination(const job_results *results, setting_id id) {
    const setting_value *of = results->config->given->of;
    const bool is_main =
        results->fit
            ? id == OUTPUT_FIT
            : id == OUTPUT_INTENSITY && results->curves.calc->view.request.wants[CURVE_INTENSITY];
    if (of[id].text || !is_main)
        return of[id].text;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (is_stream(of[outputs[i].id].text) ||
            (of[outputs[i].id].text &&
             (outputs[i].write == write_curve || outputs[i].write == write_plot)))
            return NULL;
    return "-";
}

static const char *input_replaced(const configuration *config, const run_file_list *run_files,
                                  const char *path) {
    for (int id = 0; id < SETTING_COUNT; id++) {
        const setting_value *value = &config->given->of[id];
        if (setting_rules[id].kind == KIND_INPUT && value->text &&
            output_would_replace(path, value->text))
            return value->text;
    }
    const setting_value *blanks = &config->given->of[FIT_BLANK];
    for (size_t i = 0; i < blanks->count; i++)
        if (output_would_replace(path, blanks->texts[i]))
            return blanks->texts[i];
    const setting_value *species = &config->given->of[SPECIES];
    for (size_t i = 0; i < species->count; i++) {
        const char *table = species->entries[i].of[SPECIES_TABLE].text;
        if (table && output_would_replace(path, table))
            return table;
    }
    const setting_value *named = &config->given->of[STRUCTURE_FILE];
    for (size_t i = 0; i < named->count; i++)
        if (output_would_replace(path, named->texts[i]))
            return named->texts[i];
    for (size_t i = 0; i < config->file_count; i++)
        if (output_would_replace(path, config->files[i]))
            return config->files[i];
    for (const struct run_file_entry *file = run_files->first; file; file = file->next)
        if (output_would_replace(path, file->path))
            return file->path;
    return NULL;
}

/* A slot is one output of one part: part times OUTPUT_COUNT, plus the output. Those of a phase are
   with the first data set, and those of a data set with its first phase. */
static bool is_used(const joint_model *joint, size_t slot) {
    const size_t part = slot / OUTPUT_COUNT;
    const setting_id holder = setting_holder(outputs[slot % OUTPUT_COUNT].id);
    return holder == PHASES     ? part < joint->phase_count
           : holder == DATASETS ? part % joint->phase_count == 0
                                : part == 0;
}

static const setting_value *setting_at(const joint_model *joint, size_t slot) {
    return &joint->parts[slot / OUTPUT_COUNT].given->of[outputs[slot % OUTPUT_COUNT].id];
}

/* Data sets that name one file for a table each write a block of it. */
static bool may_share(size_t slot, size_t other, const char *path, const char *other_path) {
    return slot % OUTPUT_COUNT == other % OUTPUT_COUNT &&
           setting_holder(outputs[slot % OUTPUT_COUNT].id) == DATASETS && other_path &&
           strcmp(path, other_path) == 0 && !span_ends_with(span_of(path), ".npy");
}

static debye_status check_output(const joint_model *joint, const run_file_list *run_files,
                                 size_t slot, debye_error *error) {
    const setting_value *value = setting_at(joint, slot);
    const char *name = setting_name(outputs[slot % OUTPUT_COUNT].id), *path = value->text;
    for (size_t i = 0; i < slot; i++) {
        const char *other = setting_at(joint, i)->text;
        if (other && is_used(joint, i) && !may_share(slot, i, path, other) &&
            (is_stream(path) || is_stream(other) ? is_stream(path) == is_stream(other)
                                                 : output_would_replace(path, other)))
            return FAIL(
                error, DEBYE_BAD_INPUT, "%s%s and %s%s are both '%s'; give each its own file",
                value->where, setting_name(outputs[i % OUTPUT_COUNT].id), name,
                i / OUTPUT_COUNT == slot / OUTPUT_COUNT ? "" : " of another phase or data set",
                path);
    }
    if (is_stream(path))
        return DEBYE_OK;
    for (size_t part = 0; part < joint->part_count; part++) {
        const char *input = input_replaced(&joint->parts[part], run_files, path);
        if (input)
            return FAIL(error, DEBYE_BAD_INPUT,
                        "%s%s = '%s' would replace the input '%s'; choose another name",
                        value->where, name, path, input);
    }
    debye_error cause;
    const debye_status status = output_probe(path, &cause);
    return status == DEBYE_OK ? DEBYE_OK : FAIL(error, status, "%s%s", value->where, cause.message);
}

debye_status outputs_check(const joint_model *joint, const run_file_list *run_files,
                           debye_error *error) {
    for (size_t slot = 0; slot < joint->part_count * OUTPUT_COUNT; slot++)
        if (setting_at(joint, slot)->text && is_used(joint, slot))
            TRY(check_output(joint, run_files, slot, error));
    return DEBYE_OK;
}

typedef struct {
    const char *path; /* NULL if nothing is written, or another slot has written it */
    bool is_direct;
    output_file file;
} output_slot;

static debye_status write_one(writing *self, job_results *all, output_slot *slots, size_t slot,
                              debye_error *error) {
    const joint_model *joint = all->joint;
    const size_t index = slot % OUTPUT_COUNT;
    const char *path = slots[slot].path;
    output_file *file = &slots[slot].file;
    if (is_stream(path))
        output_borrow(file, self->stream);
    else
        TRY(output_open(file, path, error));
    for (size_t own = slot; own < joint->part_count * OUTPUT_COUNT; own += OUTPUT_COUNT) {
        if (own > slot && !may_share(slot, own, path, slots[own].path))
            continue;
        slots[own].path = NULL;
        self->results = &all[own / OUTPUT_COUNT];
        text_clear(&self->buffer);
        if (joint->has_datasets && setting_holder(outputs[index].id) == DATASETS)
            text_add(&self->buffer, "%s# data set %s\n", own > slot ? "\n\n" : "",
                     joint_name(joint, DATASETS, own / OUTPUT_COUNT / joint->phase_count));
        TRY(outputs[index].write(self, outputs[index].which, file, error));
    }
    return output_finish(file, error);
}

/* Files come first, so that a pipe whose reader has gone or is slow costs none of them. */
static debye_status write_all(writing *self, bool syncs, output_slot *slots, size_t count,
                              debye_error *error) {
    job_results *all = self->results;
    for (size_t i = 0; i < count; i++) {
        const char *path = destination(&all[i / OUTPUT_COUNT], outputs[i % OUTPUT_COUNT].id);
        if (path && is_used(all->joint, i) && outputs[i % OUTPUT_COUNT].write &&
            (!is_stream(path) || self->stream))
            slots[i] = (output_slot){path, .is_direct = is_stream(path) || output_is_direct(path)};
    }
    for (size_t i = 0; i < count; i++)
        if (slots[i].path && !slots[i].is_direct)
            TRY(write_one(self, all, slots, i, error));
    for (size_t i = 0; i < count; i++)
        TRY(output_commit(&slots[i].file, error));
    for (size_t i = 0; i < count; i++)
        if (slots[i].file.target)
            tell(self->caller, DEBYE_NOTE, "wrote %s", slots[i].file.name);
    debye_status status = DEBYE_OK;
    for (size_t i = 0; i < count; i++) {
        const debye_status own = slots[i].path ? write_one(self, all, slots, i, error) : DEBYE_OK;
        status = own == DEBYE_OK ? status : own;
    }
    TRY(status);
    for (size_t i = 0; syncs && i < count; i++)
        output_settle(&slots[i].file);
    return DEBYE_OK;
}

debye_status outputs_write(job_results *results, FILE *stream, bool syncs, const listener *caller,
                           debye_error *error) {
    const size_t count = results->joint->part_count * OUTPUT_COUNT;
    pool memory = {0};
    output_slot *slots = POOL_ARRAY(&memory, output_slot, count);
    if (!slots)
        return OUT_OF_MEMORY(error);
    writing self = {.results = results, .caller = caller, .stream = stream};
    const debye_status status = write_all(&self, syncs, slots, count, error);
    text_release(&self.buffer);
    for (size_t i = 0; i < count; i++)
        output_close(&slots[i].file);
    pool_release(&memory);
    return status;
}

debye_status output_write_to(job_results *results, setting_id id, FILE *stream,
                             const listener *caller, debye_error *error) {
    size_t index = 0;
    while (outputs[index].id != id)
        index++;
    writing self = {.results = results, .caller = caller};
    output_file file;
    output_borrow(&file, stream);
    debye_status status = outputs[index].write(&self, outputs[index].which, &file, error);
    if (status == DEBYE_OK)
        status = output_finish(&file, error);
    output_close(&file);
    text_release(&self.buffer);
    return status;
}

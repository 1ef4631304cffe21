/* The calls of debye.h that take the atoms' arrays, on the host or on a GPU. What a GPU cannot do
   with them in place is done as a batch from memory. */
#include "job/resident.h"

typedef struct {
    curve_kind which;
    const debye_arrays *atoms;
    void *rows; /* the values, or the weights */
    size_t row_count;
    const debye_array_derivatives *into; /* NULL for the values */
    sum_batch *gpu;                      /* NULL for arrays on the host */
    pool memory;
} array_call;

static size_t size_of_number(const array_call *call) {
    return call->atoms->is_single ? sizeof(float) : sizeof(double);
}

/* Gives NULL for NULL. */
static debye_status fetch(array_call *call, const void *from, size_t count, double **to,
                          debye_error *error) {
    *to = from ? POOL_ARRAY(&call->memory, double, count) : NULL;
    if (!*to)
        return from ? OUT_OF_MEMORY(error) : DEBYE_OK;
    if (call->gpu)
        TRY(batch_copy(call->gpu, *to, from, count * size_of_number(call), error));
    else
        memcpy(*to, from, count * size_of_number(call));
    for (size_t n = count; call->atoms->is_single && n-- > 0;) {
        float single;
        memcpy(&single, (char *)*to + n * sizeof single, sizeof single);
        (*to)[n] = single;
    }
    return DEBYE_OK;
}

/* It overwrites `from`. */
static debye_status deliver(array_call *call, double *from, size_t count, void *to,
                            debye_error *error) {
    for (size_t n = 0; to && call->atoms->is_single && n < count; n++) {
        const float single = (float)from[n];
        memcpy((char *)from + n * sizeof single, &single, sizeof single);
    }
    if (to && call->gpu)
        return batch_copy(call->gpu, to, from, count * size_of_number(call), error);
    if (to)
        memcpy(to, from, count * size_of_number(call));
    return DEBYE_OK;
}

static debye_status find_values(debye_job *own, array_call *call, debye_error *error) {
    const char *name = curve_name(call->which);
    TRY(debye_run(own, error));
    const debye_table *table = debye_result(own, name);
    if (!table)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a job with data sets has a table for each; use debye_run");
    TRY(arrays_check_rows(own->atoms.count, table->rows, call->row_count, error));
    double *values = POOL_ARRAY(&call->memory, double, call->row_count);
    if (!values)
        return OUT_OF_MEMORY(error);
    if (own->atoms.count == 1)
        memcpy(values, table->column[1], table->rows * sizeof *values);
    else
        TRY(debye_copy_frames(own, name, 1, values, call->row_count, error));
    return deliver(call, values, call->row_count, call->rows, error);
}

static debye_status find_derivatives(debye_job *own, array_call *call, debye_error *error) {
    const size_t count = call->atoms->count;
    const debye_array_derivatives *into = call->into;
    double *weights = NULL, *room = POOL_ARRAY(&call->memory, double, 5 * count);
    if (!room)
        return OUT_OF_MEMORY(error);
    TRY(fetch(call, call->rows, call->row_count, &weights, error));
    debye_derivatives found = {count, into->positions ? room : NULL,
                               into->occupancy ? room + 3 * count : NULL,
                               into->biso ? room + 4 * count : NULL};
    TRY(debye_gradient(own, curve_name(call->which), weights, call->row_count, &found, error));
    TRY(deliver(call, found.positions, 3 * count, into->positions, error));
    TRY(deliver(call, found.occupancy, count, into->occupancy, error));
    return deliver(call, found.biso, count, into->biso, error);
}

static debye_status run_from_host(const debye_job *job, array_call *call, debye_error *error) {
    const debye_arrays *atoms = call->atoms;
    member_arrays given = {.count = atoms->count};
    TRY(fetch(call, atoms->positions, 3 * atoms->count, &given.xyz, error));
    TRY(fetch(call, atoms->occupancy, atoms->count, &given.occupancy, error));
    TRY(fetch(call, atoms->biso, atoms->count, &given.biso, error));
    debye_job own;
    job_borrow(job, call->which, &own);
    TRY(memory_batch_repeat(&job->atoms, &given, &call->memory, &own.atoms, error));
    own.started_gpu = call->gpu ? &atoms->gpu : NULL;
    const debye_status status = (call->into ? find_derivatives : find_values)(&own, call, error);
    job_forget(&own);
    return status;
}

static debye_status check_places(const array_call *call, debye_error *error) {
    const debye_array_derivatives *into = call->into ? call->into : &(debye_array_derivatives){0};
    const struct {
        const void *at;
        const char *name;
    } arrays[] = {{call->atoms->positions, "the array of positions"},
                  {call->atoms->occupancy, "the array of occupancies"},
                  {call->atoms->biso, "the array of B"},
                  {call->rows, call->into ? "the array of weights" : "the array of values"},
                  {into->positions, "the derivative by the positions"},
                  {into->occupancy, "the derivative by the occupancies"},
                  {into->biso, "the derivative by B"}};
    for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++)
        TRY(batch_check_array(call->gpu, arrays[n].at, arrays[n].name, error));
    return DEBYE_OK;
}

static debye_status run_from_gpu(debye_job *job, array_call *call, debye_error *error) {
    const debye_arrays *atoms = call->atoms;
    /* The host's threads and memory play no part. */
    const sum_options options = {.gpu = atoms->gpu,
                                 .threads = 1,
                                 .memory = INFINITY,
                                 .progress = job->caller.progress,
                                 .progress_context = job->caller.progress_context,
                                 .context = job->context};
    bool is_done = false;
    debye_status status = batch_start(&options, &atoms->stream, &call->gpu, error);
    if (status == DEBYE_OK)
        status = check_places(call, error);
    if (status == DEBYE_OK)
        status = resident_run(job, call->gpu, call->which, atoms, call->rows, call->row_count,
                              call->into, &is_done, error);
    if (status == DEBYE_OK && !is_done)
        status = run_from_host(job, call, error);
    batch_close(call->gpu);
    return status;
}

static debye_status run_call(debye_job *job, const char *name, array_call call,
                             debye_error *error) {
    const debye_arrays *atoms = call.atoms;
    const size_t own = memory_batch_atoms(&job->atoms);
    call.which = curve_named(name);
    if (call.which >= CURVE_DISTANCES)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "arrays cannot give '%.*s'; ask for intensity, structure_factor or pdf",
                    SHOWN(span_of(name)));
    if (own == 0 || job->settings.of[STRUCTURE_FILE].source == SOURCE_CALLER ||
        job->settings.of[STRUCTURE_LIST].source == SOURCE_CALLER)
        return FAIL(error, DEBYE_BAD_INPUT,
                    "arrays take their labels from atoms in memory; give the job those first");
    if (!atoms || !atoms->positions || !call.rows)
        return FAIL(error, DEBYE_BAD_INPUT, "the positions and the %s must be given",
                    call.into ? "weights" : "room for the values");
    if (atoms->count == 0 || atoms->count % own != 0)
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "the arrays have %zu atoms, which is not a whole number of copies of the job's %zu",
            atoms->count, own);
    const debye_status status =
        (atoms->is_on_gpu ? run_from_gpu(job, &call, error) : run_from_host(job, &call, error));
    pool_release(&call.memory);
    return status;
}

debye_status debye_evaluate(debye_job *job, const char *name, const debye_arrays *atoms,
                            void *values, size_t count, debye_error *error) {
    return run_call(job, name, (array_call){.atoms = atoms, .rows = values, .row_count = count},
                    error);
}

debye_status debye_differentiate(debye_job *job, const char *name, const debye_arrays *atoms,
                                 const void *weights, size_t count,
                                 const debye_array_derivatives *into, debye_error *error) {
    if (!into || !(into->positions || into->occupancy || into->biso))
        return FAIL(
            error, DEBYE_BAD_INPUT,
            "a gradient needs room for the derivatives by the positions, the occupancies or B");
    if (atoms && ((into->occupancy && !atoms->occupancy) || (into->biso && !atoms->biso)))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "a derivative by the occupancies or by B needs their array");
    return run_call(
        job, name,
        (array_call){.atoms = atoms, .rows = (void *)weights, .row_count = count, .into = into},
        error);
}

/* Stands in for the GPU in a build without CUDA: there is never one to describe. */
#include "base/error.h"
#include "gpu_batch.h"

static debye_status absent(debye_error *error) {
    return FAIL(error, DEBYE_FAILED,
                "a GPU was asked for, but this debye was built without CUDA; build it where nvcc "
                "is on the PATH, or set compute.device = \"cpu\"");
}

debye_status gpu_describe(int index, gpu_description *gpu, debye_error *error) {
    (void)index;
    (void)gpu;
    return absent(error);
}

bool gpu_is_installed(void) {
    return false;
}

void *gpu_current(void) {
    return NULL;
}

void gpu_make_current(void *context) {
    (void)context;
}

debye_status gpu_start(gpu_description *gpu, debye_error *error) {
    (void)gpu;
    return absent(error);
}

void gpu_workspace_release(gpu_workspace *workspace) {
    (void)workspace;
}

debye_status gpu_collect(gpu_pass *pass, const tally *total, debye_error *error) {
    (void)pass;
    (void)total;
    return absent(error);
}

void gpu_close(gpu_pass *pass) {
    (void)pass;
}

debye_status gpu_batch_open(const hardware *machine, const sum_options *options,
                            void *const *stream, gpu_pass **pass, debye_error *error) {
    (void)machine, (void)options, (void)stream, (void)pass;
    return absent(error);
}

int gpu_holding(const void *address) {
    (void)address;
    return -1;
}

debye_status gpu_copy(gpu_pass *pass, void *to, const void *from, size_t bytes,
                      debye_error *error) {
    (void)pass, (void)to, (void)from, (void)bytes;
    return absent(error);
}

debye_status gpu_batch_take(gpu_pass *pass, const batch_job *job, batch_survey *survey,
                            bool *is_sound, debye_error *error) {
    (void)pass, (void)job, (void)survey;
    *is_sound = false;
    return absent(error);
}

debye_status gpu_batch_list(gpu_pass *pass, size_t member, sum_points *points, point_set *sets,
                            double *variances, box *bounds, bool *fits, debye_error *error) {
    (void)pass, (void)member, (void)points, (void)sets, (void)variances, (void)bounds;
    *fits = false;
    return absent(error);
}

debye_status gpu_batch_values(gpu_pass *pass, const batch_request *request,
                              const batch_attempts *values, double *errors, bool *is_done,
                              debye_error *error) {
    (void)pass, (void)request, (void)values, (void)errors;
    *is_done = false;
    return absent(error);
}

debye_status gpu_batch_count(gpu_pass *pass, const batch_grid *grid, long long *words,
                             bool *is_done, debye_error *error) {
    (void)pass, (void)grid, (void)words;
    *is_done = false;
    return absent(error);
}

debye_status gpu_batch_gradient(gpu_pass *pass, const batch_request *request,
                                const batch_attempts *values, const batch_attempts *pairs,
                                const batch_arrays *derivatives, bool *is_done,
                                debye_error *error) {
    (void)pass, (void)request, (void)values, (void)pairs, (void)derivatives;
    *is_done = false;
    return absent(error);
}

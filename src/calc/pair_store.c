/* Adds up the results of frames, and makes passes from them with no counting. */
#include "calc/pair_store.h"

debye_status pair_store_add(pair_store *store, const pair_pass *pass, bool keeps_sums, size_t count,
                            debye_error *error) {
    const double weight = 1 / (double)count;
    const size_t size = sum_pair_index((size_t)pass->job.points.groups, 0) * pass->job.q_count;
    if (keeps_sums && !store->pairs)
        store->pairs = POOL_ARRAY(&store->memory, double, size);
    if (keeps_sums && !store->pairs)
        return OUT_OF_MEMORY(error);
    for (size_t at = 0; keeps_sums && at < size; at++)
        store->pairs[at] += weight * pass->result.pairs[at];
    store->error_estimate = fmax(store->error_estimate, pass->result.error_estimate);
    if (count == 1) {
        store->errors = pass->result.errors;
        store->distances = pass->result.distances;
    } else if (!keeps_sums) {
        TRY(sum_mix(&store->mixture, pass->result.distances, weight, error));
        store->distances = store->mixture.distances;
    }
    return DEBYE_OK;
}

debye_status pair_store_tabulate(pair_store *store, const pair_pass *pass,
                                 const sum_options *options, debye_error *error) {
    return store->distances && !store->pairs
               ? sum_make_spectrum(store->distances, &pass->job, options, &store->memory,
                                   &store->spectrum, error)
               : DEBYE_OK;
}

static bool is_reading_of(const spectrum_reading *reading, const sum_job *job) {
    return reading->q && reading->q_count == job->q_count &&
           memcmp(reading->q, job->q, job->q_count * sizeof *job->q) == 0;
}

static debye_status read_spectrum(pair_store *store, const sum_options *options, pair_pass *pass,
                                  debye_error *error) {
    spectrum_reading *latest = store->recent;
    const sum_job *job = &pass->job;
    if (!is_reading_of(latest, job)) {
        const spectrum_reading earlier = store->recent[1];
        store->recent[1] = *latest;
        *latest = earlier;
    }
    if (!is_reading_of(latest, job)) {
        pool_release(&latest->memory);
        *latest = (spectrum_reading){0};
        TRY(sum_from_spectrum(store->spectrum, job, options, &pass->result, error));
        if (!isfinite(pass->result.error_estimate))
            return DEBYE_OK;
        pool_adopt(&latest->memory, &pass->result.memory);
        latest->q = POOL_UNSET(&latest->memory, double, job->q_count);
        if (!latest->q)
            return OUT_OF_MEMORY(error);
        memcpy(latest->q, job->q, job->q_count * sizeof *job->q);
        latest->q_count = job->q_count;
        latest->pairs = pass->result.pairs;
    }
    pass->result.pairs = latest->pairs;
    return DEBYE_OK;
}

debye_status pair_store_recall(pair_store *store, const curve_context *context, pass_kind kind,
                               bool exact, const sum_options *options, pair_pass *pass,
                               debye_error *error) {
    TRY(pass_outline(context, kind, false, pass, error));
    TRY(pass_weigh(context, pass, error));
    if (store->spectrum && !exact && !pass->job.widths)
        return read_spectrum(store, options, pass, error);
    if (store->distances && (exact || !store->pairs))
        return sum_from_distances(store->distances, &pass->job, options, &pass->result, error);
    pass->result.pairs = store->pairs;
    pass->result.error_estimate = store->error_estimate;
    pass->result.errors = store->errors;
    return exact && store->errors ? sum_reweigh(&pass->job, &pass->result, error) : DEBYE_OK;
}

void pair_store_release(pair_store *store) {
    pool_release(&store->recent[0].memory);
    pool_release(&store->recent[1].memory);
    pool_release(&store->mixture.memory);
    pool_release(&store->memory);
    *store = (pair_store){0};
}

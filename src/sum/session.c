/* What the engines share while they run: the tally, and the dealing of units to threads. */
#include <float.h>
#include <sys/mman.h>

#include "gpu.h"
#include "sum/engine.h"

/* One lock guards this many words in a row. */
enum { LOCKED_WORDS = 512 };
/* A tally up to this size is copied for each thread that has many units to run. Passing the shared
   one from cache to cache would cost 16 threads a twentieth of their time. */
enum { MOST_OWN_WORDS = 1 << 17, MANY_UNITS = 8 };
/* Between two calls of the progress callback. */
static const double slice_seconds = 0.25;

void session_open(session *pass, const task *work, const hardware *machine, sum_tuning *tuning) {
    *pass = (session){.work = work, .machine = machine, .tuning = tuning};
    for (int k = 0; k < TALLY_LOCKS; k++)
        (void)pthread_mutex_init(&pass->locks[k], NULL);
}

void session_close(session *pass) {
    for (int k = 0; k < TALLY_LOCKS; k++)
        (void)pthread_mutex_destroy(&pass->locks[k]);
    if (pass->release)
        pass->release(pass->state);
    gpu_close(pass->gpu);
    pool_release(&pass->memory);
}

void *session_take_large(session *pass, size_t count, size_t size) {
    char *block = pool_take(&pass->memory, count, size);
#ifdef MADV_HUGEPAGE
    const size_t page = (size_t)1 << 21;
    const size_t skipped = -(uintptr_t)block % page;
    if (block && count * size >= skipped + page)
        (void)madvise(block + skipped, (count * size - skipped) / page * page, MADV_HUGEPAGE);
#endif
    return block;
}

debye_status session_make_tally(session *pass, size_t words, debye_error *error) {
    pass->total = (tally){words, POOL_ARRAY(&pass->memory, wide, words)};
    return pass->total.word ? DEBYE_OK : OUT_OF_MEMORY(error);
}

void session_add(session *pass, size_t first_word, const double *values, size_t count) {
    if (pass->own_words) {
        wide *words =
            &pass->own_words[(size_t)omp_get_thread_num() * pass->total.count + first_word];
        for (size_t k = 0; k < count; k++)
            if (values[k] != 0)
                words[k] += wide_from(values[k]);
        return;
    }
    const size_t end = first_word + count;
    for (size_t word = first_word; word < end;) {
        const size_t stripe = word / LOCKED_WORDS;
        const size_t stop = fewer(end, (stripe + 1) * LOCKED_WORDS);
        (void)pthread_mutex_lock(&pass->locks[stripe % TALLY_LOCKS]);
        for (; word < stop; word++)
            if (values[word - first_word] != 0)
                pass->total.word[word] += wide_from(values[word - first_word]);
        (void)pthread_mutex_unlock(&pass->locks[stripe % TALLY_LOCKS]);
    }
}

static void tell_progress(session *pass) {
    const sum_options *options = pass->options;
    if (options->progress &&
        !options->progress((double)pass->reached / (double)pass->units, options->progress_context))
        pass->stopped = true;
    pass->due = hardware_clock() + slice_seconds;
}

bool session_goes_on(session *pass) {
    if (pthread_equal(pthread_self(), pass->caller) && !pass->stopped &&
        hardware_clock() > pass->due)
        tell_progress(pass);
    return !pass->stopped;
}

/* No thread waits for another until the units run out. */
static void share_units(session *pass, const engine *method, uint64_t *next, uint64_t end) {
    const size_t threads = fewer((size_t)pass->machine->threads, end - *next);
    const size_t words = pass->total.count;
    pool scratch = {0};
    if (threads > 1 && words <= MOST_OWN_WORDS && end - *next >= MANY_UNITS * threads)
        pass->own_words = POOL_ARRAY(&scratch, wide, threads * words);
    _Atomic uint64_t taken = *next;
#pragma omp parallel num_threads((int)threads)
    {
        const int thread = omp_get_thread_num();
        for (uint64_t unit = 0; !pass->paused && session_goes_on(pass) &&
                                (unit = atomic_fetch_add(&taken, 1)) < end;) {
            method->run_unit(pass, unit, thread);
            if (thread == 0)
                pass->reached = unit;
        }
#pragma omp barrier
#pragma omp for
        for (size_t k = 0; k < (pass->own_words ? words : 0); k++)
            for (size_t other = 0; other < threads; other++)
                pass->total.word[k] += pass->own_words[other * words + k];
    }
    pass->own_words = NULL;
    pool_release(&scratch);
    *next = fewer(taken, end);
}

debye_status session_run(session *pass, const engine *method, const sum_options *options,
                         uint64_t *next, uint64_t end, debye_error *error) {
    pass->options = options;
    pass->caller = pthread_self();
    pass->paused = pass->stopped = false;
    while (*next < end && !pass->paused && !pass->stopped) {
        pass->reached = *next;
        tell_progress(pass);
        if (!method->run)
            share_units(pass, method, next, end);
        else if (!pass->paused && !pass->stopped)
            TRY(method->run(pass, next, end, slice_seconds, error));
    }
    return pass->stopped ? FAIL(error, DEBYE_STOPPED, "stopped") : DEBYE_OK;
}

double rounding_variance(const task *work, int a, int b) {
    /* A rounded phase moves a term by about one ulp of 1, and in a crystal it moves about as many
       terms alike as there are points. */
    return DBL_EPSILON * DBL_EPSILON * task_pairs_between(work, a, b) * (double)work->entries;
}

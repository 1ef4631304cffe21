/* A stable counting sort of the entries, and a sample of their distances. */
#include "sum/entries.h"

/* Fewer points than this are not worth a thread. */
enum { LEAST_SLICE = 1 << 14 };

static size_t count_keys(const entry_classes *classes) {
    return classes ? classes->keys * (classes->by_sign ? 2 : 1) : 1;
}

/* Counts the entries of some points in `next`, and writes them too unless `listed` is NULL. */
static void deal(const sum_points *points, const entry_classes *classes, size_t first, size_t end,
                 size_t *next, uint32_t *listed) {
    const size_t keys = count_keys(classes);
    const size_t negative_keys = classes && classes->by_sign ? classes->keys : 0;
    for (size_t i = first; i < end; i++) {
        const size_t key = classes ? classes->key_of(&points->xyz[3 * i], classes->context) : 0;
        const size_t first_set = (size_t)point_group(points, i) * (size_t)points->channels;
        for (int c = 0; c < points->channels; c++) {
            const double weight = point_weight(points, i, c);
            if (weight == 0)
                continue;
            const size_t place =
                next[(first_set + (size_t)c) * keys + key + (weight < 0 ? negative_keys : 0)]++;
            if (listed)
                listed[place] = (uint32_t)i;
        }
    }
}

static debye_status sort(const entry_classes *classes, int threads, entry_list *list,
                         debye_error *error) {
    const sum_points *points = list->work->points;
    const size_t count = (size_t)list->work->set_count * list->keys;
    const size_t slices = fewer((size_t)threads, points->count / (LEAST_SLICE + count) + 1);
    /* The gap keeps the counters of two threads out of one cache line. */
    const size_t stride = count + 16;
    pool scratch = {0};
    size_t *next = POOL_ARRAY(&scratch, size_t, slices * stride);
    if (!next)
        return OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads) if (slices > 1)
    for (size_t s = 0; s < slices; s++)
        deal(points, classes, points->count * s / slices, points->count * (s + 1) / slices,
             &next[s * stride], NULL);
    size_t total = 0;
    for (size_t k = 0; k < count; k++) {
        for (size_t s = 0; s < slices; s++) {
            const size_t own = next[s * stride + k];
            next[s * stride + k] = total;
            total += own;
        }
        list->first[k + 1] = total;
    }
#pragma omp parallel for num_threads(threads) if (slices > 1)
    for (size_t s = 0; s < slices; s++)
        deal(points, classes, points->count * s / slices, points->count * (s + 1) / slices,
             &next[s * stride], list->point);
    pool_release(&scratch);
    return DEBYE_OK;
}

/* Of a periodic system whose density is even, times 2 for what it may not be. */
static closeness even_closeness(const task *work, int a, int b) {
    const double all = work->sets[a].sizes * work->sets[b].sizes / (a == b ? 2 : 1) * work->within;
    return (closeness){2 * all, 2 * all * lesser(work->q_max, 1.5 / work->cutoff),
                       2 * task_pairs_between(work, a, b) *
                           slope_squared(task_highest_q(work), work->cutoff / sqrt(3))};
}

static pair_sample sample_of(const task *work, int a, int b) {
    return pair_sample_of(work->sets[a].count, work->sets[b].count, a == b);
}

static closeness sum_sample(const entry_list *list, int a, int b) {
    const task *work = list->work;
    const pair_sample sample = sample_of(work, a, b);
    closeness sum = {0, 0, 0};
    for (size_t n = 0, i, j; n < sample.samples; n++) {
        sampled_pair(&sample, n, &i, &j);
        i += set_start(list, a);
        j += set_start(list, b);
        const double *p = entry_xyz(list, i);
        const double *s = entry_xyz(list, j);
        closeness_add(&sum, (double[]){p[0] - s[0], p[1] - s[1], p[2] - s[2]},
                      entry_weight(list, a, i) * entry_weight(list, b, j),
                      work->periodic ? &work->cell : NULL, work->cutoff, task_highest_q(work));
    }
    return sum;
}

/* From the sums over a sample to bounds on those over all pairs. */
static closeness scale_sample(const task *work, int a, int b, closeness sum) {
    const pair_sample sample = sample_of(work, a, b);
    const double each = sample.samples ? sample.pairs / (double)sample.samples : 0;
    if (work->periodic) {
        /* The sample is of nearest images alone, and shows a drop in an empty box. */
        const closeness even = even_closeness(work, a, b);
        return (closeness){greater(even.all, 2 * each * sum.all),
                           greater(even.sizes, 2 * each * sum.sizes),
                           greater(even.slopes, 2 * each * sum.slopes)};
    }
    /* A sample can miss the closest pairs; with 95 % confidence, no more than 3 in its size. The
       slopes have a long tail, so their sample is more often low than high. */
    return (closeness){work->sets[a].sizes * work->sets[b].sizes / (a == b ? 2 : 1),
                       each * (sum.sizes + 3 * task_highest_q(work)), 2 * each * sum.slopes};
}

entry_list entries_of_sample(const task *work, closeness *sums) {
    closeness *next = sums;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++, next++)
            *next = scale_sample(work, a, b, *next);
    return (entry_list){.work = work, .closeness = sums};
}

debye_status entries_list(session *pass, const entry_classes *classes, entry_list *list,
                          debye_error *error) {
    const task *work = pass->work;
    closeness *close = POOL_ARRAY(&pass->memory, closeness, work->pair_count);
    *list = (entry_list){.work = work, .keys = count_keys(classes), .closeness = close};
    list->point = session_take_large(pass, work->entries, sizeof *list->point);
    list->first = POOL_ARRAY(&pass->memory, size_t, (size_t)work->set_count * list->keys + 1);
    if (!close || !list->point || !list->first)
        return OUT_OF_MEMORY(error);
    TRY(sort(classes, pass->machine->threads, list, error));
    const bool shared = work->set_count > 1 && work->entries > LEAST_SLICE / 4;
#pragma omp parallel for schedule(dynamic) num_threads(pass->machine->threads) if (shared)
    for (int a = work->set_count - 1; a >= 0; a--)
        for (int b = 0; b <= a; b++)
            close[sum_pair_index((size_t)a, (size_t)b)] =
                scale_sample(work, a, b, sum_sample(list, a, b));
    return DEBYE_OK;
}

static closeness closeness_of(const task *work, const entry_list *list, int a, int b) {
    if (list)
        return list->closeness[sum_pair_index((size_t)a, (size_t)b)];
    if (work->periodic)
        return even_closeness(work, a, b);
    /* In a ball the mean of 1/r is 1.2 / radius, and that of 1/r^2 is (1.5 / radius)^2. */
    const double radius = box_diagonal(&work->bounds) / (2 * sqrt(3));
    const double pairs = task_pairs_between(work, a, b);
    return (closeness){work->sets[a].sizes * work->sets[b].sizes / (a == b ? 2 : 1),
                       pairs * (1.2 / (radius + DBL_MIN) + 3 * work->q_max / MOST_SAMPLED_PAIRS),
                       2 * pairs * slope_squared(work->q_max, radius / 1.5)};
}

double term_sizes(const task *work, const entry_list *list, int a, int b, double q) {
    const closeness close = closeness_of(work, list, a, b);
    return q * close.all > close.sizes ? close.sizes / q : close.all;
}

double term_slopes(const task *work, const entry_list *list, int a, int b, double q) {
    const closeness close = closeness_of(work, list, a, b);
    const double pairs = greater(task_pairs_between(work, a, b), work->periodic ? close.all : 0);
    return lesser(pairs * slope_squared(q, 0), close.slopes);
}

double all_term_sizes(const task *work, const entry_list *list, double q) {
    double sum = 0;
    for (int a = 0; a < work->set_count; a++)
        for (int b = 0; b <= a; b++)
            sum += term_sizes(work, list, a, b, q);
    return sum;
}

engine_cost entries_cost(const task *work, const hardware *machine) {
    const double entries = (double)work->entries;
    const double samples =
        lesser(MOST_SAMPLED_PAIRS * (double)work->pair_count, work->point_pairs / 64);
    return (engine_cost){
        .seconds = 2e-8 * (entries / lesser(machine->threads, 1 + entries / LEAST_SLICE) + samples),
        .bytes = sizeof(uint32_t) * entries + sizeof(closeness) * (double)work->pair_count,
    };
}

/* Interpolates a pattern from evenly spaced q, and averages it under each point's profile. The
   averages are by the trapezium rule, whose error falls exponentially once the step resolves the
   frequencies of the pattern and of the profile together. */
#include "physics/smear.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"

#define FWHM_PER_SIGMA 2.3548200450309493

/* A Gaussian ends at exp(-32), so that a forward peak 1e9 times the rest leaves no step there. */
static const double gaussian_reach = 8 / FWHM_PER_SIGMA;

/* In FWHM: where the Lorentzian starts to fade, and where it has gone. */
static const double lorentzian_whole = 20, lorentzian_reach = 40;

static const double widest_degrees = 20;

typedef struct {
    double centre, width; /* the width is the FWHM */
    double reach, step;   /* how far it goes each way, and the longest step that resolves it */
} profile;

static double squared_width(const instrument *optics, const instrument_grid *grid, size_t point) {
    const double position = grid->shown[point] - optics->zero;
    if (!optics->two_theta) {
        const double sigma =
            hypot(optics->dq_over_q * position, optics->dq ? optics->dq[point] : 0);
        return pow(optics->fwhm, 2) + pow(FWHM_PER_SIGMA * sigma, 2);
    }
    const double tangent = fabs(tan(position * DEGREE / 2));
    return (optics->u * tangent + optics->v) * tangent + optics->w;
}

static profile profile_at(const instrument *optics, const instrument_grid *grid, size_t point) {
    profile shape = {.centre = grid->shown[point] - optics->zero};
    shape.width = sqrt(squared_width(optics, grid, point));
    shape.reach = shape.width * (optics->eta > 0 ? lorentzian_reach : gaussian_reach);
    /* The profile's transform is down to exp(-decay) at this frequency times the width. */
    const double decay = log(1e3 / grid->tolerance);
    const double own = fmax(FWHM_PER_SIGMA * sqrt(2 * decay), optics->eta > 0 ? 2 * decay : 0);
    const double pattern = optics->two_theta
                               ? 2 * M_PI * DEGREE * grid->longest / optics->source.wavelength[0]
                               : grid->longest;
    shape.step = 2 * M_PI * shape.width / (own + pattern * shape.width);
    return shape;
}

static debye_status check_width(const instrument *optics, const instrument_grid *grid, size_t point,
                                debye_error *error) {
    const double square = squared_width(optics, grid, point);
    if (optics->two_theta && !(square >= 0 && square <= widest_degrees * widest_degrees))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "instrument.u, .v and .w give FWHM^2 = %.4g square degrees at two_theta = %g; "
                    "it must be from 0 to %g along the whole axis",
                    square, grid->shown[point], widest_degrees * widest_degrees);
    return DEBYE_OK;
}

debye_status smear_measure(const instrument *optics, const instrument_grid *grid, bool varied,
                           smear_extent *extent, debye_error *error) {
    *extent = (smear_extent){.from = INFINITY, .to = -INFINITY, .finest = INFINITY};
    for (size_t i = 0; i < grid->shown_count; i++) {
        TRY(check_width(optics, grid, i, error));
        const profile shape = profile_at(optics, grid, i);
        double reach = optics->eta_varies ? lorentzian_reach * shape.width : shape.reach;
        if (varied)
            reach = optics->two_theta ? 2 * lorentzian_reach * fmax(shape.width, 0.05) + 1
                                      : fmax(2 * reach, shape.centre / 2);
        extent->from = fmin(extent->from, shape.centre - reach);
        extent->to = fmax(extent->to, shape.centre + reach);
        if (shape.width > 0)
            extent->finest = fmin(extent->finest, shape.step);
        extent->nodes += shape.width > 0 ? 2 * shape.reach / shape.step + 1 : 1;
    }
    const double half_turn = optics->two_theta ? 180 : INFINITY;
    const double farthest = fmin(fmax(extent->to, -extent->from), half_turn);
    const double nearest = fmax(0, fmin(extent->from, 2 * half_turn - extent->to));
    extent->least_q = line_q(optics, line_count(optics) - 1, nearest);
    extent->largest_q = line_q(optics, 0, farthest);
    return DEBYE_OK;
}

typedef struct {
    const instrument *optics;
    const instrument_grid *grid;
    double binomial[TAPS]; /* with alternating signs: the barycentric weights of even points */
    /* The pattern at origin + k step, where profiles overlap enough to repay sharing it. */
    double *shared;
    size_t shared_count;
    double origin, step, end;
    pool memory;
} smearing;

/* The pattern at one q is a weighted mean of some nodes of the grid. */
typedef struct {
    int count;
    size_t node[TAPS];
    double weight[TAPS], total;
} stencil;

static void find_stencil(const smearing *work, double q, stencil *found) {
    const instrument_grid *grid = work->grid;
    const double place = q / grid->step, below = floor(place);
    const bool is_on_node = place - below < 1e-14;
    const double start = is_on_node ? below : below - (TAPS / 2.0 - 1);
    found->count = is_on_node ? 1 : TAPS;
    found->total = 0;
    for (int j = 0; j < found->count; j++) {
        found->node[j] = (size_t)fabs(start + j) - grid->first;
        found->total += found->weight[j] =
            is_on_node ? 1 : work->binomial[j] / (place - (start + j));
    }
}

static double pattern_at(const smearing *work, const double *values, double position) {
    double sum = 0;
    for (int line = 0; line < line_count(work->optics); line++) {
        stencil taps;
        find_stencil(work, line_q(work->optics, line, position), &taps);
        double own = 0;
        for (int j = 0; j < taps.count; j++)
            own += taps.weight[j] * values[taps.node[j]];
        sum += line_weight(work->optics, line, position) * (own / taps.total);
    }
    return sum;
}

/* The transpose of pattern_at. */
static void weigh_pattern_at(const smearing *work, double weight, double position, double *slope) {
    for (int line = 0; weight != 0 && line < line_count(work->optics); line++) {
        stencil taps;
        find_stencil(work, line_q(work->optics, line, position), &taps);
        const double share = weight * line_weight(work->optics, line, position) / taps.total;
        for (int j = 0; j < taps.count; j++)
            slope[taps.node[j]] += share * taps.weight[j];
    }
}

/* Of x in FWHM. The fade has two continuous derivatives, which the trapezium rule needs. */
static inline double faded_lorentzian(double x) {
    const double past = (fabs(x) - lorentzian_whole) * (1 / (lorentzian_reach - lorentzian_whole));
    const double t = (past + fabs(past)) / 2;
    return (1 - t * t * t * (10 + t * (6 * t - 15))) / (1 + 4 * x * x);
}

/* Node k under a profile is k step - centre from its middle, and is shared[k stride]. */
typedef struct {
    long first, last, stride;
    double step, centre;
} profile_nodes;

static profile_nodes nodes_under(const smearing *work, profile shape) {
    const double stride = work->shared ? floor(shape.step / work->step) : 1;
    const double step = work->shared ? stride * work->step : shape.step;
    const double centre = work->shared ? shape.centre - work->origin : 0;
    return (profile_nodes){(long)ceil((centre - shape.reach) / step),
                           (long)floor((centre + shape.reach) / step), (long)stride, step, centre};
}

/* The two parts of a profile at some of its nodes in a row, before they are normalised. */
enum { GAUSSIAN, LORENTZIAN, PARTS, NODES_AT_A_TIME = 256 };
typedef struct {
    int count;
    double height[PARTS][NODES_AT_A_TIME];
} profile_run;

/* Also adds the run's heights to each part's area. */
static void find_run(const smearing *work, profile shape, profile_nodes nodes, long first,
                     profile_run *run, double area[PARTS]) {
    const int count = run->count =
        nodes.last - first < NODES_AT_A_TIME ? (int)(nodes.last - first + 1) : NODES_AT_A_TIME;
    const double start = ((double)first * nodes.step - nodes.centre) / shape.width;
    const double step = nodes.step / shape.width;
    memset(run->height[GAUSSIAN], 0, (size_t)count * sizeof(double));
    const int begin = (int)fmin(fmax(ceil((-gaussian_reach - start) / step), 0), count);
    for (int k = begin; k < count && start + k * step <= gaussian_reach; k++)
        area[GAUSSIAN] += run->height[GAUSSIAN][k] = exp(-4 * M_LN2 * pow(start + k * step, 2));
    if (work->optics->eta == 0) {
        memset(run->height[LORENTZIAN], 0, (size_t)count * sizeof(double));
        area[LORENTZIAN] = 1;
        return;
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < count; k++)
        sum += run->height[LORENTZIAN][k] = faded_lorentzian(start + k * step);
    area[LORENTZIAN] += sum;
}

static double node_position(profile shape, profile_nodes nodes, long k) {
    return shape.centre + ((double)k * nodes.step - nodes.centre);
}

static double mean_under(const smearing *work, const double *values, profile shape) {
    if (shape.width == 0)
        return pattern_at(work, values, shape.centre);
    const profile_nodes nodes = nodes_under(work, shape);
    double gaussian = 0, lorentzian = 0, area[PARTS] = {0};
    for (long first = nodes.first; first <= nodes.last; first += NODES_AT_A_TIME) {
        profile_run run;
        double own[NODES_AT_A_TIME];
        find_run(work, shape, nodes, first, &run, area);
        for (int k = 0; !work->shared && k < run.count; k++)
            own[k] = pattern_at(work, values, node_position(shape, nodes, first + k));
        const double *value = work->shared ? &work->shared[first * nodes.stride] : own;
#pragma omp simd reduction(+ : gaussian, lorentzian)
        for (long k = 0; k < run.count; k++) {
            gaussian += run.height[GAUSSIAN][k] * value[k * nodes.stride];
            lorentzian += run.height[LORENTZIAN][k] * value[k * nodes.stride];
        }
    }
    const double eta = work->optics->eta;
    return (1 - eta) * gaussian / area[GAUSSIAN] + eta * lorentzian / area[LORENTZIAN];
}

/* The transpose of mean_under. The weights of shared values are gathered in their place. */
static void weigh_under(const smearing *work, double weight, profile shape, double *slope) {
    if (shape.width == 0 || weight == 0) {
        weigh_pattern_at(work, weight, shape.centre, slope);
        return;
    }
    const profile_nodes nodes = nodes_under(work, shape);
    profile_run run;
    double area[PARTS] = {0};
    for (long first = nodes.first; first <= nodes.last; first += NODES_AT_A_TIME)
        find_run(work, shape, nodes, first, &run, area);
    const double gaussian = weight * (1 - work->optics->eta) / area[GAUSSIAN];
    const double lorentzian = weight * work->optics->eta / area[LORENTZIAN];
    for (long first = nodes.first; first <= nodes.last; first += NODES_AT_A_TIME) {
        find_run(work, shape, nodes, first, &run, area);
        for (int k = 0; k < run.count; k++) {
            const double share =
                gaussian * run.height[GAUSSIAN][k] + lorentzian * run.height[LORENTZIAN][k];
            if (work->shared)
                work->shared[(first + k) * nodes.stride] += share;
            else
                weigh_pattern_at(work, share, node_position(shape, nodes, first + k), slope);
        }
    }
}

static bool covers(const instrument_grid *grid, const smear_extent *extent) {
    const double margin = (TAPS / 2.0 - 0.5) * grid->step;
    return (grid->first == 0 || extent->least_q >= grid->least_q + margin) &&
           extent->largest_q <= grid->largest_q - margin;
}

static debye_status begin(const instrument *optics, const instrument_grid *grid, smearing *work,
                          debye_error *error) {
    smear_extent extent;
    TRY(smear_measure(optics, grid, false, &extent, error));
    if (!covers(grid, &extent))
        return FAIL(error, DEBYE_BAD_INPUT,
                    "the instrument's widths or zero have moved too far from where they started; "
                    "start them nearer to their values");
    *work = (smearing){optics, grid, {1}, .origin = extent.from, extent.finest, extent.to};
    for (int j = 1; j < TAPS; j++)
        work->binomial[j] = -work->binomial[j - 1] * (TAPS - j) / j;
    const double count = floor((extent.to - extent.from) / extent.finest) + 2;
    if (isfinite(extent.finest) && count < fmin(extent.nodes, MOST_AXIS_POINTS))
        work->shared = POOL_ARRAY(&work->memory, double, (size_t)count);
    work->shared_count = work->shared ? (size_t)count : 0;
    return DEBYE_OK;
}

static double shared_position(const smearing *work, size_t k) {
    return fmin(work->origin + (double)k * work->step, work->end);
}

debye_status smear_apply(const instrument *optics, const instrument_grid *grid,
                         const double *values, double *shown, debye_error *error) {
    smearing work;
    TRY(begin(optics, grid, &work, error));
    for (size_t k = 0; k < work.shared_count; k++)
        work.shared[k] = pattern_at(&work, values, shared_position(&work, k));
    for (size_t i = 0; i < grid->shown_count; i++)
        shown[i] = mean_under(&work, values, profile_at(optics, grid, i));
    pool_release(&work.memory);
    return DEBYE_OK;
}

/* Passes the weights of the shared values on to the grid's, and clears them. */
static void weigh_shared(const smearing *work, double *slope) {
    for (size_t k = 0; k < work->shared_count; k++) {
        weigh_pattern_at(work, work->shared[k], shared_position(work, k), slope);
        work->shared[k] = 0;
    }
}

debye_status smear_transpose(const instrument *optics, const instrument_grid *grid,
                             const double *weights, double *slope, debye_error *error) {
    smearing work;
    TRY(begin(optics, grid, &work, error));
    for (size_t i = 0; i < grid->shown_count; i++)
        weigh_under(&work, weights[i], profile_at(optics, grid, i), slope);
    weigh_shared(&work, slope);
    pool_release(&work.memory);
    return DEBYE_OK;
}

debye_status smear_rows(const instrument *optics, const instrument_grid *grid, smear_row_fn take,
                        void *context, debye_error *error) {
    smearing work;
    TRY(begin(optics, grid, &work, error));
    double *shares = POOL_ARRAY(&work.memory, double, grid->count);
    debye_status status = shares ? DEBYE_OK : OUT_OF_MEMORY(error);
    for (size_t i = 0; status == DEBYE_OK && i < grid->shown_count; i++) {
        for (size_t k = 0; k < grid->count; k++)
            shares[k] = 0;
        weigh_under(&work, 1, profile_at(optics, grid, i), shares);
        weigh_shared(&work, shares);
        status = take(context, i, shares, error);
    }
    pool_release(&work.memory);
    return status;
}

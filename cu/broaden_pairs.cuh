/* The inner loops of broaden.cu: from a row and a column tile to the moments in a window. */
#ifndef DEBYE_CU_BROADEN_PAIRS_CUH
#define DEBYE_CU_BROADEN_PAIRS_CUH

#include "threads.cuh"

namespace {

/* With more, a thread would not have the registers for all the moments of a pair. */
constexpr int THREADS = 768, PHASES = THREADS / TILE_POINTS;
/* Cells that a level may have in a window besides those of its stretch. */
constexpr int SPARE_CELLS = 5;
/* In one window. */
constexpr int MOST_LEVELS = 512;
/* INVERSE_ROOT_BITS, for a float. */
constexpr uint32_t FLOAT_INVERSE_ROOT_BITS = 0x5f400000U;
/* In float, the positive window is a parabola about each of its knots, which errs by 2e-9 and by
   nothing in the mean. A knot has W in two parts, and the other two coefficients. */
constexpr int LEAST_KNOTS = 512, KNOTS = 2 * LEAST_KNOTS + 4;

struct column_point {
    double x, y, z, weight, variance;
    uint32_t draw;
};

/* From the row's centre, turned askew so that no rounding is shared by a crystal's planes, and
   times the grid's fineness. */
struct float_point {
    float x, y, z, weight, variance;
    uint32_t draw;
};

struct block_state {
    union {
        column_point column[TILE_POINTS];
        float_point float_column[TILE_POINTS];
    };
    double from[STRIP_TILES], most[STRIP_TILES]; /* each column's distances that are left to do */
    double low, high;                            /* of the window */
    double shift[3];                             /* of the columns */
    uint64_t unit;
    uint32_t first_level, levels; /* that the window has */
    /* The nth of those has its cells from start[n] to start[n + 1]. The first is bin[n]. */
    int start[MOST_LEVELS + 1], bin[MOST_LEVELS];
};

/* The grid's numbers, for lengths that are multiplied by its fineness. */
struct float_grid {
    float fineness_squared, shift, delta1, delta2, qbroad_squared;
    float knot_scale; /* a power of two: knots of the window in a length; or 0 */
    const float4 *knots = nullptr;

    explicit float_grid(const level_grid &grid)
        : fineness_squared(static_cast<float>(grid.fineness * grid.fineness)),
          shift(static_cast<float>(grid.shift)),
          delta1(static_cast<float>(grid.delta1 * grid.fineness)),
          delta2(static_cast<float>(grid.delta2 * grid.fineness * grid.fineness)),
          qbroad_squared(static_cast<float>(pow(grid.qbroad / grid.fineness, 2))),
          knot_scale(grid.window_cutoff > 0
                         ? exp2f(ceilf(log2f(static_cast<float>(
                               LEAST_KNOTS / (grid.window_cutoff * grid.fineness)))))
                         : 0) {
    }
};

struct broadening {
    tiling tiled;
    level_grid grid;
    const double *variance;
    int bits;        /* of the integers, after the point */
    int cells;       /* that a window has room for */
    uint32_t levels; /* that it takes at a time */
    double nearest_in_float;
    wide *words;
    float_grid in_float;
};

/* A window is [cell / WARP][moment][cell % WARP], so that the moments of a cell are a constant
   apart, and its neighbours in other banks. */
__device__ __forceinline__ int *sums_of_cell(int *window, uint32_t cell) {
    return &window[cell + cell / WARP * (WARP * (CELL_MOMENTS - 1))];
}

/* Words that go to the tally at a time. */
constexpr int AT_ONCE = 4;

/* Adds integers times 2^shift to the tally. */
__device__ __noinline__ void add_integers(wide *words, int4 values, int shift) {
    const wide unit = static_cast<wide>(1) << shift;
    const wide shifted[AT_ONCE] = {values.x * unit, values.y * unit, values.z * unit,
                                   values.w * unit};
    add_words<AT_ONCE>(words, shifted);
}

/* For a pair whose moments may pass 31 bits. The even ones of bin 0 are not used, and may be larger
   still. */
__device__ __noinline__ void add_large(int *sums, wide *words, int bits, bool is_first, double x,
                                       double y, double moment, uint32_t draw) {
    const double dither = (draw + 0.5) * 0x1p-32 - 0.5;
    double before = 0;
    for (int first = 0; first < CELL_MOMENTS; first += AT_ONCE) {
        int carry[AT_ONCE];
        UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            const double kept = k % 2 == 0 && is_first ? 0 : moment;
            const long long value = __double_as_longlong(kept + dither + ROUND_DOUBLE) -
                                    __double_as_longlong(ROUND_DOUBLE);
            carry[k] =
                carry_of(atomicAdd(&sums[(first + k) * WARP], static_cast<int>(value)), value);
            const double next = x * moment + (first + k) * y * before;
            before = moment;
            moment = next;
        }
        if (carry[0] | carry[1] | carry[2] | carry[3])
            add_integers(&words[first], {carry[0], carry[1], carry[2], carry[3]}, 62 - bits + 32);
    }
}

/* Whether any of the sums may have wrapped round. In float no value passes 2^22, so it is enough to
   look for a sum that was that near an end. */
template <typename Real>
__device__ __forceinline__ bool may_carry(const int *had, const int *value) {
    constexpr uint32_t NEAR = 1U << 22;
    uint32_t furthest = 0;
    int wraps = 0;
    UNROLL
    for (int k = 0; k < CELL_MOMENTS; k++) {
        const int now = static_cast<int>(static_cast<uint32_t>(had[k]) + value[k]);
        wraps |= (had[k] ^ now) & (value[k] ^ now);
        furthest = max(furthest, had[k] + (0x80000000U - NEAR));
    }
    return sizeof(Real) == sizeof(float) ? furthest >= 0U - 2 * NEAR : wraps < 0;
}

/* `whole` rounds a moment at random, and `in_tally` gives the cell's words. All the atomics go out
   before any is waited for. */
template <typename Real, typename Words, typename Round>
__device__ __forceinline__ void add_moments(int *sums, const broadening &job, Real x, Real y,
                                            Real moment, Words in_tally, Round whole) {
    Real before = 0;
    int value[CELL_MOMENTS], had[CELL_MOMENTS];
    UNROLL
    for (int n = 0; n < CELL_MOMENTS; n++) {
        value[n] = whole(moment);
        had[n] = atomicAdd(&sums[n * WARP], value[n]);
        const Real next = x * moment + static_cast<Real>(n) * y * before;
        before = moment;
        moment = next;
    }
    if (!may_carry<Real>(had, value))
        return;
    UNROLL
    for (int n = 0; n < CELL_MOMENTS; n += AT_ONCE) {
        const int4 carry = {carry_of(had[n], value[n]), carry_of(had[n + 1], value[n + 1]),
                            carry_of(had[n + 2], value[n + 2]), carry_of(had[n + 3], value[n + 3])};
        if (carry.x | carry.y | carry.z | carry.w)
            add_integers(in_tally() + n, carry, 62 - job.bits + 32);
    }
}

/* A pair's draw is the exclusive or of its points', so any two pairs are independent. The low half
   is the column's. */
__device__ __forceinline__ uint64_t draws_of(const block_state &state, uint32_t column, int point) {
    return scramble(scramble(state.unit) + column * TILE_POINTS + point);
}

__device__ __forceinline__ void add_pair(const block_state &state, int *window,
                                         const broadening &job, wide *words, double square,
                                         double weight, double variance, uint32_t draw) {
    const level_grid &grid = job.grid;
    square = greater(square, grid.least_r * grid.least_r);
    const double inverse = inverse_root(square), r = square * inverse;
    double size = weight * inverse;
    if (grid.has_widths)
        variance *= greater(1 + grid.qbroad * grid.qbroad * square -
                                (grid.delta1 + grid.delta2 * inverse) * inverse,
                            0);
    if (grid.window_cutoff > 0) {
        const double share = r / grid.window_cutoff;
        double sine, cosine;
        sincospi(share, &sine, &cosine);
        size *=
            ((1 - share) * cosine + M_1_PI * sine) * sine * inverse * (M_1_PI * grid.window_cutoff);
    }
    const uint32_t level = level_of(&grid, variance + grid.shift), own = level - state.first_level;
    if (own >= state.levels)
        return;
    const double scale = level_scale(&grid, level), rounded = r * scale + ROUND_DOUBLE;
    const int bin = __double2loint(rounded);
    const double x = r * scale - (rounded - ROUND_DOUBLE);
    const double y = (variance + grid.shift - level_middle(&grid, level)) * scale * scale;
    int *sums = sums_of_cell(window, state.start[own] + bin - state.bin[own]);
    const auto in_tally = [&] {
        return &words[(grid.first_cell[level] + static_cast<size_t>(bin)) * CELL_MOMENTS];
    };
    if (bin == 0 || fabs(size) >= 0x1p30) {
        add_large(sums, in_tally(), job.bits, bin == 0, x, y, size, draw);
        return;
    }
    /* 1.5 times 2^33, and a random fraction in its last 19 bits. A sum with it has its floor in the
       32 above those. */
    const double dither = __hiloint2double(0x42080000, static_cast<int>(draw >> 13));
    add_moments(sums, job, x, y, size, in_tally, [&](double moment) {
        const double sum = moment + dither;
        return static_cast<int>(__funnelshift_r(__double2loint(sum), __double2hiint(sum), 19));
    });
}

/* As add_pair. A rounding that many pairs shared would not average out. So the weights are
   multiplied in one at a time, and the bins' scale has so few bits that it is exact. */
__device__ __forceinline__ void add_float_pair(const block_state &state, int *window,
                                               const broadening &job, wide *words, float square,
                                               float_point a, float_point b) {
    const level_grid &grid = job.grid;
    const float_grid &own = job.in_float;
    const float rough = guess_inverse_root(square), guess = __fmul_rn(square, rough);
    const float rest = fmaf(-guess, guess, square) * (rough / 2);
    const float inverse = fmaf(rough, fmaf(-rest, rough, fmaf(-guess, rough, 1)), rough);
    float size = __fmul_rn(__fmul_rn(inverse, a.weight), b.weight);
    if (own.knot_scale > 0) {
        const float nearest = fmaf(guess, own.knot_scale, ROUND_FLOAT);
        const float4 w = __ldg(&own.knots[__float_as_int(nearest) - __float_as_int(ROUND_FLOAT)]);
        const float t =
            fmaf(rest, own.knot_scale, fmaf(guess, own.knot_scale, ROUND_FLOAT - nearest));
        size = fmaf(size, w.x, size * fmaf(t, fmaf(t, w.w, w.z), w.y));
    }
    float variance = a.variance + b.variance;
    if (grid.has_widths)
        variance *= fmaxf(
            1 + own.qbroad_squared * square - (own.delta1 + own.delta2 * inverse) * inverse, 0);
    /* A low level may not reach this far, so the rounding must not choose one below the true. */
    const float raised = (variance + own.shift + 1e-6F * (a.variance + b.variance)) * (1 + 1e-6F);
    const uint32_t first = grid.first - ((1023 - 127) << grid.bits);
    const uint32_t level =
        min((__float_as_uint(raised) >> (23 - grid.bits)) - first, grid.count - 1);
    const uint32_t n = level - state.first_level;
    if (n >= state.levels)
        return;
    const uint32_t middle = (2 * (first + level) + 1) << (22 - grid.bits);
    const float scale = __uint_as_float(FLOAT_INVERSE_ROOT_BITS - (middle >> 1));
    const float rounded = fmaf(guess, scale, ROUND_FLOAT);
    const int bin = __float_as_int(rounded) - __float_as_int(ROUND_FLOAT);
    const float x = fmaf(rest, scale, fmaf(guess, scale, ROUND_FLOAT - rounded));
    const float y =
        (variance + own.shift - __uint_as_float(middle)) * (scale * scale * own.fineness_squared);
    const float dither = (static_cast<float>((a.draw ^ b.draw) >> 9) + 0.5F) * 0x1p-23F;
    add_moments(
        sums_of_cell(window, state.start[n] + bin - state.bin[n]), job, x, y, size,
        [&] { return &words[(grid.first_cell[level] + static_cast<size_t>(bin)) * CELL_MOMENTS]; },
        [&](float moment) {
            return __float_as_int(__fadd_rd(__fadd_rd(moment, dither), ROUND_FLOAT)) -
                   __float_as_int(ROUND_FLOAT);
        });
}

/* For the few pairs that are too near for float, or too near the cutoff. */
__device__ __noinline__ void add_exact_pair(const block_state &state, int *window,
                                            const broadening &job, wide *words, uint64_t i,
                                            uint64_t j, uint32_t draw) {
    const tile_point &a = job.tiled.points[i], &b = job.tiled.points[j];
    const double dx = b.x + state.shift[0] - a.x, dy = b.y + state.shift[1] - a.y,
                 dz = b.z + state.shift[2] - a.z;
    const double square = dx * dx + dy * dy + dz * dz;
    if (square < job.tiled.cutoff * job.tiled.cutoff)
        add_pair(state, window, job, words, square, ldexp(a.weight, job.bits) * b.weight,
                 job.variance[i] + job.variance[j], draw);
}

/* The weight is multiplied by `scale` and rounded at random, so that equal weights do not share one
   error. */
__device__ __forceinline__ float_point float_point_of(const broadening &job, const double *centre,
                                                      uint64_t index, double scale, uint32_t draw) {
    constexpr int LOST_BITS = 52 - 23;
    const tile_point &point = job.tiled.points[index];
    const auto along = [&](int k) {
        return static_cast<float>(job.grid.fineness * askew(k, point.x - centre[0],
                                                            point.y - centre[1],
                                                            point.z - centre[2]));
    };
    const uint64_t raised = bits_of(point.weight * scale) + (scramble(draw) >> (64 - LOST_BITS));
    return {along(0),
            along(1),
            along(2),
            __double2float_rz(double_of(raised)),
            static_cast<float>(job.variance[index]),
            draw};
}

/* As add_column. */
__device__ __forceinline__ void add_float_column(block_state &state, int *window,
                                                 const broadening &job, wide *words,
                                                 const tile_strip &strip, uint32_t k, double from,
                                                 double to) {
    const uint32_t index = strip_column(&strip, k);
    const tile &row = job.tiled.tiles[strip.row], &column = job.tiled.tiles[index];
    const int i = threadIdx.x % TILE_POINTS;
    const uint64_t bits = draws_of(state, k, i);
    __syncthreads();
    const double centre[] = {row.centre[0] - strip.shift[0], row.centre[1] - strip.shift[1],
                             row.centre[2] - strip.shift[2]};
    if (threadIdx.x < column.count)
        state.float_column[i] =
            float_point_of(job, centre, column.first + i, 1, static_cast<uint32_t>(bits));
    __syncthreads();
    if (i >= row.count)
        return;
    const float_point own =
        float_point_of(job, row.centre, row.first + i, ldexp(job.grid.fineness, job.bits),
                       static_cast<uint32_t>(bits >> 32));
    const auto square_of = [&](double r) {
        return static_cast<float>(r * job.grid.fineness * (r * job.grid.fineness));
    };
    const double cutoff = job.tiled.cutoff,
                 doubt = 0x1p-20 * (job.tiled.listed ? cutoff + row.radius : 0);
    const float least = square_of(from), most = square_of(lesser(to, cutoff + doubt));
    const float far = square_of(greater(cutoff - doubt, 0));
    const float near = square_of(greater(job.nearest_in_float, row.radius / 4));
    const int count = is_own_tile(&strip, index) ? i : column.count;
    for (int j = threadIdx.x / TILE_POINTS; j < count; j += PHASES) {
        const float_point other = state.float_column[j];
        const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        const float square = fmaf(dx, dx, fmaf(dy, dy, __fmul_rn(dz, dz)));
        if (square < least || square >= most)
            continue;
        if (square < near || square >= far)
            add_exact_pair(state, window, job, words, row.first + i, column.first + j,
                           own.draw ^ other.draw);
        else
            add_float_pair(state, window, job, words, square, own, other);
    }
}

/* The pairs of the row with one column, from the distance `from` up to `to`. */
__device__ __forceinline__ void add_column(block_state &state, int *window, const broadening &job,
                                           wide *words, const tile_strip &strip, uint32_t k,
                                           double from, double to) {
    const uint32_t index = strip_column(&strip, k);
    const tile &row = job.tiled.tiles[strip.row], &column = job.tiled.tiles[index];
    const int i = threadIdx.x % TILE_POINTS;
    const uint64_t bits = draws_of(state, k, i);
    __syncthreads();
    if (threadIdx.x < column.count) {
        const tile_point &point = job.tiled.points[column.first + i];
        state.column[i] = {point.x + strip.shift[0],       point.y + strip.shift[1],
                           point.z + strip.shift[2],       point.weight,
                           job.variance[column.first + i], static_cast<uint32_t>(bits)};
    }
    __syncthreads();
    if (i >= row.count)
        return;
    const tile_point own = job.tiled.points[row.first + i];
    const double variance = job.variance[row.first + i], weight = ldexp(own.weight, job.bits);
    const double least = from * from, most = lesser(to * to, job.tiled.cutoff * job.tiled.cutoff);
    const int count = is_own_tile(&strip, index) ? i : column.count;
    for (int j = threadIdx.x / TILE_POINTS; j < count; j += PHASES) {
        const column_point other = state.column[j];
        const double dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        const double square = dx * dx + dy * dy + dz * dz;
        if (square >= least && square < most)
            add_pair(state, window, job, words, square, weight * other.weight,
                     variance + other.variance, static_cast<uint32_t>(bits >> 32) ^ other.draw);
    }
}

} // namespace

#endif

/* Vectors as wide as the instructions that this file is being compiled for, in the compiler's own
   vector types, which become SSE2 or NEON in the portable build. */
#ifndef DEBYE_SUM_CPU_VECTOR_H
#define DEBYE_SUM_CPU_VECTOR_H

#include <string.h>

#include "sum/cpu/kernels.h"
#include "sum/taylor.h"

#if defined(DEBYE_AVX512)
#define VECTOR_BYTES 64
#define KERNEL(name) name##_avx512
#elif defined(DEBYE_AVX2)
#define VECTOR_BYTES 32
#define KERNEL(name) name##_avx2
#else
#define VECTOR_BYTES 16
#define KERNEL(name) name##_portable
#endif

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

enum { DOUBLES = VECTOR_BYTES / 8, FLOATS = VECTOR_BYTES / 4 };

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t double_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t naturals __attribute__((vector_size(VECTOR_BYTES)));

typedef union {
    doubles vector[TILE_POINTS / DOUBLES];
    double one[TILE_POINTS];
} tile_values;

/* Adding this rounds a smaller number to a whole one, which is then in the low bits. */
#define ROUND_DOUBLE 0x1.8p52

#define INLINE static inline __attribute__((always_inline))

/* Casts each lane of a vector. GCC 8 has no builtin for it, and vectorises this loop. */
#if defined(__clang__) || __GNUC__ >= 9
#define CONVERT(vector, type) __builtin_convertvector(vector, type)
#else
#define CONVERT(vector, type)                                                                      \
    __extension__({                                                                                \
        const __typeof__(vector) whole_ = (vector);                                                \
        __typeof__(((type){0})[0]) to_[sizeof whole_ / sizeof whole_[0]];                          \
        type converted_;                                                                           \
        _Pragma("GCC unroll 1") for (size_t lane_ = 0; lane_ < sizeof to_ / sizeof *to_; lane_++)  \
            to_[lane_] = whole_[lane_];                                                            \
        memcpy(&converted_, to_, sizeof to_);                                                      \
        converted_;                                                                                \
    })
#endif

INLINE integers lane_numbers(void) {
    integers lanes;
    for (int lane = 0; lane < FLOATS; lane++)
        lanes[lane] = lane;
    return lanes;
}

INLINE doubles load_doubles(const double *from) {
    doubles loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store_doubles(double *to, doubles value) {
    memcpy(to, &value, sizeof value);
}

/* `keeps` is from a comparison. */
INLINE doubles value_or(doubles value, double_bits keeps, double other) {
    return (doubles)(((double_bits)value & keeps) | ((double_bits)(other - (doubles){0}) & ~keeps));
}

/* A NaN stays one. */
INLINE doubles at_least(doubles value, double least) {
    return value_or(value, ~(double_bits)(value < least), least);
}

INLINE void transpose(doubles rows[DOUBLES]) {
#if VECTOR_BYTES == 64
    doubles twos[8], fours[8];
    UNROLL
    for (int n = 0; n < 8; n += 2) {
        twos[n] = _mm512_unpacklo_pd(rows[n], rows[n + 1]);
        twos[n + 1] = _mm512_unpackhi_pd(rows[n], rows[n + 1]);
    }
    UNROLL
    for (int n = 0; n < 4; n++) {
        const int at = n / 2 * 4 + n % 2;
        fours[at] = _mm512_shuffle_f64x2(twos[at], twos[at + 2], 0x88);
        fours[at + 2] = _mm512_shuffle_f64x2(twos[at], twos[at + 2], 0xdd);
    }
    UNROLL
    for (int n = 0; n < 4; n++) {
        rows[n] = _mm512_shuffle_f64x2(fours[n], fours[n + 4], 0x88);
        rows[n + 4] = _mm512_shuffle_f64x2(fours[n], fours[n + 4], 0xdd);
    }
#elif VECTOR_BYTES == 32
    const __m256d twos[] = {
        _mm256_unpacklo_pd(rows[0], rows[1]), _mm256_unpackhi_pd(rows[0], rows[1]),
        _mm256_unpacklo_pd(rows[2], rows[3]), _mm256_unpackhi_pd(rows[2], rows[3])};
    UNROLL
    for (int n = 0; n < 2; n++) {
        rows[n] = _mm256_permute2f128_pd(twos[n], twos[n + 2], 0x20);
        rows[n + 2] = _mm256_permute2f128_pd(twos[n], twos[n + 2], 0x31);
    }
#else
    const doubles first = {rows[0][0], rows[1][0]};
    rows[1] = (doubles){rows[0][1], rows[1][1]};
    rows[0] = first;
#endif
}

INLINE double sum_doubles(doubles value) {
    double sum = 0;
    for (int k = 0; k < DOUBLES; k++)
        sum += value[k];
    return sum;
}

INLINE float sum_floats(floats value) {
    typedef float four __attribute__((vector_size(16)));
    const union {
        floats whole;
        four part[FLOATS / 4];
    } split = {value};
    four sum = split.part[0];
    for (int k = 1; k < FLOATS / 4; k++)
        sum += split.part[k];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

INLINE doubles root_doubles(doubles square) {
#if VECTOR_BYTES == 64
    /* The divider is slow at this width. Each of Newton's steps doubles the 14 bits. */
    const doubles half = 0.5 * _mm512_rsqrt14_pd(square + 0x1p-1000);
    const doubles guess = 2 * square * half;
    const doubles off = 0.5 - guess * half;
    const doubles better = guess + guess * (off + 1.5 * off * off);
    return better + (square - better * better) * (half + half * off);
#elif VECTOR_BYTES == 32
    return _mm256_sqrt_pd(square);
#else
    return (doubles){sqrt(square[0]), sqrt(square[1])};
#endif
}

/* Within about an ulp, and without bias. */
INLINE floats root_floats(floats square) {
#if VECTOR_BYTES == 64
    /* The divider is slow at this width. Newton's step alone leaves a bias of 1e-9 that varies with
       the distance, which a million atoms feel, so the next order is put in too. */
    const floats inverse = _mm512_rsqrt14_ps(square + 0x1p-40F);
    const floats guess = square * inverse;
    return guess + (square - guess * guess) * (inverse * (0.875F - 0.375F * (guess * inverse)));
#elif VECTOR_BYTES == 32
    return _mm256_sqrt_ps(square);
#else
    return (floats){sqrtf(square[0]), sqrtf(square[1]), sqrtf(square[2]), sqrtf(square[3])};
#endif
}

/* One bit for each lane, set where a is below b. */
INLINE unsigned lanes_below(floats a, float b) {
#if VECTOR_BYTES == 64
    return _mm512_cmp_ps_mask(a, _mm512_set1_ps(b), _CMP_LT_OQ);
#elif VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_ps((floats)(a < b));
#else
    return (unsigned)((a[0] < b) | (a[1] < b) << 1 | (a[2] < b) << 2 | (a[3] < b) << 3);
#endif
}

INLINE unsigned doubles_below(doubles a, double b) {
#if VECTOR_BYTES == 64
    return _mm512_cmp_pd_mask(a, _mm512_set1_pd(b), _CMP_LT_OQ);
#elif VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_pd((doubles)(a < b));
#else
    return (unsigned)((a[0] < b) | (a[1] < b) << 1);
#endif
}

/* These two join the lanes of two vectors. */
INLINE naturals low_words(doubles first, doubles second) {
#if VECTOR_BYTES == 64
    return (naturals)_mm512_permutex2var_epi32((__m512i)first, (__m512i)(2 * lane_numbers()),
                                               (__m512i)second);
#elif VECTOR_BYTES == 32
    return (naturals)_mm256_permute4x64_pd(
        (__m256d)_mm256_shuffle_ps((__m256)first, (__m256)second, 0x88), 0xd8);
#else
    const double_bits a = (double_bits)first, b = (double_bits)second;
    return (naturals){(uint32_t)a[0], (uint32_t)a[1], (uint32_t)b[0], (uint32_t)b[1]};
#endif
}

/* For numbers from 0 to 2^32. One that is whole may give itself or the one below. */
INLINE naturals whole_parts(doubles first, doubles second) {
    return low_words(first - 0.5 + ROUND_DOUBLE, second - 0.5 + ROUND_DOUBLE);
}

/* Stores the chosen lanes one after another, and gives the end. It may write a vector past that. */
INLINE uint32_t *store_chosen(uint32_t *to, integers values, unsigned chosen) {
#if VECTOR_BYTES == 64
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32((__mmask16)chosen, (__m512i)values));
    return to + __builtin_popcount(chosen);
#elif VECTOR_BYTES == 32
    static const int32_t orders[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    const __m256 packed = _mm256_permutevar_ps(
        (__m256)values, _mm256_set_m128i(_mm_loadu_si128((const __m128i *)orders[chosen >> 4]),
                                         _mm_loadu_si128((const __m128i *)orders[chosen & 15])));
    _mm_storeu_ps((float *)to, _mm256_castps256_ps128(packed));
    _mm_storeu_ps((float *)to + __builtin_popcount(chosen & 15), _mm256_extractf128_ps(packed, 1));
    return to + __builtin_popcount(chosen);
#else
    for (int lane = 0; lane < FLOATS; lane++) {
        *to = (uint32_t)values[lane];
        to += chosen >> lane & 1;
    }
    return to;
#endif
}

/* The same for doubles, but it gives how many it has stored. */
INLINE size_t store_chosen_doubles(double *to, doubles values, unsigned chosen) {
#if VECTOR_BYTES == 64
    _mm512_storeu_pd(to, _mm512_maskz_compress_pd((__mmask8)chosen, values));
    return (size_t)__builtin_popcount(chosen);
#elif VECTOR_BYTES == 32
    /* The two words of each chosen lane, a byte for each. */
    static const uint64_t orders[16] = {
        0,          0x0100,         0x0302,         0x03020100,        0x0504,     0x05040100,
        0x05040302, 0x050403020100, 0x0706,         0x07060100,        0x07060302, 0x070603020100,
        0x07060504, 0x070605040100, 0x070605040302, 0x0706050403020100};
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&orders[chosen]));
    store_doubles(to, (doubles)_mm256_permutevar8x32_ps((__m256)values, order));
    return (size_t)__builtin_popcount(chosen);
#else
    to[0] = values[0];
    to[chosen & 1] = values[1];
    return (chosen & 1) + (chosen >> 1);
#endif
}

typedef struct {
    doubles sine, cosine;
} rotation;

/* Of pi times `half_turns`. */
INLINE rotation rotation_by(doubles half_turns) {
    const doubles rounded = half_turns + ROUND_DOUBLE;
    const doubles angle = M_PI * (half_turns - (rounded - ROUND_DOUBLE));
    const doubles square = angle * angle;
    const doubles sine = angle * SINE_SERIES(square);
    const doubles cosine = COSINE_SERIES(square);
    const double_bits odd = (double_bits)rounded << 63;
    return (rotation){(doubles)((double_bits)sine ^ odd), (doubles)((double_bits)cosine ^ odd)};
}

void KERNEL(add_sines)(const sine_terms *terms, const axis_run *run, double *sums, size_t stride);
uint32_t KERNEL(count_pairs)(const tile_pair *tiles, const open_window *open);
uint32_t KERNEL(total_count)(const open_window *open);
void KERNEL(sum_counts)(const open_window *open, int first, int count, double x, double step,
                        int moments, double *sums, double *squares);
void KERNEL(count_with_offsets)(const tile_pair *tiles, const open_window *open);
void KERNEL(sum_nodes)(const open_window *open, int first, int count, double x, double step,
                       int moments, double *sums, double *squares);
void KERNEL(count_in_shells)(const tile_pair *tiles, const binning *bins, bool weighted,
                             int64_t first_bin, double *window);
void KERNEL(measure_pairs)(const tile_pair *tiles, const binning *bins, int64_t first_bin,
                           double *window);
void KERNEL(spread_points)(const spreading *onto, const placed_point *points, size_t count);
void KERNEL(add_profiled)(const profiled_terms *terms, const double *rate, size_t count,
                          double *sums);
void KERNEL(broaden_pairs)(const tile_pair *tiles, const double *variances, const level_grid *grid,
                           double *room);
void KERNEL(add_gradient)(const tile_pair *tiles, const pair_function *function,
                          const double *variances, tile_sums *row_sums, tile_sums *column_sums);
void KERNEL(find_terms)(const pair_function *function, pair_list *pairs);
void KERNEL(find_stencils)(const spread_kernel *kernel, double scale, const double *at,
                           size_t count, grid_stencil *stencils);
void KERNEL(spread_on_grid)(const grid_stencil *stencils, size_t count, const double *values,
                            double *grid);
void KERNEL(read_from_grid)(const grid_stencil *stencils, size_t count, const double *grid,
                            double *values);
void KERNEL(convolve)(const double *in, const double *taps, int tap_count, size_t count,
                      double *out);
void KERNEL(find_gains)(const grid_gain *gain, const double *at, size_t count, double *gains);
void KERNEL(measure_sets)(const compact_set *rows, const compact_set *columns, double *moments);
double KERNEL(spread_moments)(const compact_rule *rule, const double *moments, size_t cells,
                              double *grid);

#endif

/* Counts distances that are found in double: either in the shells of p(r) and g(r), or in
   fine bins of order 2, which also sum the offsets of their distances. */
#include "sum/cpu/squares.h"

/* Pairs are gathered until there are this many, and are then counted in chunks. A root takes long,
   so a chunk has several vectors, to work on side by side. */
enum { GATHERED = 2 * TILE_POINTS, CHUNK = 2 * FLOATS };

/* A pair's tag is the exclusive or of its two points'. As a double it is the dither of the step,
   plus 1. Its two lowest bytes are the dithers of the fine bin. */
#define TAG_OF_ONE ((uint64_t)0x3ff << 52)
#define TAG_RANDOM (((uint64_t)1 << 52) - 1)

typedef struct {
    column_values values;
    tile_values tags;
} column_points;

/* What a kernel is compiled for. Only shells take weights. */
typedef struct {
    bool of_shells, weighted, is_cut;
} way;

/* A distance r is at scale * r - origin, in steps or in shells. */
typedef struct {
    const tile_pair *tiles;
    double scale, origin;
    const count_window *window; /* NULL for shells */
    int shift;
    void *bins;
} destination;

typedef struct {
    double square[GATHERED + TILE_POINTS + CHUNK];
    double beside[GATHERED + TILE_POINTS + CHUNK]; /* the tags, or the weights of shells */
} gathered_pairs;

typedef struct {
    union {
        naturals vector[CHUNK / FLOATS];
        uint32_t one[CHUNK];
    } bin, offset;
} chunk;

static void load_column(const destination *to, column_points *restrict column) {
    load_values(to->tiles, &column->values);
    const size_t end = divide_up((size_t)to->tiles->column->count, DOUBLES) * DOUBLES;
    const uint64_t first = first_dithered(to->tiles);
    const count_window window = to->window ? *to->window : (count_window){0};
    for (size_t j = 0; j < end && to->window; j++) {
        const uint64_t tag = column_dither(&window, first + j) & TAG_RANDOM;
        memcpy(&column->tags.one[j], &tag, sizeof tag);
    }
}

/* Adds the pairs of the row's point i after the first `end`, and gives the new end. */
INLINE size_t gather_row(const destination *to, const column_points *column, int i, way how,
                         gathered_pairs *pairs, size_t end) {
    const tile_pair *tiles = to->tiles;
    const tile_point row = tiles->points[tiles->row->first + (uint64_t)i];
    const tile_values *carried = how.weighted    ? &column->values.weight
                                 : how.of_shells ? NULL
                                                 : &column->tags;
    const uint64_t tag = how.of_shells ? 0 : TAG_OF_ONE | (row_dither(to->window, i) & TAG_RANDOM);
    double *squares = &pairs->square[end], *beside = &pairs->beside[end];
    size_t count = (size_t)(tiles->own ? i : tiles->column->count);
    if (how.is_cut)
        count = gather_within(tiles, &column->values, i, carried, tag, squares, beside);
    for (size_t v = 0; !how.is_cut && v * DOUBLES < count; v++) {
        store_doubles(&squares[v * DOUBLES], squares_from(&row, &column->values, v));
        if (carried)
            store_doubles(&beside[v * DOUBLES], (doubles)((double_bits)carried->vector[v] ^ tag));
    }
    for (size_t v = 0; how.weighted && v * DOUBLES < count; v++)
        store_doubles(&beside[v * DOUBLES], load_doubles(&beside[v * DOUBLES]) * row.weight);
    return end + count;
}

INLINE void place_chunk(const destination *to, const gathered_pairs *pairs, size_t first, way how,
                        chunk *found) {
    UNROLL
    for (size_t v = 0; v < CHUNK / FLOATS; v++) {
        doubles place[2], tags[2] = {{0}};
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            const size_t at = first + v * FLOATS + half * DOUBLES;
            place[half] = root_doubles(load_doubles(&pairs->square[at])) * to->scale - to->origin;
            if (!how.of_shells) {
                tags[half] = load_doubles(&pairs->beside[at]);
                place[half] += tags[half];
            }
        }
        const naturals k = whole_parts(place[0], place[1]), tag = low_words(tags[0], tags[1]);
        const uint32_t mask = (1U << to->shift) - 1;
        const naturals moved = k + (tag & mask) + (tag >> MOST_PACKED_SHIFT & mask);
        found->bin.vector[v] = how.of_shells ? k : moved >> to->shift;
        if (!how.of_shells)
            found->offset.vector[v] = k - (moved & ~mask);
    }
}

/* Adds pair n of a chunk that begins at `first`. */
INLINE void add_pair(const destination *to, const gathered_pairs *pairs, size_t first,
                     const chunk *found, size_t n, way how) {
    const uint32_t bin = found->bin.one[n];
    if (how.of_shells)
        ((double *)to->bins)[bin] += how.weighted ? pairs->beside[first + n] : 1;
    else
        ((fine_packed *)to->bins)[bin] += PACKED_ONE + (uint64_t)(int32_t)found->offset.one[n];
}

/* One chunk is placed while the one before is added, so that the vector and the memory units work
   side by side. */
INLINE void count_gathered(const destination *to, gathered_pairs *pairs, size_t count, way how) {
    memset(&pairs->square[count], 0, CHUNK * sizeof *pairs->square);
    memset(&pairs->beside[count], 0, CHUNK * sizeof *pairs->beside);
    chunk found[2];
    place_chunk(to, pairs, 0, how, &found[0]);
    size_t c = 0;
    for (; (c + 1) * CHUNK < count; c++) {
        place_chunk(to, pairs, (c + 1) * CHUNK, how, &found[(c + 1) % 2]);
#pragma GCC unroll 8
        for (size_t n = 0; n < CHUNK; n++)
            add_pair(to, pairs, c * CHUNK, &found[c % 2], n, how);
    }
    for (size_t n = 0; c * CHUNK + n < count; n++)
        add_pair(to, pairs, c * CHUNK, &found[c % 2], n, how);
}

INLINE void count_rows(const destination *to, const column_points *column, way how) {
    const destination own = *to;
    const int rows = own.tiles->row->count;
    gathered_pairs pairs;
    for (int i = 0; i < rows;) {
        size_t count = 0;
        for (; i < rows && count < GATHERED; i++)
            if (!how.is_cut || !is_out_of_reach(own.tiles, i))
                count = gather_row(&own, column, i, how, &pairs, count);
        count_gathered(&own, &pairs, count, how);
    }
}

INLINE void count_tiles(const destination *to, bool of_shells, bool weighted) {
    column_points column;
    load_column(to, &column);
    if (isfinite(to->tiles->cutoff) && weighted)
        count_rows(to, &column, (way){of_shells, true, true});
    else if (isfinite(to->tiles->cutoff))
        count_rows(to, &column, (way){of_shells, false, true});
    else if (weighted)
        count_rows(to, &column, (way){of_shells, true, false});
    else
        count_rows(to, &column, (way){of_shells, false, false});
}

void KERNEL(count_in_shells)(const tile_pair *tiles, const binning *bins, bool weighted,
                             int64_t first_bin, double *window) {
    const destination to = {tiles, 1 / bins->width, (double)first_bin + bins->offset - 0.5,
                            .bins = window};
    count_tiles(&to, true, weighted);
}

void KERNEL(count_with_offsets)(const tile_pair *tiles, const open_window *open) {
    /* The dither's 1 comes off with the start. */
    const destination to = {tiles,         1 / open->window.step, open->window.start + 1,
                            &open->window, open->shift,           open->fine};
    count_tiles(&to, false, false);
}

/* Of some fine bins: the number of their pairs, and the part of it that goes to their own nodes.
   The rest goes to the nodes below. */
typedef struct {
    doubles whole, upper;
} node_shares;

INLINE node_shares shares_at(const open_window *open, int k) {
    const doubles zero = ROUND_DOUBLE + (doubles){0};
    double_bits words;
    memcpy(&words, (const fine_packed *)open->fine + k, sizeof words);
    /* The offsets have a sign. Half of PACKED_ONE keeps them from borrowing from the count. */
    words += PACKED_ONE / 2;
    const doubles whole = (doubles)((double_bits)zero + words / PACKED_ONE) - zero;
    const doubles offsets =
        (doubles)((double_bits)zero + words % PACKED_ONE) - (zero + 0.5 * PACKED_ONE);
    return (node_shares){whole, whole + (offsets - 0.5 * whole) * (1.0 / (1 << open->shift))};
}

INLINE void sum_masses(const open_window *open, int first, int count, double first_x, double step,
                       int moments, double *sums, double *squares) {
    doubles index, square = {0}, moment[MOST_MOMENTS] = {{0}};
    for (int lane = 0; lane < DOUBLES; lane++)
        index[lane] = lane;
    for (int k = 0; k < count; k += DOUBLES, index += DOUBLES) {
        const node_shares own = shares_at(open, first + k);
        const node_shares next = shares_at(open, first + k + 1);
        const doubles x = first_x + step * index;
        doubles power = (doubles)((double_bits)(own.upper + (next.whole - next.upper)) &
                                  (double_bits)(index < (double)count));
        square += power * power;
        UNROLL
        for (int n = 0; n < moments; n++, power *= x)
            moment[n] += power;
    }
    *squares = sum_doubles(square);
    UNROLL
    for (int n = 0; n < moments; n++)
        sums[n] = sum_doubles(moment[n]);
}

void KERNEL(sum_nodes)(const open_window *open, int first, int count, double x, double step,
                       int moments, double *sums, double *squares) {
    if (moments <= 8)
        sum_masses(open, first, count, x, step, 8, sums, squares);
    else
        sum_masses(open, first, count, x, step, MOST_MOMENTS, sums, squares);
}

/* Writes tables that numpy.loadtxt and gnuplot, or numpy.load, read as they are. Threads make
   pieces of the file side by side, in rounds, while the caller's thread writes the round before. */
#include "io/table.h"

#include "base/convert.h"
#include "base/error.h"

/* A piece of text takes under a millisecond to print. Doubles are only copied, so a few threads
   keep up with the one that writes. */
enum { TEXT_PIECE_VALUES = 8192, MOST_TEXT_THREADS = 16 };
enum { NUMPY_PIECE_VALUES = 32768, MOST_NUMPY_THREADS = 4 };
enum { PIECES_A_THREAD = 4, MOST_VALUES_OF_WHOLE_BLOCK = 1 << 16, MOST_AXIS_ROWS = 1 << 16 };
enum { FIELD_SIZE = LONGEST_PRINTED_NUMBER + 1, DECIMALS = 11 };

/* Some whole blocks, or some rows of a large one. */
typedef struct {
    pool memory;
    char *bytes;
    size_t length, capacity;
    debye_status status;
    debye_error cause;
} table_piece;

typedef struct {
    pool memory;
    text_buffer header;
    debye_table table;
} table_block;

typedef struct {
    double value;
    char text[LONGEST_PRINTED_NUMBER];
    size_t length;
} axis_row;

typedef struct {
    output_file *file;
    const table_blocks *blocks;
    const listener *caller;
    int threads;
    bool is_numpy, is_stack; /* the array of a stack has a third dimension */

    pool memory;
    size_t rows, columns;
    size_t piece_blocks, piece_rows; /* the first is 0 where pieces are rows of `held` */
    table_block held;
    table_piece *making, *made; /* each [capacity] */
    size_t made_count, capacity;
    axis_row *axis; /* the first column of the first block, as printed */
    size_t axis_rows;
} table_writer;

bool table_is_numpy(const output_file *file) {
    return span_ends_with(span_of(file->name), ".npy");
}

/* Version 1.0 of the format: a signature, the length of a Python dictionary, and the dictionary,
   padded so that the data start at a multiple of 64. */
static debye_status write_numpy_header(const table_writer *writer, debye_error *error) {
    enum { SIZE = 192, LEAD = 10 };
    const size_t blocks = writer->is_stack ? writer->blocks->count : 0;
    char header[SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)(SIZE - LEAD), 0};
    const int length =
        LEAD + snprintf(header + LEAD, SIZE - LEAD,
                        "{'descr': '%cf8', 'fortran_order': False, 'shape': (%.0zu%s%zu, %zu), }",
                        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', blocks,
                        blocks ? ", " : "", writer->rows, writer->columns);
    memset(header + length, ' ', (size_t)(SIZE - length));
    header[SIZE - 1] = '\n';
    return output_write_bytes(writer->file, header, SIZE, error);
}

static void release_block(table_block *block) {
    pool_release(&block->memory);
    text_release(&block->header);
}

/* Replaces `block`. The first that is made sets the shape. */
static debye_status make_block(const table_writer *writer, size_t index, table_block *block,
                               debye_error *error) {
    const debye_table *table = &block->table;
    text_buffer header = {0};
    release_block(block);
    const debye_status status = writer->blocks->make(writer->blocks->context, index, &block->memory,
                                                     &header, &block->table, error);
    if (status == DEBYE_OK && !writer->is_numpy) {
        text_add(&header, "#");
        for (size_t column = 0; column < table->columns; column++) {
            text_add(&header, " ");
            text_add_word(&header, table->name[column]);
        }
        text_add(&header, "\n");
        text_add_utf8(&block->header, span_of(text_string(&header)));
        block->header.failed |= header.failed;
    }
    text_release(&header);
    TRY(status);
    if (index > 0 && (table->rows != writer->rows || table->columns != writer->columns))
        return FAIL(error, DEBYE_FAILED, "%s: the blocks differ in shape", writer->file->name);
    return block->header.failed ? OUT_OF_MEMORY(error) : DEBYE_OK;
}

/* These two return the end of what they wrote. */
static char *print_rows(const table_writer *writer, const debye_table *table, size_t first,
                        size_t count, char *end) {
    for (size_t row = first; row < first + count; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            const double value = table->column[column][row];
            if (column == 0 && row < writer->axis_rows && value == writer->axis[row].value &&
                value != 0) {
                memcpy(end, writer->axis[row].text, LONGEST_PRINTED_NUMBER);
                end += writer->axis[row].length;
            } else {
                end = convert_from_real(value, 'e', DECIMALS, end);
            }
            *end++ = ' ';
        }
        end[-1] = '\n';
    }
    return end;
}

static char *copy_rows(const debye_table *table, size_t first, size_t count, char *end) {
    const size_t row_size = table->columns * sizeof(double);
    for (size_t column = 0; column < table->columns; column++) {
        const double *values = table->column[column];
        for (size_t i = 0; i < count; i++)
            memcpy(end + i * row_size + column * sizeof(double), &values[first + i],
                   sizeof(double));
    }
    return end + count * row_size;
}

/* Adds the rows of a block from `first` on, as many as a piece holds. */
static debye_status add_rows(const table_writer *writer, const table_block *block, size_t first,
                             table_piece *piece, debye_error *error) {
    const size_t left = writer->rows - first;
    const size_t count = left < writer->piece_rows ? left : writer->piece_rows;
    const size_t lead = first == 0 ? block->header.length : 0;
    const size_t needed =
        piece->length + lead +
        count * writer->columns * (writer->is_numpy ? sizeof(double) : FIELD_SIZE);
    if (!piece->bytes || needed > piece->capacity) {
        const size_t capacity = needed * (piece->bytes ? 2 : writer->piece_blocks + 1);
        char *bytes = piece->bytes ? pool_resize(&piece->memory, piece->bytes, capacity, 1)
                                   : POOL_UNSET(&piece->memory, char, capacity);
        if (!bytes)
            return OUT_OF_MEMORY(error);
        piece->bytes = bytes;
        piece->capacity = capacity;
    }
    char *end = mempcpy(piece->bytes + piece->length, text_string(&block->header), lead);
    end = writer->is_numpy ? copy_rows(&block->table, first, count, end)
                           : print_rows(writer, &block->table, first, count, end);
    piece->length = (size_t)(end - piece->bytes);
    return DEBYE_OK;
}

static debye_status make_piece(const table_writer *writer, size_t index, table_piece *piece,
                               debye_error *error) {
    piece->length = 0;
    if (writer->piece_blocks == 0)
        return add_rows(writer, &writer->held, index * writer->piece_rows, piece, error);
    const size_t first = index * writer->piece_blocks;
    table_block block = {0};
    debye_status status = DEBYE_OK;
    for (size_t i = first;
         status == DEBYE_OK && i < first + writer->piece_blocks && i < writer->blocks->count; i++) {
        status = make_block(writer, i, &block, error);
        if (status == DEBYE_OK)
            status = add_rows(writer, &block, 0, piece, error);
    }
    release_block(&block);
    return status;
}

static debye_status write_made(const table_writer *writer, debye_error *error) {
    for (const table_piece *piece = writer->made; piece < writer->made + writer->made_count;
         piece++) {
        if (piece->status != DEBYE_OK)
            return FAIL(error, piece->status, "%s", piece->cause.message);
        TRY(ask_to_go_on(writer->caller, error));
        TRY(output_write_bytes(writer->file, piece->bytes, piece->length, error));
    }
    return DEBYE_OK;
}

/* The last round is left to be written. */
static debye_status pass_pieces(table_writer *writer, size_t total, debye_error *error) {
    debye_status status = DEBYE_OK;
    for (size_t first = 0; status == DEBYE_OK && first < total; first += writer->capacity) {
        const size_t count = total - first < writer->capacity ? total - first : writer->capacity;
        table_piece *pieces = writer->making;
#pragma omp parallel num_threads(writer->threads) if (count + writer->made_count > 3)
        {
#pragma omp master
            status = write_made(writer, error);
#pragma omp for schedule(dynamic) nowait
            for (size_t i = 0; i < count; i++)
                pieces[i].status = make_piece(writer, first + i, &pieces[i], &pieces[i].cause);
        }
        writer->making = writer->made;
        writer->made = pieces;
        writer->made_count = count;
    }
    return status;
}

static debye_status print_axis(table_writer *writer, debye_error *error) {
    if (writer->blocks->count < 2 || writer->rows > MOST_AXIS_ROWS)
        return DEBYE_OK;
    writer->axis = POOL_ARRAY(&writer->memory, axis_row, writer->rows);
    if (!writer->axis)
        return OUT_OF_MEMORY(error);
    for (; writer->axis_rows < writer->rows; writer->axis_rows++) {
        axis_row *row = &writer->axis[writer->axis_rows];
        row->value = writer->held.table.column[0][writer->axis_rows];
        row->length = (size_t)(convert_from_real(row->value, 'e', DECIMALS, row->text) - row->text);
    }
    return DEBYE_OK;
}

static debye_status plan_pieces(table_writer *writer, debye_error *error) {
    writer->rows = writer->held.table.rows;
    writer->columns = writer->held.table.columns;
    const int most_threads = writer->is_numpy ? MOST_NUMPY_THREADS : MOST_TEXT_THREADS;
    writer->threads = writer->threads < most_threads ? writer->threads : most_threads;
    const size_t usual = writer->is_numpy ? NUMPY_PIECE_VALUES : TEXT_PIECE_VALUES;
    const size_t values = writer->rows * writer->columns;
    const bool keeps_whole = writer->blocks->count > 1 && values <= MOST_VALUES_OF_WHOLE_BLOCK;
    writer->piece_blocks = keeps_whole ? 1 + usual / (values + 1) : 0;
    writer->piece_rows = keeps_whole ? writer->rows : 1 + usual / (writer->columns + 1);
    writer->capacity =
        (size_t)writer->threads * (keeps_whole && values > 2 * usual ? 2 : PIECES_A_THREAD);
    writer->making = POOL_ARRAY(&writer->memory, table_piece, writer->capacity);
    writer->made = POOL_ARRAY(&writer->memory, table_piece, writer->capacity);
    return writer->making && writer->made ? DEBYE_OK : OUT_OF_MEMORY(error);
}

static debye_status write_all(table_writer *writer, text_buffer *buffer, debye_error *error) {
    const size_t blocks = writer->blocks->count;
    TRY(make_block(writer, 0, &writer->held, error));
    TRY(plan_pieces(writer, error));
    if (writer->is_numpy) {
        text_clear(buffer);
        TRY(write_numpy_header(writer, error));
    } else {
        TRY(output_write(writer->file, buffer, error));
        TRY(print_axis(writer, error));
    }
    if (writer->piece_blocks)
        TRY(pass_pieces(writer, 1 + (blocks - 1) / writer->piece_blocks, error));
    for (size_t i = 0; !writer->piece_blocks && i < blocks; i++) {
        if (i > 0)
            TRY(make_block(writer, i, &writer->held, error));
        TRY(pass_pieces(writer, writer->rows ? 1 + (writer->rows - 1) / writer->piece_rows : 1,
                        error));
    }
    return write_made(writer, error);
}

static debye_status write_and_release(table_writer writer, text_buffer *buffer,
                                      debye_error *error) {
    writer.is_numpy = table_is_numpy(writer.file);
    const debye_status status = write_all(&writer, buffer, error);
    for (size_t i = 0; writer.making && writer.made && i < writer.capacity; i++) {
        pool_release(&writer.making[i].memory);
        pool_release(&writer.made[i].memory);
    }
    release_block(&writer.held);
    pool_release(&writer.memory);
    return status;
}

debye_status table_write_blocks(output_file *file, text_buffer *buffer, const table_blocks *blocks,
                                int threads, const listener *caller, debye_error *error) {
    return write_and_release((table_writer){file, blocks, caller, threads, .is_stack = true},
                             buffer, error);
}

static debye_status give_table(const void *context, size_t index, pool *memory, text_buffer *header,
                               debye_table *table, debye_error *error) {
    (void)index, (void)memory, (void)header, (void)error;
    *table = *(const debye_table *)context;
    return DEBYE_OK;
}

debye_status table_write(output_file *file, text_buffer *buffer, const debye_table *table,
                         int threads, const listener *caller, debye_error *error) {
    const table_blocks one = {1, give_table, table};
    return write_and_release((table_writer){file, &one, caller, threads, .is_stack = false}, buffer,
                             error);
}

/* Writes the accumulators of frames to a spool, and makes tables of them again. */
#include "output/blocks.h"

size_t blocks_bytes(const block_store *blocks) {
    const block_place *last = blocks->count ? &blocks->places[blocks->count - 1] : NULL;
    return last ? (last->offset + last->size) * sizeof(double) : 0;
}

debye_status blocks_add(block_store *blocks, frame_label label, const curve_accumulator *curves,
                        debye_error *error) {
    if (!POOL_GROW(&blocks->memory, blocks->places, blocks->count, blocks->capacity))
        return OUT_OF_MEMORY(error);
    const accumulator_range gap = blocks->left_out;
    const size_t size = curves->size ? curves->size - gap.count : 0;
    blocks->places[blocks->count] =
        (block_place){label, blocks_bytes(blocks) / sizeof(double), size, curves->columns};
    blocks->count++;
    if (size == 0)
        return DEBYE_OK;
    TRY(spool_write(&blocks->spooled, curves->value, gap.first * sizeof(double), error));
    return spool_write(&blocks->spooled, &curves->value[gap.first + gap.count],
                       (size - gap.first) * sizeof(double), error);
}

debye_status blocks_make_table(const block_store *blocks, size_t index, const calculator *calc,
                               curve_kind which, pool *memory, debye_table *table,
                               debye_error *error) {
    const block_place *place = &blocks->places[index];
    const accumulator_range gap = blocks->left_out;
    curve_accumulator curves = {.columns = place->columns};
    if (place->size) {
        curves.size = place->size + gap.count;
        curves.value = POOL_UNSET(memory, double, curves.size);
        if (!curves.value)
            return OUT_OF_MEMORY(error);
        /* One read puts the numbers after the gap in their places. */
        TRY(spool_read(&blocks->spooled, place->offset * sizeof(double), &curves.value[gap.count],
                       place->size * sizeof(double), error));
        memmove(curves.value, &curves.value[gap.count], gap.first * sizeof(double));
    }
    return accumulator_table(&curves, &calc->view, calc->species, which, memory, table, error);
}

debye_status blocks_read(block_store *blocks, size_t index, const calculator *calc,
                         curve_kind which, debye_error *error) {
    pool_release(&blocks->table_memory);
    return blocks_make_table(blocks, index, calc, which, &blocks->table_memory, &blocks->table,
                             error);
}

void blocks_release(block_store *blocks) {
    spool_close(&blocks->spooled);
    pool_release(&blocks->table_memory);
    pool_release(&blocks->memory);
}

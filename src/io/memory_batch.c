/* Copies the members of a batch, and hands them out as frames. */
#include "io/memory_batch.h"

#include "base/error.h"
#include "io/reader.h"

static debye_status copy_member(const debye_batch *from, size_t index, memory_atoms *member,
                                debye_error *error) {
    if (from->members[index].count == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "%s has no atoms", member->name);
    debye_structure atoms = from->members[index];
    atoms.cell = from->cells ? &from->cells[9 * index] : atoms.cell;
    TRY(memory_atoms_set(member, &atoms, error));
    return from->details ? memory_atoms_describe(member, &from->details[index], error) : DEBYE_OK;
}

static debye_status stack_member(const debye_batch *from, size_t index, const memory_atoms *first,
                                 double *room, memory_atoms *member, debye_error *error) {
    const size_t size = 3 * first->count;
    const double *xyz = &from->members->xyz[index * size];
    const double *cell = from->cells ? &from->cells[9 * index] : NULL;
    memory_atoms made = *first;
    memcpy(made.name, member->name, sizeof made.name);
    made.xyz = &room[(index - 1) * size];
    *member = made;
    TRY(memory_atoms_check_move(member, xyz, cell, error));
    memory_atoms_move(member, xyz, cell);
    return DEBYE_OK;
}

/* The short list goes in front, since pool_adopt walks its owner's. */
static void take_over(pool *owner, pool *other) {
    pool_adopt(other, owner);
    *owner = *other;
    *other = (pool){0};
}

static debye_status take_members(memory_batch *batch, const debye_batch *from, debye_error *error) {
    if (!from->members)
        return FAIL(error, DEBYE_BAD_INPUT, "the batch is given no members");
    const size_t stacked = from->is_stacked ? from->count - 1 : 0;
    if (from->members->count > SIZE_MAX / (3 * sizeof(double)))
        return OUT_OF_MEMORY(error);
    batch->members = POOL_ARRAY(&batch->memory, memory_atoms, from->count);
    double *room = pool_take(&batch->memory, stacked, 3 * sizeof(double) * from->members->count);
    if (!batch->members || !room)
        return OUT_OF_MEMORY(error);
    batch->kind = from->are_frames ? BATCH_OF_FRAMES : BATCH_OF_MEMBERS;
    batch->kind = from->are_frames && from->count == 1 ? BATCH_SINGLE : batch->kind;
    for (; batch->count < from->count; batch->count++) {
        const size_t index = batch->count;
        memory_atoms *member = &batch->members[index];
        if (batch->kind == BATCH_SINGLE)
            strcpy(member->name, "atoms");
        else
            (void)snprintf(member->name, sizeof member->name, "%s %zu",
                           from->are_frames ? "frame" : "member", index);
        const debye_status status =
            stacked && index > 0 ? stack_member(from, index, batch->members, room, member, error)
                                 : copy_member(from, index, member, error);
        take_over(&batch->memory, &member->memory);
        take_over(&batch->memory, &member->detail_memory);
        TRY(status);
    }
    return DEBYE_OK;
}

debye_status memory_batch_set(memory_batch *batch, const debye_batch *from, debye_error *error) {
    memory_batch_release(batch);
    const debye_status status =
        from && from->count > 0 ? take_members(batch, from, error) : DEBYE_OK;
    if (status != DEBYE_OK)
        memory_batch_release(batch);
    return status;
}

size_t memory_batch_atoms(const memory_batch *batch) {
    size_t total = 0;
    for (size_t i = 0; i < batch->count; i++)
        total += batch->members[i].count;
    return total;
}

debye_status memory_batch_repeat(const memory_batch *batch, const member_arrays *given,
                                 pool *memory, memory_batch *made, debye_error *error) {
    const size_t count = given->count / memory_batch_atoms(batch) * batch->count;
    *made = (memory_batch){count > 1 ? BATCH_OF_MEMBERS : BATCH_SINGLE, count,
                           .members = POOL_ARRAY(memory, memory_atoms, count)};
    if (!made->members)
        return OUT_OF_MEMORY(error);
    for (size_t index = 0, first = 0; index < count; first += made->members[index++].count) {
        memory_atoms *member = &made->members[index];
        *member = batch->members[index % batch->count];
        if (count > 1)
            (void)snprintf(member->name, sizeof member->name, "member %zu", index);
        member->xyz = given->xyz ? &given->xyz[3 * first] : member->xyz;
        member->occupancy = given->occupancy ? &given->occupancy[first] : member->occupancy;
        member->biso = given->biso ? &given->biso[first] : member->biso;
        TRY(memory_atoms_check(member, error));
    }
    return DEBYE_OK;
}

debye_status memory_batch_move(memory_batch *batch, size_t count, const double *xyz,
                               const double *cells, debye_error *error) {
    if (batch->count == 0)
        return FAIL(error, DEBYE_BAD_INPUT, "only atoms from memory can be moved; give them first");
    const size_t total = memory_batch_atoms(batch);
    if (count != total || !xyz)
        return FAIL(error, DEBYE_BAD_INPUT, "there are %zu atoms to move, and %zu positions", total,
                    xyz ? count : 0);
    for (size_t i = 0, first = 0; i < batch->count; first += batch->members[i++].count)
        TRY(memory_atoms_check_move(&batch->members[i], &xyz[3 * first],
                                    cells ? &cells[9 * i] : NULL, error));
    for (size_t i = 0, first = 0; i < batch->count; first += batch->members[i++].count)
        memory_atoms_move(&batch->members[i], &xyz[3 * first], cells ? &cells[9 * i] : NULL);
    return DEBYE_OK;
}

void memory_batch_release(memory_batch *batch) {
    /* Only a single structure can have been given details afterwards. */
    if (batch->count == 1)
        pool_release(&batch->members->detail_memory);
    pool_release(&batch->memory);
    *batch = (memory_batch){0};
}

static debye_status read_frame(structure_reader *reader, structure *frame, debye_error *error) {
    const memory_batch *batch = reader->options->in_memory;
    reader->ended = reader->frames == batch->count;
    if (reader->ended || reader->depth == READ_SKIM)
        return DEBYE_OK;
    /* What the neighbours have said of a name holds for one structure. */
    if (batch->kind == BATCH_OF_MEMBERS && reader->identity.open_count > 0)
        identifier_release(&reader->identity);
    return memory_atoms_read(&batch->members[reader->frames], &reader->identity, frame, error);
}

const structure_format memory_format = {.name = "memory", .read_frame = read_frame};

/* Gives the cell of a particle the atoms of its shell and of its core. */
#include "structure/particle_shell.h"

#include "base/error.h"
#include "structure/alternatives.h"
#include "structure/particle_builder.h"
#include "structure/particle_moves.h"

typedef struct {
    structure *cell;
    size_t sites;
    uint32_t copies_per_role;     /* so that alternatives are those of one role */
    const atom_species **becomes; /* [species]: in the shell, or NULL */
    size_t *copy[ROLE_CORE + 1];  /* [site]: the atom that has that role, or SIZE_MAX */
    pool memory;
} layering;

/* A plain element stands for its ions and isotopes too. */
static bool label_fits(const atom_species *label, const atom_species *species) {
    return strcmp(label->name, species->name) == 0 ||
           (label->kind.z && kind_is_same(label->kind, (atom_kind){.z = species->kind.z}));
}

static debye_status find_replacement(layering *self, const char *const pair[2],
                                     debye_error *error) {
    atom_species *named = POOL_ARRAY(&self->memory, atom_species, 2);
    if (!named)
        return OUT_OF_MEMORY(error);
    for (int side = 0; side < 2; side++)
        TRY(species_of_label(span_of(pair[side]), &named[side], error));
    bool is_used = false;
    for (int i = 0; i < self->cell->species_count; i++) {
        const atom_species *species = &self->cell->species[i];
        if (!label_fits(named, species))
            continue;
        if (self->becomes[i])
            return FAIL(error, DEBYE_BAD_INPUT, "%s is replaced twice; keep one", species->name);
        self->becomes[i] = &named[1];
        is_used = true;
    }
    return is_used ? DEBYE_OK
                   : FAIL(error, DEBYE_BAD_INPUT,
                          "the crystal has no %s; name the core's atom first, such as %s", pair[0],
                          self->cell->species->name);
}

static debye_status add_copy(layering *self, size_t site, shell_role role, shell_atom *atoms,
                             debye_error *error) {
    structure *cell = self->cell;
    const size_t atom = self->copy[role][site] = cell->count;
    double position[3];
    memcpy(position, &cell->xyz[3 * site], sizeof position);
    TRY(structure_add_copy(cell, cell, site, position, error));
    if (cell->has_detail)
        cell->detail[atom].copy += self->copies_per_role * (role - ROLE_SHELL);
    atoms[atom] = (shell_atom){role, site};
    return DEBYE_OK;
}

static debye_status add_layers(layering *self, const shell_recipe *recipe, shell_atom *atoms,
                               debye_error *error) {
    structure *cell = self->cell;
    for (size_t site = 0; site < self->sites; site++) {
        /* Alternatives must all have the same roles. */
        const bool shares = cell->has_detail && cell->detail[site].conformer && recipe->pair_count;
        const bool differs = recipe->is_hollow || recipe->has_own_b || shares ||
                             self->becomes[cell->species_of[site]];
        atoms[site] = (shell_atom){differs ? ROLE_SHELL : ROLE_PLAIN, site};
        self->copy[ROLE_SHELL][site] = differs ? site : SIZE_MAX;
        self->copy[ROLE_HOLE][site] = self->copy[ROLE_CORE][site] = SIZE_MAX;
        if (differs && !recipe->is_hollow)
            TRY(add_copy(self, site, ROLE_CORE, atoms, error));
    }
    for (size_t site = 0; site < self->sites; site++) {
        const atom_species *other = self->becomes[cell->species_of[site]];
        if (other)
            TRY(structure_change_species(cell, site, other, error));
        if (atoms[site].role == ROLE_SHELL)
            TRY(add_copy(self, site, ROLE_HOLE, atoms, error));
    }
    structure_join_species(cell);
    return DEBYE_OK;
}

/* Writes the pairs of unlike roles of two sites, or of one, and gives the place after them. */
static size_t *exclude(const layering *self, size_t first, size_t second, size_t *pairs) {
    for (shell_role a = ROLE_SHELL; a <= ROLE_CORE; a++) {
        for (shell_role b = first == second ? a + 1 : ROLE_SHELL; b <= ROLE_CORE; b++) {
            if (a == b || self->copy[a][first] == SIZE_MAX || self->copy[b][second] == SIZE_MAX)
                continue;
            *pairs++ = self->copy[a][first];
            *pairs++ = self->copy[b][second];
        }
    }
    return pairs;
}

static debye_status layer_cell(layering *self, const shell_recipe *recipe, particle *made,
                               debye_error *error) {
    const size_t sites = self->sites, *alternatives = NULL;
    size_t count = 0;
    TRY(alternatives_list(self->cell, &self->memory, &alternatives, &count, error));
    shell_atom *atoms = POOL_ARRAY(&made->memory, shell_atom, 3 * sites);
    size_t *excluded = POOL_ARRAY(&made->memory, size_t, 6 * sites + 12 * count);
    size_t *copies = POOL_ARRAY(&self->memory, size_t, 3 * sites);
    self->becomes =
        POOL_ARRAY(&self->memory, const atom_species *, (size_t)self->cell->species_count);
    if (!atoms || !excluded || !copies || !self->becomes)
        return OUT_OF_MEMORY(error);
    for (shell_role role = ROLE_SHELL; role <= ROLE_CORE; role++)
        self->copy[role] = &copies[(role - ROLE_SHELL) * sites];
    for (size_t n = 0; n < recipe->pair_count; n++)
        TRY(find_replacement(self, &recipe->replaced[2 * n], error));
    TRY(add_layers(self, recipe, atoms, error));
    size_t *end = excluded;
    for (size_t site = 0; site < sites; site++)
        end = exclude(self, site, site, end);
    for (size_t n = 0; n < count; n++)
        end = exclude(self, alternatives[2 * n], alternatives[2 * n + 1], end);
    particle_shell *shell = &made->shell;
    shell->atom = atoms;
    shell->is_layered = self->cell->count > sites;
    shell->excluded = excluded;
    shell->excluded_count = shell->is_listed ? 0 : (size_t)(end - excluded) / 2;
    /* A list pairs the alternatives by their order, which they keep only if they go together. */
    for (size_t n = 0; shell->is_listed && n < 2 * count; n += 2)
        for (size_t k = 0; k < 3; k++)
            if (self->cell->xyz[3 * alternatives[n] + k] !=
                self->cell->xyz[3 * alternatives[n + 1] + k])
                return FAIL(error, DEBYE_BAD_INPUT,
                            "a relaxation or a shell's expansion cannot move split sites; give "
                            "each split site a single position");
    return DEBYE_OK;
}

debye_status particle_add_shell(particle *self, const shell_recipe *recipe, surface_form form,
                                debye_error *error) {
    self->shell = (particle_shell){.form = form,
                                   .site_count = self->cell.count,
                                   .is_listed = recipe->moves || self->builder,
                                   .own_builder = self->builder};
    layering work = {&self->cell, .sites = self->cell.count,
                     .copies_per_role = alternatives_copy_stride(&self->cell)};
    const debye_status status = layer_cell(&work, recipe, self, error);
    pool_release(&work.memory);
    if (self->shell.is_listed)
        self->builder = shell_builder(self);
    return status;
}

particle particle_without_shell(const particle *self) {
    particle plain = *self;
    if (!self->shell.atom)
        return plain;
    plain.cell.count = self->shell.site_count;
    plain.builder = self->shell.own_builder;
    plain.shell = (particle_shell){0};
    return plain;
}

debye_status particle_cut_atoms(const particle *self, double diameter, pool *memory, cell_runs *cut,
                                debye_error *error) {
    TRY(particle_cut(self, diameter, memory, cut, error));
    for (size_t atom = 0; atom < self->cell.count; atom++) {
        if (shell_sign(&self->shell, atom) > 0)
            continue;
        cell_run *whole = (cell_run *)cell_runs_of(cut, self->shell.atom[atom].site);
        cell_run *hole = (cell_run *)cell_runs_of(cut, atom);
        for (size_t row = 0; row < cell_runs_rows(cut); row++) {
            const cell_run core = hole[row];
            if (core.first == core.end)
                continue;
            hole[row] = (cell_run){core.end, whole[row].end};
            whole[row].end = core.first;
        }
    }
    return DEBYE_OK;
}

double particle_net_count(const particle *self, const cell_runs *cut) {
    double count = 0;
    for (size_t atom = 0; atom < self->cell.count; atom++)
        count += shell_sign(&self->shell, atom) * cell_runs_count(cut, atom);
    return count;
}

/* The hydrogens that a solute is given. */
#include "structure/residues.h"
#include "support.h"

/* The hydrogens of a residue inside a chain. An atom is followed by its bonds where they matter. */
static int hydrogens_of(const char *name, const char *atoms) {
    const residue_rule *residue = residue_find(name);
    assert_non_null(residue);
    int sum = 0;
    for (span rest = span_of(atoms); !span_is_empty(rest);) {
        span bonds = span_word(&rest);
        const char *atom = text_copy(scratch_memory(), span_cut(&bonds, '/'));
        sum += residue_hydrogens(residue, atom,
                                 (atom_setting){span_is_empty(bonds) ? 2 : *bonds.at - '0', false});
    }
    return sum;
}

#define MAIN "N CA C O "
#define PURINE "P OP1 OP2 O5' C5' C4' O4' C3' O3' C1' N9 C8 N7 C5 C6 N1 C2 N3 C4 "
#define PYRIMIDINE "P OP1 OP2 O5* C5* C4* O4* C3* O3* C1* N1 C2 O2 N3 C4 C5 C6 "

/* By the formula of each free molecule, less a water, and with its charge at pH 7. */
TEST(each_residue_has_the_hydrogens_of_its_formula) {
    static const struct {
        const char *name, *atoms;
        int hydrogens;
    } cases[] = {
        {"GLY", MAIN, 5 - 2},
        {"ALA", MAIN "CB", 7 - 2},
        {"SER", MAIN "CB OG/1", 7 - 2},
        {"CYS", MAIN "CB SG/1", 7 - 2},
        {"CYS", MAIN "CB SG/2", 7 - 2 - 1},
        {"PRO", MAIN "CB CG CD", 9 - 2},
        {"THR", MAIN "CB OG1/1 CG2", 9 - 2},
        {"VAL", MAIN "CB CG1 CG2", 11 - 2},
        {"LEU", MAIN "CB CG CD1 CD2", 13 - 2},
        {"ILE", MAIN "CB CG1 CG2 CD1", 13 - 2},
        {"MET", MAIN "CB CG SD CE", 11 - 2},
        {"MSE", MAIN "CB CG SE CE", 11 - 2},
        {"ASN", MAIN "CB CG OD1 ND2/1", 8 - 2},
        {"ASN", MAIN "CB CG OD1 ND2/2", 8 - 2 - 1},
        {"GLN", MAIN "CB CG CD OE1 NE2", 10 - 2},
        {"ASP", MAIN "CB CG OD1 OD2", 7 - 2 - 1},
        {"GLU", MAIN "CB CG CD OE1 OE2", 9 - 2 - 1},
        {"LYS", MAIN "CB CG CD CE NZ", 14 - 2 + 1},
        {"ARG", MAIN "CB CG CD NE CZ NH1 NH2", 14 - 2 + 1},
        {"HIS", MAIN "CB CG ND1 CD2 CE1 NE2", 9 - 2},
        {"NHIP", MAIN "CB CG ND1 CD2 CE1 NE2", 9 - 2 + 1},
        {"PHE", MAIN "CB CG CD1 CD2 CE1 CE2 CZ", 11 - 2},
        {"TYR", MAIN "CB CG CD1 CD2 CE1 CE2 CZ OH", 11 - 2},
        {"trp", MAIN "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2", 12 - 2},
        {"A", PURINE "N6 C2'/3 O2'", 14 - 2 - 1},
        {"DA5", PURINE "N6 C2'/2", 14 - 2 - 1},
        {"G", PURINE "O6 N2 C2'/3 O2'", 14 - 2 - 1},
        {"DC", PYRIMIDINE "N4 C2*/2", 14 - 2 - 1},
        {"U", PYRIMIDINE "O4 C2*/3 O2*", 13 - 2 - 1},
        {"DT", PYRIMIDINE "O4 C7 C2*/2", 15 - 2 - 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(hydrogens_of(cases[i].name, cases[i].atoms), cases[i].hydrogens);
    assert_null(residue_find("HEM"));
    assert_null(residue_find(""));
}

TEST(a_chain_starts_with_a_charged_amino_group_unless_that_is_bonded) {
    assert_int_equal(residue_hydrogens(residue_find("ALA"), "N", (atom_setting){1, true}), 3);
    assert_int_equal(residue_hydrogens(residue_find("ALA"), "N", (atom_setting){2, true}), 1);
    assert_int_equal(residue_hydrogens(residue_find("PRO"), "N", (atom_setting){2, true}), 2);
    assert_int_equal(residue_hydrogens(residue_find("PRO"), "N", (atom_setting){3, true}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_residue_has_the_hydrogens_of_its_formula),
        CASE(a_chain_starts_with_a_charged_amino_group_unless_that_is_bonded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

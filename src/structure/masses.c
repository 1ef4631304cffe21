/* Matches masses with elements, isotopes and united atoms, allowing for the ways in which force
   fields round them and move mass from one atom to another. */
#include "structure/masses.h"

#include <math.h>

#include "structure/elements.h"

enum { HYDROGEN = 1 };

/* The isotopes that are used as labels in neutron scattering. */
static const struct {
    int z, number;
    double mass;
} isotopes[] = {{1, 2, 2.0141},   {1, 3, 3.0160},   {3, 6, 6.0151},   {3, 7, 7.0160},
                {5, 10, 10.0129}, {5, 11, 11.0093}, {6, 13, 13.0034}, {7, 15, 15.0001},
                {8, 17, 16.9991}, {8, 18, 17.9992}};

/* Half of the last decimal place that the mass has. */
static double rounding_of(double mass) {
    double unit = 1;
    while (unit > 1e-4 && fabs(mass / unit - rint(mass / unit)) > 1e-6)
        unit /= 10;
    return unit / 2;
}

double mass_of_hydrogens(atom_kind kind) {
    return kind.hydrogens * (kind.deuterated ? isotopes[0].mass : element_weight(HYDROGEN));
}

static double weight_of(atom_kind kind) {
    return element_weight(kind.z) + mass_of_hydrogens(kind);
}

/* Only a mass of two decimals or more shows an isotope, but any 2 is deuterium. */
static int isotope_of(int z, double mass) {
    const double rounding = rounding_of(mass);
    for (size_t i = 0; i < sizeof isotopes / sizeof *isotopes; i++)
        if (isotopes[i].z == z &&
            fabs(mass - isotopes[i].mass) <= 6e-4 + (rounding < 0.01 || i == 0 ? rounding : 0))
            return isotopes[i].number;
    return 0;
}

/* CH2, at 14.027, is written 14.02 and 14.03 too. Nitrogen, at 14.007, is never either. */
static atom_kind united_of(int z, double mass) {
    static const double allowed = 0.011;
    static const int most_hydrogens[] = {[6] = 4, [7] = 3, [8] = 2, [16] = 1};
    const int most = (size_t)z < sizeof most_hydrogens / sizeof(int) ? most_hydrogens[z] : 0;
    for (int i = 0; i < 2 * most && rounding_of(mass) < allowed; i++) {
        const atom_kind kind = {.z = z, .hydrogens = 1 + i % most, .deuterated = i >= most};
        if (fabs(mass - weight_of(kind)) <= (kind.deuterated ? allowed / 4 : allowed))
            return kind;
    }
    return (atom_kind){0};
}

atom_kind kind_with_mass(atom_kind element, double mass) {
    if (element.mass || element.hydrogens || isnan(mass))
        return element;
    element.mass = isotope_of(element.z, mass);
    const atom_kind united = element.mass ? (atom_kind){0} : united_of(element.z, mass);
    return united.z ? united : element;
}

atom_kind kind_of_mass(double mass) {
    for (int z = 1; z <= ELEMENT_COUNT; z++) {
        const atom_kind kind = kind_with_mass((atom_kind){.z = z}, mass);
        if (kind.hydrogens && !kind.deuterated)
            return kind;
        /* A whole number could as well be a rounded united atom, or a bead. */
        if (kind.mass == 2 || (kind.mass && mass != rint(mass)))
            return kind;
    }
    const double rounding = rounding_of(mass);
    atom_kind found = {0};
    for (int z = 1; z <= ELEMENT_COUNT; z++) {
        /* Older tables differ by up to a thousandth. */
        const double weight = element_weight(z);
        if (weight == 0 || fabs(mass - weight) > rounding + 1e-3 * weight)
            continue;
        if (found.z)
            return (atom_kind){0};
        found.z = z;
    }
    return found;
}

static bool weighs_about(atom_kind kind, double mass) {
    /* An element with no stable isotope has no standard weight. */
    return kind.z && (weight_of(kind) > 0 ? fabs(mass - weight_of(kind)) < 0.6
                                          : mass > 2.2 * kind.z && mass < 2.7 * kind.z);
}

/* For a longer time step, an atom gives multiples of a hydrogen's mass to its hydrogens. It gives
   0.4 to its Drude particle. What is left can be near the mass of a lighter element. */
static bool has_shared_its_mass(int z, double mass) {
    const double hydrogen = element_weight(HYDROGEN), given = element_weight(z) - mass;
    if (z == HYDROGEN)
        return mass < 5;
    return given > 0 && given < 9.2 &&
           (fabs(remainder(given, hydrogen)) < 0.006 || !kind_of_mass(mass).z);
}

atom_kind kind_of_name_and_mass(const name_readings *name, double mass) {
    if (weighs_about(name->united, mass))
        return name->united;
    const atom_kind readings[] = {name->symbol, name->initial};
    for (size_t i = 0; i < 2; i++) {
        const atom_kind kind = kind_with_mass(readings[i], mass);
        if (kind.z && (weighs_about(kind, mass) || kind.mass))
            return kind;
    }
    return name->initial.z && has_shared_its_mass(name->initial.z, mass) ? name->initial
                                                                         : kind_of_mass(mass);
}

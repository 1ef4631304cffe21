/* Twin planes at given layers, against stacks that are built atom by atom. */
#include "stacks.h"

#define SPHERE "particle.shape=sphere particle.diameter=15.2 "

static const stack_shape sphere = {.width = {15.2, 15.2, 15.2}};

TEST(twins_mirror_the_layers_of_any_shape_by_any_method) {
    const stack_shape box = {{9.1, 13.3, 17.7}, .is_box = true};
    double wanted[2][STACK_POINTS] = {0};
    add_stack(&sphere, "ABCABAC", -3, 1, wanted[0]);
    assert_pattern(layered_crystal(3, false), SPHERE "particle.twins=[1]", wanted[0], 1e-9);
    add_stack(&box, "CBCACBC", -3, 1, wanted[1]);
    const char *const methods[] = {"lattice", "direct"};
    for (size_t n = 0; n < COUNT_OF(methods); n++)
        assert_pattern(layered_crystal(3, false),
                       replaced("particle.shape=box particle.size=[9.1,13.3,17.7] "
                                "particle.twins=[2,-2,0] compute.method=?",
                                "?", methods[n]),
                       wanted[1], 1e-9);
}

TEST(a_double_layer_keeps_its_polarity) {
    const stack_shape shape = {{15.2, 15.2, 15.2}, .is_double = true};
    double wanted[STACK_POINTS] = {0};
    add_stack(&shape, "BCACABAC", -4, 1, wanted);
    assert_pattern(layered_crystal(3, true), SPHERE DOUBLE_FACTORS "particle.twins=[-1,-2,1]",
                   wanted, 1e-9);
}

TEST(the_layers_are_found_in_any_cell) {
    /* The cube, a skewed primitive cell, and two cubes with the digits that files have. */
    const char *const cells[] = {
        "x\n4.242640687119285\n1 0 0\n0 1 0\n0 0 1\nZn\n4\nDirect\n0 0 0\n0 .5 .5\n.5 0 .5\n.5 .5 "
        "0\n",
        "x\n2.1213203435596424\n0 1 1\n1 3 4\n-1 -1 0\nZn\n1\nDirect\n0 0 0\n",
        "8\nLattice=\"8.485281 0 0 0 4.242641 0 0 0 4.242641\"\nZn 0 0 0\nZn 0 2.1213 2.1213\n"
        "Zn 2.1213 0 2.1213\nZn 2.1213 2.1213 0\nZn 4.2426 0 0\nZn 4.2426 2.1213 2.1213\n"
        "Zn 6.3640 0 2.1213\nZn 6.3640 2.1213 0\n"};
    double wanted[STACK_POINTS] = {0};
    add_stack(&sphere, "CBCABAC", -3, 1, wanted);
    for (size_t n = 0; n < COUNT_OF(cells); n++)
        assert_pattern(cells[n], SPHERE "particle.twins=[1,-2]", wanted, n < 2 ? 1e-9 : 1e-5);
}

TEST(layer_0_holds_the_centre_and_a_strained_cell_keeps_the_atoms) {
    double wanted[STACK_POINTS] = {0};
    add_stack(&sphere, "ABCABAC", -3, 1, wanted);
    assert_pattern(layered_crystal(3, false),
                   SPHERE "particle.twins=[1] particle.centre=[0.66666666666666667,"
                          "0.66666666666666667,-0.33333333333333333]",
                   wanted, 1e-9);
    use_settings("cell.c=9");
    assert_near(run_column(1)[0], wanted[0], 1e-6);
}

TEST(sizes_share_their_twin_planes) {
    const double width = sqrt(log1p(0.01)), median = log(9) - width * width / 2;
    double wanted[STACK_POINTS] = {0};
    for (int n = -160; n <= 160; n++) {
        const double z = n / 40.0, size = exp(median + z * width);
        add_stack(&(stack_shape){.width = {size, size, size}}, "ABCACBA", -3,
                  exp(-z * z / 2) / sqrt(2 * M_PI) / 40, wanted);
    }
    assert_pattern(layered_crystal(3, false),
                   "particle.shape=sphere particle.sizes.mean=9 particle.sizes.sd=0.9 "
                   "particle.twins=[0]",
                   wanted, 5e-3);
}

TEST(twins_that_cannot_be_are_refused) {
    const char *fcc = layered_crystal(3, false);
    const char *const cases[][3] = {
        {"x\n3\n1 0 0\n0 1 0\n0 0 1\nFe\n2\nDirect\n0 0 0\n.5 .5 .5\n", SPHERE "particle.twins=[0]",
         "particle.twins: the crystal is not close-packed"},
        {"x\n2.8\n0 1 1\n1 0 1\n1 1 0\nNa Cl\n1 1\nDirect\n0 0 0\n.5 .5 .5\n",
         SPHERE "particle.twins=[0]", "not close-packed"},
        {"x\n4\n1 0 0\n0 1 0\n0 0 1\nAu Cu\n1 3\nDirect\n0 0 0\n0 .5 .5\n.5 0 .5\n.5 .5 0\n",
         SPHERE "particle.twins=[0]", "not close-packed"},
        {"x\n4\n1 0 0\n0 1 0\n0 0 1.01\nAu\n4\nDirect\n0 0 0\n0 .5 .5\n.5 0 .5\n.5 .5 0\n",
         SPHERE "particle.twins=[0]", "not close-packed"},
        {layered_crystal(2, false), SPHERE "particle.twins=[0]", "already a mirror plane"},
        {fcc, SPHERE "particle.twins=[0.5]", "whole numbers"},
        {fcc, SPHERE "particle.twins=[2,1,2]", "layer 2 twice"},
        {fcc, "particle.twins=[1]", "particle.shape is not"}};
    assert_all_refused(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(twins_mirror_the_layers_of_any_shape_by_any_method),
        CASE(a_double_layer_keeps_its_polarity),
        CASE(the_layers_are_found_in_any_cell),
        CASE(layer_0_holds_the_centre_and_a_strained_cell_keeps_the_atoms),
        CASE(sizes_share_their_twin_planes),
        CASE(twins_that_cannot_be_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Numbers are read to the nearest double. The C library's strtod is the reference. */
#include <stdlib.h>

#include "base/convert.h"
#include "base/number.h"
#include "support.h"

static void assert_as_strtod(const char *text) {
    double found = 0;
    const double wanted = strtod(text, NULL);
    if (!number_parse(span_of(text), &found) || found != wanted ||
        !signbit(found) != !signbit(wanted))
        fail_msg("%s: %a, wanted %a", text, found, wanted);
}

TEST(edge_cases_are_correctly_rounded) {
    for (span rest = span_of(
             "0 -0 -0.0 +1 1. .5 -.5e1 0e999999 1e22 1e23 9007199254740992 9007199254740993 "
             "9007199254740993.0 9007199254740995.0 9007199254740993.001 4503599627370496.5 "
             "4503599627370497.5 9999999999999999999 18446744073709551616 0.1 1e-27 1e-28 "
             "9999999999999999999e-27 0.000000000000000000000000000000000012 4.9e-324 1e-999 "
             "2.2250738585072011e-308 1.7976931348623157e308 000000000000000000000000001.5 "
             "1.00000000000000011102230246251565404236316680908203125 "
             "1.00000000000000011102230246251565404236316680908203126");
         !span_is_empty(rest);)
        assert_as_strtod(text_copy(scratch_memory(), span_word(&rest)));
}

TEST(random_digits_are_correctly_rounded) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 300000; trial++) {
        char text[64];
        const int digits = 1 + (int)(next_random(&seed) % 22);
        const int point = (int)(next_random(&seed) % (uint64_t)(digits + 1));
        for (int i = 0; i <= digits; i++)
            text[i] = (char)(i == point ? '.' : '0' + next_random(&seed) % 10);
        (void)snprintf(text + digits + 1, 16, "e%d", (int)(next_random(&seed) % 50) - 30);
        assert_as_strtod(text);
        text[digits + 1] = '\0';
        assert_as_strtod(text);
    }
}

TEST(numbers_next_to_halfway_are_correctly_rounded) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 100000; trial++) {
        char text[64];
        const double below = ldexp((double)(next_random(&seed) >> 11), trial % 60 - 62);
        const long double halfway = ((long double)below + nextafter(below, INFINITY)) / 2;
        (void)snprintf(text, sizeof text, "%.18Le", halfway);
        assert_as_strtod(text);
    }
}

static void assert_as_printf(double value) {
    char wanted[32], found[LONGEST_PRINTED_NUMBER + 1];
    (void)snprintf(wanted, sizeof wanted, "%.11e", value);
    *convert_from_real(value, 'e', 11, found) = '\0';
    assert_string_equal(found, wanted);
}

TEST(the_numbers_of_tables_are_printed_as_printf_does) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 40000; trial++) {
        const double power = pow(10, trial % 50 - 25),
                     random = (double)(next_random(&seed) >> 11) * 0x1p-53;
        const double digits = floor(1e11 + 9e11 * random);
        assert_as_printf((2 * random - 1) * power);
        /* Next to halfway, and next to a power of ten. */
        assert_as_printf((digits + 0.5 + (trial % 31 - 15) * 1e-4) * power);
        assert_as_printf((1e12 + (trial % 41 - 20) * (trial % 3 ? 0.05 : 1e-4)) * power);
    }
    static const double special[] = {0, -0.0, 1, 0.5, 1e-10, 1e32, 1e300, 5e-324, INFINITY, NAN};
    for (size_t n = 0; n < COUNT_OF(special); n++)
        assert_as_printf(special[n]);
}

TEST(fortran_exponents_are_read) {
    double found = 0;
    assert_true(number_parse(span_of("-1.25D+02"), &found) && found == -125);
    assert_true(number_parse(span_of("1d-300"), &found) && found == 1e-300);
}

TEST(what_is_no_finite_number_is_refused) {
    static const char *const cases[] = {
        "",     ".",     "-",     "e5",  "1e",   "1e+",        "nan",        "-inf",
        "0x10", "1e999", "1,5",   "1 2", "--1",  "1.2.3",      "1.5-3",      "+-1",
        "1d",   "1d999", "1e5.0", "1f",  "****", "0.1234567:", "0.123456/8", "12345.67\xFA"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double found = 0;
        assert_false(number_parse(span_of(cases[i]), &found));
    }
}

TEST(a_number_is_printed_with_the_digits_that_read_it_back) {
    text_buffer text = {0};
    static const double numbers[] = {1e6, 0.1, 0.1 + 0.2, -0.0, 1e-5, -2.2250738585072014e-308,
                                     NAN};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        text_add_number(&text, numbers[i]);
        text_add(&text, " ");
    }
    assert_string_equal(text_string(&text),
                        "1000000 0.1 0.30000000000000004 -0 1e-05 -2.2250738585072014e-308 null ");
    text_release(&text);
}

TEST(a_count_never_wraps) {
    size_t count = 0;
    assert_true(number_parse_count(span_of("4294967297"), &count) && count == 4294967297U);
    assert_true(number_parse_count(span_of("18446744073709551617"), &count) && count == SIZE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(edge_cases_are_correctly_rounded),
        CASE(random_digits_are_correctly_rounded),
        CASE(numbers_next_to_halfway_are_correctly_rounded),
        CASE(the_numbers_of_tables_are_printed_as_printf_does),
        CASE(fortran_exponents_are_read),
        CASE(what_is_no_finite_number_is_refused),
        CASE(a_number_is_printed_with_the_digits_that_read_it_back),
        CASE(a_count_never_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

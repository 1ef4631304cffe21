/* Runs one group of tests over every engine of one device, with every set of vector instructions.
 */
#ifndef DEBYE_TESTS_HARNESS_H
#define DEBYE_TESTS_HARNESS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "systems.h"

/* What CTest takes for a skipped test. */
enum { SKIPPED = 77 };

/* The engine under test, at the default tolerance. */
sum_options engine_options(void);

/* Whether it is this method. */
bool engine_is(const char *method);

/* Skips the test unless the engine has these features. */
void require_features(unsigned features);

/* Runs the engine, which must succeed. Release the result's memory. */
sum_result must_run(const model_system *system, const sum_options *options);

/* Runs the engine, and requires the error to be within both the tolerance and its own estimate.
   Returns the error. */
double expect_pattern(const model_system *system, const double *truth, double tolerance);

#define expect_near(found, wanted, allowed)                                                        \
    do {                                                                                           \
        if (!(fabs((found) - (wanted)) <= (allowed)))                                              \
            fail_msg("%.17g is not within %g of %.17g", (double)(found), (double)(allowed),        \
                     (double)(wanted));                                                            \
    } while (0)

/* The main function of a test program whose argument is "cpu" or "gpu". */
int run_over_engines(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* Says so when there is none. */
bool have_gpu(void);

#endif

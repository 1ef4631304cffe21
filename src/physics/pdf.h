/* From S(q) to the pair distribution function G(r). */
#ifndef DEBYE_PHYSICS_PDF_H
#define DEBYE_PHYSICS_PDF_H

#include "sum/sum.h"

/* A rule for integrals over q. */
typedef struct {
    double least, most;
    size_t count;
    const double *q, *weight;
} pdf_rule;

/* How many nodes integrate sin(q r) from `least` to `most`, to 1e-10, for any r up to `length`. */
double pdf_rule_size(double least, double most, double length);

/* Makes the rule of that size. */
debye_status pdf_rule_make(double least, double most, size_t count, pool *memory, pdf_rule *rule,
                           debye_error *error);

typedef struct {
    size_t count;
    const double *r;
    double qdamp;
    bool lorch;
} pdf_axis;

/* Writes G[row][r] from (S - 1)[row][node], which it overwrites. A row with a nan gives all nan. */
debye_status pdf_transform(const pdf_rule *rule, size_t rows, double *excess, const pdf_axis *axis,
                           const sum_options *options, double *pdf, debye_error *error);

#endif

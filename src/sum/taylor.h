/* Taylor's series of sin(x) / x and cos(x) in s = x^2, for scalars and vectors alike. Up to
   |x| = pi / 2 they leave less than 2e-17. */
#ifndef DEBYE_SUM_TAYLOR_H
#define DEBYE_SUM_TAYLOR_H

#define HORNER_5(s, a, b, c, d, e)                                                                 \
    ((s) * ((a) + (s) * ((b) + (s) * ((c) + (s) * ((d) + (s) * (e))))))
#define HORNER_10(s, a, b, c, d, e, f, g, h, i, j)                                                 \
    (1 + HORNER_5(s, a, b, c, d, (e) + HORNER_5(s, f, g, h, i, j)))

#define SINE_SERIES(s)                                                                             \
    HORNER_10(s, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0,                  \
              1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0,                       \
              -1 / 121645100408832000.0, 1 / 51090942171709440000.0)
#define COSINE_SERIES(s)                                                                           \
    HORNER_10(s, -1 / 2.0, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0, 1 / 479001600.0,     \
              -1 / 87178291200.0, 1 / 20922789888000.0, -1 / 6402373705728000.0,                   \
              1 / 2432902008176640000.0)

#endif

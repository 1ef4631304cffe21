/* Wide fixed point. What a work unit gives is rounded to it and then added exactly, so a total
   does not depend on the order of the units or on who ran them. */
#ifndef DEBYE_SUM_TALLY_H
#define DEBYE_SUM_TALLY_H

#include "sum/portable.h"

/* 62 bits after the point; before it, room for the pairs of 4e9 points. */
__extension__ typedef __int128 wide;

EVERYWHERE wide wide_from(double value) {
    const int64_t whole = (int64_t)value;
    const int64_t fraction = (int64_t)((value - (double)whole) * 0x1p62);
    return (wide)whole * ((wide)1 << 62) + fraction;
}

EVERYWHERE double wide_value(wide value) {
    /* The signs of sums are as good as random, so a branch on them would be slow. */
    const wide sign = value >> 127, size = (value ^ sign) - sign;
    const double sum =
        (double)(uint64_t)(size >> 62) + (double)(int64_t)(size & (((wide)1 << 62) - 1)) * 0x1p-62;
    return (double)((int)sign | 1) * sum;
}

/* All that an engine has added up so far: its whole state between two work units. */
typedef struct {
    size_t count;
    wide *word;
} tally;

#endif

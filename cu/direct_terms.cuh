/* What a thread of the direct kernel does with one distance: its terms at a chunk of the axis.

   Phases are in half turns. A distance comes as `excess`, what it has beyond the one that its block
   was set up for, so a phase is a start, reduced in double, plus a rate times the excess. */
#ifndef DEBYE_CU_DIRECT_TERMS_CUH
#define DEBYE_CU_DIRECT_TERMS_CUH

#include "device.cuh"
#include "sum/taylor.h"

template <typename Real>
struct phase {
    Real start, rate;

    __device__ phase() {
    }

    /* `unit` is the length of 1 in the block's coordinates, and `base` is in those coordinates. */
    __device__ phase(double q, double unit, double base) {
        const double per_length = q * unit / M_PI;
        start = static_cast<Real>(fma(per_length, base, -2 * rint(per_length * base / 2)));
        rate = static_cast<Real>(per_length);
    }

    __device__ Real at(Real excess) const {
        return fma(rate, excess, start);
    }
};

template <typename Real>
struct rotation {
    Real sine, cosine;

    __device__ rotation operator+(const rotation &b) const {
        return {fma(sine, b.cosine, cosine * b.sine), fma(cosine, b.cosine, -sine * b.sine)};
    }

    __device__ rotation operator-(const rotation &b) const {
        return {fma(sine, b.cosine, -cosine * b.sine), fma(cosine, b.cosine, sine * b.sine)};
    }
};

/* Minimax polynomials on [-1/2, 1/2] with float coefficients, within 2e-8. The hardware's sine is
   ten times worse, and has no relative accuracy near zero, where coincident atoms need it. */
__device__ __forceinline__ rotation<float> rotation_by(float half_turns) {
    const float rounded = half_turns + ROUND_FLOAT;
    const float x = half_turns - (rounded - ROUND_FLOAT);
    const float s = x * x;
    const float sine =
        x * (3.1415925F +
             s * (-5.1677022F + s * (2.54995775F + s * (-0.597625375F + s * 0.0764338076F))));
    const float cosine =
        1 + s * (-4.93480206F +
                 s * (4.05870533F + s * (-1.33516157F + s * (0.234683767F + s * -0.0239638742F))));
    const unsigned odd = __float_as_uint(rounded) << 31;
    return {__uint_as_float(__float_as_uint(sine) ^ odd),
            __uint_as_float(__float_as_uint(cosine) ^ odd)};
}

__device__ __forceinline__ rotation<double> rotation_by(double half_turns) {
    const double rounded = half_turns + ROUND_DOUBLE;
    const double angle = M_PI * (half_turns - (rounded - ROUND_DOUBLE));
    const double square = angle * angle;
    const double sine = angle * SINE_SERIES(square);
    const double cosine = COSINE_SERIES(square);
    const int odd = static_cast<int>(static_cast<unsigned>(__double2loint(rounded)) << 31);
    return {__hiloint2double(__double2hiint(sine) ^ odd, __double2loint(sine)),
            __hiloint2double(__double2hiint(cosine) ^ odd, __double2loint(cosine))};
}

/* The part of the axis that one block does. */
struct chunk {
    const double *q; /* on the device; only an uneven axis has it */
    double first, step;
    int count;
};

/* On an even axis each q is a centre plus or minus a whole number of steps, and

       sin((c +- o) r) = sin(c r) cos(o r) +- cos(c r) sin(o r).

   Summing the two products apart costs one multiply-add a term, half of what a three-term
   recurrence does, and no value is more than Side rotations from one computed afresh. */
template <typename RealType, int Centres, int Side>
struct even_terms {
    using Real = RealType;
    static constexpr int GROUP = 2 * Side + 1;
    static constexpr int SIZE = Centres * GROUP;
    static constexpr int MIDDLE = Centres / 2;
    struct shared {};

    phase<Real> middle, stride, step;
    /* Of each centre: at the centre; then the two products for each offset. */
    Real sums[SIZE];

    __device__ void set_up(shared &, const chunk &axis, double unit, double base) {
        middle = phase<Real>(axis.first + (MIDDLE * GROUP + Side) * axis.step, unit, base);
        stride = phase<Real>(GROUP * axis.step, unit, base);
        step = phase<Real>(axis.step, unit, base);
    }

    __device__ __forceinline__ void add_centre(int c, const rotation<Real> &centre,
                                               const rotation<Real> *offsets) {
        Real *group = &sums[c * GROUP];
        group[0] += centre.sine;
        UNROLL
        for (int o = 0; o < Side; o++) {
            group[2 * o + 1] = fma(centre.sine, offsets[o].cosine, group[2 * o + 1]);
            group[2 * o + 2] = fma(centre.cosine, offsets[o].sine, group[2 * o + 2]);
        }
    }

    template <bool Near>
    __device__ __forceinline__ void add(const shared &, Real excess, Real amplitude) {
        rotation<Real> offsets[Side];
        offsets[0] = rotation_by(step.at(excess));
        UNROLL
        for (int o = 1; o < Side; o++)
            offsets[o] = offsets[o / 2] + offsets[o - 1 - o / 2];
        const rotation<Real> across = rotation_by(stride.at(excess));
        const rotation<Real> start = rotation_by(middle.at(excess));
        rotation<Real> up = {amplitude * start.sine, amplitude * start.cosine};
        rotation<Real> down = up;
        add_centre(MIDDLE, up, offsets);
        UNROLL
        for (int c = 1; c <= MIDDLE; c++) {
            down = down - across;
            add_centre(MIDDLE - c, down, offsets);
            if (MIDDLE + c < Centres) {
                up = up + across;
                add_centre(MIDDLE + c, up, offsets);
            }
        }
    }

    /* The sum of amplitude * sin(q r) / q at point k, from the block's totals of `sums`. */
    static __device__ double result(const double *totals, const chunk &axis, int k) {
        const double *group = &totals[k - k % GROUP];
        const int o = k % GROUP - Side;
        const double sum =
            o == 0 ? group[0] : group[2 * abs(o) - 1] + (o > 0 ? 1 : -1) * group[2 * abs(o)];
        return sum / (axis.first + k * axis.step);
    }
};

/* On any other axis each term has its own sine. */
template <typename RealType, int Size>
struct uneven_terms {
    using Real = RealType;
    static constexpr int SIZE = Size;
    struct shared {
        alignas(16) phase<Real> phases[Size];
    };

    Real sums[Size];

    __device__ void set_up(shared &common, const chunk &axis, double unit, double base) {
        for (int k = threadIdx.x; k < Size; k += blockDim.x)
            common.phases[k] = phase<Real>(axis.q[min(k, axis.count - 1)], unit, base);
    }

    /* Between tiles that lie apart no distance is small, and the hardware's sine will do. */
    template <bool Near>
    static __device__ __forceinline__ Real sine(Real half_turns) {
        if constexpr (Near || sizeof(Real) == sizeof(double)) {
            return rotation_by(half_turns).sine;
        } else {
            constexpr float ROUND_EVEN = 2 * ROUND_FLOAT;
            const float reduced = half_turns - ((half_turns + ROUND_EVEN) - ROUND_EVEN);
            return __sinf(static_cast<float>(M_PI) * reduced);
        }
    }

    template <bool Near>
    __device__ __forceinline__ void add(const shared &common, Real excess, Real amplitude) {
        UNROLL
        for (int k = 0; k < Size; k++)
            sums[k] = fma(amplitude, sine<Near>(common.phases[k].at(excess)), sums[k]);
    }

    static __device__ double result(const double *totals, const chunk &axis, int k) {
        return totals[k] / axis.q[k];
    }
};

#endif

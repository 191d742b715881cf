#ifndef HERITWIN_CORE_LANE_H
#define HERITWIN_CORE_LANE_H

// Eight doubles that take each step together, for kernels that are compiled once per set of
// instructions. A source file defines HERITWIN_REGISTER_BYTES as 16, 32 or 64, and switches the
// instructions on, before it includes this. Nothing here has linkage, and such a file must use no
// template of another library: the linker could pick its wide copy for everyone.

#if HERITWIN_REGISTER_BYTES == 16 && defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "core/vectors.h"

namespace heritwin {
namespace {  // NOLINT(cert-dcl59-cpp)

#define HERITWIN_EACH_REGISTER _Pragma("GCC unroll 4") for (int i = 0; i < kRegisters; ++i)

using Register = double __attribute__((vector_size(HERITWIN_REGISTER_BYTES)));
using Bits = unsigned long long __attribute__((vector_size(HERITWIN_REGISTER_BYTES)));
constexpr int kRegisters = 64 / HERITWIN_REGISTER_BYTES;
constexpr int kPerRegister = HERITWIN_REGISTER_BYTES / 8;

struct Lane {
  Register part[kRegisters];

  Lane() = default;
  HERITWIN_INLINE Lane(const double x) { HERITWIN_EACH_REGISTER part[i] = x - Register{}; }
};

#define HERITWIN_LANE_OPERATOR(op, assign)                          \
  HERITWIN_INLINE Lane operator op(const Lane& a, const Lane& b) {  \
    Lane result;                                                    \
    HERITWIN_EACH_REGISTER result.part[i] = a.part[i] op b.part[i]; \
    return result;                                                  \
  }                                                                 \
  HERITWIN_INLINE void operator assign(Lane& a, const Lane& b) {    \
    HERITWIN_EACH_REGISTER a.part[i] assign b.part[i];              \
  }
HERITWIN_LANE_OPERATOR(+, +=)
HERITWIN_LANE_OPERATOR(-, -=)
HERITWIN_LANE_OPERATOR(*, *=)
HERITWIN_LANE_OPERATOR(/, /=)

HERITWIN_INLINE Lane operator-(const Lane& a) { return -1.0 * a; }

// A slot is a lane's place in an array of doubles, at any alignment. These three types stand for
// `const Lane*`, `Lane&` and `Lane*` there, and copy where those would alias.
struct ConstSlots {
  const double* start;

  HERITWIN_INLINE ConstSlots operator+(const long long slots) const { return {start + 8 * slots}; }
  HERITWIN_INLINE Lane operator[](const long long slot) const { return *(*this + slot); }
  HERITWIN_INLINE Lane operator*() const {
    Lane result;
    HERITWIN_EACH_REGISTER result.part[i] = load<Register>(start + i * kPerRegister);
    return result;
  }
};

class Slot {
 public:
  HERITWIN_INLINE explicit Slot(double* const start) : start_(start) {}
  Slot(const Slot&) = delete;

  HERITWIN_INLINE operator Lane() const { return *ConstSlots{start_}; }
  HERITWIN_INLINE Slot& operator=(const Lane& x) {
    HERITWIN_EACH_REGISTER store(start_ + i * kPerRegister, x.part[i]);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it is read whole first.
  HERITWIN_INLINE Slot& operator=(const Slot& other) { return *this = *ConstSlots{other.start_}; }
  HERITWIN_INLINE void operator+=(const Lane& x) { *this = *this + x; }
  HERITWIN_INLINE void operator-=(const Lane& x) { *this = *this - x; }
  HERITWIN_INLINE void operator*=(const Lane& x) { *this = *this * x; }

 private:
  double* start_;
};

struct Slots {
  double* start;

  HERITWIN_INLINE operator ConstSlots() const { return {start}; }
  HERITWIN_INLINE Slots operator+(const long long slots) const { return {start + 8 * slots}; }
  HERITWIN_INLINE Slot operator[](const long long slot) const { return *(*this + slot); }
  HERITWIN_INLINE Slot operator*() const { return Slot(start); }
};

HERITWIN_INLINE Slots lanes(double* const x) { return {x}; }
HERITWIN_INLINE ConstSlots lanes(const double* const x) { return {x}; }

// a < b ? yes : no.
HERITWIN_INLINE Lane if_less(const Lane& a, const Lane& b, const Lane& yes, const Lane& no) {
  Lane result;
  HERITWIN_EACH_REGISTER result.part[i] = a.part[i] < b.part[i] ? yes.part[i] : no.part[i];
  return result;
}

HERITWIN_INLINE Lane abs(const Lane& x) { return if_less(x, 0, -x, x); }

HERITWIN_INLINE double sum(const Lane& x) {
  Register total = {};
  HERITWIN_EACH_REGISTER total += x.part[i];
  double result = 0;
  _Pragma("GCC unroll 4") for (int k = 0; k < kPerRegister; k += 2) {
    result += total[k] + total[k + 1];
  }
  return result;
}

HERITWIN_INLINE Lane sqrt(Lane x) {
  HERITWIN_EACH_REGISTER {
#if HERITWIN_REGISTER_BYTES == 64
    x.part[i] = _mm512_maskz_sqrt_pd(0xff, x.part[i]);
#elif HERITWIN_REGISTER_BYTES == 32
    x.part[i] = _mm256_sqrt_pd(x.part[i]);
#elif defined(__SSE2__)
    x.part[i] = _mm_sqrt_pd(x.part[i]);
#else
    x.part[i] = Register{__builtin_sqrt(x.part[i][0]), __builtin_sqrt(x.part[i][1])};
#endif
  }
  return x;
}

// c[0] + c[1] x + ..., for an even number of coefficients. Two chains halve the wait.
template <int Count>
HERITWIN_INLINE Lane polynomial(const double (&c)[Count], const Lane& x) {
  static_assert(Count % 2 == 0);
  const Lane square = x * x;
  Lane even = c[Count - 2];
  Lane odd = c[Count - 1];
  _Pragma("GCC unroll 16") for (int k = Count - 4; k >= 0; k -= 2) {
    even = even * square + c[k];
    odd = odd * square + c[k + 1];
  }
  return even + odd * x;
}

constexpr double kLogTwo = 0.6931471805599453;

// To 14 digits. The argument is held within 700 of zero.
HERITWIN_INLINE Lane exp(const Lane& argument) {
  constexpr double kSeries[] = {1.0,         1.0,          1.0 / 2,       1.0 / 6,
                                1.0 / 24,    1.0 / 120,    1.0 / 720,     1.0 / 5040,
                                1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800};
  // Adding this rounds to a whole number, which the low bits then hold as a biased exponent.
  constexpr double kRound = 0x1.8p52 + 1023;
  const Lane x = if_less(700, argument, 700, if_less(argument, -700, -700, argument));
  Lane power = x * (1 / kLogTwo) + kRound;
  const Lane rest = x - (power - kRound) * kLogTwo;
  HERITWIN_EACH_REGISTER power.part[i] = Register(Bits(power.part[i]) << 52U);
  return polynomial(kSeries, rest) * power;
}

// To 15 digits, and NaN unless the argument is positive and finite.
HERITWIN_INLINE Lane log(const Lane& x) {
  constexpr double kSeries[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  constexpr unsigned long long kOne = 0x3ff0000000000000;
  constexpr unsigned long long kRootHalf = 0x3fe6a09e667f3bcd;
  constexpr unsigned long long kTwoTo52 = 0x4330000000000000;
  Lane exponent;
  Lane mantissa;  // Between the roots of 1/2 and 2.
  HERITWIN_EACH_REGISTER {
    const Bits biased = (Bits(x.part[i]) + (kOne - kRootHalf)) >> 52U;
    exponent.part[i] = Register(biased | kTwoTo52) - (0x1p52 + 1023);
    mantissa.part[i] = Register(Bits(x.part[i]) - (biased << 52U) + kOne);
  }
  const Lane s = (mantissa - 1) / (mantissa + 1);
  const Lane result = exponent * kLogTwo + s * polynomial(kSeries, s * s);
  return if_less(0, x, result + 0 * x, __builtin_nan(""));
}

}  // namespace
}  // namespace heritwin

#endif

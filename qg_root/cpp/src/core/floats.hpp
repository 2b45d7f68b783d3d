// Short vectors of floats for work within one jet, in the compiler's own notation so that they
// need no Highway.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#define QG_INLINE inline __attribute__((always_inline))

namespace qg {

using FourFloats = float __attribute__((vector_size(16)));
using EightFloats = float __attribute__((vector_size(32)));

template <class V>
struct Floats {
  using Vector = V;
  using Integers = decltype(V{} < V{});
  static constexpr int kLanes = sizeof(V) / sizeof(float);

  static QG_INLINE Vector load(const float* from) {
    Vector v;
    std::memcpy(&v, from, sizeof v);
    return v;
  }

  /// The vector whose lane i holds `value(i)`.
  template <class Value>
  static QG_INLINE Vector each(Value value) {
    Vector v{};
    for (int i = 0; i < kLanes; ++i) v[i] = value(i);
    return v;
  }

  static QG_INLINE Vector root(Vector v) {
    Vector roots{};
    for (int i = 0; i < kLanes; ++i) roots[i] = std::sqrt(v[i]);
    return roots;
  }

  static QG_INLINE float sum(Vector v) {
    FourFloats four{v[0], v[1], v[2], v[3]};
    if constexpr (kLanes == 8) four += FourFloats{v[4], v[5], v[6], v[7]};
    four += FourFloats{four[2], four[3], four[2], four[3]};
    return four[0] + four[1];
  }

  /// 1 in the first `count` lanes, and 0 in the others.
  static QG_INLINE Vector first(int count) {
    return each([](int i) { return i; }) < float(count) ? Vector{} + 1 : Vector{};
  }

  static QG_INLINE Vector larger(Vector a, Vector b) { return a > b ? a : b; }
  static QG_INLINE Vector smaller(Vector a, Vector b) { return a < b ? a : b; }
  static QG_INLINE Vector abs(Vector v) { return Vector(Integers(v) & 0x7fffffff); }

  /// The natural logarithm to within three roundings; -88 for 0.
  static QG_INLINE Vector ln(Vector v) {
    // v = 2^power * m with m between 1/sqrt(2) and sqrt(2), and ln m = 2 atanh t.
    const Integers power = (Integers(v) - 0x3f3504f3) >> 23;
    const Vector m = Vector(Integers(v) - power * (1 << 23)), t = (m - 1) / (m + 1), s = t * t;
    const Vector series = (2.f / 3 + s * (2.f / 5)) + s * s * (2.f / 7 + s * (2.f / 9));
    return __builtin_convertvector(power, Vector) * 0.693147181f + (2 * t + t * s * series);
  }
};

#ifdef __x86_64__
template <class Work>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(Work work) {
  work(Floats<EightFloats>{});
}
#endif

/// Call `work` with the widest Floats that suit this processor, compiled for its instructions.
template <class Work>
void with_floats(Work work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(work);
#endif
  work(Floats<FourFloats>{});
}

/// A multiple of the lanes of any Floats.
inline constexpr int kMostFloats = 8;

}  // namespace qg

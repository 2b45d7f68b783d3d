// Stored momenta as the kernel adds them up, several at a time. Highway's kind of guard lets this
// file in once for each instruction set.
#if defined(QG_LIGHT_CONE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef QG_LIGHT_CONE_INL
#undef QG_LIGHT_CONE_INL
#else
#define QG_LIGHT_CONE_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>

#include "qg/constituents.hpp"

HWY_BEFORE_NAMESPACE();
namespace qg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Within this azimuth of the hardest particle no pair is further than pi apart, so nothing wraps.
constexpr double kMaxAzimuth = 1.5;
constexpr double kTwoPi = 6.283185307179586477;

/// (px, py, E + pz, E - pz), turned so that the jet's hardest particle lies at phi = 0.
using LightCone = double __attribute__((vector_size(32), aligned(32)));

using Doubles = hn::ScalableTag<double>;

/// The sum of s^k / (2k + Odd)!: cos x or sin x / x for s = -x^2, exact to rounding up to pi / 2.
/// It takes half the time of a function that must first reduce its argument.
template <int Odd>
HWY_INLINE hn::Vec<Doubles> series(hn::Vec<Doubles> s) {
  static constexpr auto kTerms = [] {
    std::array<double, 11> terms{1};
    for (int k = 1; k < 11; ++k) terms[k] = terms[k - 1] / ((2 * k + Odd - 1) * (2 * k + Odd));
    return terms;
  }();
  auto sum = hn::Set(Doubles(), kTerms.back());
  for (int k = kTerms.size() - 2; k >= 0; --k)
    sum = hn::MulAdd(sum, s, hn::Set(Doubles(), kTerms[k]));
  return sum;
}

/// Turn one vector of stored momenta into LightCones. `axis` holds each one's azimuth, or in
/// Cartesian coordinates its cosine, and `sine` then its sine.
HWY_INLINE void to_light_cone(Coordinates coordinates, const double* axis, const double* sine,
                              hn::Vec<Doubles> (&p)[4]) {
  const Doubles d;
  auto px = p[0], py = p[1], pz = p[2], e = p[3];
  if (coordinates == Coordinates::PxPyPzE) {
    const auto c = hn::LoadU(d, axis), s = hn::LoadU(d, sine);
    px = hn::MulAdd(p[0], c, hn::Mul(p[1], s)), py = hn::MulSub(p[1], c, hn::Mul(p[0], s));
  } else {
    auto phi = hn::Sub(p[2], hn::LoadU(d, axis));
    phi = hn::NegMulAdd(hn::Round(hn::Mul(phi, hn::Set(d, 1 / kTwoPi))), hn::Set(d, kTwoPi), phi);
    // A larger azimuth need only stay too large.
    phi = hn::Clamp(phi, hn::Set(d, -kMaxAzimuth - 0.05), hn::Set(d, kMaxAzimuth + 0.05));
    const auto minus_phi2 = hn::Neg(hn::Mul(phi, phi));
    px = hn::Mul(p[0], series<0>(minus_phi2));
    py = hn::Mul(hn::Mul(p[0], phi), series<1>(minus_phi2));
    const auto growth = hn::Exp(d, p[1]);
    const auto sinh = hn::Mul(hn::Set(d, 0.5), hn::Sub(growth, hn::Div(hn::Set(d, 1.0), growth)));
    const auto mt2 = hn::MulAdd(p[0], p[0], hn::Mul(p[3], p[3]));
    pz = hn::Mul(sinh, coordinates == Coordinates::PtYPhiM ? hn::Sqrt(mt2) : p[0]);
    if (coordinates != Coordinates::PtEtaPhiE) e = hn::Sqrt(hn::MulAdd(pz, pz, mt2));
  }
  p[0] = px, p[1] = py, p[2] = hn::Add(e, pz), p[3] = hn::Sub(e, pz);
}

HWY_INLINE void store_rounded(hn::Vec<Doubles> values, double* to) {
  hn::StoreU(values, Doubles(), to);
}
HWY_INLINE void store_rounded(hn::Vec<Doubles> values, float* to) {
  const hn::Rebind<float, Doubles> half;
  hn::StoreU(hn::DemoteTo(half, values), half, to);
}

}  // namespace qg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

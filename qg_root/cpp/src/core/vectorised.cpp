// Cambridge/Aachen for one jet, in SIMD. Highway compiles this file once for each instruction set.
//
// Each live node keeps the distance to one neighbour, such that every pair is covered by at least
// one of its two members. The smallest of these is the next merge. A distance to a node that has
// since merged is still a lower bound, so it is renewed only when it comes to the top.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "qg/history.hpp"

// AVX-512 is left out: a jet is too short to fill it. SSE2 runs on every x86-64 processor.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectorised.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace qg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 4>;
using Integers = hn::RebindToUnsigned<Doubles>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles d;
constexpr Integers du;
constexpr int kPadding = 4;

// A key is a squared distance whose lowest bits hold a slot, so one minimum finds both.
constexpr std::uint64_t kSlotMask = (1 << 15) - 1;
constexpr double kKeyPrecision = 0x1p-35;
static_assert(kMaxConstituents + kPadding <= kSlotMask);

// The position of an empty slot, and its key. As a power of two it names slot 0, which exists.
constexpr double kFar = 0x1p300;
// Within this azimuth of the hardest particle no pair is further than pi apart, so nothing wraps.
constexpr double kMaxAzimuth = 1.5;
constexpr double kMaxRapidity = 10;
constexpr double kTwoPi = 6.283185307179586477;

int slot_of_key(double key) { return hwy::BitCastScalar<std::uint64_t>(key) & kSlotMask; }

double with_slot(double key, int slot) {
  return hwy::BitCastScalar<double>((hwy::BitCastScalar<std::uint64_t>(key) & ~kSlotMask) | slot);
}

HWY_INLINE Vector with_slots(Vector distance, hn::Vec<Integers> slots) {
  return hn::BitCast(d, hn::OrAnd(slots, hn::BitCast(du, distance), hn::Set(du, ~kSlotMask)));
}

HWY_INLINE Vector distances(Vector y, Vector phi, double y0, double phi0) {
  const Vector dy = hn::Sub(y, hn::Set(d, y0)), dphi = hn::Sub(phi, hn::Set(d, phi0));
  return hn::MulAdd(dy, dy, hn::Mul(dphi, dphi));
}

/// Flat arrays for one jet, carved from memory that the thread keeps.
struct Arrays {
  double *px, *py, *pz, *e;  // by node, with the hardest particle at phi = 0
  double* growth;            // by node: exp(2y)
  double *y, *phi, *key;     // by slot; the live nodes fill the first slots
  int *node, *partner;       // by slot
  int* slot;                 // by node; -1 once merged

  explicit Arrays(int n) {
    thread_local std::vector<double> doubles;
    thread_local std::vector<int> integers;
    const std::size_t size = 2 * n + kPadding;
    if (doubles.size() < 8 * size) {
      doubles.resize(8 * size);
      integers.resize(3 * size);
    }
    double* next = doubles.data();
    for (double** array : {&px, &py, &pz, &e, &growth, &y, &phi, &key}) *array = next, next += size;
    node = integers.data(), partner = node + size, slot = partner + size;
  }
};

/// Fill the constituents' momenta and positions, leaving their pT in `key`.
void load(const Constituents& jet, const Arrays& a) {
  const int n = jet.size();
  const Coordinates coordinates = jet.coordinates();
  const bool cartesian = coordinates == Coordinates::PxPyPzE;
  const Momentum* momenta = jet.momenta().data();
  int hardest = 0;
  double largest = 0;
  for (int i = 0; i < n + kPadding; ++i) {
    const Momentum& p = momenta[std::min(i, n - 1)];
    a.px[i] = p[0], a.py[i] = p[1], a.pz[i] = p[2], a.e[i] = p[3];
    const double size = cartesian ? p[0] * p[0] + p[1] * p[1] : p[0];
    hardest = size > largest ? i : hardest;
    largest = std::max(size, largest);
  }
  const Momentum& axis = momenta[hardest];
  const Vector half = hn::Set(d, 0.5), one = hn::Set(d, 1.0);

  for (int i = 0; i < n; i += hn::Lanes(d)) {
    const Vector p0 = hn::LoadU(d, a.px + i), p1 = hn::LoadU(d, a.py + i);
    const Vector p2 = hn::LoadU(d, a.pz + i), p3 = hn::LoadU(d, a.e + i);
    Vector pt = p0, px, py, pz = p2, e = p3, phi;
    if (cartesian) {
      const double norm = 1 / std::sqrt(largest);
      const Vector c = hn::Set(d, axis[0] * norm), s = hn::Set(d, axis[1] * norm);
      px = hn::MulAdd(p0, c, hn::Mul(p1, s));
      py = hn::MulSub(p1, c, hn::Mul(p0, s));
      pt = hn::Sqrt(hn::MulAdd(p0, p0, hn::Mul(p1, p1)));
      phi = hn::Atan2(d, py, px);
    } else {
      phi = hn::Sub(p2, hn::Set(d, axis[2]));
      phi = hn::NegMulAdd(hn::Round(hn::Mul(phi, hn::Set(d, 1 / kTwoPi))), hn::Set(d, kTwoPi), phi);
      hn::SinCos(d, phi, py, px);
      px = hn::Mul(px, pt), py = hn::Mul(py, pt);
      const Vector growth = hn::Exp(d, p1);
      const Vector sinh = hn::Mul(half, hn::Sub(growth, hn::Div(one, growth)));
      const Vector mt2 = hn::MulAdd(pt, pt, hn::Mul(p3, p3));
      pz = hn::Mul(sinh, coordinates == Coordinates::PtYPhiM ? hn::Sqrt(mt2) : pt);
      if (coordinates != Coordinates::PtEtaPhiE) e = hn::Sqrt(hn::MulAdd(pz, pz, mt2));
    }
    hn::StoreU(px, d, a.px + i), hn::StoreU(py, d, a.py + i);
    hn::StoreU(pz, d, a.pz + i), hn::StoreU(e, d, a.e + i);
    hn::StoreU(phi, d, a.phi + i), hn::StoreU(pt, d, a.key + i);
  }
  // A second loop, since shorter chains of dependent steps overlap better.
  for (int i = 0; i < n; i += hn::Lanes(d)) {
    const Vector pt = hn::LoadU(d, a.key + i), pz = hn::LoadU(d, a.pz + i);
    const Vector e = hn::LoadU(d, a.e + i), plus = hn::Add(e, hn::Abs(pz));
    // FastJet's rapidity, in which a spacelike momentum counts as massless.
    const Vector mt2 = hn::Max(hn::Mul(plus, hn::Sub(e, hn::Abs(pz))), hn::Mul(pt, pt));
    const Vector plus2 = hn::Mul(plus, plus);
    const Vector growth =
        hn::Div(hn::IfNegativeThenElse(pz, mt2, plus2), hn::IfNegativeThenElse(pz, plus2, mt2));
    hn::StoreU(growth, d, a.growth + i);
    hn::StoreU(hn::Mul(half, hn::Log(d, growth)), d, a.y + i);
  }
}

struct Scan {
  double nearest;   // the key of the live node closest to the position
  double smallest;  // the smallest key that the slots hold
};

/// One pass over the live slots. `also` sees each vector of positions on the way.
template <class Also>
HWY_INLINE Scan scan(const Arrays& a, int live, double y0, double phi0, Also also) {
  Vector nearest = hn::Set(d, kFar), smallest = nearest;
  auto slots = hn::Iota(du, 0);
  for (int i = 0; i < live; i += hn::Lanes(d)) {
    const Vector y = hn::LoadU(d, a.y + i), phi = hn::LoadU(d, a.phi + i);
    nearest = hn::Min(nearest, with_slots(distances(y, phi, y0, phi0), slots));
    smallest = hn::Min(smallest, hn::LoadU(d, a.key + i));
    slots = hn::Add(slots, hn::Set(du, hn::Lanes(d)));
    also(y, phi);
  }
  return {hn::ReduceMin(d, nearest), hn::ReduceMin(d, smallest)};
}

HWY_INLINE void vacate(const Arrays& a, int slot) { a.y[slot] = a.key[slot] = kFar; }

/// Put a node in its slot with the neighbour that a scan found; returns the smallest key of all.
HWY_INLINE double settle(const Arrays& a, int slot, const Node& node, const Scan& found) {
  a.y[slot] = node.y, a.phi[slot] = node.phi;
  a.partner[slot] = a.node[slot_of_key(found.nearest)];
  a.key[slot] = with_slot(found.nearest, slot);
  // A branch, not a minimum: the processor then starts on the next merge before this one is done.
  if (HWY_LIKELY(a.key[slot] > found.smallest)) return found.smallest;
  HWY_FENCE;
  return a.key[slot];
}

/// Give each constituent its nearest neighbour among the earlier ones; returns the smallest key.
double find_neighbours(const Arrays& a, int n) {
  Vector smallest = hn::Set(d, kFar);
  for (int i = 0; i < n; i += hn::Lanes(d)) {
    const Vector y = hn::LoadU(d, a.y + i), phi = hn::LoadU(d, a.phi + i);
    const Vector own = hn::Iota(d, i);
    const auto key_to = [&](int j) HWY_ATTR {
      return with_slots(distances(y, phi, a.y[j], a.phi[j]), hn::Set(du, j));
    };
    Vector nearest = hn::Set(d, kFar);
    for (int j = 0; j < i; ++j) nearest = hn::Min(nearest, key_to(j));
    for (int j = i; j < std::min<int>(n, i + hn::Lanes(d) - 1); ++j)
      nearest = hn::IfThenElse(hn::Gt(own, hn::Set(d, j)), hn::Min(nearest, key_to(j)), nearest);
    hn::StoreU(nearest, d, a.key + i);
    smallest = hn::Min(smallest, with_slots(nearest, hn::Iota(du, i)));
  }
  for (int i = 0; i < n; ++i) {
    a.partner[i] = slot_of_key(a.key[i]);
    a.key[i] = with_slot(a.key[i], i);
  }
  return hn::ReduceMin(d, smallest);
}

/// t (1 + s/3 + s^2/5 + ...): atanh t for s = t^2, atan t for s = -t^2. Exact to rounding within
/// kShortStep, and several times quicker than the library's functions.
constexpr double kShortStep = 0.16;
HWY_INLINE double odd_series(double t, double s) {
  const double s2 = s * s, s4 = s2 * s2;
  const double low = (1. / 3 + s * (1. / 5)) + s2 * (1. / 7 + s * (1. / 9));
  const double high = (1. / 11 + s * (1. / 13)) + s2 * (1. / 15 + s * (1. / 17));
  return t + t * s * (low + s4 * high);
}

/// Add the momenta of two nodes into node `sum`, which lies a step away from the harder one.
HWY_INLINE Node merge(const Arrays& a, const Node* nodes, int first, int second, int sum) {
  const int harder = first + (second - first) * (nodes[second].pt > nodes[first].pt);
  const double px = a.px[sum] = a.px[first] + a.px[second];
  const double py = a.py[sum] = a.py[first] + a.py[second];
  const double pz = a.pz[sum] = a.pz[first] + a.pz[second];
  const double e = a.e[sum] = a.e[first] + a.e[second];
  const double pt2 = px * px + py * py, plus = e + std::abs(pz);
  const double terms[] = {plus * plus, std::max(plus * (e - std::abs(pz)), pt2)};
  const double above = terms[pz < 0], below = terms[!(pz < 0)];
  a.growth[sum] = above / below;

  const double hx = a.px[harder], hy = a.py[harder], before = a.growth[harder] * below;
  const double tanh = (above - before) / (above + before);
  const double tan = (hx * py - hy * px) / (hx * px + hy * py);
  double y = nodes[harder].y + odd_series(tanh, tanh * tanh);
  double phi = nodes[harder].phi + odd_series(tan, -tan * tan);
  if (HWY_UNLIKELY(!(std::abs(tanh) < kShortStep && std::abs(tan) < kShortStep)))
    y = 0.5 * std::log(a.growth[sum]), phi = std::atan(py / px);

  const double dy = nodes[first].y - nodes[second].y, dphi = nodes[first].phi - nodes[second].phi;
  return {std::sqrt(pt2), y, phi, dy * dy + dphi * dphi, harder, first + second - harder};
}

}  // namespace

bool cluster(const Constituents& jet, History& history) {
  const int n = jet.size();
  const Arrays a(n);
  load(jet, a);
  history.nodes.resize(2 * n - 1);
  Node* const nodes = history.nodes.data();
  bool compact = true;
  double most_forward = 0;
  for (int i = 0; i < n; ++i) {
    nodes[i] = {a.key[i], a.y[i], a.phi[i], 0, -1, -1};
    a.node[i] = a.slot[i] = i;
    compact &= (std::abs(a.phi[i]) < kMaxAzimuth) & (std::abs(a.y[i]) < kMaxRapidity);  // not NaN
    most_forward = std::max(most_forward, std::abs(a.y[i]));
  }
  if (!compact) return false;
  for (int i = n; i < n + kPadding; ++i) vacate(a, i);
  // E - |pz| cancels to one part in exp(2|y|); the factor allows for some hundred roundings.
  const double tolerance = history.tolerance = 1e-13 * (10 + std::exp(2 * most_forward));

  double top = find_neighbours(a, n);
  for (int live = n, next = n; live > 1;) {
    const int slot = slot_of_key(top), other = a.slot[a.partner[slot]];
    if (other < 0) {
      const Node& node = nodes[a.node[slot]];
      vacate(a, slot);
      top = settle(a, slot, node, scan(a, live, node.y, node.phi, [](Vector, Vector) HWY_ATTR {}));
      continue;
    }
    const int first = a.node[slot], second = a.partner[slot];
    const Node& sum = nodes[next] = merge(a, nodes, first, second, next);

    // The sum takes the lower slot, and the last live node moves into the higher one.
    const int low = std::min(slot, other), high = std::max(slot, other), last = --live;
    a.y[high] = a.y[last], a.phi[high] = a.phi[last], a.key[high] = with_slot(a.key[last], high);
    a.node[high] = a.node[last], a.partner[high] = a.partner[last], a.slot[a.node[last]] = high;
    a.slot[first] = a.slot[second] = -1;
    a.node[low] = next, a.slot[next++] = low;
    vacate(a, last), vacate(a, low);

    // The merge is certain if every other pair was further apart by more than rounding. Those
    // pairs either hold one of the two parents, or are covered by the keys that remain.
    const Node &p = nodes[first], &q = nodes[second];
    Vector rivals = hn::Set(d, kFar);
    const Scan found = scan(a, live, sum.y, sum.phi, [&](Vector y, Vector phi) HWY_ATTR {
      rivals =
          hn::Min(rivals, hn::Min(distances(y, phi, p.y, p.phi), distances(y, phi, q.y, q.phi)));
    });
    const double runner_up = std::min(hn::ReduceMin(d, rivals), found.smallest);
    // 4 * tolerance * angle, with the angle bounded by 5 * angle^2 + 0.05 to spare a root.
    const double doubt = (kKeyPrecision + 20 * tolerance) * runner_up + 0.2 * tolerance;
    if (!(runner_up - doubt > sum.delta_r2 && std::abs(p.pt - q.pt) > 1e-11 * sum.pt)) return false;
    top = settle(a, low, sum, found);
  }
  return true;
}

}  // namespace qg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qg {

const std::vector<Kernel>& kernels() {
  // Chosen here, not by Highway's dispatcher, so that only its headers are needed.
  static const std::vector<Kernel> available = [] {
    std::vector<Kernel> found;
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
      found.push_back({"avx2", &N_AVX2::cluster});
#endif
    found.push_back({"baseline", &HWY_STATIC_DISPATCH(cluster)});
    return found;
  }();
  return available;
}

}  // namespace qg
#endif

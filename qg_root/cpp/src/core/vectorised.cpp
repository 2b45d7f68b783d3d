// Cambridge/Aachen for several jets at once, one to a SIMD lane. Highway compiles this file once
// for each instruction set.
//
// Each live node keeps the distance to one neighbour, such that every pair is covered by at least
// one of its two members. The smallest of these is the next merge. A distance to a node that has
// since merged is still a lower bound, so it is renewed only when it comes to the top.
//
// Momenta are summed in double precision, so that rounding does not pile up. Positions and
// distances have the precision of the pass, and a jet is given up if that could change a merge.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "qg/history.hpp"

// x86-64 gets SSE2, AVX2 and AVX-512. Any other processor gets what the compiler may assume of it,
// which on Arm is NEON.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SSE4)
#else
#define HWY_DISABLED_TARGETS (HWY_NEON - 1)
#define HWY_COMPILE_ONLY_STATIC
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectorised.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/light_cone-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace qg::HWY_NAMESPACE {
namespace {

constexpr double kMaxRapidity = 10;
// The square of a smaller pT would lose digits in single precision.
constexpr double kMinPt = 1e-15;
// The rapidity of an empty slot, and the key of one.
constexpr double kFar = 0x1p50, kNoKey = kFar * kFar;
constexpr double kHalfLn2 = 0.34657359027997265471;

template <class T>
struct Precision;
template <>
struct Precision<float> {
  using Four = float __attribute__((vector_size(16)));
  static constexpr int kSlotBits = 7;
  // In a larger jet some two distances are too often too alike for single precision.
  static constexpr int kLargest = 110;
};
template <>
struct Precision<double> {
  using Four = LightCone;
  static constexpr int kSlotBits = 13;
  // The time grows as n^2, which FastJet beats from about here on.
  static constexpr int kLargest = 6000;
};

template <class To, class From>
HWY_INLINE To bit_cast(From from) {
  To to;
  hwy::CopyBytes<sizeof to>(&from, &to);
  return to;
}

/// The jets that share the lanes of a vector of T. Each step merges two nodes of every jet, or
/// renews one node's neighbour. A jet that is alone has one lane, and its searches for a neighbour
/// fill the vector with consecutive slots instead.
template <class T, bool kAlone>
class Team {
  using Full = hn::ScalableTag<T>;
  using D = std::conditional_t<kAlone, hn::CappedTag<T, 1>, Full>;
  using Vector = hn::Vec<D>;
  using Bits = hwy::MakeUnsigned<T>;
  using Four = typename Precision<T>::Four;
  static constexpr D d{};
  static constexpr hn::RebindToUnsigned<D> du{};
  static constexpr Full full{};
  static constexpr int kWidth = hn::MaxLanes(full), kSlotsInVector = kAlone ? kWidth : 1;

  // A key is a squared distance whose lowest bits hold a slot, so one minimum finds both.
  static constexpr Bits kSlotMask = (1 << Precision<T>::kSlotBits) - 1;
  static_assert(Precision<T>::kLargest + kSlotsInVector <= kSlotMask);
  // A number is cheaper to load into all lanes than to count up there.
  static constexpr auto kSlots = [] {
    std::array<Bits, Precision<T>::kLargest + kSlotsInVector> slots{};
    for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = i;
    return slots;
  }();
  static constexpr double kRounding = std::numeric_limits<T>::epsilon() / 2;

 public:
  static constexpr int N = hn::MaxLanes(D{});

  Team(const Constituents* const* jets, int count) : count_(count) {
    for (int lane = 0; lane < count; ++lane) {
      const int size = size_[lane] = jets[lane]->size();
      newest_[lane] = size - 1, last_[lane] = 2 * size - 2;
      spare_ = std::max(spare_, size);
    }
    const std::size_t rows = whole_vectors(spare_ + 1);
    if (memory_.links.size() < rows * N) {
      memory_.rows.resize(3 * rows / kSlotsInVector), memory_.births.resize(2 * rows * N);
      memory_.cells.resize(rows * N), memory_.links.resize(rows * N);
      memory_.records.resize(std::max(4 * rows, memory_.records.size()));
    }
    y_ = memory_.rows[0].lanes, phi_ = y_ + rows * N, key_ = phi_ + rows * N;
    cells_ = memory_.cells.data(), links_ = memory_.links.data();
    may_be_spacelike_ = jets[0]->coordinates() == Coordinates::PtEtaPhiE ||
                        jets[0]->coordinates() == Coordinates::PxPyPzE;
    load(jets);
    // A search may run past the last slot, to the end of its vector.
    for (std::size_t i = spare_ * N; i < rows * N; ++i) y_[i] = kFar, phi_[i] = 0, key_[i] = kNoKey;
    place_constituents();
    find_neighbours();
  }

  /// Returns a bit for each jet whose history is certain.
  unsigned run(Extent extent, History* histories) {
    for (int slots = spare_, step = spare_; drop_finished(); ++step) {
      if (slots > kWorthPacking && step % 8 == 0) slots = pack(slots);
      if (step == int(memory_.records.size())) memory_.records.resize(2 * step);
      Record& record = memory_.records[step];
      pick(record);
      Vector px, py, plus, minus;
      hn::LoadInterleaved4(d, reinterpret_cast<const T*>(staged_), px, py, plus, minus);
      const Located sum = locate(px, py, plus, minus, record);
      take_out(step);
      settle(sum, scan(sum, slots), record);
    }
    const unsigned clustered = ~doubtful_ & ((1u << count_) - 1);
    for (unsigned rest = clustered; rest; rest &= rest - 1) {
      const int lane = lowest(rest);
      histories[lane].tolerance = margin_[lane] / 2;
      histories[lane].nodes.resize(last_[lane] + 1);
      if (extent == Extent::Whole) write_whole(lane, histories[lane].nodes.data());
    }
    if (extent == Extent::Primary) write_primary(clustered, histories);
    return clustered & ~doubtful_;
  }

 private:
  // A live node has a slot, and what it keeps there lies at the index slot * N + lane. The last
  // slot is spare and has no momentum, so to renew a neighbour is to merge with that slot.
  struct alignas(sizeof(T) * kWidth) Row {
    T lanes[kWidth];
  };
  struct Cell {
    LightCone momentum;
  };
  struct alignas(8) Link {
    std::uint16_t node;       // kEmpty if there is none
    std::uint16_t neighbour;  // an index
    std::uint16_t newest;     // a later node at that index is not the neighbour any more
  };
  static constexpr std::uint16_t kEmpty = 0xffff;
  static_assert((Precision<T>::kLargest + 1) * N < kEmpty);
  // Fewer slots are quicker to scan, empty or not, than to pack.
  static constexpr int kWorthPacking = 80;

  /// A constituent of each jet, or the outcome of a step.
  struct alignas(sizeof(T) * N) Record {
    T pt[N], y[N], phi[N];
    union {
      std::uint16_t parents[N][2];
      T fourth[N];  // with the others, a constituent's LightCone until it is located
    };
  };
  struct Memory {
    std::vector<Row> rows;
    std::vector<Cell> cells;
    std::vector<Link> links;
    std::vector<Record> records;
    std::vector<int> births;  // by node and lane: its record
    std::vector<std::uint16_t> packed;
  };
  static Memory& memory_of_thread() {
    thread_local Memory memory;
    return memory;
  }

  struct Located {
    Vector y, phi;
    hn::Mask<D> unsuitable;
  };
  /// The two smallest keys to a position. The second tells whether the first is certain.
  struct Nearest {
    Vector first, second;
  };
  /// Finds them among the keys that it is offered.
  struct Search {
    hn::Vec<Full> first, second;

    HWY_INLINE Search() : first(hn::Set(full, kNoKey)), second(first) {}

    HWY_INLINE void offer(hn::Vec<Full> key) {
      second = hn::Min(second, hn::Max(first, key));
      first = hn::Min(first, key);
    }
    HWY_INLINE Nearest nearest() const {
      const Vector least = smallest_by_jet(first);
      if (!kAlone) return {least, smallest_by_jet(second)};
      return {least, smallest_by_jet(hn::IfThenElse(hn::Eq(first, spread(least)), second, first))};
    }
  };
  struct Scan {
    Nearest nearest;
    Vector smallest;  // of the keys that the slots hold
  };

  static int lowest(unsigned lanes) { return hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes); }
  static int slot_of(T key) { return bit_cast<Bits>(key) & kSlotMask; }
  static T with_slot(T key, int slot) {
    return bit_cast<T>((bit_cast<Bits>(key) & ~kSlotMask) | slot);
  }
  template <class Keys, class Slots>
  static HWY_INLINE Keys with_slots(Keys key, Slots slots) {
    const hn::DFromV<Slots> bits;
    return hn::BitCast(hn::DFromV<Keys>(),
                       hn::OrAnd(slots, hn::BitCast(bits, key), hn::Set(bits, ~kSlotMask)));
  }
  static int whole_vectors(int slots) {
    return (slots + kSlotsInVector - 1) / kSlotsInVector * kSlotsInVector;
  }
  /// Each jet's value in all the lanes that hold its slots.
  static HWY_INLINE hn::Vec<Full> spread(Vector values) {
    if constexpr (kAlone)
      return hn::Set(full, hn::GetLane(values));
    else
      return values;
  }
  static HWY_INLINE Vector smallest_by_jet(hn::Vec<Full> keys) {
    if constexpr (kAlone)
      return hn::Set(d, hn::GetLane(hn::MinOfLanes(full, keys)));
    else
      return keys;
  }
  /// From a position to the vector of slots that starts at `slot`.
  HWY_INLINE hn::Vec<Full> keys_to(int slot, hn::Vec<Full> y, hn::Vec<Full> phi) const {
    const auto dy = hn::Sub(y, hn::Load(full, y_ + slot * N));
    const auto dphi = hn::Sub(phi, hn::Load(full, phi_ + slot * N));
    // The floor keeps a key from being subnormal, which a process may have set to count as 0.
    const auto floor = hn::Set(full, std::numeric_limits<T>::min());
    const hn::RebindToUnsigned<Full> bits;
    return with_slots(hn::MulAdd(dy, dy, hn::MulAdd(dphi, dphi, floor)),
                      kAlone ? hn::LoadU(bits, &kSlots[slot]) : hn::Set(bits, kSlots[slot]));
  }
  static HWY_INLINE unsigned lanes_of(hn::Mask<D> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(d, mask, bytes);
    return bytes[0] | bytes[1] << 8;
  }

  /// The lanes in which rounding could put the larger of two keys first.
  HWY_INLINE hn::Mask<D> too_alike(Vector smaller, Vector larger) const {
    const Vector least = hn::Mul(hn::Sqrt(larger), hn::Set(d, 1 - 2.2 * kSlotMask * kRounding));
    const auto clear = hn::Gt(hn::Sub(least, hn::Load(d, margin_)), hn::Sqrt(smaller));
    return hn::AndNot(clear, hn::Lt(smaller, hn::Set(d, kFar)));
  }

  /// Among the first `slots`.
  HWY_INLINE Nearest nearest_of(Vector y, Vector phi, int slots) const {
    Search search;
    HWY_UNROLL(2)
    for (int i = 0; i < slots; i += kSlotsInVector) {
      auto keys = keys_to(i, spread(y), spread(phi));
      if (kAlone) keys = hn::IfThenElse(hn::FirstN(full, slots - i), keys, hn::Set(full, kNoKey));
      search.offer(keys);
    }
    return search.nearest();
  }

  /// Fill the slots' momenta. Lanes that lack a particle get a harmless one.
  HWY_NOINLINE void load(const Constituents* const* jets) {
    const Coordinates coordinates = jets[0]->coordinates();
    const bool cartesian = coordinates == Coordinates::PxPyPzE;
    constexpr int kDoubles = hn::MaxLanes(Doubles{});
    const int lanes = std::min(N, (count_ + kDoubles - 1) / kDoubles * kDoubles);
    double axis[kWidth] = {}, sine[kWidth] = {};
    int hardest[N] = {};
    for (int lane = 0; lane < count_; ++lane) {
      const Momentum* momenta = jets[lane]->momenta().data();
      double largest = 0;
      int best = 0;
      for (int i = 0; i < size_[lane]; ++i) {
        const Momentum& p = momenta[i];
        hwy::CopyBytes<sizeof p>(p.data(), &cells_[i * N + lane].momentum);
        const double size = cartesian ? p[0] * p[0] + p[1] * p[1] : p[0];
        best = size > largest ? i : best;
        largest = std::max(size, largest);
      }
      const Momentum& p = momenta[hardest[lane] = best];
      const double norm = cartesian ? 1 / std::sqrt(largest) : 0;
      axis[lane] = cartesian ? p[0] * norm : p[2], sine[lane] = p[1] * norm;
    }
    if (kAlone) std::fill_n(axis, kWidth, axis[0]), std::fill_n(sine, kWidth, sine[0]);
    for (int lane = 0; lane < lanes; ++lane)
      for (int i = size_[lane]; i < whole_vectors(spare_); ++i)
        cells_[i * N + lane].momentum = LightCone{1, 0, 0, 1};
    Record* const records = memory_.records.data();
    for (int lane = 0; lane < lanes; lane += kDoubles) {
      for (int i = 0; i < spare_; i += kAlone ? kDoubles : 1) {
        double* const momenta = reinterpret_cast<double*>(cells_ + i * N + lane);
        hn::Vec<Doubles> p[4];
        hn::LoadInterleaved4(Doubles(), momenta, p[0], p[1], p[2], p[3]);
        to_light_cone(coordinates, axis + lane, sine + lane, p);
        hn::StoreInterleaved4(p[0], p[1], p[2], p[3], Doubles(), momenta);
        if constexpr (kAlone) {  // then a Record is laid out as a Cell is
          for (int k = 0; k < 4 * kDoubles; k += kDoubles)
            store_rounded(hn::LoadU(Doubles(), momenta + k), reinterpret_cast<T*>(records + i) + k);
        } else {
          store_rounded(p[0], records[i].pt + lane), store_rounded(p[1], records[i].y + lane);
          store_rounded(p[2], records[i].phi + lane), store_rounded(p[3], records[i].fourth + lane);
        }
      }
    }

    // Rapidities are taken from near the hardest particle's, by a boost that needs no rounding.
    std::fill_n(boost_, N, 1);
    std::fill_n(staged_, N, Four{1, 0, 1, 1});
    for (int lane = 0; lane < count_; ++lane) {
      const LightCone& p = cells_[hardest[lane] * N + lane].momentum;
      const auto bits = bit_cast<std::uint64_t>(std::sqrt(2.0) * std::abs(p[2] / p[3]));
      const int power = std::clamp(int(bits >> 52 & 0x7ff) - 1023, -60, 60);
      boost_[lane] = bit_cast<double>(std::uint64_t(1023 - power) << 52);
      origin_[lane] = power * kHalfLn2;
      cells_[spare_ * N + lane].momentum = LightCone{};
      links_[spare_ * N + lane] = {kEmpty, std::uint16_t(spare_ * N + lane), 0};
    }
  }

  /// Note the pT, rapidity and azimuth of a LightCone in each lane.
  HWY_INLINE Located locate(Vector px, Vector py, Vector plus, Vector minus, Record& record) const {
    const Vector pt2 = hn::MulAdd(px, px, hn::Mul(py, py));
    auto unsuitable = hn::Not(hn::Gt(px, hn::Set(d, kMinPt)));
    if (may_be_spacelike_) {
      // FastJet's rapidity takes a spacelike momentum as massless, and so jumps at pz = 0.
      const Vector larger = hn::Max(plus, minus), least = hn::Div(pt2, larger);
      const auto forward = hn::Gt(plus, minus), backward = hn::Lt(plus, minus);
      const auto at_jump = hn::AndNot(hn::Or(forward, backward), hn::Lt(larger, least));
      const auto far_off = hn::Lt(hn::Min(plus, minus), hn::Mul(least, hn::Set(d, -1)));
      unsuitable = hn::Or(unsuitable, hn::Or(at_jump, far_off));
      minus = hn::IfThenElse(forward, hn::Max(minus, least), minus);
      plus = hn::IfThenElse(backward, hn::Max(plus, least), plus);
    }
    const Vector growth = hn::Div(hn::Mul(plus, hn::Load(d, boost_)), minus);
    const Vector y = hn::Mul(hn::Set(d, 0.5), hn::Log(d, growth));
    const Vector phi = hn::Atan(d, hn::Div(py, px));
    hn::Store(hn::Sqrt(pt2), d, record.pt);
    hn::Store(y, d, record.y), hn::Store(phi, d, record.phi);
    return {y, phi, unsuitable};
  }

  /// Fill the slots' positions, and settle each jet's tolerance.
  HWY_NOINLINE void place_constituents() {
    HWY_ALIGN T sizes[N];
    std::copy_n(size_, N, sizes);
    Vector widest = hn::Zero(d), longest = widest;
    for (int i = 0; i < spare_; ++i) {
      Record& r = memory_.records[i];
      const Located at =
          locate(hn::Load(d, r.pt), hn::Load(d, r.y), hn::Load(d, r.phi), hn::Load(d, r.fourth), r);
      const auto present = hn::Gt(hn::Load(d, sizes), hn::Set(d, i));
      const auto near = hn::And(hn::Lt(hn::Abs(at.y), hn::Set(d, kMaxRapidity)),  // and not NaN
                                hn::Lt(hn::Abs(at.phi), hn::Set(d, kMaxAzimuth)));
      const auto good = hn::And(present, hn::AndNot(at.unsuitable, near));
      doubtful_ |= lanes_of(hn::AndNot(good, present));
      const Vector y = hn::IfThenElseZero(good, at.y), phi = hn::IfThenElseZero(good, at.phi);
      widest = hn::Max(widest, hn::Abs(phi)), longest = hn::Max(longest, hn::Abs(y));
      hn::Store(hn::IfThenElse(good, y, hn::Set(d, kFar)), d, y_ + i * N);
      hn::Store(phi, d, phi_ + i * N);
      std::fill_n(&memory_.births[i * N], N, i);
    }

    // In double precision, ours or FastJet's, E - |pz| cancels to one part in exp(2|y|); the factor
    // allows for some hundred roundings. locate() then adds a few to the ratios, and its functions
    // a few more in proportion to their values.
    HWY_ALIGN T values[N];
    std::copy_n(origin_, N, values);
    const Vector forward = hn::Add(hn::Abs(hn::Load(d, values)), longest);
    doubtful_ |= lanes_of(hn::Gt(forward, hn::Set(d, kMaxRapidity)));
    const Vector cancelled = hn::Add(hn::Set(d, 10), hn::Exp(d, hn::Add(forward, forward)));
    const Vector roundings = hn::MulAdd(hn::Set(d, 10), hn::Max(widest, longest),
                                        hn::Set(d, may_be_spacelike_ ? 10 : 5));
    const Vector tolerance =
        hn::MulAdd(hn::Set(d, 1e-13), cancelled, hn::Mul(roundings, hn::Set(d, kRounding)));
    hn::Store(hn::Add(tolerance, tolerance), d, margin_);
  }

  /// Give each constituent its nearest neighbour among the earlier ones.
  HWY_NOINLINE void find_neighbours() {
    Vector smallest = hn::Set(d, kNoKey);
    for (int i = 0; i < spare_; ++i) {
      const Vector y = hn::Load(d, y_ + i * N), phi = hn::Load(d, phi_ + i * N);
      const Nearest nearest = nearest_of(y, phi, i);
      const auto present = hn::Lt(y, hn::Set(d, kFar));
      doubtful_ |= lanes_of(hn::And(present, too_alike(nearest.first, nearest.second)));
      const Vector key =
          with_slots(hn::IfThenElse(present, nearest.first, hn::Set(d, kNoKey)), hn::Set(du, i));
      hn::Store(key, d, key_ + i * N);
      smallest = hn::Min(smallest, key);

      HWY_ALIGN T found[N];
      hn::Store(nearest.first, d, found);
      for (int lane = 0; lane < count_; ++lane)
        links_[i * N + lane] = {std::uint16_t(i < size_[lane] ? i : kEmpty),
                                std::uint16_t(slot_of(found[lane]) * N + lane), std::uint16_t(i)};
    }
    hn::Store(smallest, d, top_);
  }

  /// Point the lanes that have no more to do at the spare slot; returns whether any other is left.
  HWY_INLINE bool drop_finished() {
    const auto whole = hn::Eq(hn::Load(du, newest_), hn::Load(du, last_));
    // A branch, so that the next step need not wait for the checks of the last.
    if (const unsigned ended = active_ & (doubtful_ | lanes_of(hn::RebindMask(d, whole)))) {
      active_ &= ~ended;
      for (int lane = 0; lane < N; ++lane) idle_[lane] = Bits(active_ >> lane & 1) - 1;
    }
    const auto slot = hn::And(hn::BitCast(du, hn::Load(d, top_)), hn::Set(du, kSlotMask));
    hn::Store(hn::IfVecThenElse(hn::Load(du, idle_), hn::Set(du, spare_), slot), du, slot_);
    return active_;
  }

  /// With a constant bound where it can, which the compiler unrolls.
  template <class Work>
  HWY_INLINE void for_lanes(Work work) const {
    if (count_ == N) {
      HWY_UNROLL(16)
      for (std::size_t lane = 0; lane < N; ++lane) work(lane);
    } else {
      HWY_UNROLL(1)
      for (int lane = 0; lane < count_; ++lane) work(lane);
    }
  }

  /// Find each jet's closest pair, and stage its sum.
  HWY_INLINE void pick(Record& record) {
    const Link* const links = links_;
    Cell* const cells = cells_;
    const std::size_t spare = spare_ * N;
    for_lanes([&](std::size_t lane) HWY_ATTR {
      const std::size_t own = std::size_t(slot_[lane]) * N + lane, neighbour = links[own].neighbour;
      // All bits or none, to select without a branch.
      const std::size_t merges = -std::size_t(links[neighbour].node <= links[own].newest);
      const std::size_t other = (neighbour & merges) | ((spare + lane) & ~merges);
      staged_[lane] = __builtin_convertvector(cells[own].momentum += cells[other].momentum, Four);
      other_[lane] = other;
      record.parents[lane][0] = links[own].node, record.parents[lane][1] = links[neighbour].node;
    });
  }

  /// Empty the pair's slots.
  HWY_INLINE void take_out(int step) {
    Link* const links = links_;
    T *const y = y_, *const keys = key_;
    int* const births = memory_.births.data();
    for_lanes([&](std::size_t lane) HWY_ATTR {
      const std::size_t own = std::size_t(slot_[lane]) * N + lane, other = other_[lane];
      // The other parent's key leaves with it, but may cover a pair that is about as close.
      const Link& theirs = links[other];
      rival_[lane] = keys[other];
      rival_link_[lane] = Bits(theirs.neighbour) << 16 | theirs.newest;
      rival_node_[lane] = links[theirs.neighbour].node;
      y[own] = y[other] = kFar;
      keys[own] = keys[other] = kNoKey;
      links[other].node = kEmpty;
      births[(newest_[lane] + 1) * N + lane] = step;  // a renewal's is overwritten
    });
  }

  /// Move the live nodes to the front, if that frees enough slots; returns the slots in use.
  HWY_NOINLINE int pack(int slots) {
    int most = 0;
    for (int lane = 0; lane < count_; ++lane)
      if (active_ >> lane & 1) most = std::max<int>(most, last_[lane] - newest_[lane] + 1);
    if (10 * most > 7 * slots) return slots;
    if (int(memory_.packed.size()) < slots) memory_.packed.resize(slots);
    std::uint16_t* const place = memory_.packed.data();
    for (int lane = 0; lane < count_; ++lane) {
      if (!(active_ >> lane & 1)) continue;
      int live = 0;
      for (int slot = 0; slot < slots; ++slot) {
        const int from = slot * N + lane, to = live * N + lane;
        const Link link = links_[to] = links_[from];
        y_[to] = y_[from], phi_[to] = phi_[from], key_[to] = with_slot(key_[from], live);
        cells_[to] = cells_[from];
        place[slot] = link.node != kEmpty ? to : spare_ * N + lane;
        live += link.node != kEmpty;
      }
      for (int i = lane; i < live * N; i += N)
        if (links_[i].neighbour < slots * N) links_[i].neighbour = place[links_[i].neighbour / N];
      for (int i = live * N + lane; i < whole_vectors(most) * N; i += N)
        y_[i] = kFar, key_[i] = kNoKey, links_[i].node = kEmpty;
      slot_[lane] = place[slot_[lane]] / N;
    }
    return most;
  }

  HWY_INLINE Scan scan(const Located& from, int slots) const {
    Search search;
    auto smallest = hn::Set(full, kNoKey);
    HWY_UNROLL(2)
    for (int i = 0; i < slots; i += kSlotsInVector) {
      search.offer(keys_to(i, spread(from.y), spread(from.phi)));
      smallest = hn::Min(smallest, hn::Load(full, key_ + i * N));
    }
    return {search.nearest(), smallest_by_jet(smallest)};
  }

  /// Put each sum in its slot, with the neighbour that the scan found.
  HWY_INLINE void settle(const Located& sum, const Scan& found, const Record& record) {
    const auto slot = hn::Load(du, slot_), lanes = hn::Iota(du, 0);
    const auto index_of = [&](auto slots) HWY_ATTR {
      return hn::Add(hn::ShiftLeft<hwy::FloorLog2(N)>(slots), lanes);
    };
    const auto merges = hn::AndNot(hn::MaskFromVec(hn::Load(du, idle_)),
                                   hn::Ne(hn::Load(du, other_), index_of(hn::Set(du, spare_))));
    const auto newest = hn::Sub(hn::Load(du, newest_), hn::VecFromMask(du, merges));
    const Vector key = with_slots(found.nearest.first, slot), top = hn::Load(d, top_);
    hn::Store(hn::Min(key, found.smallest), d, top_);
    hn::Store(newest, du, newest_);

    HWY_ALIGN T keys[N];
    HWY_ALIGN Bits neighbours[N], merged[N];
    hn::Store(key, d, keys), hn::Store(hn::VecFromMask(du, merges), du, merged);
    hn::Store(index_of(hn::And(hn::BitCast(du, found.nearest.first), hn::Set(du, kSlotMask))), du,
              neighbours);
    Link* const links = links_;
    T *const y = y_, *const phi = phi_, *const all_keys = key_;
    for_lanes([&](std::size_t lane) HWY_ATTR {
      const std::size_t own = std::size_t(slot_[lane]) * N + lane;
      y[own] = record.y[lane], phi[own] = record.phi[lane], all_keys[own] = keys[lane];
      // The newest node after a merge, and otherwise the same as before.
      links[own].node = std::max<Bits>(record.parents[lane][0], newest_[lane] & merged[lane]);
      links[own].neighbour = neighbours[lane], links[own].newest = newest_[lane];
    });

    // A merge is certain if every other pair was further apart by more than rounding. Those pairs
    // are covered by the keys that remain, by the rival, or by an earlier Nearest::second.
    const auto link = hn::Load(du, rival_link_);
    const auto excused =
        hn::Or(hn::Eq(hn::ShiftRight<16>(link), index_of(slot)),
               hn::Gt(hn::Load(du, rival_node_), hn::And(link, hn::Set(du, 0xffff))));
    const Vector runner_up = hn::IfThenElse(hn::RebindMask(d, excused), found.smallest,
                                            hn::Min(found.smallest, hn::Load(d, rival_)));
    const auto close = hn::And(hn::RebindMask(d, merges), too_alike(top, runner_up));
    const auto unsure =
        hn::Or(too_alike(found.nearest.first, found.nearest.second), sum.unsuitable);
    doubtful_ |= active_ & lanes_of(hn::Or(close, unsure));
  }

  HWY_INLINE const Record& birth(int lane, int node) const {
    return memory_.records[memory_.births[node * N + lane]];
  }
  HWY_INLINE Node node_of(int lane, const Record& r) const {
    return {r.pt[lane], origin_[lane] + r.y[lane], r.phi[lane], 0, -1, -1};
  }

  /// Give a merge its parents; returns false if rounding could change which is the harder.
  static HWY_INLINE bool join(Node* nodes, int merge, const std::uint16_t (&parents)[2]) {
    const int first = parents[0], second = parents[1];
    const Node &p = nodes[first], &q = nodes[second];
    const double dy = p.y - q.y, dphi = p.phi - q.phi, excess = p.pt - q.pt, sum = p.pt + q.pt;
    const int swap = (first ^ second) & (bit_cast<std::int64_t>(excess) >> 63);
    nodes[merge].delta_r2 = dy * dy + dphi * dphi;
    nodes[merge].harder = first ^ swap, nodes[merge].softer = second ^ swap;
    return std::abs(excess) > (1e-11 + 8 * kRounding) * sum;
  }

  HWY_NOINLINE void write_whole(int lane, Node* nodes) {
    const int size = size_[lane];
    bool certain = true;
    for (int i = 0; i < size; ++i) nodes[i] = node_of(lane, memory_.records[i]);
    for (int i = size; i < 2 * size - 1; ++i) {
      const Record& record = birth(lane, i);
      nodes[i] = node_of(lane, record);
      certain &= join(nodes, i, record.parents[lane]);
    }
    doubtful_ |= unsigned(!certain) << lane;
  }

  /// Down the harder branches, a step of each lane in turn, since a step waits for the one before.
  HWY_NOINLINE void write_primary(unsigned lanes, History* histories) {
    int merges[N];
    unsigned walking = 0, alike = 0;
    for (unsigned rest = lanes; rest; rest &= rest - 1) {
      const int lane = lowest(rest), last = merges[lane] = last_[lane];
      histories[lane].nodes[last] = node_of(lane, birth(lane, last));
      walking |= unsigned(last > 0) << lane;
    }
    while (walking) {
      for (unsigned rest = walking; rest; rest &= rest - 1) {
        const int lane = lowest(rest), merge = merges[lane];
        Node* const nodes = histories[lane].nodes.data();
        const auto& parents = birth(lane, merge).parents[lane];
        for (const int parent : parents) nodes[parent] = node_of(lane, birth(lane, parent));
        alike |= unsigned(!join(nodes, merge, parents)) << lane;
        merges[lane] = nodes[merge].harder;
        walking ^= unsigned(merges[lane] < size_[lane]) << lane;
      }
    }
    doubtful_ |= alike;
  }

  // By lane.
  alignas(64) Four staged_[N];    // the sum of this step
  HWY_ALIGN T top_[N];            // the smallest key
  HWY_ALIGN Bits slot_[N];        // whose it is
  HWY_ALIGN Bits other_[N] = {};  // the index of the other parent
  HWY_ALIGN T rival_[N] = {};     // that one's key, its Link, and the node that this leads to
  HWY_ALIGN Bits rival_link_[N] = {};
  HWY_ALIGN Bits rival_node_[N] = {};
  HWY_ALIGN Bits newest_[N] = {};  // node
  HWY_ALIGN Bits last_[N] = {};    // the node that is the whole jet
  HWY_ALIGN Bits idle_[N] = {};    // all bits, if the lane is not active
  HWY_ALIGN T margin_[N];          // by which two distances must differ
  HWY_ALIGN T boost_[N];           // exp(-2 * origin)
  double origin_[N] = {};          // of rapidity
  int size_[N] = {};
  unsigned active_ = (1u << N) - 1, doubtful_ = 0;  // a bit for each lane

  Memory& memory_ = memory_of_thread();
  T *y_, *phi_, *key_;
  Cell* cells_;
  Link* links_;
  int count_, spare_ = 0;
  bool may_be_spacelike_;
};

template <class T>
unsigned cluster(const Constituents* const* jets, int count, Extent extent, History* histories) {
  // A team takes as long with lanes to spare, so a few jets are quicker one after another.
  constexpr int kFew = Team<T, false>::N >= 8 ? 2 : 1;
  if (count > kFew) return Team<T, false>(jets, count).run(extent, histories);
  unsigned certain = 0;
  for (int i = 0; i < count; ++i)
    certain |= Team<T, true>(jets + i, 1).run(extent, histories + i) << i;
  return certain;
}

}  // namespace

Kernel kernel(const char* name) {
  return {name,
          {{{Team<float, false>::N, Precision<float>::kLargest, &cluster<float>},
            {Team<double, false>::N, Precision<double>::kLargest, &cluster<double>}}}};
}

}  // namespace qg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qg {

const std::vector<Kernel>& kernels() {
  // Chosen here, not by Highway's dispatcher, so that only its headers are needed.
  static const std::vector<Kernel> available = [] {
    std::vector<Kernel> found;
#if HWY_TARGETS & HWY_AVX3
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
      found.push_back(N_AVX3::kernel("avx512"));
#endif
#if HWY_TARGETS & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
      found.push_back(N_AVX2::kernel("avx2"));
#endif
    found.push_back(HWY_STATIC_DISPATCH(kernel)(
        HWY_ARCH_ARM_A64 && HWY_STATIC_TARGET < HWY_EMU128 ? "neon" : "baseline"));
    return found;
  }();
  return available;
}

}  // namespace qg
#endif

#include "qg/softdrop.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/floats.hpp"

namespace qg {
namespace {

// Beyond this a Splitting's logarithm may have met its floor.
constexpr float kDeepestLogarithm = 40;

const Kernel* find_kernel(const std::string& engine) {
  for (const Kernel& kernel : kernels())
    if (engine == "auto" || engine == kernel.name) return &kernel;
  if (engine == "auto" || engine == "fastjet") return nullptr;
  throw Error("there is no clustering engine '" + engine + "' here; use auto or fastjet");
}

}  // namespace

Counter::Counter(std::vector<SoftDrop> points, double radius, const std::string& engine)
    : points_(std::move(points)), radius_(radius), kernel_(find_kernel(engine)) {
  if (!(radius > 0 && std::isfinite(radius))) throw Error("the radius must be above 0");
  for (const SoftDrop& point : points_) {
    if (!(point.z_cut >= 0 && point.theta_cut >= 0 &&
          std::isfinite(point.z_cut + point.beta + point.theta_cut)))
      throw Error("SoftDrop needs z_cut >= 0, theta_cut >= 0 and finite values");
    beta_.push_back(point.beta);
    // NaN is never clear of a splitting, which leaves the point to the definition.
    offset_.push_back(point.theta_cut > 0 ? NAN
                                          : std::log(point.z_cut) - point.beta * std::log(radius));
  }
  const std::size_t padded = (points_.size() + kMostFloats - 1) / kMostFloats * kMostFloats;
  beta_.resize(padded), offset_.resize(padded, 1), tally_.resize(padded);
  histories_.resize(kernel_ ? kernel_->passes[0].lanes : 1);
}

void Counter::count(const Constituents& jet, std::int16_t* counts) {
  count(&jet, 1, counts, Extent::Whole, [](std::size_t, const BadJet* error) {
    if (error) throw *error;
  });
}

/// Fill `waiting_` with the jets that have constituents, smallest first.
void Counter::sort_by_size(const Constituents* jets, std::size_t size) {
  if (size == 1) return waiting_.assign(jets->size() > 0, jets);
  // By counting, and then by comparison among the few that are larger.
  constexpr std::size_t kLarge = 128;
  std::uint32_t starts[kLarge + 2] = {};
  const auto bucket = [&](std::size_t i) { return std::min(jets[i].size(), kLarge); };
  for (std::size_t i = 0; i < size; ++i) ++starts[bucket(i) + 1];
  std::partial_sum(starts, starts + kLarge + 1, starts);
  waiting_.resize(size);
  for (std::size_t i = 0; i < size; ++i) waiting_[starts[bucket(i)]++] = jets + i;
  std::sort(waiting_.begin() + starts[kLarge - 1], waiting_.end(),
            [](auto* a, auto* b) { return a->size() < b->size(); });
  waiting_.erase(waiting_.begin(), waiting_.begin() + starts[0]);
}

void Counter::count(const Constituents* jets, std::size_t size, std::int16_t* counts, Extent extent,
                    const Done& done) {
  const auto row = [&](const Constituents* jet) { return counts + (jet - jets) * points_.size(); };
  for (const Constituents* jet = jets; jet < jets + size; ++jet)
    if (jet->size() == 0) std::fill_n(row(jet), points_.size(), -1);
  sort_by_size(jets, size);
  // The first sound history, so that what follows from it does not depend on the SoftDrop points.
  shown_.assign(size, false);
  const auto show = [&](const Constituents* jet) {
    if (!std::exchange(shown_[jet - jets], true)) done(jet - jets, nullptr);
  };

  // Each pass leaves to the next the jets that it cannot be sure of.
  for (std::size_t p = 0; kernel_ && p < kernel_->passes.size(); ++p) {
    const Kernel::Pass& pass = kernel_->passes[p];
    auto next = waiting_.begin(), left = next;
    while (next != waiting_.end() && (*next)->size() <= pass.largest) {
      // A team takes as long as its largest jet.
      const auto fits = [&, &first = **next](const Constituents* jet) {
        return jet->size() <= std::min(pass.largest, 2 * first.size() + 50) &&
               jet->coordinates() == first.coordinates();
      };
      const auto end = next + std::min<std::ptrdiff_t>(pass.lanes, waiting_.end() - next);
      const int lanes = std::find_if_not(next, end, fits) - next;
      const unsigned certain = pass.cluster(&*next, lanes, extent, histories_.data());
      for (int lane = 0; lane < lanes; ++lane, ++next) {
        const bool clustered = certain >> lane & 1;
        const bool counted = clustered && count_history(lane, row(*next));
        if (clustered) show(*next);
        if (!counted) *left++ = *next;
      }
    }
    waiting_.erase(left, next);
  }
  for (const Constituents* jet : waiting_) {
    try {
      cluster_with_fastjet(*jet, histories_[0]);
    } catch (const BadJet& error) {
      std::fill_n(row(jet), points_.size(), -1);
      done(jet - jets, &error);
      continue;
    }
    count_history(0, row(jet));
    show(jet);
  }
}

// Returns false if the history's rounding could change a count.
bool Counter::count_history(std::size_t lane, std::int16_t* counts) {
  current_ = lane;
  decluster(history(), splittings_);
  double narrowest = 1;
  float deepest = 1;  // the largest logarithm, in size
  for (const Splitting& s : splittings_) {
    narrowest = std::min(narrowest, s.delta_r2);
    deepest = std::max(deepest, std::max(-s.ln_z, std::abs(s.ln_delta_r)));
  }
  const double tolerance = history().tolerance;
  const bool has_logarithms =
      deepest < kDeepestLogarithm && narrowest > 100 * tolerance * tolerance;

  // Nearly every splitting lies far from every cut, and a comparison of logarithms in single
  // precision is enough. A tally is negative where it is not.
  const float z_doubt = 1e-6 * deepest + 2 * tolerance;
  const float angle_doubt = 1e-6 * deepest + 1.2 * tolerance / std::sqrt(narrowest);
  with_floats([&](auto f) {
    using F = decltype(f);
    for (std::size_t i = 0; i < points_.size(); i += f.kLanes) {
      const auto beta = f.load(&beta_[i]), offset = f.load(&offset_[i]);
      auto closest = typename F::Vector{} + INFINITY;
      typename F::Integers tally{};
      for (const Splitting& s : splittings_) {
        const auto margin = (s.ln_z - offset) - beta * s.ln_delta_r;
        tally -= margin > 0;
        closest = f.smaller(closest, f.abs(margin));
      }
      tally |= ~(closest > z_doubt + f.abs(beta) * angle_doubt);
      std::memcpy(&tally_[i], &tally, sizeof tally);
    }
  });
  int unclear = -!has_logarithms;
  for (std::size_t i = 0; i < points_.size(); ++i) unclear |= tally_[i], counts[i] = tally_[i];
  if (unclear >= 0) return true;
  for (std::size_t i = 0; i < points_.size(); ++i)
    if ((!has_logarithms || tally_[i] < 0) && !count_by_definition(points_[i], counts[i]))
      return false;
  return true;
}

// In the arithmetic of fjcontrib. Returns false if the history's rounding could change the count.
bool Counter::count_by_definition(const SoftDrop& point, std::int16_t& count) const {
  const auto [z_cut, beta, theta_cut] = point;
  const double tolerance = history().tolerance;
  count = 0;
  for (const Splitting& splitting : splittings_) {
    const double angle = std::sqrt(splitting.delta_r2);
    const double cut = z_cut * std::pow(splitting.delta_r2 / (radius_ * radius_), 0.5 * beta);
    if (tolerance > 0) {
      const double doubt = splitting.z * tolerance * (2 + 2 * std::abs(beta) / angle);
      const bool resolved = angle > 10 * (1 + std::abs(beta)) * tolerance;
      if (!(resolved && std::abs(angle - theta_cut) > 2 * tolerance &&
            std::abs(splitting.z - cut) > doubt))
        return false;
    }
    if (splitting.delta_r2 < theta_cut * theta_cut) break;
    count += splitting.z > cut;
  }
  return true;
}

int nsd(const Constituents& jet, const SoftDrop& point, double radius) {
  std::int16_t count;
  Counter({point}, radius).count(jet, &count);
  return count;
}

}  // namespace qg

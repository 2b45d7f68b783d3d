#include "qg/softdrop.hpp"

#include <algorithm>
#include <cmath>

namespace qg {
namespace {

// A kernel takes a time of n^2, which FastJet beats from about here on.
constexpr std::size_t kLargestForKernel = 12000;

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
    offset_.push_back(std::log(point.z_cut) - point.beta * std::log(radius));
    steepest_ = std::max(steepest_, std::abs(point.beta));
    any_theta_cut_ |= point.theta_cut > 0;
  }
  tally_.resize(points_.size());
}

void Counter::count(const Constituents& jet, std::int16_t* counts) {
  if (jet.size() == 0) return void(std::fill_n(counts, points_.size(), -1));
  const bool suits_kernel = kernel_ && jet.size() <= kLargestForKernel;
  if (suits_kernel && kernel_->cluster(jet, history_) && count_history(counts)) return;
  cluster_with_fastjet(jet, history_);
  count_history(counts);
}

// Returns false if the history's rounding could change a count.
bool Counter::count_history(std::int16_t* counts) {
  decluster(history_, splittings_);
  const std::size_t points = points_.size();
  const double tolerance = history_.tolerance;

  // Nearly every splitting lies far from every cut. Then a comparison of logarithms in single
  // precision, which the compiler vectorises over the points, is enough.
  std::fill(tally_.begin(), tally_.end(), 0);
  bool clear = !any_theta_cut_;
  for (std::size_t s = 0; clear && s < splittings_.size(); ++s) {
    const float ln_z = splittings_[s].ln_z, ln_angle = splittings_[s].ln_delta_r;
    const float doubt = 1e-6f * (1 - ln_z + steepest_ * (std::abs(ln_angle) + 10));
    int close = splittings_[s].delta_r2 < 1e14 * tolerance * tolerance;
    for (std::size_t i = 0; i < points; ++i) {
      const float margin = ln_z - beta_[i] * ln_angle - offset_[i];
      tally_[i] += margin > 0 ? 1.f : 0.f;
      close |= !(std::abs(margin) > doubt);
    }
    clear = !close;
  }
  if (clear) return std::copy(tally_.begin(), tally_.end(), counts), true;

  // Otherwise the definition decides, in the arithmetic of fjcontrib.
  for (std::size_t i = 0; i < points; ++i) {
    const auto [z_cut, beta, theta_cut] = points_[i];
    counts[i] = 0;
    for (const Splitting& splitting : splittings_) {
      const double angle = std::sqrt(splitting.delta_r2);
      const double cut = z_cut * std::pow(splitting.delta_r2 / (radius_ * radius_), 0.5 * beta);
      if (tolerance > 0) {
        const double doubt = splitting.z * tolerance * (10 + 4 * std::abs(beta) / angle);
        if (!(std::abs(angle - theta_cut) > 2 * tolerance && std::abs(splitting.z - cut) > doubt))
          return false;
      }
      if (splitting.delta_r2 < theta_cut * theta_cut) break;
      counts[i] += splitting.z > cut;
    }
  }
  return true;
}

int nsd(const Constituents& jet, const SoftDrop& point, double radius) {
  std::int16_t count;
  Counter({point}, radius).count(jet, &count);
  return count;
}

}  // namespace qg

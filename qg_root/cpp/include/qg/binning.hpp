// Kinematic bins, and histograms of nSD in them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace qg {

/// Lower edges are inside, upper ones are not.
struct Bin {
  std::array<double, 2> pt, abs_y;
};

/// The index of the bin that holds a jet, or -1.
inline int find_bin(const std::vector<Bin>& bins, double pt, double abs_y) {
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const Bin& bin = bins[i];
    if (pt >= bin.pt[0] && pt < bin.pt[1] && abs_y >= bin.abs_y[0] && abs_y < bin.abs_y[1])
      return i;
  }
  return -1;
}

/// The first of the bins that are closest in pT. It lends a jet outside all bins its SoftDrop
/// point.
inline int nearest_bin(const std::vector<Bin>& bins, double pt) {
  const auto gap = [pt](const Bin& bin) { return std::max({bin.pt[0] - pt, pt - bin.pt[1], 0.0}); };
  const auto closer = [&](const Bin& a, const Bin& b) { return gap(a) < gap(b); };
  return std::min_element(bins.begin(), bins.end(), closer) - bins.begin();
}

/// Add a jet to histograms of shape [point][nSD < length][sum of w, sum of w^2].
inline void fill(double* histograms, std::size_t length, const std::int16_t* counts,
                 std::size_t points, double weight) {
  for (std::size_t point = 0; point < points; ++point) {
    double* sums = histograms + 2 * (point * length + counts[point]);
    sums[0] += weight;
    sums[1] += weight * weight;
  }
}

}  // namespace qg

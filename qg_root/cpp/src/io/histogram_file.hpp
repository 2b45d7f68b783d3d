// The ROOT file of a run's histograms and workspaces.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "qg/roofit.hpp"

namespace qg {

/// Sums of w and of w^2. The title may hold those of the axes, after semicolons.
struct Histogram {
  std::string name, title;
  std::vector<double> sum_w, sum_w2;
  std::vector<double> edges;  ///< none for nSD = 0, 1, 2 and so on
};

MixtureFit fit_mixture(const Histogram& histogram, const std::string& name);

void write_histograms(const std::string& path, const std::vector<Histogram>& histograms,
                      const std::vector<MixtureFit>& fits);

}  // namespace qg

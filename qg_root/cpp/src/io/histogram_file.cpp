#include "io/histogram_file.hpp"

#include <RooWorkspace.h>
#include <TH1D.h>

#include <cmath>

#include "io/output_file.hpp"

namespace qg {
namespace {

TH1D to_root(const Histogram& from) {
  const TDirectory::TContext no_directory(nullptr);
  const int bins = from.sum_w.size();
  TH1D histogram(from.name.c_str(), from.title.c_str(), bins, -0.5, bins - 0.5);
  if (from.edges.size() == from.sum_w.size() + 1) histogram.SetBins(bins, from.edges.data());
  for (int n = 0; n < bins; ++n) {
    histogram.SetBinContent(n + 1, from.sum_w[n]);
    histogram.SetBinError(n + 1, std::sqrt(from.sum_w2.at(n)));
  }
  histogram.ResetStats();
  return histogram;
}

}  // namespace

MixtureFit fit_mixture(const Histogram& histogram, const std::string& name) {
  const RootErrors quiet;
  return fit_mixture(to_root(histogram), name);
}

void write_histograms(const std::string& path, const std::vector<Histogram>& histograms,
                      const std::vector<MixtureFit>& fits) {
  write_file(path, [&](TFile& file) {
    for (const Histogram& histogram : histograms) {
      const TH1D converted = to_root(histogram);
      file.WriteTObject(&converted);
    }
    for (const MixtureFit& fit : fits) file.WriteTObject(fit.workspace.get());
  });
}

}  // namespace qg

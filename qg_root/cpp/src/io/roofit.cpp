#include "qg/roofit.hpp"

#include <RooAddPdf.h>
#include <RooDataHist.h>
#include <RooFitResult.h>
#include <RooGlobalFunc.h>
#include <RooHelpers.h>
#include <RooPoisson.h>
#include <RooRealVar.h>
#include <RooWorkspace.h>
#include <TH1.h>

#include <cmath>

#include "qg/error.hpp"

namespace qg {

MixtureFit fit_mixture(const TH1& histogram, const std::string& name) {
  const int bins = histogram.GetNbinsX();
  double sum = 0, sum_w2 = 0, mean = 0, square = 0;
  for (int n = 0; n < bins; ++n) {
    if (histogram.GetXaxis()->FindFixBin(n) != n + 1)
      throw Error("the histogram needs one bin for each nSD from 0, such as 40 from -0.5 to 39.5");
    const double content = std::max(0.0, histogram.GetBinContent(n + 1));
    sum += content, mean += n * content, square += n * n * content;
    sum_w2 += std::pow(histogram.GetBinError(n + 1), 2);
  }
  if (histogram.GetBinContent(bins + 1) != 0)
    throw Error("the nSD histogram overflows; give it more bins");
  if (!(mean > 0)) throw Error("the histogram holds no jet with nSD above 0; lower z_cut");
  mean /= sum;
  const double half_gap = std::sqrt(std::max(square / sum - mean * mean - mean, 0.01 * mean));

  const RooHelpers::LocalChangeMsgLevel quiet(RooFit::FATAL);
  // RooFit normalises over the range, so it reaches far into the tail of either Poisson.
  const int range = 2 * bins + 20;
  RooRealVar nsd("nSD", "n_{SD}", 0, range);
  nsd.setBins(range);
  RooDataHist data("data", "Effective jets", nsd);
  for (int n = 0; n < bins; ++n) {
    const double jets = std::max(0.0, histogram.GetBinContent(n + 1)) * sum / sum_w2;
    data.set(n, jets, std::sqrt(jets));
  }

  RooRealVar pi_g("pi_g", "#pi_{g}", 0.5, 0, 1);
  RooRealVar lambda_q("lambda_q", "#lambda_{q}", std::max(mean - half_gap, mean / 4), 1e-6, bins);
  RooRealVar lambda_g("lambda_g", "#lambda_{g}", std::min(mean + half_gap, bins - 0.5), 1e-6, bins);
  RooPoisson quark("quark", "Quark theme", nsd, lambda_q);
  RooPoisson gluon("gluon", "Gluon theme", nsd, lambda_g);
  RooAddPdf mixture("mixture", "Poisson mixture", gluon, quark, pi_g);
  const auto minimise = [&] {
    using namespace RooFit;
    return std::unique_ptr<RooFitResult>(mixture.fitTo(data, Save(), PrintLevel(-1),
                                                       PrintEvalErrors(-1), Offset(true),
                                                       Strategy(2), SumW2Error(false)));
  };
  auto result = minimise();
  if (const double larger = lambda_q.getVal(); larger > lambda_g.getVal()) {
    lambda_q.setVal(lambda_g.getVal()), lambda_g.setVal(larger), pi_g.setVal(1 - pi_g.getVal());
    result = minimise();
  }

  MixtureFit fit{pi_g.getVal(),
                 lambda_q.getVal(),
                 lambda_g.getVal(),
                 {},
                 result->status() == 0 && result->covQual() == 3,
                 std::make_shared<RooWorkspace>(name.c_str())};
  const TMatrixDSym covariance = result->reducedCovarianceMatrix({pi_g, lambda_q, lambda_g});
  for (int i = 0; i < 9; ++i) fit.covariance[i / 3][i % 3] = covariance(i / 3, i % 3);
  fit.workspace->import(mixture, RooFit::Silence());
  fit.workspace->import(data, RooFit::Silence());
  fit.workspace->import(*result, "result");
  return fit;
}

}  // namespace qg

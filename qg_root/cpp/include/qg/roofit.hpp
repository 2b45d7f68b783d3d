// The two-Poisson mixture of arXiv:2112.11352, Eq. 2, fitted with RooFit.
#pragma once

#include <array>
#include <memory>
#include <string>

class RooWorkspace;
class TH1;

namespace qg {

struct MixtureFit {
  double pi_g, lambda_q, lambda_g;
  std::array<std::array<double, 3>, 3> covariance;  ///< in that order
  bool converged;  ///< MINUIT found a minimum and an accurate covariance
  /// The pdf "mixture" of "nSD", the histogram as "data", and the RooFitResult "result".
  std::shared_ptr<RooWorkspace> workspace;
};

/// Fit a histogram whose bins hold nSD = 0, 1, 2 and so on. With weights, the errors are those of
/// (sum of w)^2 / (sum of w^2) jets. A collapsed fit has lambda_q close to lambda_g.
MixtureFit fit_mixture(const TH1& nsd, const std::string& name = "workspace");

}  // namespace qg

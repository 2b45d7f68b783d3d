// The SoftDrop multiplicity nSD (arXiv:1704.06266), equal to fjcontrib's IteratedSoftDrop.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "qg/constituents.hpp"
#include "qg/declustering.hpp"
#include "qg/error.hpp"
#include "qg/history.hpp"

namespace qg {

/// A splitting counts if z > z_cut (angle / R0)^beta, down to the first angle below theta_cut.
struct SoftDrop {
  double z_cut = 0.007;
  double beta = -1;
  double theta_cut = 0;
};

/// Declusters one jet after another, and counts at any number of SoftDrop points.
/// Use one for each thread.
class Counter {
 public:
  /// `engine` is "auto", "fastjet" or the name of one of kernels(). All give the same counts.
  Counter(std::vector<SoftDrop> points, double radius, const std::string& engine = "auto");

  /// Write nSD at each point to `counts`; -1 for a jet without constituents.
  void count(const Constituents& jet, std::int16_t* counts);

  /// Of the last jet that had constituents.
  const History& history() const { return history_; }
  const std::vector<Splitting>& splittings() const { return splittings_; }

 private:
  bool count_history(std::int16_t* counts);

  std::vector<SoftDrop> points_;
  std::vector<float> beta_, offset_, tally_;  // the cut is ln z > beta * ln angle + offset
  double radius_, steepest_ = 0;
  bool any_theta_cut_ = false;
  const Kernel* kernel_ = nullptr;
  History history_;
  std::vector<Splitting> splittings_;
};

/// nSD of one jet of radius `radius`.
int nsd(const Constituents& jet, const SoftDrop& point, double radius);

/// Constituents from four arrays of one length, such as an RDataFrame's RVec columns.
template <class Array>
Constituents make_jet(const Array& a, const Array& b, const Array& c, const Array& d,
                      Coordinates coordinates = Coordinates::PtEtaPhiM) {
  if (b.size() != a.size() || c.size() != a.size() || d.size() != a.size())
    throw BadJet("the four arrays of a jet's momenta differ in length");
  Constituents jet(coordinates);
  for (std::size_t i = 0; i < a.size(); ++i)
    jet.add({double(a[i]), double(b[i]), double(c[i]), double(d[i])});
  return jet;
}

}  // namespace qg

// The SoftDrop multiplicity nSD (arXiv:1704.06266), equal to fjcontrib's IteratedSoftDrop.
#pragma once

#include <cstdint>
#include <functional>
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

/// Declusters jets, and counts at any number of SoftDrop points.
/// Use one for each thread.
class Counter {
 public:
  /// `engine` is "auto", "fastjet" or the name of one of kernels(). All give the same counts.
  Counter(std::vector<SoftDrop> points, double radius, const std::string& engine = "auto");

  /// Write nSD at each point to `counts`; -1 for a jet without constituents.
  void count(const Constituents& jet, std::int16_t* counts);

  /// Called with a jet's index, and with the reason if it cannot be clustered.
  using Done = std::function<void(std::size_t jet, const BadJet* error)>;

  /// The same for many jets, each with a row of `counts`, and several times quicker: jets of
  /// similar size are clustered side by side. `done` sees the history of each that has
  /// constituents, in any order, and perhaps before its counts are final.
  void count(const Constituents* jets, std::size_t size, std::int16_t* counts, Extent extent,
             const Done& done);

  /// Of the last jet that had constituents, or of the one that `done` sees.
  const History& history() const { return histories_[current_]; }
  const std::vector<Splitting>& splittings() const { return splittings_; }

 private:
  void sort_by_size(const Constituents* jets, std::size_t size);
  bool count_history(std::size_t lane, std::int16_t* counts);
  bool count_by_definition(const SoftDrop& point, std::int16_t& count) const;

  std::vector<SoftDrop> points_;
  std::vector<float> beta_, offset_;  // the cut is ln z > beta * ln angle + offset
  std::vector<int> tally_;
  double radius_;
  const Kernel* kernel_ = nullptr;
  std::vector<const Constituents*> waiting_;
  std::vector<char> shown_;         // by jet
  std::vector<History> histories_;  // by lane
  std::size_t current_ = 0;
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

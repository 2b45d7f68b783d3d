// Counts and describes jets with qg_root, beside fjcontrib on the same processor.
//
//   arm IN OUT RADIUS   IN has the number of jets, their sizes and rows of (pT, eta, phi, mass).
//                       OUT gets fjcontrib's nSD, then ours, then the features. Prints the kernel.
#include <fstream>
#include <iostream>

#include "../support/fjcontrib.cpp"
#include "qg/features.hpp"
#include "qg/softdrop.hpp"

template <class T>
std::vector<T> read(std::istream& in, std::size_t count) {
  std::vector<T> values(count);
  in.read(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  return values;
}

template <class T>
void write(std::ostream& out, const std::vector<T>& values) {
  out.write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

int main(int, char** arguments) {
  std::ifstream in(arguments[1], std::ios::binary);
  const double radius = std::stod(arguments[3]);
  const auto sizes = read<std::int64_t>(in, read<std::int64_t>(in, 1)[0]);
  std::vector<qg::Constituents> jets(sizes.size());
  std::vector<double> cartesian;
  for (std::size_t j = 0; j < jets.size(); ++j) {
    for (const auto& [pt, eta, phi, mass] : read<qg::Momentum>(in, sizes[j])) {
      jets[j].add({pt, eta, phi, mass});
      const double px = pt * std::cos(phi), py = pt * std::sin(phi), pz = pt * std::sinh(eta);
      const double m = std::max(mass, 0.0), e = std::sqrt(px * px + py * py + pz * pz + m * m);
      cartesian.insert(cartesian.end(), {px, py, pz, e});
    }
  }

  std::vector<std::int32_t> theirs(jets.size());
  multiplicities(cartesian.data(), sizes.data(), jets.size(), 0.007, -1, 0, radius, theirs.data());
  std::vector<std::int16_t> ours(jets.size());
  std::vector<float> features(jets.size() * qg::kFeatures);
  qg::Counter counter({{0.007, -1, 0}}, radius);
  std::size_t by_kernel = 0;
  const auto describe = [&](std::size_t j, const qg::BadJet* error) {
    if (error) throw *error;
    by_kernel += counter.history().tolerance > 0;
    qg::compute_features(jets[j], counter.history(), counter.splittings(), radius,
                         &features[j * qg::kFeatures]);
  };
  counter.count(jets.data(), jets.size(), ours.data(), qg::Extent::Whole, describe);

  std::ofstream out(arguments[2], std::ios::binary);
  write(out, theirs), write(out, ours), write(out, features);
  std::cout << qg::kernels().at(0).name << " " << by_kernel << "\n";
}

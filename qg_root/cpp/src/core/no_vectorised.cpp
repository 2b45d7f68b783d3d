// Built in place of vectorised.cpp where Highway is missing: FastJet then clusters every jet.
#include "qg/history.hpp"

const std::vector<qg::Kernel>& qg::kernels() {
  static const std::vector<Kernel> none;
  return none;
}

// NumPy arrays in and out of the bindings.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <vector>

#include "qg/jet_table.hpp"

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// Hand a vector to NumPy without a copy.
template <class T>
py::array to_numpy(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<T>(owned->size(), owned->data(), owner);
}

template <class T>
py::array to_matrix(std::vector<T> values, std::size_t rows, std::size_t columns) {
  return to_numpy(std::move(values)).reshape({rows, columns});
}

inline std::int64_t jets_of(const Array<qg::Entry>& entries) {
  std::int64_t jets = 0;
  for (py::ssize_t i = 0; i < entries.size(); ++i) jets += entries.data()[i].jets;
  return jets;
}

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

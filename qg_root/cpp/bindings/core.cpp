// qg_root.native._core: the physics on NumPy arrays. It needs no ROOT.
#include <fastjet/config.h>

#include <variant>

#include "arrays.hpp"
#include "qg/analyser.hpp"
#include "qg/anti_kt.hpp"
#include "qg/binning.hpp"
#include "qg/branches.hpp"
#include "qg/calibrated.hpp"
#include "qg/features.hpp"
#include "qg/model.hpp"
#include "qg/random.hpp"

namespace {

using namespace qg;

template <class T>
using Momenta = std::array<Array<T>, 4>;

/// Jets as four flat columns; jet j has the rows from offsets[j] to offsets[j + 1].
struct FlatJets {
  std::variant<Momenta<float>, Momenta<double>> columns;  // floats are read without a copy
  Array<std::int64_t> offsets;
  Coordinates coordinates;
  std::optional<Array<bool>> charged;

  py::ssize_t size() const { return offsets.size() - 1; }

  void get(py::ssize_t j, const ConstituentRecipe& recipe, Constituents& jet) const {
    jet.reset(coordinates, charged.has_value());
    const auto add = [&](const auto& momenta) {
      const auto *a = momenta[0].data(), *b = momenta[1].data();
      const auto *c = momenta[2].data(), *d = momenta[3].data();
      const bool* charges = charged ? charged->data() : nullptr;
      const bool charged_only = recipe.charged_only;
      const double min_pt = recipe.min_constituent_pt;
      for (auto i = offsets.data()[j], end = offsets.data()[j + 1]; i < end; ++i) {
        const bool is_charged = charges && charges[i];
        if (!charged_only || is_charged) jet.add({a[i], b[i], c[i], d[i]}, 1, min_pt, is_charged);
      }
    };
    std::visit(add, columns);
  }
};

FlatJets make_jets(std::array<py::array, 4> columns, Array<std::int64_t> offsets,
                   Coordinates coordinates, std::optional<Array<bool>> charged) {
  const std::int64_t *first = offsets.data(), *last = first + offsets.size();
  require(first != last && *first >= 0 && std::is_sorted(first, last), "offsets must ascend");
  for (const auto& column : columns) require(column.size() >= last[-1], "a column is too short");
  require(!charged || charged->size() >= last[-1], "a column is too short");
  const auto [a, b, c, d] = columns;
  if (std::all_of(columns.begin(), columns.end(),
                  [](auto& x) { return py::isinstance<py::array_t<float>>(x); }))
    return {Momenta<float>{a, b, c, d}, offsets, coordinates, charged};
  return {Momenta<double>{a, b, c, d}, offsets, coordinates, charged};
}

py::tuple count(const FlatJets& jets, const std::string& recipe_json,
                const std::optional<Array<std::uint64_t>>& event_keys) {
  const Recipe recipe = Recipe::from_json(recipe_json);
  require(!event_keys || event_keys->size() == jets.size(), "need an event key a jet");
  const std::size_t points = recipe.points.size();
  const std::size_t width = recipe.features ? kFeatures : 0;
  std::vector<std::int16_t> counts(jets.size() * points);
  std::vector<float> features(jets.size() * width);
  {
    const py::gil_scoped_release unlocked;
    const auto refuse = [](py::ssize_t j, const std::string& why) {
      throw Error("jet " + std::to_string(j) + ": " + why + "; mend or drop it");
    };
    Analyser analyser(recipe);
    for (py::ssize_t first = 0, next = 0; first < jets.size(); first = next, analyser.clear()) {
      for (; next < jets.size() && !analyser.full(); ++next) {
        try {
          jets.get(next, recipe, analyser.next());
          analyser.push(event_keys ? event_keys->data()[next] : 0);
        } catch (const BadJet& error) {
          refuse(next, error.what());
        }
      }
      analyser.analyse();
      for (py::ssize_t j = first; j < next; ++j) {
        if (!analyser.error(j - first).empty()) refuse(j, analyser.error(j - first));
        analyser.copy(j - first, counts.data() + j * points, features.data() + j * width);
      }
    }
  }
  return py::make_tuple(to_matrix(std::move(counts), jets.size(), points),
                        to_matrix(std::move(features), jets.size(), width));
}

/// The nodes, and the tolerance of their distances.
py::tuple merge_history(const FlatJets& jets, py::ssize_t j, const std::string& engine) {
  require(j >= 0 && j < jets.size(), "there is no such jet");
  Constituents jet;
  jets.get(j, {}, jet);
  Counter counter({}, 1, engine);
  counter.count(jet, nullptr);
  return py::make_tuple(to_numpy(counter.history().nodes), counter.history().tolerance);
}

std::vector<std::vector<int>> find_jets(const Array<double>& rows, double radius, double min_pt) {
  require(rows.ndim() == 2 && rows.shape(1) == 4, "need a row of px, py, pz and E a particle");
  std::vector<Momentum> particles(rows.shape(0));
  for (std::size_t i = 0; i < particles.size(); ++i) std::copy_n(rows.data(i), 4, &particles[i][0]);
  return anti_kt(particles, Coordinates::PxPyPzE, radius, min_pt);
}

py::array combine_all(const Array<Entry>& entries, const Array<Measured>& jets,
                      const Array<Choice>& choices) {
  require(jets.size() == jets_of(entries) && choices.size() == jets.size(), "need a row a jet");
  std::vector<Jet> rows(jets.size());
  std::size_t j = 0;
  for (py::ssize_t i = 0; i < entries.size(); ++i)
    for (const std::size_t end = j + entries.data()[i].jets; j < end; ++j)
      rows[j] = combine(entries.data()[i], jets.data()[j], choices.data()[j]);
  return to_numpy(std::move(rows));
}

py::array find_bins(const Array<Jet>& jets, const std::vector<std::array<double, 4>>& edges) {
  std::vector<Bin> bins;
  for (const auto& e : edges) bins.push_back({{e[0], e[1]}, {e[2], e[3]}});
  std::vector<std::int64_t> found(jets.size());
  for (std::size_t j = 0; j < found.size(); ++j) {
    const Jet& jet = jets.data()[j];
    found[j] = jet.status == kTagged ? find_bin(bins, jet.pt, jet.abs_y) : -1;
  }
  return to_numpy(std::move(found));
}

/// Histograms [cell][point][nSD][sum of w, sum of w^2] of the jets whose cell is not negative.
py::array fill_histograms(const Array<std::int64_t>& cell, const Array<std::int16_t>& counts,
                          const Array<double>& weight, std::int64_t cells, std::size_t length) {
  require(counts.ndim() == 2 && counts.shape(0) == cell.size() && weight.size() == cell.size(),
          "need a cell, a row of counts and a weight for each jet");
  const std::size_t points = counts.shape(1), size = 2 * points * length;
  std::vector<double> sums(cells * size);
  {
    const py::gil_scoped_release unlocked;
    for (py::ssize_t j = 0; j < cell.size(); ++j) {
      if (cell.data()[j] < 0) continue;
      const std::int16_t* row = counts.data() + j * points;
      std::uint16_t largest = 0;
      for (std::size_t i = 0; i < points; ++i) largest = std::max<std::uint16_t>(largest, row[i]);
      require(cell.data()[j] < cells && largest < length, "a jet lies outside the histograms");
      fill(&sums[cell.data()[j] * size], length, row, points, weight.data()[j]);
    }
  }
  return to_numpy(std::move(sums));
}

py::array tag(const Model& model, const Array<Jet>& jets, const Array<std::int16_t>& counts,
              const std::vector<int>& columns, const Array<float>& features) {
  require(counts.shape(0) == jets.size() && features.shape(0) == jets.size() &&
              columns.size() == model.bins(),
          "need a row of counts and of features for each jet, and a column for each bin");
  for (const int column : columns) require(column >= 0 && column < counts.shape(1), "no column");
  const std::size_t points = counts.shape(1), width = features.shape(1);
  require(!model.recipe().features || width == kFeatures, "features are missing");
  std::vector<Tag> tags(jets.size());
  {
    const py::gil_scoped_release unlocked;
    for (std::size_t j = 0; j < tags.size(); ++j)
      tags[j] = model.tag(jets.data()[j], counts.data() + j * points, columns.data(),
                          features.data() + j * width);
  }
  return to_numpy(std::move(tags));
}

py::array tag_calibrated(const std::string& json, const Array<Jet>& jets,
                         const Array<float>& features) {
  require(std::size_t(features.size()) == jets.size() * kFeatures, "need a row of features a jet");
  const Calibrated tagger = Calibrated::from_json(json);
  std::vector<Tag> tags(jets.size());
  for (std::size_t j = 0; j < tags.size(); ++j)
    tagger.tag(tags[j], jets.data()[j], features.data() + j * kFeatures);
  return to_numpy(std::move(tags));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  PYBIND11_NUMPY_DTYPE(Jet, event_key, weight, pt, abs_y, flavour, sample, status);
  PYBIND11_NUMPY_DTYPE(Entry, event, key, jets);
  PYBIND11_NUMPY_DTYPE(Measured, pt, abs_eta, abs_y, flavour, status);
  PYBIND11_NUMPY_DTYPE(Choice, weight, pt_scale, sample, status);
  PYBIND11_NUMPY_DTYPE(Node, pt, y, phi, delta_r2, harder, softer);
  PYBIND11_NUMPY_DTYPE(Tag, nsd, status, bin, working_point, held_out, p_quark, p_quark_up,
                       p_quark_down, llr, p_quark_poisson, p_quark_poisson_spread, score);
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const char* type = dynamic_cast<const BadFile*>(&error) ? "BadFileError" : "UserError";
      const auto decoded = [](const std::string& text) {
        return py::bytes(text).attr("decode")("utf-8", "replace");
      };
      const py::object raised = py::module_::import("qg_root.schema.errors")
                                    .attr(type)(decoded(error.text), "path"_a = decoded(error.path),
                                                "setting"_a = error.setting);
      PyErr_SetObject(py::type::of(raised).ptr(), raised.ptr());
    }
  });

  module.attr("JET") = py::dtype::of<Jet>();
  module.attr("TAG") = py::dtype::of<Tag>();
  py::dict branches;  // a friend's name for each field of TAG
  for_each_branch(true, [&](const char* branch, auto member) {
    const Tag tag;
    const auto offset =
        reinterpret_cast<const char*>(&(tag.*member)) - reinterpret_cast<const char*>(&tag);
    for (const auto& [name, field] : py::dict(py::dtype::of<Tag>().attr("fields")))
      if (py::cast<py::ssize_t>(field[py::int_(1)]) == offset) branches[branch] = name;
  });
  module.attr("BRANCHES") = branches;
  module.attr("FEATURE_STEP") = kFeatureStep;
  module.attr("MODEL_FORMAT") = kModelFormat;
  module.attr("STATUSES") = py::tuple(
      py::cast(std::vector<std::string>(std::begin(kStatusNames), std::end(kStatusNames))));
  module.attr("LUND_ANGLES") = py::tuple(py::cast(kLundAngles));
  module.attr("LUND_KTS") = py::tuple(py::cast(kLundKts));
  py::list features, safe, charged;
  for (const auto& [name, kind] : feature_table()) {
    features.append(name);
    if (kind != FeatureKind::Unsafe) (kind == FeatureKind::Safe ? safe : charged).append(name);
  }
  module.attr("FEATURES") = py::tuple(features);
  module.attr("SAFE_FEATURES") = py::frozenset(safe);
  module.attr("CHARGED_FEATURES") = py::frozenset(charged);
  module.attr("FASTJET") = FASTJET_VERSION;
  py::list names;
  for (const Kernel& kernel : kernels()) names.append(kernel.name);
  module.attr("KERNELS") = py::tuple(names);

  py::enum_<Coordinates>(module, "Coordinates")
      .value("PtEtaPhiM", Coordinates::PtEtaPhiM)
      .value("PtYPhiM", Coordinates::PtYPhiM)
      .value("PtEtaPhiE", Coordinates::PtEtaPhiE)
      .value("PxPyPzE", Coordinates::PxPyPzE);
  py::class_<FlatJets>(module, "FlatJets")
      .def(py::init(&make_jets), "columns"_a, "offsets"_a, "coordinates"_a,
           "charged"_a = py::none())
      .def("count", &count, "recipe"_a, "event_keys"_a = py::none())
      .def("history", &merge_history, "jet"_a, "engine"_a);
  py::class_<Model>(module, "Model")
      .def(py::init(&Model::from_json), "text"_a)
      .def("sample", &Model::sample, "name"_a)
      .def("tag", &tag, "jets"_a, "counts"_a, "columns"_a, "features"_a);

  module.def("tag_calibrated", &tag_calibrated, "tagger"_a, "jets"_a, "features"_a);
  module.def("anti_kt", &find_jets, "momenta"_a, "radius"_a, "min_pt"_a);
  module.def("combine", &combine_all, "entries"_a, "jets"_a, "choices"_a);
  module.def("rapidity", py::vectorize(rapidity), "pt"_a, "eta"_a, "mass"_a);
  module.def("mix", py::vectorize(mix), "key"_a, "value"_a);
  module.def("find_bins", &find_bins, "jets"_a, "edges"_a);
  module.def("fill_histograms", &fill_histograms, "cell"_a, "counts"_a, "weight"_a, "cells"_a,
             "length"_a);
  module.def("held_out", py::vectorize(held_out), "event_key"_a, "seed"_a, "fraction"_a);
  const auto chance = [](std::uint64_t event_key, std::uint64_t seed) {
    return uniform(event_key, seed, Stream::Subsample);
  };
  module.def("subsample_chance", py::vectorize(chance), "event_key"_a, "seed"_a);
}

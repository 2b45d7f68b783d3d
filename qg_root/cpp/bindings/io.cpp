// qg_root._io: the work on ROOT files. It starts in a fraction of the time of `import ROOT`.
#include <TROOT.h>

#include "arrays.hpp"
#include "io/histogram_file.hpp"
#include "qg/features.hpp"
#include "qg/friend_writer.hpp"
#include "qg/friends.hpp"
#include "qg/tasks.hpp"

namespace {

using namespace qg;

std::atomic<bool> stopping{false};

template <class Work>
auto without_gil(Work work) {
  const py::gil_scoped_release unlocked;
  return work();
}

py::array probe_range(const EntryRange& range, const std::string& layout,
                      const std::string& recipe) {
  return to_numpy(without_gil(
      [&] { return probe(range, Layout::from_json(layout), Recipe::from_json(recipe)); }));
}

py::dict measure_range(const EntryRange& range, const std::string& layout_json,
                       const std::string& recipe_json) {
  const Layout layout = Layout::from_json(layout_json);
  const Recipe recipe = Recipe::from_json(recipe_json);
  JetTable table = without_gil([&] { return measure(range, layout, recipe, stopping); });
  const std::size_t jets = table.jets.size();
  const std::size_t features = recipe.features ? feature_names().size() : 0;
  py::dict arrays;
  arrays["entries"] = to_numpy(std::move(table.entries));
  arrays["jets"] = to_numpy(std::move(table.jets));
  arrays["counts"] = to_matrix(std::move(table.counts), jets, recipe.points.size());
  arrays["features"] = to_matrix(std::move(table.features), jets, features);
  arrays["extras"] = to_matrix(std::move(table.extras), jets, recipe.extras.size());
  arrays["found"] = to_matrix(std::move(table.found), jets, layout.link == Link::Cluster ? 4 : 0);
  return arrays;
}

void write_piece(const std::string& path, const FriendSource& source, std::int64_t begin,
                 const Array<Entry>& entries, const Array<Tag>& tags, const Array<float>& found) {
  std::int64_t jets = 0;
  for (py::ssize_t i = 0; i < entries.size(); ++i) jets += entries.data()[i].jets;
  require(tags.size() == jets && found.size() == 4 * jets * source.found, "need a tag a jet");
  const py::gil_scoped_release unlocked;
  write_friend(path, source, begin, entries.data(), entries.size(), tags.data(), found.data());
}

}  // namespace

PYBIND11_MODULE(_io, module) {
  py::module_::import("qg_root._core");  // registers the error and the record types
  PYBIND11_NUMPY_DTYPE(Closure, stored_pt, summed_pt, extent, event);
  using Text = std::string;
  using Numbers = std::vector<double>;

  module.attr("ROOT") = ROOT_RELEASE;
  module.attr("FRIEND_FORMAT") = kFriendFormat;
  py::class_<FileInfo>(module, "FileInfo")
      .def_readonly("tree", &FileInfo::tree)
      .def_readonly("identity", &FileInfo::identity)
      .def_readonly("entries", &FileInfo::entries)
      .def_readonly("columns", &FileInfo::columns);
  py::class_<EntryRange>(module, "EntryRange")
      .def(py::init<Text, Text, std::int64_t, std::int64_t>());
  py::class_<FriendSource>(module, "FriendSource")
      .def(py::init<Text, Text, Text, Text, std::int64_t, bool, bool>(), py::arg("path"),
           py::arg("tree"), py::arg("identity"), py::arg("model"), py::arg("entries"),
           py::arg("single"), py::arg("found"));
  py::class_<Histogram>(module, "Histogram").def(py::init<Text, Text, Numbers, Numbers>());
  py::class_<MixtureFit>(module, "MixtureFit")
      .def_readonly("pi_g", &MixtureFit::pi_g)
      .def_readonly("lambda_q", &MixtureFit::lambda_q)
      .def_readonly("lambda_g", &MixtureFit::lambda_g)
      .def_readonly("covariance", &MixtureFit::covariance)
      .def_readonly("converged", &MixtureFit::converged);

  module.def("inspect", &inspect, WithoutGil());
  module.def("probe", &probe_range);
  module.def("measure", &measure_range);
  module.def("set_stopping", [](bool value) { stopping = value; });
  module.def("write_friend", &write_piece);
  module.def("join_friends", &join_friends, WithoutGil());
  module.def("find_friends", &find_friends, WithoutGil());
  module.def("fit_mixture", py::overload_cast<const Histogram&, const Text&>(&fit_mixture),
             WithoutGil());
  module.def("write_histograms", &write_histograms, WithoutGil());
}

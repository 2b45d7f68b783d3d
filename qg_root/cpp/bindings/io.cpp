// qg_root.native._io: the work on ROOT files. It starts in a fraction of the time of `import ROOT`.
#include <TROOT.h>
#include <pybind11/functional.h>

#include "arrays.hpp"
#include "io/basket_cache.hpp"
#include "io/histogram_file.hpp"
#include "qg/features.hpp"
#include "qg/friend_writer.hpp"
#include "qg/friends.hpp"
#include "qg/tasks.hpp"

namespace {

using namespace qg;

/// Set to stop the event loops of one job, which no signal reaches.
struct StopFlag {
  std::atomic<bool> set{false};
};

/// That of the job which this thread works for.
thread_local std::shared_ptr<StopFlag> stopping = std::make_shared<StopFlag>();

Recipe recipe_of(const std::string& json, bool trusted) {
  Recipe recipe = Recipe::from_json(json);
  recipe.trusted = trusted;
  return recipe;
}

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

bool prepare_range(const EntryRange& range, const std::string& layout, const std::string& recipe,
                   bool trusted) {
  return prepare(range, Layout::from_json(layout), recipe_of(recipe, trusted));
}

std::vector<Recipe> recipes_of(const std::vector<std::string>& texts, bool trusted) {
  std::vector<Recipe> recipes;
  for (const std::string& json : texts) recipes.push_back(recipe_of(json, trusted));
  return recipes;
}

py::list to_python(std::vector<Choices> choices, const std::vector<Recipe>& recipes) {
  py::list found;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const std::size_t jets = choices[i].jets.size();
    found.append(py::dict(
        "choices"_a = to_numpy(std::move(choices[i].jets)),
        "extras"_a = to_matrix(std::move(choices[i].extras), jets, recipes[i].extras.size())));
  }
  return found;
}

py::tuple measure_range(const EntryRange& range, const std::string& layout_json,
                        const std::string& recipe_json, const std::vector<std::string>& texts,
                        bool trusted, const std::function<void()>& fetched) {
  const Layout layout = Layout::from_json(layout_json);
  const Recipe recipe = Recipe::from_json(recipe_json);
  const auto selections = recipes_of(texts, trusted);
  JetTable table;
  auto choices = without_gil(
      [&] { return measure(range, layout, recipe, selections, stopping->set, fetched, table); });
  const std::size_t jets = table.jets.size();
  const std::size_t features = recipe.features ? kFeatures : 0;
  py::dict arrays;
  arrays["entries"] = to_numpy(std::move(table.entries));
  arrays["jets"] = to_numpy(std::move(table.jets));
  arrays["counts"] = to_matrix(std::move(table.counts), jets, recipe.points.size());
  arrays["features"] = to_matrix(std::move(table.features), jets, features);
  arrays["found"] = to_matrix(std::move(table.found), jets, layout.link == Link::Cluster ? 4 : 0);
  return py::make_tuple(arrays, to_python(std::move(choices), selections));
}

py::list select_range(const EntryRange& range, const std::string& layout,
                      const std::vector<std::string>& texts, bool trusted,
                      const Array<Entry>& entries, const Array<Measured>& jets) {
  require(entries.size() == range.end - range.begin && jets.size() == jets_of(entries),
          "need the range's entries, and their jets");
  const auto selections = recipes_of(texts, trusted);
  auto choices = without_gil([&] {
    return select(range, Layout::from_json(layout), selections, stopping->set, entries.data(),
                  jets.data());
  });
  return to_python(std::move(choices), selections);
}

void write_piece(const std::string& path, const FriendSource& source, std::int64_t begin,
                 const Array<Entry>& entries, const Array<Tag>& tags, const Array<float>& found) {
  const std::int64_t jets = jets_of(entries);
  require(tags.size() == jets && found.size() == 4 * jets * source.found, "need a tag a jet");
  const py::gil_scoped_release unlocked;
  write_friend(path, source, begin, entries.data(), entries.size(), tags.data(), found.data());
}

}  // namespace

PYBIND11_MODULE(_io, module) {
  py::module_::import("qg_root.native._core");  // registers the error and the record types
  PYBIND11_NUMPY_DTYPE(Closure, stored_pt, summed_pt, extent, event, lacking);
  using Text = std::string;
  using Numbers = std::vector<double>;

  module.attr("ROOT") = ROOT_RELEASE;
  module.attr("FRIEND_FORMAT") = kFriendFormat;
  py::class_<FileInfo>(module, "FileInfo")
      .def_readonly("tree", &FileInfo::tree)
      .def_readonly("identity", &FileInfo::identity)
      .def_readonly("entries", &FileInfo::entries)
      .def_readonly("columns", &FileInfo::columns)
      .def_readonly("trees", &FileInfo::trees)
      .def_readonly("clusters", &FileInfo::clusters);
  py::class_<EntryRange>(module, "EntryRange")
      .def(py::init<Text, Text, Text, std::int64_t, std::int64_t>(), "path"_a, "tree"_a,
           "identity"_a, "begin"_a, "end"_a);
  py::class_<StopFlag, std::shared_ptr<StopFlag>>(module, "StopFlag")
      .def(py::init())
      .def("watch", [](std::shared_ptr<StopFlag> flag) { stopping = flag; })
      .def("set", [](StopFlag& flag) { flag.set = true; });
  py::class_<Friend>(module, "Friend")
      .def_readonly("path", &Friend::path)
      .def_readonly("source", &Friend::source)
      .def_readonly("identity", &Friend::identity)
      .def_readonly("model", &Friend::model);
  py::class_<FriendSource>(module, "FriendSource")
      .def(py::init<Text, Text, Text, Text, std::int64_t, bool, bool>(), "path"_a, "tree"_a,
           "identity"_a, "model"_a, "entries"_a, "single"_a, "found"_a);
  py::class_<Histogram>(module, "Histogram")
      .def(py::init<Text, Text, Numbers, Numbers, Numbers>(), "name"_a, "title"_a, "sum_w"_a,
           "sum_w2"_a, "edges"_a = Numbers());
  py::class_<MixtureFit>(module, "MixtureFit")
      .def_readonly("pi_g", &MixtureFit::pi_g)
      .def_readonly("lambda_q", &MixtureFit::lambda_q)
      .def_readonly("lambda_g", &MixtureFit::lambda_g)
      .def_readonly("covariance", &MixtureFit::covariance)
      .def_readonly("converged", &MixtureFit::converged);

  module.def("inspect", &inspect, "path"_a, "tree"_a, WithoutGil());
  module.def("probe", &probe_range, "range"_a, "layout"_a, "recipe"_a);
  module.def("prepare", &prepare_range, "range"_a, "layout"_a, "recipe"_a, "trusted"_a,
             WithoutGil());
  module.def("measure", &measure_range, "range"_a, "layout"_a, "recipe"_a, "selections"_a,
             "trusted"_a, "fetched"_a);
  module.def("select", &select_range, "range"_a, "layout"_a, "selections"_a, "trusted"_a,
             "entries"_a, "jets"_a);
  module.def("sum_column", &sum_column, "range"_a, "name"_a, WithoutGil());
  module.def("write_friend", &write_piece, "path"_a, "source"_a, "begin"_a, "entries"_a, "tags"_a,
             "found"_a);
  module.def("join_friends", &join_friends, "path"_a, "source"_a, "pieces"_a, WithoutGil());
  module.def("find_friends", &find_friends, "files"_a, "folder"_a, WithoutGil());
  module.def("list_friends", &list_friends, "folder"_a, WithoutGil());
  module.def("use_libdeflate", [](bool on) { use_libdeflate = on; }, "on"_a);
  module.def("inflated_baskets", [] { return inflated_baskets.load(); });
  // RooFit is not thread-safe, so these keep the GIL.
  module.def("fit_mixture", py::overload_cast<const Histogram&, const Text&>(&fit_mixture),
             "histogram"_a, "name"_a);
  module.def("write_histograms", &write_histograms, "path"_a, "histograms"_a, "fits"_a);
}

#include "io/frame_guard.hpp"

#include <TTree.h>

#include <mutex>
#include <set>

#include "io/frame_columns.hpp"
#include "io/input_file.hpp"

#if __has_include(<ROOT/RTTreeDS.hxx>)
#include <ROOT/RTTreeDS.hxx>
#define QG_HAVE_TREE_SOURCE
#endif

namespace qg {
namespace {

/// The tree from which a frame has taken its columns; null if it has none, or cannot tell.
TTree* first_tree([[maybe_unused]] const ROOT::RDF::RNode& frame) {
#ifdef QG_HAVE_TREE_SOURCE
  struct Open : ROOT::RDF::RInterfaceBase {
    using RInterfaceBase::GetDataSource;
  };
  if (auto* source = dynamic_cast<ROOT::Internal::RDF::RTTreeDS*>((frame.*&Open::GetDataSource)()))
    return source->GetTree()->GetTree();
#endif
  return nullptr;
}

class Guard {
 public:
  explicit Guard(const Columns& columns) {
    ROOT::RDF::RNode frame = columns.node();
    const auto defined = frame.GetDefinedColumnNames();
    for (const std::string& name : columns.from_frame()) {
      const auto type = parse_frame_type(frame.GetColumnType(name));
      if (!std::count(defined.begin(), defined.end(), name)) types_[name] = type;
    }
    // ROOT fails or hangs on some branches before it announces their file.
    TTree* tree = first_tree(frame);
    if (tree && tree->GetCurrentFile()) check(tree->GetCurrentFile()->GetName(), *tree);
  }

  /// `sample` is a file's path, a slash and a tree's path; both paths may have slashes.
  void check(const std::string& sample) {
    const std::lock_guard lock(mutex_);
    if (passed_.count(sample)) return;
    const RootErrors quiet;
    for (auto at = sample.rfind('/'); at && at != sample.npos; at = sample.rfind('/', at - 1)) {
      const std::string path = sample.substr(0, at);
      const auto file = open_file(path);
      if (!file) continue;
      if (auto* tree = file->Get<TTree>(sample.c_str() + at + 1)) check(path, *tree);
      break;
    }
    passed_.insert(sample);
  }

 private:
  void check(const std::string& path, TTree& tree) {
    TreeColumns stored(tree);
    for (const auto& [name, expected] : types_) {
      std::string why = forms_.why_misread(stored, name);
      const auto found = stored.find(name);
      if (expected && found && found->type.name() != expected->name())
        why = "is " + found->type.name() + " here but " + expected->name() + " in the data frame";
      if (!why.empty())
        throw Error(without_credentials(path) + ": '" + name + "' " + why +
                    ", so RDataFrame would misread it; use qg-root count or apply, which read "
                    "each file as it is stored");
    }
  }

  std::map<std::string, std::optional<ColumnType>> types_;
  FormCheck forms_;
  std::mutex mutex_;
  std::set<std::string> passed_;
};

}  // namespace

std::string FormCheck::why_misread(TreeColumns& tree, const std::string& name) {
  if (const std::string form = tree.form(name); !form.empty())
    if (const std::string& first = first_.emplace(name, form).first->second; form != first)
      return "is " + form + " here but " + first + " in another file";
  return tree.why_misread(name);
}

ROOT::RDF::RNode guard_files(const Columns& columns) {
  const auto guard = std::make_shared<Guard>(columns);
  const auto check = [guard](unsigned, const ROOT::RDF::RSampleInfo& sample) {
    return guard->check(sample.AsString()), 0;
  };
  return columns.node().DefinePerSample(hidden_name(), check);
}

}  // namespace qg

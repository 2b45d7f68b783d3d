#include "qg/friends.hpp"

#include <TLeaf.h>
#include <TObjString.h>
#include <TTree.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "io/columns.hpp"
#include "io/input_file.hpp"
#include "qg/friend_writer.hpp"

namespace qg {
namespace {

namespace fs = std::filesystem;

struct Friend {
  std::string path, tree;
};

std::unique_ptr<TFile> open_file(const std::string& path) {
  const TDirectory::TContext callers_directory;
  return std::unique_ptr<TFile>(TFile::Open(path.c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
}

/// The whole friends in a folder, by the identity of their source.
std::multimap<std::string, Friend> list_friends(const std::string& folder) {
  if (!fs::is_directory(folder)) throw Error(folder + ": no such folder; give a run's friends/");
  const RootSession quiet;
  std::multimap<std::string, Friend> friends;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const auto file = fs::is_regular_file(path) ? open_file(path) : nullptr;
    const std::unique_ptr<TObjString> text(file ? file->Get<TObjString>("qg_source") : nullptr);
    if (!text) continue;
    const auto about = nlohmann::json::parse(text->GetName());
    if (about.at("format") > kFriendFormat)
      throw Error(path.string() + ": the friend has a newer format; upgrade qg_root");
    const TTree* tree = file->Get<TTree>("qg");
    if (tree && tree->GetEntries() == about.at("entries"))
      friends.emplace(about.at("identity"), Friend{path, about.at("tree")});
  }
  return friends;
}

std::vector<Friend> match(const std::vector<std::string>& files, const std::string& folder) {
  if (files.empty()) throw Error("give at least one input file");
  const auto friends = list_friends(folder);
  const RootSession quiet;
  std::vector<Friend> found;
  for (const std::string& path : files) {
    const auto file = open_file(path);
    if (!file) throw Error(path + ": ROOT cannot open the file; check the path");
    const auto [first, last] = friends.equal_range(identity(*file));
    if (first == last)
      throw Error(path + ": no friend in " + folder +
                  " belongs to this file; make one with qg-root apply");
    // Copies of one file have a friend each.
    const auto namesake = std::find_if(first, last, [&](const auto& entry) {
      return fs::path(entry.second.path).filename() == fs::path(path).filename();
    });
    found.push_back((namesake == last ? first : namesake)->second);
  }
  return found;
}

/// Reads a friend by entry number, with a file for each processing slot.
class Join {
 public:
  Join(ROOT::RDF::RNode frame, const std::string& path) : node(frame) {
    for (unsigned slot = 0; slot < frame.GetNSlots(); ++slot) files_->push_back(open_file(path));
    // Over a single RNTuple, unlike over a TTree, rdfentry_ is the stored entry on any thread.
    for (const TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(tree(0)->GetListOfLeaves())) {
      const std::string type = leaf->GetTypeName();
      if (type == "Float_t") define<float>(*leaf);
      if (type == "Int_t") define<int>(*leaf);
      if (type == "Long64_t") define<Long64_t>(*leaf);
      if (type == "ULong64_t") define<ULong64_t>(*leaf);
    }
  }

  ROOT::RDF::RNode node;

 private:
  TTree* tree(std::size_t slot) const { return (*files_)[slot]->Get<TTree>("qg"); }

  template <class T>
  void define(const TLeaf& like) {
    std::vector<TLeaf*> leaves;
    for (std::size_t slot = 0; slot < files_->size(); ++slot)
      leaves.push_back(tree(slot)->GetLeaf(like.GetName()));
    const auto each = [files = files_, leaves](unsigned slot, ULong64_t entry) {
      TLeaf* leaf = leaves[slot];
      if (leaf->GetBranch()->GetEntry(entry) < 0)
        throw Error(std::string((*files)[slot]->GetName()) + ": is damaged; make it again");
      const T* values = static_cast<const T*>(leaf->GetValuePointer());
      return ROOT::RVec<T>(values, values + leaf->GetLen());
    };
    const auto one = [each](unsigned slot, ULong64_t entry) { return each(slot, entry)[0]; };
    node = like.GetLeafCount() ? node.DefineSlotEntry(like.GetName(), each)
                               : node.DefineSlotEntry(like.GetName(), one);
  }

  std::shared_ptr<std::vector<std::unique_ptr<TFile>>> files_ =
      std::make_shared<std::vector<std::unique_ptr<TFile>>>();
};

}  // namespace

std::vector<std::string> find_friends(const std::vector<std::string>& files,
                                      const std::string& folder) {
  std::vector<std::string> paths;
  for (const Friend& found : match(files, folder)) paths.push_back(found.path);
  return paths;
}

ROOT::RDF::RNode open_with_friends(const std::vector<std::string>& files,
                                   const std::string& folder) {
  const std::vector<Friend> friends = match(files, folder);
  std::vector<std::string> trees, paths;
  bool rntuple = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    trees.push_back(friends[i].tree);
    paths.push_back(friends[i].path);
    rntuple |= InputFile(files[i], trees[i]).is_rntuple();
  }
  if (rntuple && files.size() > 1)
    throw Error(
        "RNTuple inputs are joined one file at a time; open each on its own, and run them together "
        "with ROOT::RDF::RunGraphs");
  if (rntuple) return Join(ROOT::RDataFrame(trees[0], files[0]), paths[0]).node;
  ROOT::RDF::Experimental::RDatasetSpec spec;
  return ROOT::RDataFrame(spec.AddSample({"input", trees, files}).WithGlobalFriends("qg", paths));
}

}  // namespace qg

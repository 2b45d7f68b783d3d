#include "qg/friends.hpp"

#include <TLeaf.h>
#include <TObjString.h>
#include <TTree.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "io/chains.hpp"
#include "io/input_file.hpp"
#include "qg/friend_writer.hpp"

namespace qg {
namespace {

namespace fs = std::filesystem;

/// Whether a friend is that of the file at `path`, which has these two identities.
bool belongs(const Friend& found, const std::string& path, const std::string& identity,
             const std::string& header) {
  // Format 1 knew a file by its header alone. Without a UUID, only the path tells such files apart.
  return found.identity == identity || (found.format == 1 && found.identity == header &&
                                        without_credentials(found.source) == path);
}

void require_one_model(const std::vector<Friend>& friends) {
  for (const Friend& other : friends)
    if (other.model != friends[0].model)
      throw Error(friends[0].path + " and " + other.path +
                  " come from different models, so their tags do not compare; apply one model to "
                  "all files, into a new folder");
}

std::vector<Friend> match(const std::vector<std::string>& files, const std::string& folder) {
  if (files.empty()) throw Error("give at least one input file");
  const std::vector<Friend> friends = list_friends(folder);
  // A folder of format 1 may hold several models, of which those of other files do no harm.
  std::vector<Friend> found, must_agree;
  for (const Friend& other : friends)
    if (other.format > 1) must_agree.push_back(other);

  const RootErrors quiet;
  for (const std::string& given : files) {
    const std::string path = without_credentials(given);
    const auto file = open_file(given);
    if (!file) throw Error(path + ": ROOT cannot open the file; check the path");
    const std::string whole = identity(*file), header = header_identity(*file);
    // Copies of one file have a friend each: prefer that of this path, then that of this name.
    const auto likeness = [&](const Friend& other) {
      return (other.source == path) +
             (fs::path(other.source).filename() == fs::path(path).filename());
    };
    const Friend* best = nullptr;
    for (const Friend& other : friends) {
      if (!belongs(other, path, whole, header)) continue;
      must_agree.push_back(other);
      if (!best || likeness(other) > likeness(*best)) best = &other;
    }
    if (!best)
      throw Error(path + ": no friend in " + folder +
                  " belongs to this file; make one with qg-root apply");
    found.push_back(*best);
  }
  require_one_model(must_agree);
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

std::vector<Friend> list_friends(const std::string& folder) {
  if (!fs::is_directory(folder)) throw Error(folder + ": no such folder; give a run's friends/");
  const RootErrors quiet;
  std::vector<Friend> friends;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const auto file = fs::is_regular_file(path) ? open_file(path) : nullptr;
    const std::unique_ptr<TObjString> text(file ? file->Get<TObjString>("qg_source") : nullptr);
    const auto about = nlohmann::json::parse(text ? text->GetName() : "", nullptr, false);
    if (!about.contains("format")) continue;
    if (about["format"] > kFriendFormat)
      throw Error(path.string() + ": the friend has a newer format; upgrade qg_root");
    const TTree* tree = file->Get<TTree>("qg");
    if (tree && tree->GetEntries() == about.at("entries"))
      friends.push_back({path, about.at("path"), about.at("tree"), about.at("identity"),
                         about.at("model"), about["format"]});
  }
  return friends;
}

std::vector<std::string> find_friends(const std::vector<std::string>& files,
                                      const std::string& folder) {
  std::vector<std::string> paths;
  for (const Friend& found : match(files, folder)) paths.push_back(found.path);
  return paths;
}

ROOT::RDF::RNode open_with_friends(const std::vector<std::string>& files,
                                   const std::string& folder) {
  const std::vector<Friend> friends = match(files, folder);
  const auto is_rntuple = [](InputFile& file) { return file.is_rntuple(); };
  if (files.size() == 1 && on_file(files[0], friends[0].tree, is_rntuple))
    return Join(rntuple_frame(friends[0].tree, files[0]), friends[0].path).node;
  return chain_with_friends(files, friends);
}

}  // namespace qg

#include "io/input_file.hpp"

#include <RVersion.h>
#include <TEntryList.h>
#include <TKey.h>
#include <TTree.h>

#include <ROOT/RNTupleDS.hxx>
#include <algorithm>
#include <map>

#include "io/basket_cache.hpp"
#include "io/big_endian.hpp"
#include "io/ntuple_columns.hpp"
#include "qg/error.hpp"

namespace qg {
namespace {

#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 36, 0)
using ROOT::RDF::FromRNTuple;
#else
using ROOT::RDF::Experimental::FromRNTuple;
#endif

constexpr const char* kUsualTrees[] = {"Events", "tree", "Delphes", "CollectionTree"};

/// Whether a record follows what the header gives as the end: the writer went on and then died.
bool written_past_end(TFile& file) {
  char header[26];
  if (file.GetSize() < file.GetEND() + Long64_t(sizeof header) ||
      file.ReadBuffer(header, file.GetEND(), sizeof header))
    return false;
  // A record starts with its length, which is negative once an update of the file has freed it.
  if (big_endian<Int_t>(header) <= 0) return false;
  // It has its version at byte 4, and its own position at byte 18.
  const bool wide = big_endian<Version_t>(header + 4) > 1000;
  return file.GetEND() ==
         (wide ? big_endian<Long64_t>(header + 18) : big_endian<Int_t>(header + 18));
}

/// The class of each TTree and RNTuple, by path.
void list_trees(TDirectory& folder, const std::string& prefix,
                std::map<std::string, std::string>& trees) {
  for (const TKey* key : ROOT::Detail::TRangeStaticCast<TKey>(folder.GetListOfKeys())) {
    const std::string type = key->GetClassName(), name = prefix + key->GetName();
    if (type == "TTree" || type.rfind("TNtuple", 0) == 0 || type == "ROOT::RNTuple")
      trees[name] = type;
    if (type.rfind("TDirectory", 0) != 0) continue;
    if (TDirectory* inner = folder.GetDirectory(key->GetName()))
      list_trees(*inner, name + "/", trees);
  }
}

std::string choose_tree(const std::map<std::string, std::string>& trees, const std::string& asked) {
  if (trees.empty()) throw Error("the file holds no TTree or RNTuple; leave it out of the input");
  if (trees.count(asked)) return asked;
  std::string names;
  for (const auto& [name, type] : trees) names += (names.empty() ? "" : ", ") + name;
  if (!asked.empty())
    throw Error("there is no tree '" + asked + "'; set input.tree to one of: " + names, "", "tree");
  for (const char* usual : kUsualTrees)
    if (trees.count(usual)) return usual;
  if (trees.size() == 1) return names;
  throw Error("the file holds several trees; set input.tree to one of: " + names, "", "tree");
}

}  // namespace

std::atomic<bool> use_libdeflate{true};
std::atomic<long> inflated_baskets{0};

std::unique_ptr<TFile> open_file(const std::string& path) {
  const TDirectory::TContext callers_directory;
  std::unique_ptr<TFile> file(TFile::Open(path.c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
  return file && !file->IsZombie() ? std::move(file) : nullptr;
}

ROOT::RDataFrame rntuple_frame(const std::string& name, const std::string& path) {
  return FromRNTuple(name, path);
}

InputFile::InputFile(const std::string& path, const std::string& tree)
    : path_(path), file_(open_file(path)) {
  const TDirectory::TContext callers_directory;
  if (!file_)
    throw Error("ROOT cannot open the file, which is missing, empty, truncated or of another kind" +
                (session.error().empty() ? "" : " (" + session.error() + ")") +
                "; check the path, or copy the file again");
  if (file_->GetSize() < file_->GetEND()) throw Error("the file is truncated; copy it again");
  if (file_->TestBit(TFile::kRecovered) || file_->GetNbytesFree() == 0 || written_past_end(*file_))
    throw Error(
        "the file was never closed or is truncated, so entries may be missing; make it again, or "
        "accept what was saved by copying it with hadd");

  std::map<std::string, std::string> trees;
  list_trees(*file_, "", trees);
  for (const auto& [name, type] : trees) trees_.push_back(name);
  name_ = choose_tree(trees, tree);
  if (trees[name_] == "ROOT::RNTuple") {
    const std::unique_ptr<ROOT::RNTuple> anchor(file_->Get<ROOT::RNTuple>(name_.c_str()));
    if (anchor) {
      ntuple_ = std::make_unique<NTupleColumns>(*anchor);
      entries_ = ntuple_->entries();
    }
  } else if ((tree_ = file_->Get<TTree>(name_.c_str()))) {
    entries_ = tree_->GetEntries();
    columns_ = std::make_unique<TreeColumns>(*tree_);
  }
  if (!session.error().empty()) throw Damaged(session.error());
}

InputFile::~InputFile() {
  session.throws = false;
  if (tree_) tree_->SetEntryList(nullptr);
}

std::vector<std::int64_t> InputFile::clusters() {
  std::vector<std::int64_t> starts;
  if (ntuple_) starts = ntuple_->clusters();
  if (tree_ && tree_->GetAutoFlush() > 0) {
    auto next = tree_->GetClusterIterator(0);
    for (std::int64_t start = next(); start < entries_; start = next()) starts.push_back(start);
  }
  std::sort(starts.begin(), starts.end());
  return starts;
}

ROOT::RDF::RNode InputFile::frame(std::int64_t begin, std::int64_t end) {
  const bool whole = begin == 0 && end == entries_;
  if (tree_) {
#ifdef QG_HAVE_LIBDEFLATE
    if (begin < end) attach_basket_cache(*tree_, begin, end);
#endif
    if (!whole) {  // Range() would step through all the entries before `begin`.
      const TDirectory::TContext no_directory(nullptr);
      range_ = std::make_unique<TEntryList>(tree_);
      range_->EnterRange(begin, end);
      tree_->SetEntryList(range_.get());
    }
    return ROOT::RDataFrame(*tree_);
  }
  if (whole) return rntuple_frame(name_, path_);
#if ROOT_VERSION_MAJOR == 6 && ROOT_VERSION_MINOR == 38  // internal, so only where it is known
  return ROOT::Internal::RDF::FromRNTuple(name_, {path_}, {begin, end});
#else
  return rntuple_frame(name_, path_).Range(begin, end);
#endif
}

}  // namespace qg

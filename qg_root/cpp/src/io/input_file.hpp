// One input file, checked as far as can be done without reading its entries.
#pragma once

#include <TFile.h>

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/identity.hpp"
#include "io/root_session.hpp"
#include "io/tree_columns.hpp"
#include "qg/error.hpp"

class TEntryList;

namespace qg {

class NTupleColumns;

/// A file for reading that ROOT keeps no list of; null if it cannot be opened.
std::unique_ptr<TFile> open_file(const std::string& path);

/// Unlike RDataFrame's own constructor, this takes no brackets in the path for a pattern.
ROOT::RDataFrame rntuple_frame(const std::string& name, const std::string& path);

class InputFile {
 public:
  /// Without a `tree`, take the one that has a usual name or is alone in the file.
  /// Throws for a file that is missing, truncated, never closed or without the tree.
  InputFile(const std::string& path, const std::string& tree);
  ~InputFile();

  const std::string& tree() const { return name_; }
  bool is_rntuple() const { return !tree_; }
  std::int64_t entries() const { return entries_; }
  const std::vector<std::string>& trees() const { return trees_; }
  /// The first entry of each cluster; none for a tree that was written without clusters.
  std::vector<std::int64_t> clusters();
  TFile& file() { return *file_; }
  /// Null for an RNTuple.
  TreeColumns* columns() { return columns_.get(); }
  /// Null for a TTree.
  NTupleColumns* pages() { return ntuple_.get(); }

  /// A sequential data frame over entries [begin, end). It must not outlive this object.
  ROOT::RDF::RNode frame(std::int64_t begin, std::int64_t end);

  RootSession session;

 private:
  std::string path_, name_;
  std::vector<std::string> trees_;
  std::unique_ptr<TEntryList> range_;
  std::unique_ptr<TFile> file_;
  TTree* tree_ = nullptr;
  std::unique_ptr<TreeColumns> columns_;
  std::unique_ptr<NTupleColumns> ntuple_;
  std::int64_t entries_ = 0;
};

/// Run `work(InputFile&)`, and name the file in whatever goes wrong with it.
template <class Work>
auto on_file(const std::string& path, const std::string& tree, Work work) {
  const auto clean = [&](const std::string& text) { return without_credentials(text, path); };
  try {
    InputFile file(path, tree);
    return work(file);
  } catch (const BadSetting& error) {
    throw BadSetting(clean(error.text), clean(path));
  } catch (const Damaged& error) {
    // A connection that breaks looks the same from here as bytes that are wrong.
    const bool remote = path.find("://") != path.npos;
    throw BadFile((remote ? "the connection failed or " : "") + clean(error.text), clean(path));
  } catch (const Error& error) {
    throw BadFile(clean(error.text), clean(path), error.setting);
  } catch (const std::bad_alloc&) {
    throw Error("reading it ran out of memory; use fewer threads, or check the file", clean(path));
  } catch (const std::exception& error) {
    const std::string cause = clean(error.what());
    throw BadFile("ROOT cannot read it (" + cause.substr(0, cause.find('\n')) +
                      "); if other tools cannot either, copy it again",
                  clean(path));
  }
}

}  // namespace qg

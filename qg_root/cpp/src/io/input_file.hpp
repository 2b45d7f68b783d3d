// One input file, checked as far as can be done without reading its entries.
#pragma once

#include <TFile.h>

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <memory>
#include <string>

#include "io/root_session.hpp"

class TEntryList;

namespace qg {

/// The same for every copy of a file, and for no other file.
std::string identity(const TFile& file);

class InputFile {
 public:
  /// Without a `tree`, take the one that has a usual name or is alone in the file.
  /// Throws for a file that is missing, truncated, never closed or without the tree.
  InputFile(const std::string& path, const std::string& tree);
  ~InputFile();

  const std::string& tree() const { return name_; }
  bool is_rntuple() const { return !tree_; }
  std::int64_t entries() const { return entries_; }
  const TFile& file() const { return *file_; }

  /// A sequential data frame over entries [begin, end). It must not outlive this object.
  ROOT::RDF::RNode frame(std::int64_t begin, std::int64_t end);

  RootSession session;

 private:
  std::string path_, name_;
  std::unique_ptr<TEntryList> range_;
  std::unique_ptr<TFile> file_;
  TTree* tree_ = nullptr;
  std::int64_t entries_ = 0;
};

}  // namespace qg

// Opens inputs with their friends, having checked that each friend belongs to its file.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

namespace qg {

/// A friend, and what it records of its source.
struct Friend {
  std::string path;
  std::string source, tree, identity;
  std::string model;  ///< a digest; empty for counts alone
  int format;
};

/// The whole friends among the files of a folder.
std::vector<Friend> list_friends(const std::string& folder);

/// The friend of each file, found in `folder` by the file's identity, whatever it is now called.
/// Throws if a file has none, or if the friends come from several models.
std::vector<std::string> find_friends(const std::vector<std::string>& files,
                                      const std::string& folder);

/// The files' columns together with the qg_ columns, on any number of threads.
/// ROOT attaches no friend to an RNTuple, so one is joined entry by entry, one file a data frame.
ROOT::RDF::RNode open_with_friends(const std::vector<std::string>& files,
                                   const std::string& folder);

}  // namespace qg

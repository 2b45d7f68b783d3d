// What may be said about an input file: which one it is, and where it was without any password.
#pragma once

#include <string>

class TFile;

namespace qg {

/// The file's UUID and length.
std::string header_identity(const TFile& file);

/// The same for every copy of a file, and for no other file: its header_identity(), followed by a
/// digest of the content if it was written without a UUID.
std::string identity(TFile& file);

/// `text` less the user, the password and the query of `url`, wherever they occur in it.
std::string without_credentials(std::string text, const std::string& url);
inline std::string without_credentials(const std::string& url) {
  return without_credentials(url, url);
}

}  // namespace qg

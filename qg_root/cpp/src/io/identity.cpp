#include "io/identity.hpp"

#include <TFile.h>
#include <TMD5.h>

#include <algorithm>
#include <vector>

#include "qg/error.hpp"

namespace qg {

std::string header_identity(const TFile& file) {
  // TUUID::AsString() has one buffer for all threads, and would give one file another's name.
  char stored[18], *end = stored;  // a version, and the UUID
  file.GetUUID().FillBuffer(end);
  std::string text;
  for (int i = 2; i < 18; ++i) {
    if (i == 6 || i == 8 || i == 10 || i == 12) text += '-';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[stored[i] >> shift & 15];
  }
  return text + ":" + std::to_string(file.GetEND());
}

std::string identity(TFile& file) {
  const std::string header = header_identity(file);
  if (header.rfind("00000000-0000-0000-0000-000000000000", 0) != 0) return header;
  TMD5 digest;
  std::vector<char> block(1 << 22);
  for (Long64_t at = 0; at < file.GetEND(); at += block.size()) {
    const int size = std::min<Long64_t>(block.size(), file.GetEND() - at);
    if (file.ReadBuffer(block.data(), at, size)) throw Damaged("it cannot be read to its end");
    digest.Update(reinterpret_cast<const UChar_t*>(block.data()), size);
  }
  digest.Final();
  return header + ":" + digest.AsString();
}

std::string without_credentials(std::string text, const std::string& url) {
  const std::size_t scheme = url.find("://");
  if (scheme == url.npos) return text;
  const auto erase = [&](const std::string& secret) {
    for (auto at = text.find(secret); at != text.npos; at = text.find(secret, at))
      text.erase(at, secret.size());
  };
  const std::size_t host = scheme + 3, query = url.find('?', host);
  if (query != url.npos && query + 1 < url.size())
    erase(url.substr(query, url.find('#', query) - query));
  const std::size_t user = url.rfind('@', url.find_first_of("/?", host));
  if (user != url.npos && user > host) erase(url.substr(host, user + 1 - host));
  return text;
}

}  // namespace qg

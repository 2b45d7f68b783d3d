// Writes a ROOT file whole, or throws.
#pragma once

#include <TFile.h>

#include <string>

#include "io/root_session.hpp"
#include "qg/error.hpp"

namespace qg {

/// Make a file, let `fill(TFile&)` put objects in it, and check that all of it was written.
template <class Fill>
void write_file(const std::string& path, Fill fill) {
  // ZLIB has a checksum; ROOT's ZSTD lets flipped bits through as wrong values.
  constexpr int kZlibFastest = 101;
  const RootErrors session;
  const TDirectory::TContext callers_directory;
  TFile file(path.c_str(), "RECREATE", "qg_root", kZlibFastest);
  if (!file.IsZombie()) {
    fill(file);
    file.Write();
    file.Close();
  }
  if (file.IsZombie() || file.TestBit(TFile::kWriteError) || !session.error().empty())
    throw Error(path + ": cannot be written (" + session.error() +
                "); free some disk space, or choose another output folder");
}

}  // namespace qg

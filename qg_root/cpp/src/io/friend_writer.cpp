#include "qg/friend_writer.hpp"

#include <TFile.h>
#include <TObjString.h>
#include <TTree.h>

#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>

#include "io/identity.hpp"
#include "io/output_file.hpp"
#include "qg/branches.hpp"
#include "qg/random.hpp"

namespace qg {
namespace {

constexpr int kBasketBytes = 1 << 17;
constexpr const char* kFoundBranches[] = {"qg_jetPt", "qg_jetEta", "qg_jetPhi", "qg_jetMass"};

void describe(TFile& file, const FriendSource& source) {
  const nlohmann::json about{
      {"format", kFriendFormat},     {"path", without_credentials(source.path)},
      {"model", source.model},       {"tree", source.tree},
      {"identity", source.identity}, {"entries", source.entries}};
  const TObjString text(
      about.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).c_str());
  file.WriteTObject(&text, "qg_source");
}

/// A jet branch of four-byte values, taken from rows that lie `stride` bytes apart.
struct JetBranch {
  const char* first;
  std::size_t stride;
  std::vector<std::uint32_t> buffer;
};

}  // namespace

void write_friend(const std::string& path, const FriendSource& source, std::int64_t begin,
                  const Entry* entries, std::size_t n_entries, const Tag* tags,
                  const float* found) {
  Long64_t entry = begin;
  ULong64_t event = 0, origin = 0;
  Int_t jets = 1;
  for (const char letter : source.identity) origin = mix(origin, letter);
  std::size_t most = 1;
  for (std::size_t i = 0; i < n_entries; ++i) most = std::max<std::size_t>(most, entries[i].jets);
  std::vector<JetBranch> branches;

  write_file(path, [&](TFile& file) {
    describe(file, source);
    auto* tree = new TTree("qg", "Quark/gluon tags from qg_root", 99, &file);
    tree->SetAutoFlush(0);  // a piece is one cluster
    tree->Branch("qg_entry", &entry, "qg_entry/L", kBasketBytes);
    tree->Branch("qg_event", &event, "qg_event/l", kBasketBytes);
    tree->Branch("qg_source", &origin, "qg_source/l", kBasketBytes);
    if (!source.single) tree->Branch("qg_nJet", &jets, "qg_nJet/I", kBasketBytes);
    const auto add = [&](const std::string& name, const auto* first, std::size_t stride) {
      static_assert(sizeof *first == 4);
      branches.push_back(
          {reinterpret_cast<const char*>(first), stride, std::vector<std::uint32_t>(most)});
      const bool integer = std::is_integral_v<std::decay_t<decltype(*first)>>;
      const std::string leaf = name + (source.single ? "" : "[qg_nJet]") + (integer ? "/I" : "/F");
      tree->Branch(name.c_str(), branches.back().buffer.data(), leaf.c_str(), kBasketBytes);
    };
    for_each_branch(!source.model.empty(),
                    [&](const char* name, auto field) { add(name, &(tags->*field), sizeof(Tag)); });
    for (int i = 0; source.found && i < 4; ++i)
      add(kFoundBranches[i], found + i, 4 * sizeof *found);

    for (std::size_t i = 0, row = 0; i < n_entries; ++i, ++entry, row += jets) {
      event = entries[i].event;
      jets = entries[i].jets;
      for (JetBranch& branch : branches)
        for (int jet = 0; jet < jets; ++jet)
          std::memcpy(&branch.buffer[jet], branch.first + (row + jet) * branch.stride, 4);
      tree->Fill();
    }
    tree->FlushBaskets();
  });
}

void join_friends(const std::string& path, const FriendSource& source,
                  const std::vector<std::string>& pieces) {
  write_file(path, [&](TFile& file) {
    describe(file, source);
    TTree* joined = nullptr;
    for (const std::string& piece : pieces) {
      TFile input(piece.c_str(), "READ_WITHOUT_GLOBALREGISTRATION");
      TTree* tree = input.Get<TTree>("qg");
      if (!tree) throw Error(piece + ": has gone or is damaged; run again");
      file.cd();
      if (!joined) joined = tree->CloneTree(0);
      joined->CopyEntries(tree, -1, "fast");
    }
    if (joined->GetEntries() != source.entries)
      throw Error(path + ": not all entries were written; free some disk space and run again");
  });
}

}  // namespace qg

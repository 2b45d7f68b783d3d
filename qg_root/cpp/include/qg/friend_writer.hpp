// Writes friend trees: in pieces, one for each range of entries, that are then joined in order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "qg/jet_table.hpp"
#include "qg/model.hpp"

namespace qg {

/// The newest format of friends, which this library writes and reads.
inline constexpr int kFriendFormat = 2;

/// The input file that a friend belongs to.
struct FriendSource {
  std::string path, tree, identity;
  std::string model;  ///< a digest of the model that tags; empty for counts alone
  std::int64_t entries;
  bool single;  ///< one jet an entry, so the jet branches are scalars
  bool found;   ///< jets were clustered here, so the friend holds their momenta
};

/// `tags` and `found` hold the jets of all `entries`, the first of which is entry `begin`.
void write_friend(const std::string& path, const FriendSource& source, std::int64_t begin,
                  const Entry* entries, std::size_t n_entries, const Tag* tags, const float* found);

void join_friends(const std::string& path, const FriendSource& source,
                  const std::vector<std::string>& pieces);

}  // namespace qg

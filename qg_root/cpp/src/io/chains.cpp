#include "io/chains.hpp"

#include <RVersion.h>
#include <TChain.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "io/frame_columns.hpp"
#include "io/frame_guard.hpp"
#include "io/input_file.hpp"

namespace qg {
namespace {

bool is_pattern(const std::string& path) { return path.find_first_of("[]*") != path.npos; }

/// Names under which a chain finds its files on any number of threads, while this lives.
class ChainNames {
 public:
  ChainNames() = default;
  ChainNames(const ChainNames&) = delete;
  ~ChainNames() {
    for (const auto& [path, descriptor] : opened_) close(descriptor);
  }

  std::string operator()(const std::string& path) {
    if (path.find("://") != path.npos) return of_url(path);
    const std::filesystem::path whole = std::filesystem::absolute(path);
    if (!is_pattern(whole)) return path;
    // On threads ROOT takes brackets for a pattern, and crashes on those in a folder's name.
    const std::string name = whole.filename();
    return is_pattern(name) ? alias(whole) : alias(whole.parent_path()) + "/" + name;
  }

 private:
  static std::string of_url(const std::string& url) {
    if (is_pattern(url.substr(0, url.find('?'))))
      throw Error(without_credentials(url) +
                  ": ROOT takes brackets and stars for a pattern; write them as %5B, %5D and %2A");
    // On threads ROOT adds "?#tree" to each name, which must not join a URL's last value.
    return url.find('?') == url.npos ? url : url + '&';
  }

  std::string alias(const std::string& path) {
    if (!opened_.count(path)) {
#ifdef __linux__
      const int descriptor = open(path.c_str(), O_PATH | O_CLOEXEC);
#else
      const int descriptor = -1;  // no other system gives a file a second name in this way
#endif
      if (descriptor < 0)
        throw Error(path + ": ROOT takes brackets and stars for a pattern; rename it");
      opened_[path] = descriptor;
    }
    return "/proc/self/fd/" + std::to_string(opened_[path]);
  }

  std::map<std::string, int> opened_;
};

/// RDataFrame's own chains would fail on a URL with a query.
struct Chains {
  ChainNames name;
  TChain friends{"qg", "", TChain::kWithoutGlobalRegistration};
  TChain inputs{"", "", TChain::kWithoutGlobalRegistration};
};

ROOT::RDF::RNode frame_of(std::shared_ptr<Chains> chains) {
  chains->inputs.AddFriend(&chains->friends);
  ROOT::RDF::RNode frame = ROOT::RDataFrame(chains->inputs);
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 38, 0)
  ROOT::Internal::RDF::SetTTreeLifeline(frame, chains);
#else
  new std::shared_ptr<Chains>(chains);  // no frame can own them, so they stay to the end
#endif
  return frame;
}

}  // namespace

ROOT::RDF::RNode chain_with_friends(const std::vector<std::string>& files,
                                    const std::vector<Friend>& friends) {
  const auto chains = std::make_shared<Chains>();
  chains->inputs.SetName(friends[0].tree.c_str());
  FormCheck forms;
  std::map<std::string, std::string> refusals;
  for (std::size_t i = 0; i < files.size(); ++i) {
    on_file(files[i], friends[i].tree, [&](InputFile& file) {
      if (file.is_rntuple())
        throw Error(
            "RNTuple inputs are joined one file at a time; open each on its own, and run them "
            "together with ROOT::RDF::RunGraphs");
      for (const std::string& name : file.columns()->names())
        if (const std::string why = forms.why_misread(*file.columns(), name); !why.empty())
          refusals.emplace(name, without_credentials(files[i]) + ": '" + name + "' " + why +
                                     ", so RDataFrame would misread it; give this file a frame of "
                                     "its own, or use read_with_friends in Python");
    });
    const char* tree = friends[i].tree.c_str();
    chains->inputs.AddFile(chains->name(files[i]).c_str(), TTree::kMaxEntries, tree);
    chains->friends.AddFile(chains->name(friends[i].path).c_str(), TTree::kMaxEntries, "qg");
  }
  ROOT::RDF::RNode frame = frame_of(chains);
  for (const std::string& name : frame.GetColumnNames())
    if (refusals.count(name)) frame = refuse_column(frame, name, refusals[name]);
  return frame;
}

}  // namespace qg

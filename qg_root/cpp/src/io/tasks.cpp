#include "qg/tasks.hpp"

#include <cmath>
#include <mutex>

#include "io/input_file.hpp"
#include "io/processor.hpp"

namespace qg {
namespace {

/// Name the file in whatever goes wrong with it.
template <class Work>
auto on_file(const std::string& path, const std::string& tree, Work work) try {
  InputFile file(path, tree);
  return work(file);
} catch (const Error& error) {
  throw BadFile(path + ": " + error.what());
} catch (const std::bad_alloc&) {
  throw BadFile(path + ": reading it ran out of memory; if the file is damaged, copy it again");
} catch (const std::exception& error) {
  const std::string cause = error.what();
  throw BadFile(path + ": the file is damaged (" + cause.substr(0, cause.find('\n')) +
                "); copy it again");
}

/// Run `start(columns)`, which asks for columns and returns what to do with each Row.
template <class Start>
void for_each_entry(const EntryRange& range, Start start) {
  on_file(range.path, range.tree, [&](InputFile& file) {
    if (range.end > file.entries()) throw Error("the file changed during the run; run again");
    // All data frames share one queue of code to compile, so one at a time gets as far as its loop.
    static std::mutex compiling;
    ROOT::RDF::RNode frame = file.frame(range.begin, range.end);
    std::unique_lock lock(compiling);
    Columns columns(frame);
    auto visit = start(columns);
    if (!columns.compiles()) lock.unlock();
    if (range.begin == range.end) return;

    std::int64_t entry = range.begin;
    const Row& row = columns.rows()->front();
    const auto step = [&](int) {
      if (lock) lock.unlock();
      try {
        visit(row);
      } catch (const Error& error) {
        throw Error("entry " + std::to_string(entry) + ": " + error.what());
      }
      ++entry;
    };
    file.session.throws = true;
    columns.node().Foreach(step, {columns.ready()});
    file.session.throws = false;
    if (entry != range.end || !file.session.error().empty())
      throw std::runtime_error("reading stopped at entry " + std::to_string(entry));
  });
}

double extent(const Constituents& jet) {
  const auto direction = [](const Momentum& p) {
    return Node{0, std::atanh(std::clamp(p[2] / p[3], -1.0, 1.0)), std::atan2(p[1], p[0]), 0, 0, 0};
  };
  const Node axis = direction(jet.total());
  double largest = 0;
  for (const Momentum& p : jet.momenta())
    largest = std::max(largest, distance2(axis, direction(to_cartesian(p, jet.coordinates()))));
  return std::sqrt(largest);
}

}  // namespace

FileInfo inspect(const std::string& path, const std::string& tree) {
  return on_file(path, tree, [](InputFile& file) {
    FileInfo info{file.tree(), identity(file.file()), file.entries(), {}};
    info.columns = readable_columns(file.frame(0, file.entries()));
    return info;
  });
}

std::vector<Closure> probe(const EntryRange& range, const Layout& layout, const Recipe& recipe) {
  std::vector<Closure> closures;
  for_each_entry(range, [&](Columns& columns) {
    const Processor checked(columns, layout, recipe);
    return [&, reader = JetReader(columns, layout, recipe),
            jet = Constituents()](const Row& row) mutable {
      // Jets found here may be ever so soft, since no threshold applies until the units are known.
      const std::size_t most = layout.link == Link::Cluster ? 1 : SIZE_MAX;
      for (std::size_t i = 0, jets = std::min(reader.open(row), most); i < jets; ++i) {
        Closure closure{reader.raw_pt(i), NAN, NAN, reader.event_number()};
        try {
          reader.gather(i, jet, false);
          if (jet.size() == 0) continue;
          closure.summed_pt = transverse_momentum(jet.total(), Coordinates::PxPyPzE);
          closure.extent = extent(jet);
        } catch (const BadJet&) {  // left as NaN; measure() reports it
        }
        closures.push_back(closure);
      }
    };
  });
  return closures;
}

JetTable measure(const EntryRange& range, const Layout& layout, const Recipe& recipe,
                 const std::atomic<bool>& stop) {
  JetTable table;
  for_each_entry(range, [&](Columns& columns) {
    return [&, processor = Processor(columns, layout, recipe)](const Row& row) mutable {
      if (stop) throw Error("stopped");
      processor.process(row, table);
    };
  });
  return table;
}

}  // namespace qg

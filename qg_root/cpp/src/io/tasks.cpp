#include "qg/tasks.hpp"

#include <cmath>

#include "io/input_file.hpp"
#include "io/processor.hpp"

namespace qg {
namespace {

/// Run `start(columns)`, which asks for columns and returns what to do with each Row.
template <class Start>
void for_each_entry(const EntryRange& range, Start start) {
  on_file(range.path, range.tree, [&](InputFile& file) {
    if ((range.identity + ":").rfind(header_identity(file.file()) + ":", 0) != 0)
      throw BadSetting("the file changed during the run; run again");
    Columns columns(file.frame(range.begin, range.end), &file);
    auto visit = start(columns);
    if (range.begin == range.end) return;

    std::int64_t entry = range.begin;
    const auto step = [&](int) {
      const auto at_entry = [&](const Error& error) {
        return "entry " + std::to_string(entry) + ": " + error.what();
      };
      try {
        visit(columns.complete(entry));
      } catch (const BadSetting& error) {
        throw BadSetting(at_entry(error));
      } catch (const Damaged&) {
        throw;
      } catch (const Error& error) {
        throw Error(at_entry(error));
      }
      ++entry;
    };
    file.session.throws = true;
    if (file.columns()) file.columns()->start_reading(range.begin, range.end);
    columns.node().Foreach(step, {columns.ready()});
    file.session.throws = false;
    if (entry != range.end || !file.session.error().empty())
      throw Damaged("reading stopped at entry " + std::to_string(entry));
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
    info.columns = Columns(file.frame(0, file.entries()), &file).readable();
    return info;
  });
}

std::vector<Closure> probe(const EntryRange& range, const Layout& layout, const Recipe& recipe) {
  std::vector<Closure> closures;
  for_each_entry(range, [&](Columns& columns) {
    return [&, reader = JetReader(columns, layout, recipe),
            jet = Constituents()](const Row& row) mutable {
      // Jets found here may be ever so soft, since no threshold applies until the units are known.
      const std::size_t most = layout.link == Link::Cluster ? 1 : SIZE_MAX;
      for (std::size_t i = 0, jets = std::min(reader.open(row), most); i < jets; ++i) {
        Closure closure{reader.raw_pt(i), NAN, NAN, reader.event_number(),
                        reader.lacks_constituents(i)};
        try {
          reader.gather(i, jet, false);
          if (jet.size() == 0 && !(closure.lacking && layout.link == Link::References)) continue;
          if (jet.size()) {
            closure.summed_pt = transverse_momentum(jet.total(), Coordinates::PxPyPzE);
            closure.extent = extent(jet);
          }
        } catch (const BadJet&) {  // left as NaN; measure() reports it
        }
        closures.push_back(closure);
      }
    };
  });
  return closures;
}

bool prepare(const EntryRange& range, const Layout& layout, const Recipe& recipe) {
  bool self_contained = true;
  for_each_entry({range.path, range.tree, range.identity, 0, 0}, [&](Columns& columns) {
    self_contained = Processor(columns, layout, recipe).is_self_contained();
    return [](const Row&) {};
  });
  return self_contained;
}

JetTable measure(const EntryRange& range, const Layout& layout, const Recipe& recipe,
                 const std::atomic<bool>& stop) {
  JetTable table;
  for_each_entry(range, [&](Columns& columns) {
    return [&, processor = Processor(columns, layout, recipe)](const Row& row) mutable {
      if (stop) throw BadSetting("stopped");
      processor.process(row, table);
    };
  });
  return table;
}

}  // namespace qg

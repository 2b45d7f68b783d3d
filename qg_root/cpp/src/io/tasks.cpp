#include "qg/tasks.hpp"

#include <algorithm>
#include <cmath>

#include "io/input_file.hpp"
#include "io/processor.hpp"
#include "io/selector.hpp"

namespace qg {
namespace {

std::string at_entry(std::int64_t entry, const Error& error) {
  return "entry " + std::to_string(entry) + ": " + error.what();
}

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
    Row row = columns.make_row();
    const auto step = [&](const ColumnLink& last) {
      try {
        row.load(last), columns.complete(entry, row);
        visit(row);
      } catch (const BadSetting& error) {
        throw BadSetting(at_entry(entry, error));
      } catch (const Damaged&) {
        throw;
      } catch (const Error& error) {
        throw Error(at_entry(entry, error));
      }
      ++entry;
    };
    file.session.throws = true;
    if (file.columns()) file.columns()->start_reading(range.begin, range.end);
    columns.node().Foreach(step, {columns.last_link()});
    file.session.throws = false;
    if (entry != range.end || !file.session.error().empty())
      throw Damaged("reading stopped at entry " + std::to_string(entry));
  });
}

/// Several selections of the same jets.
class Selectors {
 public:
  Selectors(Columns* columns, const Layout& layout, const std::vector<Recipe>& recipes) {
    for (const Recipe& recipe : recipes) selectors_.emplace_back(columns, layout, recipe);
  }

  void select(const Row& row, const Measured* jets, std::size_t size, std::vector<Choices>& out) {
    for (std::size_t i = 0; i < selectors_.size(); ++i)
      selectors_[i].select(row, jets, size, out[i]);
  }

 private:
  std::vector<Selector> selectors_;
};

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
    FileInfo info{file.tree(), identity(file.file()), file.entries(),
                  {},          file.trees(),          file.clusters()};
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
        if (layout.link == Link::None) {
          closure.summed_pt = closure.stored_pt;
          closures.push_back(closure);
          continue;
        }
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
  if (!Selector::has_expressions(recipe)) return true;
  for_each_entry({range.path, range.tree, range.identity, 0, 0}, [&](Columns& columns) {
    self_contained = Selector(&columns, layout, recipe).is_self_contained();
    return [](const Row&) {};
  });
  return self_contained;
}

std::vector<Choices> measure(const EntryRange& range, const Layout& layout,
                             const ConstituentRecipe& recipe, const std::vector<Recipe>& selections,
                             const std::atomic<bool>& stop, const std::function<void()>& fetched,
                             JetTable& table) {
  std::vector<Choices> choices(selections.size());
  for_each_entry(range, [&](Columns& columns) {
    return [&, paged = columns.is_paged(), processor = Processor(columns, layout, recipe),
            selectors = Selectors(&columns, layout, selections)](const Row& row) mutable {
      if (table.entries.empty() && !paged) fetched();
      if (stop) throw BadSetting("stopped");
      const std::size_t first = table.jets.size();
      processor.process(row, table);
      if (std::int64_t(table.entries.size()) == range.end - range.begin) processor.finish(table);
      selectors.select(row, table.jets.data() + first, table.jets.size() - first, choices);
    };
  });
  return choices;
}

std::vector<Choices> select(const EntryRange& range, const Layout& layout,
                            const std::vector<Recipe>& selections, const std::atomic<bool>& stop,
                            const Entry* entries, const Measured* jets) {
  std::vector<Choices> choices(selections.size());
  const auto start = [&](Columns* columns) {
    return [&, selectors = Selectors(columns, layout, selections)](const Row& row) mutable {
      if (stop) throw BadSetting("stopped");
      selectors.select(row, jets, entries->jets, choices);
      jets += entries++->jets;
    };
  };
  if (std::any_of(selections.begin(), selections.end(), Selector::has_expressions)) {
    for_each_entry(range, [&](Columns& columns) { return start(&columns); });
    return choices;
  }
  std::int64_t entry = range.begin;
  try {
    for (auto visit = start(nullptr); entry < range.end; ++entry) visit({});
  } catch (const Error& error) {
    throw BadSetting(at_entry(entry, error), without_credentials(range.path));
  }
  return choices;
}

double sum_column(const EntryRange& range, const std::string& name) {
  double sum = 0;
  for_each_entry(range, [&](Columns& columns) {
    return [&, column = columns.read(name)](const Row& row) {
      for (const double value : row[column].values) sum += value;
    };
  });
  return sum;
}

}  // namespace qg

#include "structure/gain_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "structure/arc_moves.hpp"

namespace bayes {
namespace {

constexpr double barred_gain = -std::numeric_limits<double>::infinity();

double gain_table_bytes(int variables) {
  return 8.0 * variables + 256;
}

void find_leaders(GainTable& table) {
  constexpr std::size_t most_leaders = 8;
  auto& leaders = table.leaders;
  leaders.reserve(most_leaders + 1);
  const auto leads = [&](VariableId first, VariableId second) {
    return table.gains[first] > table.gains[second];
  };
  double floor = barred_gain;
  for (VariableId variable = 0; variable < std::ssize(table.gains); ++variable) {
    if (table.gains[variable] <= floor || has_parent(table.parents, variable)) continue;
    leaders.insert(std::upper_bound(leaders.begin(), leaders.end(), variable, leads), variable);
    if (leaders.size() > most_leaders) leaders.pop_back();
    if (leaders.size() == most_leaders) floor = table.gains[leaders.back()];
  }
}

/// Tells the scorer the score of `parents`, if that is one addition away from a known table. The
/// difference of two numbers within a factor of two is exact (Sterbenz), so the gain restores it.
void share_score(const GainTable& known, VariableId child, const ParentSet& parents,
                 FamilyScorer& scorer) {
  if (parents.size() != known.parents.size() + 1 || !std::ranges::includes(parents, known.parents))
    return;
  const double gain = known.gains[*std::ranges::mismatch(parents, known.parents).in1];
  if (std::abs(gain) < std::abs(known.score) / 2.5)
    scorer.remember(child, parents, known.score + gain);
}

}  // namespace

GainTables::GainTables(const SearchProblem& problem, Context& context)
    : problem_(problem), context_(context) {
  const int size = problem.scorer.size();
  const double spare = std::min(static_cast<double>(context.memory().limit()) / 32, 0x1p24);
  capacity_ = static_cast<std::size_t>(spare / gain_table_bytes(size));
  memory_ = context.reserve(spare + (size + 2) * gain_table_bytes(size), "the gains of moves");
}

void GainTables::fetch(const Dag& dag, std::span<const VariableId> children,
                       std::span<Pointer> tables) {
  std::vector<Job> jobs;
  for (const VariableId child : children) {
    ParentSet parents = sorted_parents(dag, child);
    if (tables[child] && tables[child]->parents == parents) continue;
    if (tables[child]) share_score(*tables[child], child, parents, problem_.scorer);
    if (kept_.size() > capacity_) kept_.clear();
    Pointer& kept = kept_[{child, parents}];
    if (!kept) {
      auto table = std::make_shared<GainTable>(GainTable{.parents = std::move(parents)});
      jobs.push_back({child, table.get()});
      kept = std::move(table);
    }
    tables[child] = kept;
  }
  fill(jobs);
}

void GainTables::fill(std::span<const Job> jobs) {
  if (jobs.empty()) return;
  const int size = problem_.scorer.size();
  const auto prepare = [&](const Job& job) {
    job.table->score = problem_.scorer.score(job.child, job.table->parents);
    job.table->gains.assign(size, barred_gain);
  };
  // Each part of a family's candidates splits the rows anew, so a family is divided only to keep
  // threads busy.
  const std::size_t choices =
      problem_.candidates != nullptr ? (*problem_.candidates)[jobs[0].child].size() : size;
  const std::size_t parts = std::min(context_.threads() / jobs.size(), choices / 12);
  if (parts <= 1) {
    context_.parallel_for(jobs.size(), [&](std::size_t index, int /*worker*/) {
      prepare(jobs[index]);
      fill_part(jobs[index], 0, 1);
      find_leaders(*jobs[index].table);
    });
    return;
  }
  for (const Job& job : jobs) prepare(job);
  context_.parallel_for(jobs.size() * parts, [&](std::size_t index, int /*worker*/) {
    fill_part(jobs[index / parts], index % parts, parts);
  });
  for (const Job& job : jobs) find_leaders(*job.table);
}

void GainTables::fill_part(const Job& job, std::size_t part, std::size_t parts) {
  GainTable& table = *job.table;
  for (std::size_t index = part; index < table.parents.size(); index += parts) {
    const VariableId parent = table.parents[index];
    if (problem_.constraints.is_required(parent, job.child)) continue;
    table.gains[parent] =
        problem_.scorer.score(job.child, without_parent(table.parents, parent)) - table.score;
  }
  if (std::ssize(table.parents) >= problem_.constraints.max_parents()) return;

  const std::vector<VariableId> addable = addable_parents(problem_, job.child, table.parents);
  const std::size_t first = addable.size() * part / parts;
  std::vector<double> scores(addable.size() * (part + 1) / parts - first);
  problem_.scorer.score_additions(job.child, table.parents,
                                  std::span(addable).subspan(first, scores.size()), scores);
  for (std::size_t index = 0; index < scores.size(); ++index) {
    table.gains[addable[first + index]] = scores[index] - table.score;
  }
}

}  // namespace bayes

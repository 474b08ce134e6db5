#include "learning/regressions/column_regressions.hpp"

#include <algorithm>
#include <numeric>

#include "base/members.hpp"
#include "learning/columns/column_values.hpp"
#include "learning/regressions/add_regression.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_column_cases = 20'000;
/// A wide table has fewer cases, so that they hold about this many values.
constexpr std::size_t most_case_values = 2'000'000;
constexpr std::size_t fewest_column_cases = 2000;
/// In a very wide table each column also has fewer companions.
constexpr std::size_t companions_in_all = 8000;
constexpr std::size_t fewest_companions = 8;
constexpr std::size_t rows_for_shares = 200;
/// One of many regressions must save this share of the network's held-out loss, since each adds to
/// the model's size.
constexpr double least_column_saving = 0.01;
/// All numbers and this many categories are tried first. Unless regressions clearly win for over a
/// third of them, the other categories are left to the network.
constexpr std::size_t scouted_categories = 6;
constexpr std::size_t scouting_cases = 3000;
/// On rows that a network has made, a category's saving varies by several nats, which is a large
/// share where the loss is small. So a clear win saves more. A small table cannot show that much,
/// and is quick to try in full.
constexpr double clear_nats = 10;
constexpr double clear_nats_per_row = 0.01;
/// A class costs as much as a whole regression of a number.
constexpr std::size_t most_column_classes = 31;

/// Each input's mean credit, over some of the cases.
void set_shares(FittedRegression& fitted, const Cases& cases, Context& context) {
  RegressionScorer scorer(fitted.whole, context);
  std::vector<InputValue> values(cases.inputs.size());
  std::vector<double> sizes(values.size());
  for (std::size_t row = 0; row < cases.size(); row += cases.size() / rows_for_shares + 1) {
    for (std::size_t input = 0; input < values.size(); ++input)
      values[input] = cases.inputs[input].at(row);
    const std::size_t outputs = scorer.predict(values).size();
    const std::span<const double> credits = scorer.credits(context);
    for (std::size_t at = 0; at < credits.size(); ++at)
      sizes[at / outputs] += cases.weights[row] * std::abs(credits[at]);
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  change_all(fitted, [&](Regression& regression) {
    for (std::size_t input = 0; input < sizes.size() && total > 0; ++input)
      regression.inputs[input].share = sizes[input] / total;
  });
  for (const RegressionInput& input : fitted.whole.inputs)
    fitted.whole.drivers.push_back({input.name, input.share});
  std::ranges::stable_sort(fitted.whole.drivers, std::greater(), &Driver::share);
}

struct ColumnRegression {
  Regression regression;
  bool wins_clearly;
};

class ColumnLearner {
 public:
  ColumnLearner(const Network& network, const RawTable& table, const ObservedRows& observed,
                const TableCases& dealt, const FoldFitter& fit_fold, std::uint64_t seed,
                Context& context)
      : network_(network),
        table_(table),
        observed_(observed),
        dealt_(dealt),
        seed_(seed),
        context_(context),
        bags_(bags_for(dealt.cases, Effort::quick)),
        networks_(dealt, bags_, fit_fold, context),
        companions_(find_companions(dealt.cases.inputs,
                                    std::clamp(companions_in_all / dealt.cases.inputs.size(),
                                               fewest_companions, most_companions),
                                    context)),
        places_(network.size()) {
    for (int place = 0; place < std::ssize(companions_); ++place) places_[id_at(place)] = place;
  }

  std::optional<ColumnRegression> learn(int place) const {
    const VariableId target = id_at(place);
    const Variable& variable = network_.variable(target);
    const std::vector<std::string> classes = classes_of(variable);
    const bool is_linked = !network_.parents(target).empty() || !network_.children(target).empty();
    // With few rows, a straight line shows where no table does.
    if (classes.size() > most_column_classes ||
        !(is_linked || companions_.size() <= most_companions))
      return std::nullopt;
    std::vector<std::uint32_t> rows;
    Cases cases =
        select_cases(dealt_.cases, inputs_at(place),
                     targets_of(observed_, variable, target, classes, dealt_.rows, context_),
                     classes, &rows, context_);
    for (std::uint32_t& row : rows) row = dealt_.rows[row];
    const double share = evidence_share(target);
    for (double& weight : cases.weights) weight *= share;
    const double evidence = std::accumulate(cases.weights.begin(), cases.weights.end(), 0.0);
    if (cases.folds() < dealt_.cases.folds() || cases.classes.size() == 1 ||
        evidence < least_regression_evidence)
      return std::nullopt;
    std::optional<FittedRegression> fitted = fit_regression(cases, Effort::quick, seed_, context_);
    if (!fitted) return std::nullopt;
    fitted->held_out.resize(std::min<std::size_t>(fitted->held_out.size(), bags_));
    change_all(*fitted, [&](Regression& regression) { regression.variable = variable.name; });
    set_shares(*fitted, cases, context_);
    const Saving saving =
        BlendTrials(target, cases, rows, observed_, *fitted, Effort::quick, context_)
            .blend(networks_, seed_);
    if (saving.share <= least_column_saving) return std::nullopt;
    return ColumnRegression{
        std::move(fitted->whole),
        classes.empty() || saving.nats > std::min(clear_nats, clear_nats_per_row * evidence)};
  }

 private:
  VariableId id_at(int place) const {
    return network_.names().require(dealt_.cases.inputs[place].input.name, "variable");
  }

  /// Its companions, and its parents, which may matter in ways that no correlation shows.
  std::vector<int> inputs_at(int place) const {
    std::vector<int> inputs = companions_[place];
    for (const VariableId parent : network_.parents(id_at(place)))
      inputs.push_back(places_[parent]);
    std::ranges::sort(inputs);
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    return inputs;
  }

  /// The cases weigh as for the column with the most evidence; one that repeats within entities has
  /// less.
  double evidence_share(VariableId id) const {
    double most = 0;
    for (const int column : observed_.columns())
      most = std::max(most, table_.columns[column].evidence.values_per_weight);
    return table_.columns[observed_.column_of(id)].evidence.values_per_weight / most;
  }

  const Network& network_;
  const RawTable& table_;
  const ObservedRows& observed_;
  const TableCases& dealt_;
  std::uint64_t seed_;
  Context& context_;
  int bags_;
  FoldNetworks networks_;
  std::vector<std::vector<int>> companions_;
  std::vector<int> places_;
};

/// Regressions of several columns, learned side by side.
struct ColumnRegressions {
  explicit ColumnRegressions(Context& context) : memory(context.memory()) {}

  /// Adds those that are worth keeping. Returns whether over a third of the columns win clearly.
  bool learn(const ColumnLearner& learner, std::span<const int> places, Context& context) {
    std::vector<std::optional<ColumnRegression>> found(places.size());
    std::vector<Reservation> held(places.size());
    context.parallel_for(places.size(), [&](std::size_t index, int) {
      context.progress("learning regressions",
                       static_cast<double>(index) / static_cast<double>(places.size()));
      found[index] = learner.learn(places[index]);
      if (!found[index]) return;
      held[index] = context.reserve(static_cast<double>(heap_bytes(found[index]->regression)),
                                    "the regressions");
    });
    held.clear();
    std::size_t clear_wins = 0;
    for (std::optional<ColumnRegression>& column : found) {
      if (!column) continue;
      clear_wins += column->wins_clearly ? 1 : 0;
      kept.push_back(std::move(column->regression));
    }
    memory.resize(static_cast<double>(heap_bytes(kept)), "the regressions");
    return 3 * clear_wins > places.size();
  }

  std::vector<Regression> kept;
  Reservation memory;
};

bool learn_column_regressions(Model& model, const RawTable& table, const FoldFitter& fit_fold,
                              std::uint64_t seed, Context& context) {
  const Network& network = model.network;
  const std::vector<RegressionInput> inputs = inputs_for(network, unobserved);
  const ObservedRows observed(network, table, context);
  if (inputs.size() < 2 || observed.columns().size() < inputs.size()) return false;
  // The cases of all columns are held, and those of one on each thread; two are assumed, so that
  // threads do not change the result.
  const std::size_t most_cases =
      std::min(std::clamp(most_case_values / inputs.size(), fewest_column_cases, most_column_cases),
               cases_that_fit(inputs.size() / 2 + 2 * std::min(inputs.size(), most_companions),
                              most_column_classes / 2, context));
  const auto deal = [&](std::size_t most) {
    return deal_rows(table, observed.columns(), {.most_cases = most, .seed = seed}, context);
  };
  const auto learner_on = [&](TableCases& dealt) {
    read_inputs(dealt, inputs, table, observed, network, unobserved, context);
    return ColumnLearner(network, table, observed, dealt, fit_fold, seed, context);
  };
  std::optional<TableCases> dealt = deal(most_cases);
  if (!dealt || std::accumulate(dealt->cases.weights.begin(), dealt->cases.weights.end(), 0.0) <
                    least_regression_evidence)
    return false;

  std::vector<int> scouts;
  std::vector<int> later_categories;
  std::size_t categories = 0;
  for (int place = 0; place < std::ssize(inputs); ++place) {
    const VariableId id = network.names().require(inputs[place].name, "variable");
    const bool is_later = !network.variable(id).is_binned() && ++categories > scouted_categories;
    (is_later ? later_categories : scouts).push_back(place);
  }
  // Where there are only categories, and many, the scouts may be all that is ever learned. So they
  // first try few cases, which favours them: the network's tables need more rows than they do.
  if (categories == inputs.size() && later_categories.size() > scouts.size() &&
      dealt->cases.size() > 2 * scouting_cases) {
    std::optional<TableCases> few = deal(scouting_cases);
    if (few && !ColumnRegressions(context).learn(learner_on(*few), scouts, context)) {
      model.regressions.clear();
      return true;
    }
  }
  const ColumnLearner learner = learner_on(*dealt);
  ColumnRegressions regressions(context);
  if (regressions.learn(learner, scouts, context))
    regressions.learn(learner, later_categories, context);
  model.regressions = std::move(regressions.kept);
  return true;
}

}  // namespace

bool add_column_regressions(Model& model, const RawTable& table, const FoldFitter& fit_fold,
                            std::uint64_t seed, Context& context) {
  return unless_out_of_memory(
      [&] { return learn_column_regressions(model, table, fit_fold, seed, context); }, context);
}

}  // namespace bayes

// The bootstrap particle filter (Gordon, Salmond and Smith, 1993). Each particle draws a step's
// unobserved values given its own past, and its weight takes the likelihood of the observed ones.
// When few particles hold most of the weight, they are drawn anew in proportion to it. Smoothing
// reads a step's values from the particles as they are some steps later (Kitagawa, 1996).

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include <boost/random/normal_distribution.hpp>

#include "base/gathered.hpp"
#include "base/random.hpp"
#include "base/sort.hpp"
#include "temporal/series_inference.hpp"

namespace bayes {
namespace {

constexpr std::size_t smoothing_steps = 24;

class ParticleFilter final : public SeriesInference {
 public:
  ParticleFilter(const Slices& slices, const StepTables& tables, const Wanted& wanted,
                 const SeriesMethod& method, Context& context)
      : slices_(slices),
        tables_(tables),
        wanted_(wanted),
        context_(context),
        size_(method.samples),
        seed_(method.seed) {
    double columns = 8;
    for (VariableId id = 0; id < slices.size(); ++id) columns += 1 + slices.reach(id);
    columns += static_cast<double>(smoothing_steps * wanted.variables.size());
    memory_ = context.reserve(16 * columns * static_cast<double>(size_), "the particles");
  }

  void restart(std::size_t step) override {
    cloud_ = {.first_step = step,
              .step = step,
              .random = Random(seed_, step),
              .weights = std::vector(size_, 1.0 / static_cast<double>(size_)),
              .constants = Draws(slices_.size())};
  }

  double advance(StepValues values, double* answers) override {
    const double log_density = take_step(values, 0);
    if (answers != nullptr) write_answers(values, 0, answers);
    return log_density;
  }

  void look_ahead(StepValues values, std::size_t steps, double* answers,
                  double* log_densities) override {
    Cloud before = cloud_;
    std::size_t answered = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      const double log_density =
          take_step(values + static_cast<std::ptrdiff_t>(step), smoothing_steps);
      if (log_densities != nullptr) log_densities[step] += log_density;
      for (; answered <= step && (answered + smoothing_steps <= step || step + 1 == steps);
           ++answered) {
        write_answers(values + static_cast<std::ptrdiff_t>(answered),
                      static_cast<int>(step - answered), answers + answered * wanted_.size());
      }
    }
    cloud_ = std::move(before);
  }

 private:
  /// By variable, each particle's state or number; none where the value is known or not needed.
  using Draws = std::vector<std::vector<double>>;

  struct Cloud {
    std::size_t first_step = 0;
    std::size_t step = 0;
    Random random{0};
    std::vector<double> weights{};
    Draws constants{};
    /// The latest step first.
    std::deque<Draws> past{};
  };

  bool is_wanted(VariableId id) const { return std::ranges::count(wanted_.variables, id) > 0; }

  /// Null for a value that was not drawn.
  const double* draws_of(Slot slot) const {
    if (slot.lag >= std::ssize(cloud_.past)) return nullptr;
    const Draws& draws =
        slices_.is_constant(slot.variable) ? cloud_.constants : cloud_.past[slot.lag];
    return draws[slot.variable].empty() ? nullptr : draws[slot.variable].data();
  }

  /// The usual node, unless a parent lies before the restart and is unknown. A start then stands
  /// in.
  VariableId node_for(VariableId id, StepValues values) const {
    const VariableId node = slices_.node_at(id, cloud_.step);
    const bool has_parents =
        std::ranges::all_of(tables_.network.parents(node), [&](VariableId parent) {
          return values.state(slices_.slot(parent)) >= 0 ||
                 draws_of(slices_.slot(parent)) != nullptr;
        });
    return has_parents ? node : slices_.node_at(id, cloud_.step - cloud_.first_step);
  }

  /// `kept` is how many earlier steps of the wanted variables are to stay.
  double take_step(StepValues values, std::size_t kept) {
    resample_if_uneven();
    cloud_.past.emplace_front(slices_.size());
    log_weights_.assign(size_, 0);
    for (const VariableId id : slices_.order()) {
      context_.poll();
      const bool is_known = values.states[id] >= 0;
      const bool is_settled =
          slices_.is_constant(id) && (is_known ? cloud_.step > 0 : draws_of({id, 0}) != nullptr);
      const bool is_barren =
          values.states[id] == left_out || (!is_known && slices_.is_leaf(id) && !is_wanted(id));
      if (!is_barren && !is_settled && !(is_known && slices_.is_calendar(id)))
        visit_family(id, node_for(id, values), values);
    }
    forget(kept);

    const double highest = std::ranges::max(log_weights_);
    double total = 0;
    for (std::size_t particle = 0; particle < size_; ++particle) {
      const double log_weight = log_weights_[particle] - highest;
      total += cloud_.weights[particle] *= log_weight == 0 ? 1 : std::exp(log_weight);
    }
    if (!(total > 0)) throw ImpossibleStep{cloud_.step};
    for (double& weight : cloud_.weights) weight /= total;
    ++cloud_.step;
    return highest + std::log(total);
  }

  void forget(std::size_t kept) {
    std::deque<Draws>& past = cloud_.past;
    past.resize(std::min(past.size(), std::max<std::size_t>(slices_.warm_up(), kept + 1)));
    for (VariableId id = 0; id < slices_.size(); ++id) {
      const std::size_t lag =
          std::max<std::size_t>(slices_.reach(id), is_wanted(id) ? kept + 1 : 0);
      if (lag < past.size()) past[lag][id] = {};
    }
  }

  /// Draws the variable, or weighs the particles by its value.
  void visit_family(VariableId id, VariableId node, StepValues values) {
    const Network& network = tables_.network;
    configurations_.assign(size_, 0);
    std::vector<std::pair<const double*, double>> inputs;
    for (const VariableId parent : network.parents(node)) {
      const Slot slot = slices_.slot(parent);
      const double* draws = draws_of(slot);
      if (network.is_continuous(parent)) {
        inputs.emplace_back(draws, values.number(slot));
        continue;
      }
      const State known = values.state(slot);
      for (std::size_t particle = 0; particle < size_; ++particle) {
        configurations_[particle] =
            configurations_[particle] * network.states(parent) +
            (draws != nullptr ? static_cast<State>(draws[particle]) : known);
      }
    }
    const State known = values.states[id];
    std::vector<double>& own = (slices_.is_constant(id) ? cloud_.constants : cloud_.past[0])[id];
    if (known < 0) own.resize(size_);
    const std::size_t states = network.states(node);
    for (std::size_t particle = 0; particle < size_; ++particle) {
      context_.poll_every(particle + 1, 4096);
      const std::size_t configuration = configurations_[particle];
      if (!network.is_continuous(node)) {
        if (known >= 0)
          log_weights_[particle] += tables_.logs[node][configuration * states + known];
        if (known < 0)
          own[particle] = cloud_.random.choose(
              std::span(tables_.cells[node]).subspan(configuration * states, states));
        continue;
      }
      const LinearGaussian& gaussian = network.gaussian(node);
      const double* slope = gaussian.slopes.data() + configuration * inputs.size();
      double mean = gaussian.intercepts[configuration];
      for (const auto& [draws, value] : inputs)
        mean += *slope++ * (draws != nullptr ? draws[particle] : value);
      const double variance = gaussian.variances[configuration];
      if (known < 0) {
        own[particle] =
            mean + std::sqrt(variance) * boost::random::normal_distribution<>()(cloud_.random);
      } else {
        Density density;
        add_normal_density(density, values.numbers[id] - mean, variance, std::abs(mean));
        log_weights_[particle] += density.log_value;
      }
    }
  }

  /// Systematic resampling, once the weights are worth half as many particles.
  void resample_if_uneven() {
    std::vector<double>& weights = cloud_.weights;
    const auto size = static_cast<double>(size_);
    if (size * std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0) < 2) return;
    std::vector<std::size_t> ancestors;
    double due = cloud_.random.uniform();
    for (std::size_t particle = 0; particle < size_; ++particle) {
      due += size * weights[particle];
      ancestors.resize(std::min(static_cast<std::size_t>(due), size_), particle);
    }
    ancestors.resize(size_, ancestors.back());
    const auto follow = [&](Draws& draws) {
      context_.poll();
      for (std::vector<double>& column : draws) {
        if (!column.empty()) column = gathered(column, ancestors);
      }
    };
    follow(cloud_.constants);
    std::ranges::for_each(cloud_.past, follow);
    std::ranges::fill(weights, 1 / size);
  }

  /// `values` are of the step that lies `lag` before the last one taken.
  void write_answers(StepValues values, int lag, double* answers) const {
    wanted_.write_known(slices_, values, answers);
    for (std::size_t index = 0; index < wanted_.variables.size(); ++index) {
      const VariableId id = wanted_.variables[index];
      const double* draws = draws_of({id, lag});
      if (draws == nullptr) continue;
      double* own = answers + wanted_.places[index];
      if (slices_.variable(id).is_continuous()) {
        summarise_draws(draws, own);
        continue;
      }
      std::fill(own, answers + wanted_.places[index + 1], 0);
      for (std::size_t particle = 0; particle < size_; ++particle)
        own[static_cast<State>(draws[particle])] += cloud_.weights[particle];
    }
  }

  void summarise_draws(const double* draws, double* answers) const {
    NormalMixture points;
    for (std::size_t particle = 0; particle < size_; ++particle)
      points.parts.push_back({cloud_.weights[particle], draws[particle]});
    summarise(points, false, answers, context_);
    if (!wanted_.has_intervals) return;
    cancellable_sort(
        points.parts, [](const auto& a, const auto& b) { return a.centre < b.centre; }, context_);
    double below = 0;
    for (const NormalMixture::Part& point : points.parts) {
      if (below < Wanted::interval_levels[0]) answers[Wanted::lower] = point.centre;
      if (below < Wanted::interval_levels[1]) answers[Wanted::upper] = point.centre;
      below += point.weight;
    }
  }

  const Slices& slices_;
  const StepTables& tables_;
  const Wanted& wanted_;
  Context& context_;
  std::size_t size_;
  std::uint64_t seed_;
  Reservation memory_;
  Cloud cloud_;
  std::vector<double> log_weights_;
  std::vector<std::size_t> configurations_;
};

}  // namespace

std::unique_ptr<SeriesInference> make_particle_filter(const Slices& slices,
                                                      const StepTables& tables,
                                                      const Wanted& wanted,
                                                      const SeriesMethod& method,
                                                      Context& context) {
  return std::make_unique<ParticleFilter>(slices, tables, wanted, method, context);
}

}  // namespace bayes

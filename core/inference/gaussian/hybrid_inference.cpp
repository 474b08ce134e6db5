#include "inference/gaussian/hybrid_inference.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"
#include "inference/gaussian/hybrid_sampler.hpp"

namespace bayes {
namespace {

/// A step among continuous variables takes about this many of a table's.
constexpr double cost_of_gaussian_step = 20;

/// The bits of a variable's byte in a plan's key.
enum KeyBit : char { key_observed = 1, key_weighed = 2, key_wanted = 4 };

}  // namespace

void HybridInference::plan_for(std::span<const VariableId> wanted, Reach reach,
                               const ExactOptions& options, Context& context) {
  const Network& network = compiled_.network();
  key_.resize(network.size() + 1);
  states_.resize(network.size());
  for (VariableId id = 0; id < network.size(); ++id) {
    key_[id] = static_cast<char>(evidence_->states[id] == unobserved ? 0 : key_observed);
    states_[id] = std::max(evidence_->states[id], 0);
  }
  for (const Likelihood& likelihood : evidence_->likelihoods)
    key_[likelihood.variable] = key_weighed;
  for (const RangeEvidence& range : evidence_->ranges) key_[range.variable] = key_weighed;
  for (const VariableId id : wanted) key_[id] |= key_wanted;
  key_.back() = static_cast<char>(reach);
  if (key_ == plan_key_ && options.max_operations >= default_max_operations) return;

  plan_key_.clear();
  const HybridPlan& plan = plan_.emplace(network, *evidence_, wanted, reach, context);
  double operations = 0;
  double bytes = 0;
  for (const HybridPlan::Block& block : plan.blocks) {
    const double cases = count_cases(network, block.switches);
    operations += cost_of_gaussian_step * cases * block.numbers.operations();
    const std::size_t parts = block.is_wanted ? block.numbers.unknowns().size() : 0;
    bytes += cases * static_cast<double>(32 + parts * sizeof(NormalMixture::Part));
    if (operations <= options.max_operations &&
        2 * bytes <= static_cast<double>(context.memory().limit()))
      continue;
    throw Error(
        ErrorKind::limit_exceeded,
        fmt::format("exact inference on {} and the continuous variables around it would "
                    "take too much time or memory: their discrete parents have {:.3g} combinations",
                    quote(network.variable(block.numbers.nodes().front()).name), cases),
        sampling_hint);
  }
  memory_ = {};
  memory_ = context.reserve(bytes, "the cases of continuous variables");
  numbers_.clear();
  blocks_.resize(plan.blocks.size());
  plan_key_ = key_;
}

Density HybridInference::eliminate(std::size_t block, std::size_t index, Context& context) {
  context.poll();
  blocks_[block].eliminated = index;
  return plan_->blocks[block].numbers.eliminate(states_, *evidence_, context);
}

bool HybridInference::solve(const Evidence& evidence, std::span<const VariableId> wanted,
                            Reach reach, const ExactOptions& options, Context& context) {
  evidence_ = &evidence;
  has_numbers_ = false;
  plan_for(wanted, reach, options, context);
  tables_.clear();
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const HybridPlan::Block& planned = plan_->blocks[block];
    auto& [log_densities, point_masses, eliminated] = blocks_[block];
    log_densities.clear();
    point_masses.clear();
    eliminated.reset();
    if (!planned.has_evidence) continue;
    do {
      const Density density = eliminate(block, log_densities.size(), context);
      log_densities.push_back(density.log_value + log_density_of_point_mass * density.point_masses);
      point_masses.push_back(density.point_masses);
    } while (next_case(compiled_.network(), planned.switches, states_));
    tables_.push_back({planned.switches, log_densities});
  }
  return cases_.solve(evidence, plan_->discrete, tables_, options, context);
}

double HybridInference::log_density(Context& context) {
  double sum = cases_.log_probability();
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const std::vector<int>& masses = blocks_[block].point_masses;
    if (std::ranges::none_of(masses, std::identity())) continue;
    cases_.write_joint(plan_->blocks[block].switches, joint_, context);
    sum -= log_density_of_point_mass *
           std::round(std::inner_product(masses.begin(), masses.end(), joint_.begin(), 0.0));
  }
  return sum;
}

template <class Visit>
void HybridInference::for_each_case(std::size_t block, Context& context, const Visit& visit) {
  HybridPlan::Block& planned = plan_->blocks[block];
  cases_.write_joint(planned.switches, joint_, context);
  for (std::size_t index = 0; index < joint_.size(); ++index) {
    if (joint_[index] > 0 && !planned.numbers.unknowns().empty()) {
      if (blocks_[block].eliminated != index) eliminate(block, index, context);
      planned.numbers.find_moments(context);
    }
    if (joint_[index] > 0) visit(joint_[index]);
    next_case(compiled_.network(), planned.switches, states_);
  }
}

void HybridInference::find_numbers(Context& context) {
  numbers_.resize(states_.size());
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (!plan_->blocks[block].is_wanted) continue;
    const GaussianBlock& numbers = plan_->blocks[block].numbers;
    for (const VariableId id : numbers.unknowns()) numbers_[id].parts.clear();
    for_each_case(block, context, [&](double weight) {
      for (std::size_t unknown = 0; unknown < numbers.unknowns().size(); ++unknown) {
        const VariableId id = numbers.unknowns()[unknown];
        if ((key_[id] & key_wanted) != 0)
          numbers_[id].parts.emplace_back(numbers.posterior(unknown)).weight = weight;
      }
    });
  }
  has_numbers_ = true;
}

const NormalMixture& HybridInference::number(VariableId id, Context& context) {
  if (!has_numbers_) find_numbers(context);
  if (evidence_->states[id] != unobserved)
    numbers_[id].parts = {{.centre = evidence_->numbers[id]}};
  return numbers_[id];
}

void HybridInference::for_each_family(Context& context, const FamilyVisitor& visit) {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const GaussianBlock& numbers = plan_->blocks[block].numbers;
    for_each_case(block, context, [&](double weight) {
      for (std::size_t node = 0; node < numbers.nodes().size(); ++node) {
        const VariableId id = numbers.nodes()[node];
        numbers.write_family(node, *evidence_, means_, covariances_);
        visit(id, compiled_.network().configuration_at(id, states_), weight, means_, covariances_);
      }
    });
  }
}

void HybridInference::draw(Random& random, Evidence& sample, Context& context) {
  const Network& network = compiled_.network();
  sample.states = evidence_->states;
  sample.numbers = evidence_->numbers;
  sample.numbers.resize(network.size(), Evidence::no_number);
  cases_.draw(random, sample.states, context);
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    HybridPlan::Block& planned = plan_->blocks[block];
    if (planned.numbers.unknowns().empty()) continue;
    if (const std::size_t index = case_of(network, planned.switches, sample.states);
        blocks_[block].eliminated != index) {
      for (const VariableId id : planned.switches) states_[id] = sample.states[id];
      eliminate(block, index, context);
      for (const VariableId id : planned.switches) states_[id] = 0;
    }
    planned.numbers.draw(random, sample.numbers, context);
    for (const VariableId id : planned.numbers.unknowns()) sample.states[id] = 0;
  }
  for (const VariableId id : network.topological_order()) {
    if (sample.states[id] == unobserved) draw_given_parents(network, id, random, sample);
  }
}

}  // namespace bayes

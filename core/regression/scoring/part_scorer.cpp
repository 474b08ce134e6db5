#include "regression/scoring/part_scorer.hpp"

#include <algorithm>

#include "base/members.hpp"
#include "regression/lanes.hpp"

namespace bayes {

PartScorer::PartScorer(const Regression& regression, std::span<const RegressionPart> parts,
                       Context& context)
    : outputs_(regression.outputs()) {
  const std::size_t width = score_width(outputs_);
  std::size_t bytes = 2 * heap_bytes(regression.features) + regression.features.size() * 512;
  for (const RegressionPart& part : parts)
    bytes += heap_bytes(part) * width / outputs_ + part.forests.size() * 4096;
  memory_ = context.reserve(static_cast<double>(bytes), "scoring with a regression");

  constexpr std::size_t unused = -1;
  std::vector<std::size_t> places(regression.features.size(), unused);
  const auto use = [&](std::size_t feature) {
    if (places[feature] != unused) return;
    places[feature] = features_.size();
    features_.push_back(&regression.features[feature]);
  };
  for (const RegressionPart& part : parts) {
    for (const Forest& forest : part.forests) std::ranges::for_each(forest.features, use);
  }
  for (const Feature* feature : features_) cuts_.emplace_back(*feature);
  for (const RegressionPart& part : parts) {
    CompiledPart& compiled = parts_.emplace_back();
    compiled.scores = compiled.intercepts = in_lanes<double>(part.intercepts, outputs_);
    for (std::size_t index = 0; index < part.terms.size(); ++index) {
      context.poll();
      if (part.terms[index].empty()) continue;
      use(index);
      const Feature& feature = regression.features[index];
      compiled.terms.push_back({&feature, places[index],
                                levels_of(feature, regression.inputs[feature.input]),
                                in_lanes<double>(part.terms[index], outputs_)});
    }
    for (const Term& term : compiled.terms) compiled.rows.push_back(term.lanes.data());
    compiled.factors.assign(compiled.terms.size(), 1);
    for (const Forest& forest : part.forests) {
      context.poll();
      compiled.forests.push_back(compile(forest, places));
    }
  }
  values_.resize(features_.size());
  bins_.resize(padded(cuts_.size()));
}

PartScorer::CompiledForest PartScorer::compile(const Forest& forest,
                                               std::span<const std::size_t> places) const {
  CompiledForest compiled{.forest = &forest, .questions = {forest.depth, forest.trees()}};
  scoring_kernels::Questions& questions = compiled.questions;
  questions.slots.resize(padded(forest.trees()) * forest.depth);
  questions.cuts.resize(questions.slots.size());
  for (std::size_t tree = 0; tree < forest.trees(); ++tree) {
    for (int level = 0; level < forest.depth; ++level) {
      const std::size_t from = tree * forest.depth + level;
      questions.slots[questions.at(tree, level)] = places[forest.features[from]];
      questions.cuts[questions.at(tree, level)] = forest.cuts[from];
    }
  }
  if (cuts_.size() <= 256)
    questions.byte_slots.assign(questions.slots.begin(), questions.slots.end());
  compiled.values = in_lanes<int, std::int16_t>(forest.leaves, outputs_);
  compiled.leaves.resize(padded(forest.trees()));
  return compiled;
}

void PartScorer::score(std::span<const InputValue> inputs, double prediction) {
  for (std::size_t place = 0; place < features_.size(); ++place) {
    const Feature& feature = *features_[place];
    values_[place] = feature.kind == FeatureKind::prediction
                         ? prediction
                         : feature_value(feature, [&](int input) { return inputs[input]; });
  }
  scoring_kernels::bin_row(cuts_, values_.data(), bins_.data());
  const std::size_t width = score_width(outputs_);
  for (CompiledPart& part : parts_) {
    for (std::size_t index = 0; index < part.terms.size(); ++index) {
      const Term& term = part.terms[index];
      if (term.levels == 0) {
        part.factors[index] = standardised(*term.feature, values_[term.place]);
      } else {
        part.rows[index] = &term.lanes[level_at(values_[term.place], term.levels) * width];
      }
    }
    std::ranges::copy(part.intercepts, part.scores.begin());
    scoring_kernels::add_terms(part.factors, part.rows.data(), outputs_, part.scores.data());
    for (CompiledForest& forest : part.forests) {
      scoring_kernels::find_leaves(forest.questions, bins_.data(), cuts_.size(),
                                   forest.leaves.data());
    }
    for (const CompiledForest& forest : part.forests) {
      scoring_kernels::add_leaves(forest.questions, forest.leaves.data(), forest.values.data(),
                                  outputs_, static_cast<float>(forest.forest->step),
                                  part.scores.data());
    }
  }
}

void PartScorer::prepare_changes(CompiledPart& part, Context& context) {
  const std::size_t width = score_width(outputs_);
  double mean = part.intercepts.front();
  for (CompiledForest& compiled : part.forests) {
    const Forest& forest = *compiled.forest;
    const std::size_t leaves = std::size_t{1} << forest.depth;
    memory_.resize(
        static_cast<double>(memory_.bytes() + 2 * sizeof(float) * compiled.values.size()),
        "explaining a regression");
    compiled.changes.assign(2 * compiled.values.size(), 0);
    std::vector<double> covers(2 * leaves);
    for (std::size_t tree = 0; tree < forest.trees(); ++tree) {
      context.poll();
      float* means = &compiled.changes[2 * tree * leaves * width];
      for (std::size_t at = 0; at < leaves * width; ++at) {
        means[leaves * width + at] =
            static_cast<float>(forest.step * compiled.values[tree * leaves * width + at]);
      }
      for (std::size_t leaf = 0; leaf < leaves; ++leaf)
        covers[leaves + leaf] = cover_of(forest.covers[tree * leaves + leaf]);
      for (std::size_t node = leaves - 1; node > 0; --node) {
        covers[node] = covers[2 * node] + covers[2 * node + 1];
        const auto high_share =
            static_cast<float>(covers[node] > 0 ? covers[2 * node + 1] / covers[node] : 0.5);
        for (std::size_t lane = 0; lane < width; ++lane) {
          float& low = means[2 * node * width + lane];
          float& high = means[(2 * node + 1) * width + lane];
          const float both = means[node * width + lane] = low + high_share * (high - low);
          low -= both;
          high -= both;
        }
      }
      mean += means[width];
    }
  }
  part.mean_score = mean;
}

double PartScorer::mean_score(std::size_t part, Context& context) {
  if (!parts_[part].mean_score) prepare_changes(parts_[part], context);
  return parts_[part].mean_score.value_or(0);
}

void PartScorer::add_credits(std::size_t index, double scale, std::span<double> credits,
                             Context& context) {
  CompiledPart& part = parts_[index];
  if (!part.mean_score) prepare_changes(part, context);
  const std::size_t width = score_width(outputs_);
  credits_.assign(features_.size() * width, 0);
  for (const CompiledForest& forest : part.forests) {
    scoring_kernels::add_changes(forest.questions, forest.leaves.data(), forest.changes.data(),
                                 outputs_, credits_.data());
  }
  for (std::size_t term = 0; term < part.terms.size(); ++term) {
    for (int output = 0; output < outputs_; ++output)
      credits_[part.terms[term].place * width + output] +=
          part.factors[term] * part.rows[term][output];
  }
  for (std::size_t place = 0; place < features_.size(); ++place) {
    const Feature& feature = *features_[place];
    // Two moments share the credit for their difference.
    const int other = feature.kind == FeatureKind::difference ? feature.other : feature.input;
    for (int output = 0; output < outputs_; ++output) {
      const double half = scale * credits_[place * width + output] / 2;
      credits[feature.input * outputs_ + output] += half;
      credits[other * outputs_ + output] += half;
    }
  }
}

}  // namespace bayes

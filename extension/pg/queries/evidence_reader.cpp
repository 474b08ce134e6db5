#include "pg/queries/evidence_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "inference/inference.hpp"
#include "model/range_evidence.hpp"
#include "pg/queries/json_reader.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"

namespace bayes::pg {
namespace {

using JsonKind = JsonValue::Kind;

constexpr const char* evidence_forms_hint =
    R"(Write a value, a list of values, a range such as {"gte": 30, "lt": 50}, or )"
    R"({"likelihood": {"yes": 0.8, "no": 0.2}}.)";

enum class Reading : std::uint8_t { evidence, row, event, intervention };

/// A single value as it was matched. A number is spelt only where its digits may be needed.
struct SpeltMatch {
  Match match;
  std::string_view spelling{};
};

void add_weights(Evidence& evidence, VariableId id, std::vector<double> weights) {
  // One state for certain is an observation, which every method handles best.
  const auto certain = std::ranges::find(weights, 1.0);
  if (certain != weights.end() && std::ranges::count(weights, 0.0) + 1 == std::ssize(weights)) {
    evidence.states[id] = static_cast<State>(certain - weights.begin());
  } else {
    evidence.likelihoods.push_back({id, std::move(weights)});
  }
}

class EvidenceReader {
 public:
  /// `notes` is for a row. `values` is null when nobody needs them.
  EvidenceReader(LoadedModel& model, Context& context, Reading reading, Evidence& evidence,
                 ValueSets* values, EvidenceNotes* notes = nullptr)
      : model_(model),
        context_(context),
        reading_(reading),
        evidence_(evidence),
        values_(values),
        notes_(notes) {}

  void read(Datum jsonb, std::string_view name) {
    const JsonValue root = read_json(jsonb);
    if (root.kind == JsonKind::null) return;
    if (root.kind != JsonKind::object) {
      throw Error(ErrorKind::invalid_argument, fmt::format("{} must be a JSON object", name),
                  R"(Write it like {"smoke": "yes", "age": 42}.)");
    }
    std::vector<bool> named(evidence_.states.size(), false);
    for (const JsonValue& member : json_members(root)) {
      if (!select_variable(member.key, root)) continue;
      if (notes_ != nullptr && !named[id_])
        notes_->keys[id_] =
            member.kind == JsonKind::null ? EvidenceNotes::Key::null : EvidenceNotes::Key::value;
      if (member.kind == JsonKind::null) {
        if (reading_ == Reading::row && !named[id_])
          evidence_.states[id_] = variable().domain.null_state;
        continue;
      }
      if (named[id_])
        refuse("is named twice", "Keys that differ only in case or blanks name one variable.");
      named[id_] = true;
      evidence_.states[id_] = unobserved;
      if (variable().is_continuous() && member.kind == JsonKind::array) {
        refuse("is continuous, so it takes no list", "Give one value, or a range.");
      } else if (member.kind == JsonKind::array) {
        read_list(member);
      } else if (member.kind == JsonKind::object) {
        read_object(member);
      } else if (const std::optional<NumberRange> bin = shown_bin_named(member)) {
        add_range(*bin);
      } else {
        const SpeltMatch found = observe(match(member));
        evidence_.states[id_] = found.match.state;
        if (variable().keeps_numbers()) evidence_.set_number(id_, found.match.number);
        if (variable().is_continuous() && reading_ == Reading::event) {
          evidence_.states[id_] = unobserved;
          const double half = granularity(variable().codec.type) / 2;
          evidence_.ranges.push_back({id_, found.match.number - half, found.match.number + half});
        }
        if (values_ != nullptr && found.match.state != unobserved && !variable().is_continuous())
          (*values_)[id_].add(variable(), matcher(), found.match);
        if (notes_ != nullptr) notes_->values.emplace_back(id_, found.match);
      }
    }
  }

 private:
  const StateMatcher& matcher() const { return model_.matcher(id_); }
  bool is_observed() const { return reading_ == Reading::evidence || reading_ == Reading::row; }
  const Variable& variable() const { return model_.network().variable(id_); }

  [[noreturn]] void refuse(std::string_view fault, const char* hint = evidence_forms_hint) const {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("variable {} {}", quote(variable().name), fault), hint);
  }

  bool select_variable(std::string_view key, const JsonValue& object) {
    if (reading_ != Reading::row) {
      id_ = model_.require_variable(key);
      return true;
    }
    const std::optional<int> found = model_.network().names().find(key);
    if (!found) notes_->unknown_keys.emplace_back(key);
    id_ = found.value_or(0);
    // As among the columns of a row, the exact name goes before one in another case.
    return found && (key == variable().name || !json_has_key(object, variable().name));
  }

  std::string_view text_in(const JsonValue& value) const {
    return naming_column(variable().name, [&] { return to_utf8(value.server_text); });
  }

  SpeltMatch match_text(std::string_view text) const {
    const Match found = matcher().text(text);
    const auto money =
        found.unseen() && std::isnan(found.number) ? money_spelt_as(text) : std::nullopt;
    return {money ? matcher().value(*money, ValueType::real) : found, text};
  }

  SpeltMatch match_number(const JsonValue& value) const {
    if (std::abs(value.number) < 0x1p53) {
      const Match found = matcher().value(value.number, ValueType::real);
      return {found, found.state == unobserved ? json_plain_digits(value) : ""};
    }
    // A long code keeps the digits that a double would lose.
    const SpeltMatch written = match_text(json_digits(value));
    return written.match.unseen() ? match_text(json_plain_digits(value)) : written;
  }

  SpeltMatch match(const JsonValue& value) const {
    if (value.kind == JsonKind::text) return match_text(text_in(value));
    if (value.kind == JsonKind::number) return match_number(value);
    if (value.kind != JsonKind::boolean)
      refuse("has a list whose members are not all single values");
    return {matcher().value(value.number, ValueType::boolean),
            value.number != 0 ? "true" : "false"};
  }

  /// Only an observed number may count as its neighbour, and only a row may hold an unseen value.
  SpeltMatch observe(SpeltMatch found) const {
    if (is_observed()) found.match = matcher().or_nearest(found.match);
    if (found.match.unseen() && reading_ != Reading::row) matcher().throw_unknown(found.spelling);
    return found;
  }

  /// Whether a member of a list, or a likelihood's key, has a state.
  bool is_listable(const SpeltMatch& found) {
    if (found.match.state != unobserved) return true;
    if (reading_ != Reading::row) matcher().throw_unknown(found.spelling);
    if (found.match.unseen()) notes_->values.emplace_back(id_, found.match);
    return false;
  }

  void read_list(const JsonValue& list) {
    const std::vector<JsonValue> members = json_members(list);
    std::vector<SpeltMatch> listed;
    for (const JsonValue& member : members) {
      if (const SpeltMatch found = observe(match(member)); is_listable(found))
        listed.push_back(found);
    }
    // Beside a number that training saw, one that it never saw is too rare to count.
    const auto is_near = [](const SpeltMatch& found) { return found.match.is_near; };
    if (!std::ranges::all_of(listed, is_near)) std::erase_if(listed, is_near);
    if (!members.empty() && listed.empty()) return;
    ValueSet values;
    for (const SpeltMatch& found : listed) values.add(variable(), matcher(), found.match);
    add(list_likelihood(values, variable(), matcher(), context_));
    if (values_ != nullptr) (*values_)[id_] = std::move(values);
  }

  void read_object(const JsonValue& object) {
    const std::vector<JsonValue> members = json_members(object);
    if (members.size() == 1 && members.front().key == "likelihood")
      return read_likelihood(members.front());
    NumberRange range;
    bool bounded = false;
    for (const JsonValue& member : members) {
      const bool lower = member.key == "gt" || member.key == "gte";
      if (!lower && member.key != "lt" && member.key != "lte")
        refuse("has the unknown key " + quote(member.key));
      if (member.kind == JsonKind::null) continue;
      bounded = true;
      double end = read_end(member);
      const bool is_strict = !member.key.ends_with('e');
      if (const double unit = granularity(variable().codec.type);
          unit > 0 && variable().is_continuous()) {
        // A whole number stands for all that rounds to it.
        end = unit *
              (lower == is_strict ? std::floor(end / unit) + 0.5 : std::ceil(end / unit) - 0.5);
        if (lower) end = std::nextafter(end, HUGE_VAL);
      } else if (is_strict) {
        end = std::nextafter(end, lower ? HUGE_VAL : -HUGE_VAL);
      }
      if (lower) range.low = std::max(range.low, end);
      if (!lower) range.high = std::min(range.high, end);
    }
    if (!bounded) return;
    if (variable().is_continuous()) return add_range(range);
    if (values_ != nullptr) (*values_)[id_].range = range;
    add(weights_of(range));
  }

  /// The range of a continuous variable that a label from its posterior stands for.
  std::optional<NumberRange> shown_bin_named(const JsonValue& value) const {
    if (!variable().is_continuous() || value.kind != JsonKind::text ||
        !value.server_text.ends_with(')'))
      return std::nullopt;
    const Variable& shown = model_.part<Inference>(context_).shown(id_, context_);
    const std::vector<std::string>& labels = shown.domain.states;
    const std::size_t bin = std::ranges::find(labels, text_in(value)) - labels.begin();
    if (bin == labels.size()) return std::nullopt;
    const std::vector<double> cuts = unrounded_cuts(shown);
    return NumberRange{bin > 0 ? cuts[bin - 1] : -HUGE_VAL,
                       bin < cuts.size() ? std::nextafter(cuts[bin], -HUGE_VAL) : HUGE_VAL};
  }

  void add_range(NumberRange range) {
    const Match point = matcher().value(range.low, variable().codec.type);
    if (range.low != range.high || reading_ == Reading::event || point.state == unobserved)
      return evidence_.ranges.push_back({id_, range.low, range.high});
    evidence_.states[id_] = point.state;
    evidence_.set_number(id_, point.number);
    if (notes_ != nullptr) notes_->values.emplace_back(id_, point);
  }

  std::vector<double> weights_of(NumberRange range) const {
    std::vector<double> weights = range_likelihood(variable(), matcher(), range);
    const bool holds_no_state = std::ranges::max(weights) == 0 && range.low <= range.high;
    if (!holds_no_state || !is_observed() || !matcher().has_neighbours()) return weights;
    // It lies between two states or beyond the last, so its ends have all its neighbours.
    for (const double end : {range.low, range.high}) {
      weights[matcher().or_nearest({.number = end}).state] = 1;
    }
    return weights;
  }

  double read_end(const JsonValue& end) const {
    if (!has_numbers(variable(), matcher())) {
      refuse("has states that are not numbers, so it takes no range", "List the states instead.");
    }
    const ValueType type = variable().codec.type;
    const bool plain =
        type == ValueType::text || type == ValueType::integer || type == ValueType::real;
    std::optional<double> number;
    if (end.kind == JsonKind::number && plain) number = end.number;
    if (end.kind == JsonKind::text) {
      number = parse_value(trim(text_in(end)), type);
      if (!number && plain) number = money_spelt_as(text_in(end));
    }
    if (!number || std::isnan(*number)) {
      refuse(fmt::format("needs a value of type {} for {}",
                         plain ? "number" : name_of(type, value_types), quote(end.key)));
    }
    return *number;
  }

  void read_likelihood(const JsonValue& object) {
    if (reading_ == Reading::event)
      refuse("has a likelihood, which is not an event", "Move it to the evidence.");
    if (variable().is_continuous())
      refuse("is continuous, so it takes no likelihood", "Give one value, or a range.");
    if (object.kind != JsonKind::object) refuse("needs an object as its likelihood");
    std::vector<double> weights(variable().size(), 0);
    std::vector<bool> listed(variable().size(), false);
    for (const JsonValue& member : json_members(object)) {
      if (member.kind != JsonKind::number || member.number < 0 || std::isinf(member.number)) {
        refuse("needs a finite, non-negative number as the likelihood of " + quote(member.key));
      }
      const SpeltMatch found = match_text(member.key);
      if (!is_listable(found)) continue;
      const State state = found.match.state;
      if (listed[state])
        refuse("has two likelihoods for state " + quote(variable().domain.states[state]));
      listed[state] = true;
      weights[state] = member.number;
    }
    add(std::move(weights));
  }

  void add(std::vector<double> weights) { add_weights(evidence_, id_, std::move(weights)); }

  LoadedModel& model_;
  Context& context_;
  Reading reading_;
  Evidence& evidence_;
  ValueSets* values_;
  EvidenceNotes* notes_;
  VariableId id_ = 0;
};

Evidence read_argument(Call& call, std::string_view name, LoadedModel& model, Reading reading,
                       ValueSets* values) {
  Evidence evidence(model.network().size());
  if (call.has(name))
    EvidenceReader(model, call.context(), reading, evidence, values).read(call.datum(name), name);
  return evidence;
}

}  // namespace

Evidence read_evidence(Call& call, std::string_view name, LoadedModel& model, ValueSets* values) {
  return read_argument(call, name, model, Reading::evidence, values);
}

Evidence read_evidence(Datum jsonb, LoadedModel& model, Context& context) {
  Evidence evidence(model.network().size());
  EvidenceReader(model, context, Reading::evidence, evidence, nullptr).read(jsonb, "evidence");
  return evidence;
}

Evidence read_intervention(Call& call, LoadedModel& model, ValueSets* values) {
  return read_argument(call, "intervention", model, Reading::intervention, values);
}

Event read_event(Call& call, LoadedModel& model) {
  ValueSets asked;
  ValueSets given;
  Event event{Evidence(model.network().size()), read_evidence(call, "evidence", model, &given)};
  EvidenceReader(model, call.context(), Reading::event, event.asked, &asked)
      .read(call.datum("event"), "event");
  // The states that hold the event's values give way to the chances of those values.
  std::erase_if(event.asked.likelihoods,
                [&](const Likelihood& states) { return asked.contains(states.variable); });
  for (auto& [id, values] : asked) {
    event.asked.states[id] = unobserved;
    add_weights(event.asked, id,
                chances_of(std::move(values), std::move(given[id]), model.network().variable(id),
                           model.matcher(id), call.context()));
  }
  return event;
}

void read_row_evidence(Datum jsonb, LoadedModel& model, Evidence& evidence, EvidenceNotes& notes,
                       Context& context) {
  evidence.states.assign(model.network().size(), unobserved);
  evidence.likelihoods.clear();
  evidence.ranges.clear();
  notes.values.clear();
  notes.unknown_keys.clear();
  notes.keys.assign(model.network().size(), EvidenceNotes::Key::absent);
  EvidenceReader(model, context, Reading::row, evidence, nullptr, &notes).read(jsonb, "input");
}

}  // namespace bayes::pg

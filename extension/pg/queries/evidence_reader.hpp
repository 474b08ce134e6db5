#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/state_matcher.hpp"
#include "network/evidence.hpp"
#include "pg/call.hpp"
#include "pg/models/model_cache.hpp"

namespace bayes::pg {

/// The jsonb argument `name` as evidence; NULL is none. An unknown variable or state is an error.
Evidence read_evidence(const Call& call, std::string_view name, LoadedModel& model);

struct Event {
  Evidence asked;
  Evidence given;
};

/// The arguments `event` and `evidence`. A range in the event counts only among the values that the
/// evidence leaves to its variable.
Event read_event(const Call& call, LoadedModel& model);

/// What lenient reading met besides the evidence itself.
struct EvidenceNotes {
  /// Each single value as it was matched, unseen ones included, and each unseen member of a list.
  std::vector<std::pair<VariableId, Match>> values;
  /// Both ends are included; an open end is infinite.
  struct Range {
    VariableId variable;
    double low;
    double high;
  };
  std::vector<Range> ranges;
  /// The keys that name no variable.
  std::vector<std::string> unknown_keys;
};

/// Reads a row function's jsonb input, replacing the content of `evidence` and `notes`. Unknown
/// keys are skipped and unseen values are unobserved; a malformed form is still an error.
void read_evidence_leniently(Datum jsonb, LoadedModel& model, Evidence& evidence,
                             EvidenceNotes& notes);

}  // namespace bayes::pg

#include "draw/draw.hpp"

#include "pg/call.hpp"
#include "pg/models/model_cache.hpp"
#include "pg/queries/evidence_reader.hpp"
#include "pg/text.hpp"

namespace bayes::pg {

BN_FUNCTION(draw) {
  LoadedModel& model = *call.model();
  DrawingFormat format =
      choose("format", call.optional_text("format").value_or("text"), drawing_formats);
  if (format == DrawingFormat::text && !session_is_utf8()) format = DrawingFormat::ascii;
  return call.result(draw(model.model(), model.part<Inference>(call.context()),
                          read_evidence(call, "evidence", model), format, call.context()));
}

}  // namespace bayes::pg

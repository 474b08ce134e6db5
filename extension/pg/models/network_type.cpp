// The input and output functions of bn.network.

#include "format/formats.hpp"
#include "pg/call.hpp"
#include "pg/models/model_cache.hpp"
#include "pg/text.hpp"
#include "storage/stored_model.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

BN_FUNCTION(network_in) {
  const std::string_view json = to_utf8(DatumGetCString(call.datum("json")));
  return make_bytes(encode_model(read_model(json, Format::json, call.context()), call.context()));
}

BN_FUNCTION(network_out) {
  const auto loaded = load_value(call.datum("network"), call.context());
  return CStringGetDatum(to_server_string(write_text_form(loaded->model(), call.context())));
}

BN_FUNCTION(network_receive) {
  auto* message = reinterpret_cast<StringInfo>(DatumGetPointer(call.datum("message")));
  const std::string_view bytes(message->data + message->cursor, message->len - message->cursor);
  message->cursor = message->len;
  // Refuses anything but a valid model with its own digest.
  require_storable(decode_model(bytes, call.context()), call.context());
  return make_bytes(bytes);
}

BN_FUNCTION(network_send) {
  return make_bytes(bytes_of(call.datum("network")));
}

}  // namespace bayes::pg

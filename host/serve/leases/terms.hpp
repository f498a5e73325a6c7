#pragma once

#include <string>

#include "formats/json.hpp"

namespace podfit::detail::serve {

/// What a request says of its lease.
struct LeaseTerms {
  double seconds = 300;
  std::string key;  ///< empty for none
};

[[nodiscard]] inline LeaseTerms read_lease_terms(const formats::JsonValue& request) {
  LeaseTerms terms;
  if (const auto ttl = request.find("ttl")) {
    terms.seconds = ttl->number();
    if (terms.seconds < 1 || terms.seconds > 86400) ttl->fail("must be 1 to 86,400 seconds");
  }
  if (const auto key = request.find("key")) {
    terms.key = key->string();
    if (terms.key.empty() || terms.key.size() > 256) key->fail("must have 1 to 256 bytes");
  }
  return terms;
}

}  // namespace podfit::detail::serve

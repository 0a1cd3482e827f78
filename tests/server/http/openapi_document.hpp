#pragma once

#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace backstep::testing {

/// docs/openapi.json. An operation is named by its method and path, as in "DELETE /rooms/{name}".
class OpenApiDocument {
 public:
  using Json = nlohmann::json;
  using Problems = std::vector<std::string>;

  OpenApiDocument();

  [[nodiscard]] std::set<std::string> operations() const;
  [[nodiscard]] const Json& operation(const std::string& name) const;
  [[nodiscard]] const Json& schema(const std::string& name) const;
  /// What a node's "$ref" names, or else the node itself.
  [[nodiscard]] Json resolve(const Json& node) const;

  /// The ways in which a value does not fit a schema. This knows only the keywords that the file
  /// uses, and throws at any other, so that none is ignored.
  [[nodiscard]] Problems check(const Json& value, const Json& schema) const;
  /// The same for a response. Its status must be listed, or be one that any request can get.
  [[nodiscard]] Problems check_response(const std::string& name, int status,
                                        const std::string& body) const;

 private:
  void check(const Json& value, const Json& schema, const std::string& where,
             Problems& problems) const;

  Json root_;
};

}  // namespace backstep::testing

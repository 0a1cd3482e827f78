#include "tests/server/http/openapi_document.hpp"

#include <algorithm>
#include <cctype>
#include <regex>

#include "text/values.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using Json = OpenApiDocument::Json;

/// Those that the description of the "default" response names.
const std::set<int> default_statuses{400, 413, 414, 431, 500};

std::string with_case(std::string text, int (*convert)(int)) {
  for (char& c : text) c = static_cast<char>(convert(c));
  return text;
}

bool holds(const Json& list, const Json& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

/// Whether the value itself obeys one keyword of the schema, whatever its parts do.
bool obeys(const Json& value, const std::string& keyword, const Json& schema) {
  const Json& rule = schema.at(keyword);
  if (keyword == "type") {
    const Json type = value.is_number_integer() ? "integer" : value.type_name();
    return rule.is_array() ? holds(rule, type) : rule == type;
  }
  if (keyword == "enum") return holds(rule, value);
  if (keyword == "minimum") return !value.is_number() || value >= rule;
  if (keyword == "maximum") return !value.is_number() || value <= rule;
  if (keyword == "pattern") {
    return !value.is_string() ||
           std::regex_search(value.get<std::string>(), std::regex(rule.get<std::string>()));
  }
  if (keyword == "contentEncoding" && rule == "base64") {
    return !value.is_string() || parse_base64(value.get<std::string>());
  }
  if (keyword == "required") {
    return std::all_of(rule.begin(), rule.end(),
                       [&](const Json& name) { return value.contains(name.get<std::string>()); });
  }
  if (keyword == "additionalProperties" && rule == false) {
    Json others = value.is_object() ? value : Json::object();
    const Json properties = schema.value("properties", Json::object());
    for (const auto& property : properties.items()) others.erase(property.key());
    return others.empty();
  }
  if (holds({"$ref", "default", "description", "examples", "items", "properties"}, keyword)) {
    return true;
  }
  throw std::invalid_argument("teach this test the keyword " + keyword);
}

}  // namespace

OpenApiDocument::OpenApiDocument() : root_(Json::parse(read_file(OPENAPI_FILE))) {}

std::set<std::string> OpenApiDocument::operations() const {
  std::set<std::string> names;
  for (const auto& path : root_.at("paths").items()) {
    for (const auto& method : path.value().items()) {
      names.insert(with_case(method.key(), std::toupper) + ' ' + path.key());
    }
  }
  return names;
}

const Json& OpenApiDocument::operation(const std::string& name) const {
  const std::size_t space = name.find(' ');
  const std::string method = with_case(name.substr(0, space), std::tolower);
  return root_.at("paths").at(name.substr(space + 1)).at(method);
}

const Json& OpenApiDocument::schema(const std::string& name) const {
  return root_.at("components").at("schemas").at(name);
}

Json OpenApiDocument::resolve(const Json& node) const {
  if (!node.contains("$ref")) return node;
  return root_.at(Json::json_pointer(node.at("$ref").get<std::string>().substr(1)));
}

OpenApiDocument::Problems OpenApiDocument::check(const Json& value, const Json& schema) const {
  Problems problems;
  check(value, schema, "body", problems);
  return problems;
}

void OpenApiDocument::check(const Json& value, const Json& schema, const std::string& where,
                            Problems& problems) const {
  for (const auto& rule : schema.items()) {
    if (obeys(value, rule.key(), schema)) continue;
    problems.push_back(where + " breaks " + rule.key() + ": " + value.dump());
  }
  if (schema.contains("$ref")) check(value, resolve(schema), where, problems);
  if (schema.contains("items") && value.is_array()) {
    for (const Json& item : value) check(item, schema.at("items"), where + "[]", problems);
  }
  if (!schema.contains("properties")) return;
  for (const auto& property : schema.at("properties").items()) {
    if (!value.contains(property.key())) continue;
    check(value.at(property.key()), property.value(), where + '.' + property.key(), problems);
  }
}

OpenApiDocument::Problems OpenApiDocument::check_response(const std::string& name, int status,
                                                          const std::string& body) const {
  const Json& responses = operation(name).at("responses");
  std::string key = std::to_string(status);
  if (!responses.contains(key) && default_statuses.contains(status)) key = "default";
  if (!responses.contains(key)) return {name + " does not list the status " + key};
  const Json content = resolve(responses.at(key)).at("content");
  if (content.contains("text/plain")) return check(body, content.at("text/plain").at("schema"));
  return check(Json::parse(body), content.at("application/json").at("schema"));
}

}  // namespace backstep::testing

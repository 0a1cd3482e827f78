#include "map.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace rts {
namespace {

using backstep::Error;
using backstep::Expected;

constexpr std::string_view built_in_map =
#include "ridges.map.inc"
    ;

struct Row {
  std::size_t line;
  std::size_t indent;
  std::string_view cells;
};

Error fault(const Row& row, const std::string& what) {
  return {backstep::ErrorCode::damaged, "line " + std::to_string(row.line) + ": " + what};
}

/// The lines that hold cells. It stops at the first row too many.
std::vector<Row> rows_of(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<Row> rows;
  for (std::size_t line = 1; !text.empty() && rows.size() <= Map::max_side; ++line) {
    std::string_view cells = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(cells.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    cells = cells.substr(0, cells.find(';'));
    cells = cells.substr(0, cells.find_last_not_of(" \t") + 1);
    if (cells.empty()) continue;
    const std::size_t indent = cells.find_first_not_of(" \t");
    rows.push_back({line, indent, cells.substr(indent)});
  }
  return rows;
}

Expected<> check_row(const Row& row, const Row& first) {
  if (const std::size_t odd = row.cells.find_first_not_of(".#12345678"); odd < row.cells.size()) {
    const std::string column = "column " + std::to_string(row.indent + odd + 1);
    const char found = row.cells[odd];
    return fault(
        row, column +
                 (found >= ' ' && found <= '~' ? std::string(" has '") + found + "'"
                                               : " is not plain text (save the file as UTF-8)") +
                 ", but a cell is one of . # 1-8, and a comment begins with ;");
  }
  const std::string size = "the row has " + std::to_string(row.cells.size()) + " cells, but ";
  if (row.cells.size() > Map::max_side) {
    return fault(row, size + "the limit is " + std::to_string(Map::max_side));
  }
  if (row.cells.size() == first.cells.size()) return {};
  return fault(row, size + "line " + std::to_string(first.line) + " has " +
                        std::to_string(first.cells.size()));
}

}  // namespace

Expected<> Map::parse(std::string_view text) {
  const std::vector<Row> rows = rows_of(text);
  for (const Row& row : rows) {
    if (auto checked = check_row(row, rows.front()); !checked) return checked;
  }
  if (rows.size() > max_side) {
    return fault(rows.back(), "a map has at most " + std::to_string(max_side) + " rows");
  }

  *this = {.width = static_cast<std::uint8_t>(rows.empty() ? 0 : rows.front().cells.size() + 2),
           .height = static_cast<std::uint8_t>(rows.size() + 2)};
  open.resize(std::size_t{width} * height);
  for (Cell cell{1, 1}; const Row& row : rows) {
    for (const char symbol : row.cells) {
      open[index_of(cell)] = symbol != '#';
      if (symbol != '#' && symbol != '.') {
        Cell& base = bases[symbol - '1'];
        if (base != Cell{}) return fault(row, std::string("there is a second base ") + symbol);
        base = cell;
      }
      ++cell.x;
    }
    cell = {1, ++cell.y};
  }
  const auto missing = std::ranges::find(bases, Cell{}) - bases.begin();
  if (missing == army_count) return {};
  return Error{backstep::ErrorCode::damaged, "there is no base " + std::to_string(missing + 1)};
}

Expected<> Map::load(const backstep::DataSource& source) {
  const std::optional<std::string_view> name = source.options().find("map");
  if (!name) return parse(built_in_map);
  const std::string file = std::string(*name) + (name->find('.') == name->npos ? ".map" : "");
  const Expected<std::string> text = source.read(file);
  if (!text) return text.error();
  const Expected<> parsed = parse(*text);
  if (parsed) return {};
  return Error{parsed.error().code, file + ": " + parsed.error().message};
}

}  // namespace rts

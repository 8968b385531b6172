#pragma once

// The pieces of a page. Whatever comes from a user's data passes through `escaped`.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/metrics/ranks.hpp"

namespace baleen::report {

inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += !std::string_view("<>&\"'").contains(c) ? std::string{c} : message("&#", int{c}, ';');
  return result;
}

/// About three digits, or a whole number with its thousands marked.
inline std::string figure(Metric value) {
  if (!value) return "–";
  if (std::abs(*value) < 99.95) return message(std::setprecision(3), *value);
  std::string text = message(std::fixed, std::setprecision(0), *value);
  for (auto at = std::ssize(text) - 3; at > (*value < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

inline std::string percent(Metric share) {
  return share ? message(std::fixed, std::setprecision(0), 100 * *share, '%') : "–";
}

/// One of the figures in a <dl> at the top of a page.
inline std::string tile(std::string_view name, Metric value) {
  return message("<div><dt>", name, "</dt><dd>", figure(value), "</dd></div>");
}

/// The cells are markup already.
inline std::string table_row(const std::vector<std::string>& cells, std::string_view tag = "td") {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += message('<', tag, '>', cell, "</", tag, '>');
  return row + "</tr>\n";
}

inline std::string section(std::string_view title, std::string_view note, std::string_view body,
                           bool is_wide = false) {
  return message("<section", is_wide ? " class=wide" : "", "><h2>", title, "</h2><p>", note,
                 "</p>\n", body, "</section>\n");
}

inline constexpr std::string_view kStyle = R"css(
:root { color-scheme: light; --ink: #1c2530; --soft: #5d6875; --line: #dde2e8; --model: #1f6fb5; --actual: #d9731a }
body { margin: 0 auto; padding: 24px; max-width: 1180px; background: #f5f7f9; color: var(--ink); font: 14px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px } h2 { margin: 0; font-size: 16px } p { margin: 2px 0 10px; color: var(--soft) }
main { display: grid; gap: 14px; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); grid-auto-flow: dense }
section, dl div { padding: 12px 16px; border: 1px solid var(--line); border-radius: 8px; background: #fff; overflow-x: auto }
.wide { grid-column: 1 / -1 }
dl { display: grid; gap: 14px; margin: 14px 0; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)) }
dt { color: var(--soft) } dd { margin: 0; font-size: 22px; font-weight: 600 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 6px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th { color: var(--soft); font-weight: 500; white-space: normal; vertical-align: bottom }
th:first-child, td:first-child { max-width: 200px; padding-left: 0; overflow: hidden; text-align: left; text-overflow: ellipsis }
pre { margin: 0; white-space: pre-wrap; font-size: 12px } td.words { text-align: left; white-space: normal }

details > :not(summary) { margin-left: 18px } summary { cursor: pointer } .leaf { padding-left: 15px }
svg { display: block; width: 100% } td svg { min-width: 60px; height: 14px } .wide td:has(svg) { width: 45% }
text { fill: var(--soft); font-size: 11px } polyline { fill: none !important; stroke-width: 2 }
.grid { stroke: var(--line) } .guide { stroke: #9aa5b1; stroke-dasharray: 4 4; stroke-width: 1.2 }
.model { fill: var(--model); stroke: var(--model); color: var(--model) } .actual { fill: var(--actual); stroke: var(--actual); color: var(--actual) }
.crowd { fill: #8b97a5; opacity: .35 } .range { fill: var(--model); opacity: .25 } rect, circle { stroke: none !important }
)css";

/// A whole page, with no script and nothing to fetch.
inline std::string page(std::string_view title, std::string_view headline,
                        std::string_view sections) {
  return message(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
      "content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n<title>",
      title, "</title><style>", kStyle, "</style>\n", headline, "<main>\n", sections,
      "</main></html>\n");
}

}  // namespace baleen::report

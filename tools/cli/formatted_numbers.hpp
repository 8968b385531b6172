#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "baleen/data/column.hpp"
#include "baleen/data/names.hpp"

namespace baleen::cli {

/// Reads one column's numbers as a spreadsheet shows them, such as $1,200.50 or 1 200,50 €.
class FormattedNumbers {
 public:
  explicit FormattedNumbers(char decimal) : decimal_(decimal) {}

  /// Nothing if `text` is no number, or is in another currency than an earlier one.
  std::optional<double> read(std::string_view text) {
    std::string plain(text);
    for (const std::string_view space : {"\u00a0", "\u202f"}) {
      while (replace(plain, space, " ")) continue;
    }
    replace(plain, "\u2212", "-");
    for (const std::string_view currency : {"$", "€", "£", "¥"}) {
      if (!replace(plain, currency, "")) continue;
      if (!currency_.empty() && currency_ != currency) return {};
      currency_ = currency;
    }
    plain = std::string(trimmed(plain));
    if (!remove_thousands_separators(plain)) return {};
    std::ranges::replace(plain, decimal_, '.');
    return parse_number(plain);
  }

  /// Empty if no number has had a sign.
  std::string_view currency() const { return currency_; }

 private:
  static bool replace(std::string& text, std::string_view part, std::string_view with) {
    const std::size_t at = text.find(part);
    if (at != std::string::npos) text.replace(at, part.size(), with);
    return at != std::string::npos;
  }

  /// Each must stand between a digit and exactly three more, before the decimal mark.
  bool remove_thousands_separators(std::string& text) const {
    const std::string separators{decimal_ == '.' ? ',' : '.', ' ', '\''};
    std::size_t end = std::min(text.find(decimal_), text.size());
    for (std::size_t at = 0; (at = text.find_last_of(separators)) != std::string::npos; end = at) {
      if (at == 0 || at + 4 != end || text[at - 1] < '0' || text[at - 1] > '9') return false;
      text.erase(at, 1);
    }
    return true;
  }

  char decimal_;
  std::string_view currency_;
};

}  // namespace baleen::cli

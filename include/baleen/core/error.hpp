#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace baleen {

/// What the library throws for bad input. The text names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The job is valid, but larger than its caller allows.
class OverLimit : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Out of line, because each of hundreds of messages would otherwise compile a stream's life anew.
class MessageStream {
 public:
  [[gnu::noinline]] MessageStream() { stream.imbue(std::locale::classic()); }
  [[gnu::noinline]] ~MessageStream() = default;
  [[gnu::noinline]] std::string text() const { return stream.str(); }
  [[noreturn, gnu::noinline]] void raise() const { throw Error(text()); }

  std::ostringstream stream;
};

}  // namespace detail

/// Joins its arguments as text, the same way under every locale.
template <class... Parts>
std::string message(const Parts&... parts) {
  detail::MessageStream joined;
  (joined.stream << ... << parts);
  return joined.text();
}

template <class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
  detail::MessageStream joined;
  (joined.stream << ... << parts);
  joined.raise();
}

/// Throws an Error made of `parts` unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

/// Lists `items` for a message: "a, b, c".
template <class Range>
std::string listed(const Range& items) {
  std::string text;
  for (const auto& item : items) text += message(text.empty() ? "" : ", ", item);
  return text;
}

}  // namespace baleen

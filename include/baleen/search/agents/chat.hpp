#pragma once

#include <functional>
#include <string>

namespace baleen::search {

struct Prompt {
  std::string system;
  std::string user;
  int reply_tokens = 0;
};

struct Reply {
  std::string text;
  /// In and out; 0 if it is not known.
  double tokens = 0;
  /// Whether it ended at the limit of its length.
  bool is_cut = false;
};

/// One question to a language model. It throws if there is no answer.
using Chat = std::function<Reply(const Prompt&)>;

}  // namespace baleen::search

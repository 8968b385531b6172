#pragma once

// Agents that ask a language model. Its replies are only ever read as JSON.

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/search/agents/chat.hpp"
#include "baleen/search/agents/prompts.hpp"

namespace baleen::search {

struct LanguageModelOptions {
  /// The spending cap: tokens in and out, over the whole search and its resumptions.
  double most_tokens = 2e6;
  int reply_tokens = 1024;
};

class LanguageModelAgents final : public Agents {
 public:
  explicit LanguageModelAgents(Chat chat, const LanguageModelOptions& options = {})
      : chat_(std::move(chat)), options_(options) {
    require(options.most_tokens > 0 && options.reply_tokens > 0,
            "the limits on tokens must be above 0");
  }

  std::vector<Edit> advise(const Situation& situation) override {
    constexpr std::size_t kMostEdits = 5, kLongestEdit = 400;
    const Json reply = ask(situation.must_cross ? prompts::kCrosser : prompts::kAdviser, situation);
    const Json ideas = reply.value("edits", Json());
    if (!ideas.is_array() || ideas.empty())
      throw InvalidReply("the adviser must give a list of \"edits\"", text_of(reply));
    std::vector<Edit> edits;
    for (std::size_t i = 0; i < std::min(ideas.size(), kMostEdits); ++i) {
      const std::string text =
          ideas[i].is_string() ? ideas[i].get<std::string>() : text_of(ideas[i]);
      edits.push_back({.description = text.substr(0, kLongestEdit),
                       .partner = situation.must_cross ? situation.partner : -1});
    }
    return edits;
  }

  /// An edit without a usable score gets the middle one.
  std::vector<double> rate(const Situation& situation, const std::vector<Edit>& edits) override {
    std::vector<double> scores(edits.size(), 5);
    if (edits.size() < 2) return scores;
    Json ideas;
    for (const Edit& edit : edits) ideas.push_back(edit.description);
    try {
      const Json given =
          ask(prompts::kExpert, situation, {{"edits", ideas}}).value("scores", Json());
      for (std::size_t i = 0; given.is_array() && i < std::min(given.size(), scores.size()); ++i) {
        if (given[i].is_number()) scores[i] = std::clamp(given[i].get<double>(), 0.1, 10.0);
      }
    } catch (const InvalidReply&) {
      return scores;
    }
    return scores;
  }

  Json generate(const Situation& situation, const Edit& edit) override {
    return patched(situation.program,
                   ask(prompts::kGenerator, situation, {{"edit", edit.description}}));
  }

  Json fix(const Situation& situation, const Trial& failed) override {
    return patched(situation.program, ask(prompts::kFixer, situation,
                                          {{"edit", failed.edit},
                                           {"attempt", failed.program},
                                           {"error", failed.outcome.message}}));
  }

 private:
  static Json patched(Json program, const Json& patch) {
    if (patch.contains("base")) return patch;
    program.merge_patch(patch);
    return program;
  }

  Json ask(std::string_view role, const Situation& situation, const Json& more = Json::object()) {
    Json facts = prompts::facts(situation);
    facts.update(more);
    const Prompt prompt{prompts::instructions(role, situation.profile), text_of(facts),
                        options_.reply_tokens};
    // No token is shorter than a byte, so the cap is never passed.
    const auto most =
        static_cast<double>(prompt.system.size() + prompt.user.size()) + prompt.reply_tokens;
    if (tokens + most > options_.most_tokens)
      throw BudgetSpent("the language model's tokens were spent");
    const Reply reply = chat_(prompt);
    tokens += reply.tokens > 0 ? reply.tokens : most;
    on_spending();
    if (reply.is_cut) throw InvalidReply("the reply was cut off; make it shorter", reply.text);
    // Models like to wrap their JSON in words or a code fence.
    const std::size_t first = reply.text.find('{'), last = reply.text.rfind('}');
    try {
      require(first < last && last != std::string::npos, "the reply holds no JSON object");
      return parse_json(reply.text.substr(first, last - first + 1), "the reply");
    } catch (const Error& error) {
      throw InvalidReply(error.what(), reply.text);
    }
  }

  Chat chat_;
  LanguageModelOptions options_;
};

}  // namespace baleen::search

#pragma once

// A Chat over HTTP. It needs libcurl; with CMake, link baleen::http.

#include <curl/curl.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "baleen/search/agents/chat.hpp"
#include "baleen/search/trial.hpp"

namespace baleen::search {

enum class Api { kOpenAi, kAnthropic };

inline std::vector<std::string> names_of(Api /*any*/) { return {"openai", "anthropic"}; }

struct HttpOptions {
  /// The base, up to and with its version, such as http://127.0.0.1:8080/v1.
  std::string url{};
  Api api = Api::kOpenAi;
  std::string model{};
  /// The environment variable that holds the key, if the server needs one.
  std::string key_variable = "BALEEN_LLM_KEY";
  double timeout_seconds = 120;
  /// After a time-out, a broken reply, or the status 408, 429 or 5xx.
  int retries = 4;
  /// It doubles with each retry, unless the server's Retry-After is longer.
  double first_wait_seconds = 1;
};

class HttpChat {
 public:
  explicit HttpChat(HttpOptions options) : options_(std::move(options)) {
    require(options_.timeout_seconds > 0 && options_.timeout_seconds <= 86400,
            "a time-out must be above 0 and at most a day, not ", options_.timeout_seconds);
    if (const char* key = std::getenv(options_.key_variable.c_str())) key_ = key;
    require(std::ranges::all_of(key_, [](char c) { return c > ' ' && c <= '~'; }), "the key in ",
            options_.key_variable, " holds a space or another character that no key has");
    const std::string scheme = url_part(CURLUPART_SCHEME), host = url_part(CURLUPART_HOST);
    require(scheme == "http" || scheme == "https",
            "a language model's address must start with http:// or https://");
    is_local_ = host == "localhost" || host == "127.0.0.1" || host == "[::1]";
    require(key_.empty() || is_local_ || scheme == "https", "the key in ", options_.key_variable,
            " would travel unencrypted; use https, or unset it");
    while (options_.url.ends_with('/')) options_.url.pop_back();
  }

  Reply operator()(const Prompt& prompt) const {
    constexpr double kLongestWait = 120;
    const std::string body = text_of(request(prompt));
    double wait = options_.first_wait_seconds;
    for (int attempt = 0;; ++attempt, wait *= 2) {
      const Response response = post(body);
      std::string fault = response.fault;
      try {
        if (fault.empty())
          return with_json_errors("its reply", [&] { return read(response.body); });
      } catch (const Error& error) {
        fault = error.what();
      }
      const bool may_pass = response.status <= 200 || response.status == 408 ||
                            response.status == 429 || response.status >= 500;
      require(may_pass && attempt < options_.retries, "the language model gave no answer",
              attempt > 0 ? message(" in ", attempt + 1, " tries") : "", ": ",
              without_key(fault).substr(0, 400));
      std::this_thread::sleep_for(std::chrono::duration<double>(
          std::min(kLongestWait, std::max(wait, static_cast<double>(response.retry_after)))));
    }
  }

 private:
  static constexpr std::size_t kLongestReply = 1 << 20;

  struct Response {
    long status = 0;
    std::string body;
    /// Empty if it arrived whole with the status 200.
    std::string fault;
    curl_off_t retry_after = 0;
  };

  bool is_anthropic() const { return options_.api == Api::kAnthropic; }

  /// Empty if the address is malformed.
  std::string url_part(CURLUPart part) const {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    curl_url_set(url.get(), CURLUPART_URL, options_.url.c_str(), 0);
    curl_url_get(url.get(), part, &text, 0);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return text == nullptr ? "" : text;
  }

  Json request(const Prompt& prompt) const {
    Json body{{"model", options_.model}, {"max_tokens", prompt.reply_tokens}};
    if (is_anthropic()) {
      body["system"] = prompt.system;
    } else {
      body["messages"].push_back({{"role", "system"}, {"content", prompt.system}});
      body["response_format"]["type"] = "json_object";
    }
    body["messages"].push_back({{"role", "user"}, {"content", prompt.user}});
    return body;
  }

  Reply read(const std::string& body) const {
    const Json answer = parse_json(body, "its reply");
    const Json usage = answer.value("usage", Json());
    const auto count = [&](const char* name) {
      return usage.is_object() ? usage.value(name, 0.0) : 0;
    };
    if (is_anthropic()) {
      std::string text;
      for (const Json& block : answer.at("content")) text += block.value("text", "");
      return {without_key(text), count("input_tokens") + count("output_tokens"),
              answer.value("stop_reason", Json()) == "max_tokens"};
    }
    const Json& choice = answer.at("choices").at(0);
    const Json text = choice.at("message").value("content", Json());
    return {without_key(text.is_string() ? text.get<std::string>() : ""),
            count("prompt_tokens") + count("completion_tokens"),
            choice.value("finish_reason", Json()) == "length"};
  }

  /// Redirects are not followed, so the key goes nowhere else.
  Response post(const std::string& body) const {
    const std::unique_ptr<CURL, void (*)(CURL*)> call(curl_easy_init(), curl_easy_cleanup);
    require(call != nullptr, "libcurl cannot start");
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
    const auto add = [&](const std::string& line) {
      headers.reset(curl_slist_append(headers.release(), line.c_str()));
    };
    add("Content-Type: application/json");
    if (is_anthropic()) add("anthropic-version: 2023-06-01");
    if (!key_.empty()) add((is_anthropic() ? "x-api-key: " : "Authorization: Bearer ") + key_);

    Response response;
    const std::string url = options_.url + (is_anthropic() ? "/messages" : "/chat/completions");
    curl_easy_setopt(call.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(call.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(call.get(), CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(call.get(), CURLOPT_TIMEOUT_MS,
                     1 + std::lround(1000 * options_.timeout_seconds));
    curl_easy_setopt(call.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(call.get(), CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(call.get(), CURLOPT_WRITEDATA, &response.body);
    if (is_local_) curl_easy_setopt(call.get(), CURLOPT_PROXY, "");
    const CURLcode result = curl_easy_perform(call.get());
    curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_getinfo(call.get(), CURLINFO_RETRY_AFTER, &response.retry_after);
    if (result == CURLE_WRITE_ERROR) {
      response.fault = message("its reply is longer than ", kLongestReply, " bytes");
    } else if (result != CURLE_OK) {
      response.fault = curl_easy_strerror(result);
    } else if (response.status != 200) {
      response.fault =
          message("status ", response.status, ", ", text_of(without_key(response.body)));
    }
    return response;
  }

  static std::size_t append(char* bytes, std::size_t /*one*/, std::size_t count, void* to) {
    std::string& body = *static_cast<std::string*>(to);
    return body.append(bytes, count).size() <= kLongestReply ? count : 0;
  }

  /// Servers quote a key that they refuse. A very short one is a dummy, and a part of other words.
  std::string without_key(std::string text) const {
    for (std::size_t at = 0; key_.size() >= 8 && (at = text.find(key_, at)) != std::string::npos;
         at += 3)
      text.replace(at, key_.size(), "***");
    return text;
  }

  HttpOptions options_;
  std::string key_;
  bool is_local_ = false;
};

}  // namespace baleen::search

#ifdef BALEEN_WITH_CURL

#include "baleen/search/agents/http_chat.hpp"
#include "support/errors.hpp"
#include "support/scripted_server.hpp"

namespace baleen::search {
namespace {

using namespace test;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Http : public testing::Test {
 protected:
  Http() { ::setenv("BALEEN_TEST_KEY", "secret-123", 1); }

  static HttpOptions at(const std::string& url, int retries = 0, Api api = Api::kOpenAi) {
    return {url, api, "tiny", "BALEEN_TEST_KEY", 60, retries, 0.001};
  }

  static Reply ask(const HttpOptions& options) { return HttpChat(options)({"rules", "facts", 50}); }

  static Json body_of(const std::string& request) {
    return Json::parse(request.substr(request.find("\r\n\r\n")));
  }
};

TEST_F(Http, SpeaksOpenAisForm) {
  ScriptedServer server(
      {http_reply(200, completion("hello")), http_reply(200, completion("hel", "length"))});
  const Reply reply = ask(at(server.url() + '/'));
  EXPECT_EQ(std::tie(reply.text, reply.tokens, reply.is_cut), std::tuple("hello", 34, false));
  EXPECT_TRUE(ask(at(server.url())).is_cut);
  const std::string request = server.finish().at(0);
  EXPECT_THAT(request, AllOf(HasSubstr("POST /v1/chat/completions "),
                             HasSubstr("Authorization: Bearer secret-123")));
  EXPECT_EQ(body_of(request),
            R"({"model": "tiny", "max_tokens": 50, "response_format": {"type": "json_object"},
    "messages": [{"role": "system", "content": "rules"}, {"role": "user", "content": "facts"}]})"_json);
}

TEST_F(Http, SpeaksAnthropicsForm) {
  ScriptedServer server({http_reply(200, R"({"content": [{"type": "text", "text": "hello"}],
    "stop_reason": "max_tokens", "usage": {"input_tokens": 7, "output_tokens": 2}})")});
  const Reply reply = ask(at(server.url(), 0, Api::kAnthropic));
  EXPECT_EQ(std::tie(reply.text, reply.tokens, reply.is_cut), std::tuple("hello", 9, true));
  const std::string request = server.finish().at(0);
  EXPECT_THAT(request, AllOf(HasSubstr("POST /v1/messages "), HasSubstr("x-api-key: secret-123"),
                             HasSubstr("anthropic-version: ")));
  EXPECT_EQ(body_of(request), R"({"model": "tiny", "max_tokens": 50, "system": "rules",
    "messages": [{"role": "user", "content": "facts"}]})"_json);
}

TEST_F(Http, RetriesAfterOverloadAndBrokenReplies) {
  const std::string good = http_reply(200, completion("hello"));
  ScriptedServer server({http_reply(429, "slow down", "Retry-After: 0\r\n"), http_reply(503, ""),
                         good.substr(0, good.size() - 9), http_reply(200, "<html>"),
                         http_reply(200, R"({"choices": []})"),
                         http_reply(200, std::string(1 << 21, ' ')), good});
  EXPECT_EQ(ask(at(server.url(), 6)).text, "hello");
  EXPECT_EQ(server.finish().size(), 7);
}

TEST_F(Http, GivesUpOnSilenceAndOnEndlessOverload) {
  const ScriptedServer silent({"", ""}), busy({http_reply(429, "a"), http_reply(429, "b")});
  HttpOptions impatient = at(silent.url(), 1);
  impatient.timeout_seconds = 0.05;
  EXPECT_ERROR(ask(impatient), "no answer in 2 tries: Timeout");
  EXPECT_ERROR(ask(at(busy.url(), 1)), "no answer in 2 tries: status 429, \"b\"");
}

TEST_F(Http, NeverShowsTheKeyOrSendsItElsewhere) {
  ScriptedServer other({http_reply(200, completion("hello"))});
  ScriptedServer server({http_reply(401, "wrong key secret-123"),
                         http_reply(200, completion("is secret-123")),
                         http_reply(307, "", "Location: " + other.url() + "\r\n")});
  EXPECT_ERROR(ask(at(server.url(), 3)), "no answer: status 401, \"wrong key ***\"");
  EXPECT_THAT(ask(at(server.url())).text, Not(HasSubstr("secret")));
  EXPECT_ERROR(ask(at(server.url())), "status 307");
  EXPECT_TRUE(other.finish().empty());
  // These are refused before any call.
  EXPECT_ERROR(HttpChat(at("http://example.invalid/v1")), "would travel unencrypted");
  EXPECT_ERROR(HttpChat(at("file:///v1")), "must start with http");
}

}  // namespace
}  // namespace baleen::search

#endif

#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <iomanip>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "baleen/core/error.hpp"

namespace baleen::test {

inline std::string http_reply(int status, const std::string& body,
                              const std::string& headers = "") {
  return message("HTTP/1.1 ", status, " Any\r\nConnection: close\r\nContent-Length: ", body.size(),
                 "\r\n", headers, "\r\n", body);
}

/// Answers each connection on the loopback interface with the next bytes of its script. For an
/// empty entry it stays silent until the client leaves.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<std::string> script) : script_(std::move(script)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    require(::bind(listener_, any, size) == 0 && ::listen(listener_, 8) == 0 &&
                ::getsockname(listener_, any, &size) == 0,
            "cannot listen on the loopback interface");
    url_ = message("http://127.0.0.1:", ntohs(address.sin_port), "/v1");
    thread_ = std::thread([this] { serve(); });
  }
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer() {
    finish();
    ::close(listener_);
  }

  const std::string& url() const { return url_; }

  /// Stops serving, and returns the requests.
  const std::vector<std::string>& finish() {
    ::shutdown(listener_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    return requests_;
  }

 private:
  void serve() {
    for (const std::string& reply : script_) {
      const int client = ::accept(listener_, nullptr, nullptr);
      if (client < 0) return;
      std::string& request = requests_.emplace_back();
      std::array<char, 4096> buffer{};
      while (reply.empty() || !is_whole(request)) {
        const ssize_t count = ::read(client, buffer.data(), buffer.size());
        if (count <= 0) break;
        request.append(buffer.data(), count);
      }
      ::send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      ::close(client);
    }
  }

  static bool is_whole(const std::string& request) {
    const std::size_t body = request.find("\r\n\r\n");
    return body != std::string::npos &&
           request.size() >=
               body + 4 + std::stoul(request.substr(request.find("Content-Length:") + 15));
  }

  std::vector<std::string> script_;
  std::vector<std::string> requests_;
  int listener_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::string url_;
  std::thread thread_;
};

/// The body of a whole reply in OpenAI's form.
inline std::string completion(const std::string& text, const char* finish_reason = "stop") {
  return message(R"({"choices": [{"finish_reason": ")", finish_reason,
                 R"(", "message": {"content": )", std::quoted(text),
                 R"(}}], "usage": {"prompt_tokens": 30, "completion_tokens": 4}})");
}

}  // namespace baleen::test

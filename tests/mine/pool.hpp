#pragma once

#include <httplib.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "mine/oracle.hpp"
#include "support/support.hpp"

namespace yoke::testing {

/// A server on the loopback interface, which works out deadlines with the plain Shabal.
class pool {
 public:
  /// These two stand for replies that never come.
  static constexpr const char* stall = "(stall)";
  static constexpr const char* drop = "(drop)";

  struct reply {
    reply(std::string text, int its_status = 200, std::string pause = "")
        : body(std::move(text)), status(its_status), retry_after(std::move(pause)) {}
    reply(const char* text) : reply(std::string(text)) {}

    std::string body;
    int status;
    std::string retry_after;
  };

  explicit pool(std::unique_ptr<httplib::Server> listener = std::make_unique<httplib::Server>());
  ~pool();
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;

  [[nodiscard]] std::string url(const std::string& start = "http://127.0.0.1") const {
    return start + ':' + std::to_string(port_);
  }

  /// Starts a round, whose numbers are strings unless `extra` replaces them.
  mine::challenge open(std::uint64_t height, const nlohmann::json& extra = nlohmann::json::object());
  /// Replies to give, in order, before the right ones.
  void script_info(const std::deque<reply>& replies);
  void script_submissions(const std::deque<reply>& replies);
  [[nodiscard]] std::vector<httplib::Request> submissions() const;

 private:
  void answer(const httplib::Request& request, httplib::Response& response);
  [[nodiscard]] std::string judge(const httplib::Request& request) const;

  std::unique_ptr<httplib::Server> listener_;
  int port_;
  mutable std::mutex mutex_;
  std::atomic<bool> is_closing_ = false;
  mine::challenge block_;
  std::string info_ = "null";
  std::deque<reply> info_script_;
  std::deque<reply> submission_script_;
  std::vector<httplib::Request> submissions_;
  std::thread thread_;
};

}  // namespace yoke::testing

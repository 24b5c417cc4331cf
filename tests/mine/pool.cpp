#include "mine/pool.hpp"

namespace yoke::testing {

pool::pool(std::unique_ptr<httplib::Server> listener)
    : listener_(std::move(listener)), port_(listener_->bind_to_any_port("127.0.0.1")) {
  const auto handler = [this](const httplib::Request& request, httplib::Response& response) {
    answer(request, response);
  };
  listener_->Get("/burst", handler).Post("/burst", handler);
  thread_ = std::thread([this] { listener_->listen_after_bind(); });
  while (!listener_->is_running()) nap();
}

pool::~pool() {
  is_closing_ = true;
  listener_->stop();
  thread_.join();
}

mine::challenge pool::open(std::uint64_t height, const nlohmann::json& extra) {
  const std::scoped_lock lock(mutex_);
  block_ = mine::make_challenge(some_signature, height, 70'312);
  nlohmann::json info{
      {"generationSignature", some_signature}, {"baseTarget", "70312"}, {"height", std::to_string(height)}};
  info.update(extra);
  info_ = info.dump();
  return block_;
}

void pool::script_info(const std::deque<reply>& replies) {
  const std::scoped_lock lock(mutex_);
  info_script_ = replies;
}

void pool::script_submissions(const std::deque<reply>& replies) {
  const std::scoped_lock lock(mutex_);
  submission_script_ = replies;
}

std::vector<httplib::Request> pool::submissions() const {
  const std::scoped_lock lock(mutex_);
  return submissions_;
}

std::string pool::judge(const httplib::Request& request) const {
  const auto number = [&](const char* name) { return std::stoull(request.get_param_value(name)); };
  if (request.method != "POST") return R"({"errorCode":1,"errorDescription":"only a POST will do"})";
  if (number("blockheight") != block_.height) return R"({"result":"that block has passed"})";
  return nlohmann::json{{"result", "success"},
                        {"deadline", plain_deadline(block_, number("accountId"), number("nonce"))}}
      .dump();
}

void pool::answer(const httplib::Request& request, httplib::Response& response) {
  std::unique_lock lock(mutex_);
  const bool submits = request.get_param_value("requestType") == "submitNonce";
  if (submits) submissions_.push_back(request);
  reply next = submits ? judge(request) : info_;
  if (auto& script = submits ? submission_script_ : info_script_; !script.empty()) {
    next = script.front();
    script.pop_front();
  }
  lock.unlock();
  while (next.body == stall && !is_closing_) nap();
  response.status = next.status;
  if (!next.retry_after.empty()) response.set_header("Retry-After", next.retry_after);
  if (next.body != drop) return response.set_content(next.body, "application/json");
  response.set_content_provider(100, "application/json",
                                [](std::size_t, std::size_t, httplib::DataSink&) { return false; });
}

}  // namespace yoke::testing

#include "mine/server.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace mine {
namespace {

using nlohmann::json;

/// Throws if it is not JSON. Nothing that is wanted lies deeper than an error's message.
json parse(const http_reply& reply) {
  json body = json::parse(
      reply.body, [](int depth, json::parse_event_t /*event*/, json& /*value*/) { return depth <= 2; }, false);
  if (body.is_discarded())
    throw std::runtime_error(
        fmt::format("the reply is {} (HTTP {})", reply.body.empty() ? "empty" : "not JSON", reply.status));
  return body;
}

/// Servers give numbers as such, or as strings.
std::string text_of(const json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  return found->is_string() ? found->get<std::string>() : found->dump();
}

/// The message of any of the three shapes of failure, and its code.
std::pair<std::string, std::string> complaint_in(const json& body) {
  if (const auto error = body.find("error"); error != body.end() && error->is_object())
    return {text_of(*error, "message"), text_of(*error, "code")};
  if (body.contains("errorCode")) return {text_of(body, "errorDescription"), text_of(body, "errorCode")};
  return {text_of(body, body.contains("result") ? "result" : "error"), ""};
}

/// Where `text` spells the secret from `at` on, in any mixture of plain and URL-encoded characters: the end of that.
std::optional<std::size_t> end_of_spelling(std::string_view text, std::size_t at, std::string_view secret) {
  for (const char wanted : secret) {
    const std::string_view rest = text.substr(at);
    const auto byte = static_cast<unsigned char>(wanted);
    if (rest.starts_with('%') &&
        (rest.starts_with(fmt::format("%{:02X}", byte)) || rest.starts_with(fmt::format("%{:02x}", byte)))) {
      at += 3;
    } else if (rest.starts_with(wanted) || (wanted == ' ' && rest.starts_with('+'))) {
      ++at;
    } else {
      return std::nullopt;
    }
  }
  return at;
}

}  // namespace

server::server(server_settings settings) : settings_(std::move(settings)), url_(parse_url(settings_.url)) {
  while (url_.base.ends_with('/')) url_.base.pop_back();
  const std::string path = url_.base.substr(std::min(url_.base.find('/', std::strlen("https://")), url_.base.size()));
  if (!path.ends_with("/burst") && !path.ends_with("/api")) url_.base += "/burst";
  if (!url_.query.empty()) url_.query += '&';
  if (!settings_.passphrase.empty() && !url_.is_encrypted && !url_.is_loopback && !settings_.allow_plain_http) {
    throw std::invalid_argument(
        "the passphrase would cross the network in plain HTTP, where anyone on the way could read it.\n"
        "Use https or a node on this machine, or insist with --allow-plain-http. A pool needs no passphrase.");
  }
}

http_request server::request_for(const std::string& query) const {
  http_request request{
      .url = url_, .headers = {"X-Miner: yoke"}, .timeout = settings_.timeout, .ca_file = settings_.ca_file};
  request.url.query += query;
  return request;
}

std::string server::shown(std::string text) const {
  constexpr std::size_t longest = 200;
  constexpr std::string_view stand_in = "(the passphrase)";
  for (std::size_t at = 0; at < std::min(text.size(), longest) && !settings_.passphrase.empty(); ++at) {
    if (const auto end = end_of_spelling(text, at, settings_.passphrase)) {
      text.replace(at, *end - at, stand_in);
      at += stand_in.size() - 1;
    }
  }
  return fmt::format("{:?}", text.substr(0, longest));
}

std::optional<mining_info> server::ask(const std::stop_token& stop) const {
  const json body = parse(fetch(request_for("requestType=getMiningInfo"), stop));
  if (body.is_null()) return std::nullopt;
  if (!body.contains("generationSignature")) {
    const std::string message = complaint_in(body).first;
    throw std::runtime_error(message.empty() ? "the reply has no generationSignature" : "it says " + shown(message));
  }
  const auto number = [&](const char* key) {
    const std::optional<std::uint64_t> value = parse_unsigned(text_of(body, key));
    if (!value)
      throw std::runtime_error(fmt::format("its {} is {}, not a whole number", key, shown(text_of(body, key))));
    return *value;
  };
  mining_info info{make_challenge(text_of(body, "generationSignature"), number("height"), number("baseTarget"))};
  // No server wants only deadlines of 0, so that stands for no limit.
  if (!text_of(body, "targetDeadline").empty() && number("targetDeadline") > 0)
    info.target_deadline = number("targetDeadline");
  return info;
}

receipt server::submit(const challenge& block, const candidate& best, const std::stop_token& stop) const {
  // Proxies take the hit under the name of deadline.
  const std::string last = settings_.passphrase.empty() ? fmt::format("deadline={}", best.hit)
                                                        : "secretPhrase=" + url_escaped(settings_.passphrase);
  http_request request = request_for(fmt::format("requestType=submitNonce&accountId={}&nonce={}&blockheight={}&{}",
                                                 best.account, best.nonce, block.height, last));
  request.is_post = true;
  request.headers.push_back(fmt::format("X-Deadline: {}", block.deadline_of(best.hit)));
  json body;
  try {
    body = parse(fetch(request, stop));
  } catch (const std::runtime_error& failure) {
    return {.outcome = receipt::kind::try_again, .reason = failure.what()};
  }
  if (text_of(body, "result") == "success") return {receipt::kind::accepted, parse_unsigned(text_of(body, "deadline"))};
  const auto [message, code] = complaint_in(body);
  return {.outcome = message.empty() || message == "limit exceeded" ? receipt::kind::try_again : receipt::kind::refused,
          .reason = (message.empty() ? "no reason was given" : shown(message)) +
                    (code.empty() ? "" : ", code " + shown(code))};
}

}  // namespace mine

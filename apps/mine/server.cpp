#include "mine/server.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace mine {
namespace {

using nlohmann::json;

/// Of a server's message, only so many characters are heeded.
constexpr std::size_t longest_message = 200;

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

/// Servers write a deadline with a fraction too, and as -1 for none.
std::optional<std::uint64_t> seconds_in(const json& object, const char* key) {
  const std::string text = text_of(object, key);
  if (const std::optional<std::uint64_t> whole = parse_unsigned(text)) return whole;
  const json number = json::parse(text, nullptr, false);
  if (!number.is_number() || number < 0 || number >= 0x1p64) return std::nullopt;
  return number.get<std::uint64_t>();
}

/// What stays of a text however it is quoted: its letters and digits in lower case, without URL encoding.
std::string letters_of(std::string text) {
  for (std::string before; before != text;) text = url_unescaped(before = text);
  std::erase_if(text, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// The nonce is given up only for a cause that is known to last, since sending it again costs little.
receipt::kind kind_of_refusal(long status, const std::string& message) {
  using kind = receipt::kind;
  // The first that is in the message decides. The node's "Incorrect request" is not here, as it stands for any
  // exception of its own.
  constexpr auto causes = std::to_array<std::pair<std::string_view, kind>>({
      {"deadline exceeds", kind::refused},
      {"passphrase", kind::refused},
      {"not allowed", kind::refused},
      {"account id not set", kind::refused},
      {"nonce not set", kind::refused},
      {"check point height", kind::refused},
      {"height is not a number", kind::refused},
      {"height does not match", kind::doubted},
      {"wrong height", kind::doubted},
      {"reward recipient", kind::doubted},
      {"failed to create generator", kind::doubted},
  });
  constexpr long request_timeout = 408;
  constexpr long too_many_requests = 429;
  if (status == request_timeout || status == too_many_requests || status >= 500) return kind::try_again;
  const std::string letters = letters_of(message.substr(0, longest_message));
  for (const auto& [phrase, outcome] : causes) {
    if (letters.find(letters_of(std::string(phrase))) != std::string::npos) return outcome;
  }
  return kind::try_again;
}

bool quotes_part_of(std::string text, std::string secret) {
  text = letters_of(std::move(text));
  secret = letters_of(std::move(secret));
  const std::size_t telling = std::min<std::size_t>(secret.size(), 8);
  for (std::size_t at = 0; at + telling <= secret.size(); ++at)
    if (text.find(secret.substr(at, telling)) != std::string::npos) return true;
  return false;
}

}  // namespace

server::server(server_settings settings) : settings_(std::move(settings)), url_(parse_url(settings_.url)) {
  while (url_.base.ends_with('/')) url_.base.pop_back();
  const std::string path = url_.base.substr(std::min(url_.base.find('/', std::strlen("https://")), url_.base.size()));
  if (!path.ends_with("/burst") && !path.ends_with("/api")) url_.base += "/burst";
  if (letters_of(url_.query).find("secretphrase") != std::string::npos)
    throw std::invalid_argument("the URL holds a passphrase, which others could read.\nGive it in a file instead.");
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

std::string server::shown(const std::string& text) const {
  if (!settings_.passphrase.empty() && quotes_part_of(text.substr(0, 2 * longest_message), settings_.passphrase))
    return "(words that quote the passphrase)";
  return fmt::format("{:?}", text.substr(0, longest_message));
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
  if (const std::uint64_t target = seconds_in(body, "targetDeadline").value_or(0)) info.target_deadline = target;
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
  http_reply reply;
  json body;
  try {
    reply = fetch(request, stop);
    body = parse(reply);
  } catch (const std::runtime_error& failure) {
    return {.outcome = receipt::kind::try_again, .reason = failure.what(), .retry_after = reply.retry_after};
  }
  if (text_of(body, "result") == "success") return {receipt::kind::accepted, seconds_in(body, "deadline")};
  const auto [message, code] = complaint_in(body);
  return {.outcome = kind_of_refusal(reply.status, message),
          .reason = (message.empty() ? "no reason was given" : shown(message)) +
                    (code.empty() ? "" : ", code " + shown(code)),
          .retry_after = reply.retry_after};
}

}  // namespace mine

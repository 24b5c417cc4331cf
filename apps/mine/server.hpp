#pragma once

// The mining protocol of a node or a pool.

#include "mine/http.hpp"
#include "mine/scan.hpp"

namespace mine {

struct server_settings {
  /// The path /burst is added, unless it ends with that or with /api.
  std::string url;
  /// For solo mining. No message ever holds it.
  std::string passphrase{};
  /// Lets the passphrase go over plain HTTP to another machine.
  bool allow_plain_http = false;
  std::filesystem::path ca_file{};
  std::chrono::milliseconds timeout = std::chrono::seconds(10);
};

struct mining_info {
  challenge block;
  std::uint64_t target_deadline = UINT64_MAX;  ///< The largest that the server wants.
};

/// What became of a submission.
struct receipt {
  enum class kind : std::uint8_t {
    accepted,
    refused,   ///< For a cause that lasts as long as the block.
    doubted,   ///< For one that usually does, but that a server also gives while it starts a round.
    try_again  ///< Anything else.
  };

  kind outcome;
  std::optional<std::uint64_t> deadline{};  ///< As the server worked it out.
  std::string reason{};                     ///< Safe to print.
  std::chrono::seconds retry_after{};       ///< The pause that the server asks for.
};

/// Any threads may use it at once.
class server {
 public:
  /// Contacts nobody. Throws std::invalid_argument for a bad URL, or one that would expose the passphrase.
  explicit server(server_settings settings);

  /// Nothing while the server has no round. Throws a std::exception if there is no usable reply.
  [[nodiscard]] std::optional<mining_info> ask(const std::stop_token& stop = {}) const;
  [[nodiscard]] receipt submit(const challenge& block, const candidate& best, const std::stop_token& stop = {}) const;

 private:
  [[nodiscard]] http_request request_for(const std::string& query) const;
  /// A server's text in quotes, shortened. It is withheld if it has even a part of the passphrase.
  [[nodiscard]] std::string shown(const std::string& text) const;

  server_settings settings_;
  url_parts url_;
};

}  // namespace mine

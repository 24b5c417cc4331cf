#pragma once

#include <chrono>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

namespace mine {

/// What a miner needs to know of a URL.
struct url_parts {
  std::string base;  ///< Up to the path's end.
  std::string query;
  bool is_encrypted = false;
  bool is_loopback = false;
};

/// Throws std::invalid_argument unless it is an http or https URL.
url_parts parse_url(const std::string& url);

/// As a value in a query.
std::string url_escaped(std::string_view text);
std::string url_unescaped(const std::string& text);

struct http_request {
  url_parts url;
  bool is_post = false;
  std::vector<std::string> headers{};
  std::chrono::milliseconds timeout{};
  std::filesystem::path ca_file{};  ///< Trusted instead of the system's authorities.
};

struct http_reply {
  long status = 0;
  std::string body;
  std::chrono::seconds retry_after{};  ///< From the header of that name.
};

/// Verifies certificates, follows no redirection, and takes up to 1 MiB. Throws a std::runtime_error with the cause,
/// which never quotes the query, if no whole reply comes or it is stopped.
http_reply fetch(const http_request& request, const std::stop_token& stop);

}  // namespace mine

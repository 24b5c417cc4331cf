#include "mine/http.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

namespace mine {
namespace {

constexpr std::size_t largest_body = std::size_t{1} << 20;

template <class T, class Result>
auto owned(T* handle, Result (*release)(T*)) {
  return std::unique_ptr<T, Result (*)(T*)>(handle, release);
}

/// A copy of a string that libcurl made.
std::string taken(char* text) {
  const auto owner = owned<void>(text, curl_free);
  return owner ? text : "";
}

/// libcurl resolves localhost itself, always to the loopback interface.
bool names_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "[::1]" || curl_strequal(host.c_str(), "localhost") != 0;
}

std::size_t append_to_body(char* bytes, std::size_t /*one*/, std::size_t count, void* text) {
  std::string& body = *static_cast<std::string*>(text);
  if (body.size() + count > largest_body) return 0;
  body.append(bytes, count);
  return count;
}

/// The system's certificates, if libcurl was built for a system that keeps them elsewhere, as the archive's was.
const char* moved_certificates(CURL* transfer) {
  char* expected = nullptr;
  curl_easy_getinfo(transfer, CURLINFO_CAINFO, &expected);
  std::error_code unreadable;
  if (expected == nullptr || std::filesystem::exists(expected, unreadable)) return nullptr;
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(file, unreadable)) return file;
  }
  return nullptr;
}

/// As curl_easy_perform, but a stop ends it at once.
CURLcode perform(CURL* transfer, const std::stop_token& stop) {
  const auto group = owned(curl_multi_init(), curl_multi_cleanup);
  const std::stop_callback wake(stop, [&] { curl_multi_wakeup(group.get()); });
  curl_multi_add_handle(group.get(), transfer);
  int running = 1;
  while (curl_multi_perform(group.get(), &running) == CURLM_OK && running > 0 && !stop.stop_requested())
    curl_multi_poll(group.get(), nullptr, 0, 1000, nullptr);
  const CURLMsg* ended = curl_multi_info_read(group.get(), &running);
  const CURLcode result = ended == nullptr ? CURLE_ABORTED_BY_CALLBACK : ended->data.result;
  curl_multi_remove_handle(group.get(), transfer);
  return result;
}

}  // namespace

url_parts parse_url(const std::string& url) {
  const auto parsed = owned(curl_url(), curl_url_cleanup);
  const CURLUcode problem = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    return taken(text);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (problem != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    throw std::invalid_argument(std::string("the server's URL must be like https://HOST:PORT or http://HOST:PORT (") +
                                curl_url_strerror(problem == CURLUE_OK ? CURLUE_UNSUPPORTED_SCHEME : problem) + ").");
  }
  std::string query = part(CURLUPART_QUERY);
  for (const CURLUPart end : {CURLUPART_QUERY, CURLUPART_FRAGMENT}) curl_url_set(parsed.get(), end, nullptr, 0);
  return {part(CURLUPART_URL), std::move(query), scheme == "https", names_loopback(part(CURLUPART_HOST))};
}

std::string url_escaped(std::string_view text) {
  return taken(curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())));
}

std::string url_unescaped(const std::string& text) {
  int size = 0;
  const auto bytes =
      owned<void>(curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size), curl_free);
  return {static_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)};
}

http_reply fetch(const http_request& request, const std::stop_token& stop) {
  const auto transfer = owned(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    if (const CURLcode refusal = curl_easy_setopt(transfer.get(), option, value))
      throw std::runtime_error(curl_easy_strerror(refusal));
  };
  curl_slist* lines = nullptr;
  for (const std::string& line : request.headers) lines = curl_slist_append(lines, line.c_str());
  const auto headers = owned(lines, curl_slist_free_all);
  http_reply reply;
  set(CURLOPT_URL, (request.url.base + '?' + request.url.query).c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  set(CURLOPT_WRITEFUNCTION, append_to_body);
  set(CURLOPT_WRITEDATA, &reply.body);
  if (request.is_post) set(CURLOPT_POSTFIELDS, "");
  // A proxy from the environment would take the request off this machine.
  if (request.url.is_loopback) set(CURLOPT_PROXY, "");
  if (!request.ca_file.empty()) {
    set(CURLOPT_CAINFO, request.ca_file.c_str());
    set(CURLOPT_CAPATH, nullptr);
  } else if (const char* file = moved_certificates(transfer.get())) {
    set(CURLOPT_CAINFO, file);
  }
  const CURLcode result = perform(transfer.get(), stop);
  if (result != CURLE_OK)
    throw std::runtime_error(result == CURLE_WRITE_ERROR ? "the reply is over 1 MiB" : curl_easy_strerror(result));
  curl_easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  curl_off_t seconds = 0;
  curl_easy_getinfo(transfer.get(), CURLINFO_RETRY_AFTER, &seconds);
  reply.retry_after = std::chrono::seconds(seconds);
  return reply;
}

}  // namespace mine

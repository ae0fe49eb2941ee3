#include "clients/cli/server_flags.h"

#include "program/address.h"
#include "program/secrets.h"

namespace inkling {

Flag ServerFlags::Declare(CommandLine& line, const std::string& help) {
  using namespace std::chrono_literals;
  const Flag server =
      line.Text("--server", address, "HOST:PORT", help).Check([](const std::string& text) {
        return ParseAddress(text).status();
      });
  const Flag cert = line.Text("--tls-cert", tls_cert, "FILE", "Our certificate, for mutual TLS");
  for (const Flag flag : {
           cert.Needs(line.Text("--tls-key", tls_key, "FILE", "Its private key").Needs(cert)),
           line.Switch("--tls", tls, "Use TLS, trusting the system's authorities"),
           line.Text("--tls-ca", tls_ca, "FILE", "Use TLS, trusting these authorities"),
           line.Text("--token-file", token_file, "FILE", "Send the bearer token in this file"),
           line.Duration("--timeout", timeout, 1ms, 24h, "For each message"),
       }) {
    if (address.empty()) flag.Needs(server);
  }
  return server;
}

absl::StatusOr<ClientOptions> ServerFlags::ToClientOptions() const {
  INKLING_ASSIGN_OR_RETURN(const Address parsed, ParseAddress(address));
  ClientOptions options{.address = parsed.ToString(), .tls = tls, .timeout = timeout};
  if (!tls_ca.empty()) {
    INKLING_ASSIGN_OR_RETURN(options.authorities, ReadCertificates(tls_ca));
  }
  if (!tls_cert.empty()) {
    INKLING_ASSIGN_OR_RETURN(KeyPair pair, ReadKeyPair(tls_cert, tls_key));
    options.certificates = std::move(pair.certificates);
    options.key = std::move(pair.key);
  }
  if (!token_file.empty()) {
    INKLING_ASSIGN_OR_RETURN(options.token, ReadToken(token_file));
  }
  return options;
}

}  // namespace inkling

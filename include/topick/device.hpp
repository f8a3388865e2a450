#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace topick {

class Backend;

/// Where the arithmetic runs. Copies share one backend, which serves one call at a time.
class Device {
 public:
  /// Opens "cpu", "cuda", "cuda:N", or "auto": the first card if there is one, else the CPU.
  /// Throws InputError if a card is asked for and cannot be used.
  explicit Device(std::string_view request = "auto");
  Device(std::shared_ptr<Backend> backend, std::string reason);

  /// As above, but "auto" keeps a job of few operations on the CPU: a card is slow to start.
  static Device for_job(std::string_view request, double operations);

  std::string name() const;
  /// Why "auto" chose this one; empty if it was asked for by name.
  const std::string& reason() const { return reason_; }
  Backend& backend() const { return *backend_; }

 private:
  std::shared_ptr<Backend> backend_;
  std::string reason_;
};

/// A line for each device, or for why there is no card.
std::vector<std::string> describe_devices();

/// Sets the number of CPU threads for calls made from this thread. No result depends on it.
void set_threads(int threads);

}  // namespace topick

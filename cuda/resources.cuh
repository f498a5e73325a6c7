#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>

#include "podfit/error.hpp"

namespace podfit {

/// Throws DeviceError, which says what was being done and why it failed.
inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a later search would meet this error again
  throw DeviceError(std::string("the GPU failed ") + doing + ": " + cudaGetErrorString(status));
}

inline void check_launch() {
  check(cudaGetLastError(), "to launch a kernel");
}

class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "to start"); }
  ~Stream() { cudaStreamDestroy(stream_); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  void wait() const { check(cudaStreamSynchronize(stream_), "in a kernel"); }

 private:
  cudaStream_t stream_ = nullptr;
};

/// Device memory that is handed out in pieces and taken back all at once. Its first part has a
/// pinned twin on the host, so that all of a call's inputs go over in one copy, and so do its
/// results.
class Arena {
 public:
  /// What `count` values take.
  template <typename Value>
  static constexpr std::size_t bytes_for(std::size_t count) {
    return (count * sizeof(Value) + kAlignment - 1) / kAlignment * kAlignment;
  }

  /// Takes back all pieces, and allocates only if it has less than it is asked for.
  void reset(std::size_t twinned_bytes, std::size_t scratch_bytes) {
    if (twinned_bytes > host_bytes_) {
      host_.reset();
      void* memory = nullptr;
      check(cudaMallocHost(&memory, twinned_bytes), "to allocate pinned memory");
      host_.reset(static_cast<std::byte*>(memory));
      host_bytes_ = twinned_bytes;
    }
    if (twinned_bytes + scratch_bytes > device_bytes_) {
      device_.reset();
      void* memory = nullptr;
      check(cudaMalloc(&memory, twinned_bytes + scratch_bytes), "to allocate memory");
      device_.reset(static_cast<std::byte*>(memory));
      device_bytes_ = twinned_bytes + scratch_bytes;
    }
    used_ = 0;
  }

  /// Pieces that cross to or from the host must be taken before all scratch.
  template <typename Value>
  Value* take(std::size_t count) {
    auto* piece = reinterpret_cast<Value*>(device_.get() + used_);
    used_ += bytes_for<Value>(count);
    return piece;
  }

  /// A piece that will hold these values after `upload`.
  template <typename Value>
  Value* stage(const Value* values, std::size_t count) {
    auto* piece = take<Value>(count);
    if (count > 0) std::memcpy(twin_of(piece), values, count * sizeof(Value));
    return piece;
  }

  /// Queues the copy of all pieces so far.
  void upload(const Stream& stream) const {
    check(cudaMemcpyAsync(device_.get(), host_.get(), used_, cudaMemcpyHostToDevice, stream.get()),
          "to copy a problem");
  }

  /// Queues a copy to the host. The values are there once the stream has been waited for.
  template <typename Value>
  const Value* download(const Value* piece, std::size_t count, const Stream& stream) const {
    check(cudaMemcpyAsync(twin_of(piece), piece, count * sizeof(Value), cudaMemcpyDeviceToHost,
                          stream.get()),
          "to copy a result");
    return twin_of(piece);
  }

 private:
  static constexpr std::size_t kAlignment = 256;

  struct FreeHost {
    void operator()(std::byte* memory) const { cudaFreeHost(memory); }
  };
  struct FreeDevice {
    void operator()(std::byte* memory) const { cudaFree(memory); }
  };

  template <typename Value>
  Value* twin_of(const Value* piece) const {
    return reinterpret_cast<Value*>(host_.get() +
                                    (reinterpret_cast<const std::byte*>(piece) - device_.get()));
  }

  std::unique_ptr<std::byte, FreeHost> host_;
  std::unique_ptr<std::byte, FreeDevice> device_;
  std::size_t host_bytes_ = 0;
  std::size_t device_bytes_ = 0;
  std::size_t used_ = 0;
};

}  // namespace podfit

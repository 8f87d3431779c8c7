#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "usmarray/core/device.hpp"

namespace usmarray::runtime {

class Pool;

/// Memory on loan from a pool, which must outlive it.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block other) noexcept {
    swap(other);
    return *this;
  }
  ~Block();

  std::byte* data() const { return data_; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  /// The block will go back to the driver, not to the pool.
  void forbid_reuse() { reusable_ = false; }

 private:
  friend class Pool;
  Block(Pool& pool, std::byte* data, std::int64_t bytes) : pool_{&pool}, data_{data}, bytes_{bytes} {}
  void swap(Block& other) noexcept;

  Pool* pool_ = nullptr;
  std::byte* data_ = nullptr;
  std::int64_t bytes_ = 0;
  bool reusable_ = true;
};

/// The memory of one queue and USM kind. A returned block may be handed out again at once: its next
/// user is queued behind its last. That holds for the host too, which writes only through the queue.
class Pool {
 public:
  Pool(Queue& queue, UsmType usm_type) : queue_{queue}, usm_type_{usm_type} {}

  /// If the driver has no memory left, trims every pool of the hardware and asks for just `bytes`.
  Block allocate(std::int64_t bytes);

  /// Returns cached blocks to the driver, the longest unused first, until the pools of the hardware cache at
  /// most `kept` bytes. If it returns any, it waits for the queue.
  void trim(std::int64_t kept = 0);

 private:
  friend class Block;

  /// The cached blocks of one size.
  struct Bin {
    std::vector<std::byte*> blocks;
    std::uint64_t last_use = 0;
  };

  bool is_pinned() const;
  Block lend(std::byte* data, std::int64_t bytes);
  Block take_cached(std::int64_t least, std::int64_t most);
  Block take_from_driver(std::int64_t bytes, std::int64_t needed);
  void free(std::byte* data, std::int64_t bytes);
  void poison(std::byte* data, std::int64_t bytes);
  void give_back(std::byte* data, std::int64_t bytes, bool reusable) noexcept;

  Queue& queue_;
  UsmType usm_type_;
  std::mutex trimming_;  ///< so that a trim which finds nothing cached knows it to be free already
  std::mutex mutex_;
  std::map<std::int64_t, Bin> bins_;  ///< by size
  std::uint64_t clock_ = 0;
};

}  // namespace usmarray::runtime

#include "kernels/indexer.hpp"

#include <algorithm>
#include <cstring>

namespace usmarray::kernels {
namespace {

/// A few bytes travel as a kernel argument, which costs less than a copy whose source has to be kept.
/// Every device takes arguments of this size.
struct WriteChunk : AnyKernel {
  struct alignas(16) Chunk {
    std::uint64_t words[124];
  };

  Chunk chunk;
  Chunk* destination;

  void operator()(const WorkItem& item) const {
    if (item.is_leader())
      unroll<std::size(Chunk{}.words)>([&](auto i)
                                           USMARRAY_INLINE { destination->words[i] = chunk.words[i]; });
  }
};

Indexer::Axis prepare(const plan::Axis& axis) { return {plan::Divider::by(axis.extent), axis.strides}; }

}  // namespace

runtime::Block upload_table(runtime::Queue& queue, std::span<const std::byte> bytes) {
  using Chunk = WriteChunk::Chunk;
  runtime::Block block = queue.allocate(plan::round_up(std::ssize(bytes), sizeof(Chunk)));
  if (bytes.size() > 3 * sizeof(Chunk)) {
    const auto kept = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
    queue.copy(block.data(), kept->data(), std::ssize(bytes));
    queue.retire(kept);
    return block;
  }
  for (std::size_t i = 0, done = 0; done < bytes.size(); ++i, done += sizeof(Chunk)) {
    WriteChunk write{{}, {}, block.as<Chunk>() + i};
    std::memcpy(&write.chunk, &bytes[done], std::min(sizeof(Chunk), bytes.size() - done));
    launch(queue, 1, write);
  }
  return block;
}

LoopIndexer::LoopIndexer(runtime::Queue& queue, const plan::Loop& loop) {
  if (loop.empty()) return;
  const std::span inner{loop.data(), loop.size() - 1};
  const std::size_t direct = std::min(inner.size(), indexer_.inner.size());
  indexer_.inner_count = static_cast<int>(inner.size());
  indexer_.slowest = loop.back().strides;
  std::ranges::transform(inner.first(direct), indexer_.inner.begin(), prepare);
  if (direct == inner.size()) return;

  std::vector<Indexer::Axis> further(inner.size() - direct);
  std::ranges::transform(inner.subspan(direct), further.begin(), prepare);
  table_ = upload_table(queue, std::as_bytes(std::span{further}));
  indexer_.further = table_.as<Indexer::Axis>();
}

}  // namespace usmarray::kernels

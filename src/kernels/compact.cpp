#include "kernels/compact.hpp"

#include "kernels/compress.hpp"
#include "kernels/scan/scan.hpp"
#include "runtime/memory/transfer.hpp"

namespace usmarray::kernels {
namespace {

template <class T>
struct CompactJob {
  const std::uint8_t* mask;
  const T* input;  ///< null to write indices
  T* output;
  const int64_t* ends;
  int64_t size;
  int64_t chunk_length;

  USMARRAY_INLINE T element(int64_t index) const {
    if constexpr (std::same_as<T, std::uint64_t>) {
      if (!input) return index;
    }
    return input[index];
  }
};

/// A sub-group takes a chunk; a ballot ranks the chosen elements among its work-items.
template <class T>
struct GpuCompact : GpuKernel {
  static constexpr bool uses_sub_groups = true;

  CompactJob<T> job;

  void operator()(const WorkItem& item) const {
    const int lane = item.local_id() % gpu::lanes;
    const int64_t chunk = (item.group_id() * gpu::group_size + item.local_id()) / gpu::lanes;
    const int64_t end = std::min((chunk + 1) * job.chunk_length, job.size);
    int64_t first = chunk * job.chunk_length;
    int64_t next = chunk > 0 && first < end ? job.ends[chunk - 1] : 0;
    for (; first < end; first += gpu::scan_batch * gpu::lanes) {
      std::array<std::uint8_t, gpu::scan_batch> chosen{};
      std::array<T, gpu::scan_batch> elements{};
      unroll<gpu::scan_batch>([&](auto k) USMARRAY_INLINE {
        if (const int64_t index = first + k * gpu::lanes + lane; index < end) {
          chosen[k] = job.mask[index];
          elements[k] = job.element(index);
        }
      });
      unroll<gpu::scan_batch>([&](auto k) USMARRAY_INLINE {
        const std::uint32_t votes = item.ballot(chosen[k] != 0);
        if (chosen[k] != 0) job.output[next + sycl::popcount(votes & ((1U << lane) - 1))] = elements[k];
        next += sycl::popcount(votes);
      });
    }
  }
};

template <class T>
struct CpuCompact : ScalarCpuKernel {
  CompactJob<T> job;

  void operator()(const WorkItem& item) const {
    constexpr int width = Compressor<T>::width;
    const CompactJob<T> own = job;  // which no store can be thought to change
    const int64_t chunk = item.group_id();
    Compressor<T> output{own.output + (chunk > 0 ? own.ends[chunk - 1] : 0), own.output + own.ends[chunk]};
    int64_t index = chunk * own.chunk_length;
    for (; output.next < output.end && index + width <= own.size; index += width) {
      const auto mask =
          patches::load_vector<std::uint8_t, width>(reinterpret_cast<const std::byte*>(own.mask + index));
      if constexpr (std::same_as<T, std::uint64_t>) {
        if (!own.input) {
          output.append_numbers(index, bits_of<width>(mask != 0));
          continue;
        }
      }
      output.append(own.input + index, bits_of<width>(mask != 0));
    }
#pragma nounroll
    for (; output.next < output.end; ++index) {
      if (own.mask[index] != 0) *output.next++ = own.element(index);
    }
  }
};

}  // namespace

Compaction::Compaction(runtime::Queue& queue, View mask, int64_t size)
    : queue_{queue},
      mask_{mask},
      size_{size},
      chunk_length_{on_cpu(queue) ? cpu::scan_chunk : gpu::scan_min_run * gpu::lanes} {
  constexpr int64_t word = sizeof(int64_t);
  const int64_t chunks = ceil_div(size, chunk_length_);
  ends_ = queue.allocate(chunks * word);
  const auto count_chunks = [&](int64_t first, int64_t count, int64_t length) {
    if (count == 0 || length == 0) return;
    reduce(queue, {Reducer::count_nonzero, bool_, View{mask.data + first * chunk_length_, bool_},
                   View{ends_.data() + first * word, int64}, plan::simplify({{count, {length, word}}}),
                   plan::simplify({{length, {1}}})});
  };
  count_chunks(0, size / chunk_length_, chunk_length_);
  count_chunks(size / chunk_length_, 1, size % chunk_length_);

  const View ends{ends_.data(), int64};
  if (chunks > 1) scan(queue, {Reducer::sum, ends, ends, {}, {chunks, {word, word}}});
  runtime::download(queue, &count_, ends.data + (chunks - 1) * word, word);
}

void Compaction::write(View output, std::optional<View> input) const {
  if (count_ == 0) return;
  dispatch_by_size(output.dtype, [&]<DType D>(Tag<D>) {
    using T = Type<D>;
    const CompactJob<T> job{reinterpret_cast<const std::uint8_t*>(mask_.data),
                            input ? reinterpret_cast<const T*>(input->data) : nullptr,
                            reinterpret_cast<T*>(output.data),
                            ends_.as<int64_t>(),
                            size_,
                            chunk_length_};
    const int64_t chunks = ceil_div(size_, chunk_length_);
    if (on_cpu(queue_)) return launch(queue_, chunks, CpuCompact<T>{{}, job});
    launch(queue_, ceil_div(chunks * gpu::lanes, gpu::group_size), GpuCompact<T>{{}, job});
  });
}

}  // namespace usmarray::kernels

// The interpreter for CPUs. A group takes one tile at a time through the whole program, and each step is
// a loop over dense runs that stay in the first-level cache.
#pragma once

#include "kernels/cpu_tiles.hpp"
#include "kernels/interpreter/job.hpp"
#include "kernels/interpreter/semantics.hpp"

namespace usmarray::kernels {

/// A tile's values. The lanes find theirs at `first & mask`, so a value that never changes needs only one
/// element for each of them.
struct Run {
  std::byte* data;
  int64_t mask;

  template <class T>
  USMARRAY_INLINE T get(int64_t first, int64_t lane) const {
    return T(reinterpret_cast<const Stored<T>*>(data)[(first & mask) + lane]);
  }
};

/// Does the loads and stores of a group, and presents the other steps to its lanes.
template <class Word>
struct InterpreterStage {
  InterpreterJob job;
  InlineTables tables;
  bool streaming;
  int64_t next;
  int64_t end;

  Place corner;
  int width;
  int height;
  Cursor cursor;
  Run runs[nowhere + 1];  ///< by Source

  // The step to compute.
  int opcode;
  Run inputs[3];
  std::byte* output;

  /// A result goes to the spare buffer, which then changes places with its target's. So no step
  /// overwrites what it reads.
  std::byte* buffers[previous + 1];
  std::byte* spare;
  // The padding keeps the same element of each buffer in different cache sets.
  alignas(64) std::byte memory[previous + 2][cpu::interpreter_tile_bytes + 192];
  alignas(64) std::uint64_t constant[cpu::lanes];

  [[gnu::noinline]] void begin(int64_t first_tile, int64_t tiles) {
    next = first_tile;
    end = std::min(first_tile + tiles, job.grid.tiles);
    cursor.step = job.length;
    for (int i = 0; i <= previous; ++i) buffers[i] = memory[i];
    spare = memory[previous + 1];
    runs[immediate] = {reinterpret_cast<std::byte*>(constant), 0};
  }

  USMARRAY_INLINE std::byte* claim(Source target, int64_t mask = -1) {
    std::swap(buffers[target], spare);
    runs[previous] = runs[target] = {buffers[target], mask};
    return buffers[target];
  }

  template <int Size>
  USMARRAY_INLINE void load(const Step& step, Patch from) {
    // The kernel computes whole vectors, and only a buffer has room for the excess of the last.
    if (width * height % cpu::lanes == 0 && from.is_run(Size, width, height)) {
      runs[previous] = runs[step.target] = {from.data, -1};
    } else if (from.is_run(0, width, height)) {
      const Vector<core::Unsigned<Size>, cpu::lanes> repeated = read<core::Unsigned<Size>>(from.data);
      patches::store_vector(claim(step.target, 0), repeated);
    } else {
      patches::copy<Size>({claim(step.target), Size, width * Size}, from, width, height);
    }
  }

  template <class Bits>
  USMARRAY_INLINE void store(const Step& step, Patch to) {
    const Run from = runs[previous] = runs[step.sources[0]];
    if (from.mask == 0) return patches::copy<sizeof(Bits)>(to, {from.data, 0, 0}, width, height);
    store_patch<Bits>(to, dtype_for<Bits>, from.data, width, height, streaming);
  }

  /// Returns false, and does nothing, if the step is neither a load nor a store.
  template <class... Bits>
  USMARRAY_INLINE bool transfer(const Step& step) {
    const auto patch = [&]() USMARRAY_INLINE {
      const Access access = job.locate(step.operand, corner, cursor.iteration);
      return Patch{access.data, access.x_stride, access.y_stride};
    };
    return ((step.opcode == moves<Action::load, Bits> && (load<sizeof(Bits)>(step, patch()), true)) || ...) ||
           ((step.opcode == moves<Action::store, Bits> && (store<Bits>(step, patch()), true)) || ...);
  }

  template <Action A, class Bits>
  static constexpr Opcode moves = opcode_of({A, dtype_for<Bits>, dtype_for<Bits>});

  /// Goes on to the next step that computes. After the last, `output` is null.
  [[gnu::noinline]] void advance() {
    for (output = nullptr; !output; cursor = job.after(cursor)) {
      if (cursor.step == job.length) {
        if (next == end) break;
        corner = job.corner(next++);
        width = static_cast<int>(std::min<int64_t>(job.grid.width, job.grid.x_extent - corner.x));
        height = static_cast<int>(std::min<int64_t>(job.grid.height, job.grid.y_extent - corner.y));
        cursor = {};
      }
      const Step& step = job.step(cursor);
      if (transfer<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(step)) continue;
      opcode = step.opcode;
      unroll<3>([&](auto i) USMARRAY_INLINE { inputs[i] = runs[step.sources[i]]; });
      unroll<cpu::lanes * sizeof(Word) / 8>([&](auto i) USMARRAY_INLINE { constant[i] = step.constant; });
      output = claim(step.target);
    }
    if (!output && streaming) sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::device);
  }
};

template <class Word>
struct CpuInterpreter : CpuKernel {
  InterpreterJob job;
  InlineTables tables;
  int64_t tiles_per_group;
  bool streaming;

  using Local = InterpreterStage<Word>;

  USMARRAY_INLINE static void compute(const Local& stage, int64_t lane) {
    with_semantics<Word>(stage.opcode, [&]<class S>(S) USMARRAY_INLINE {
      using T = typename S::From;
      if constexpr (S::action != Action::load && S::action != Action::store) {
        // Read before the branch, these would be spilled for all steps, since some make calls.
        const Run a = stage.inputs[0];
        const Run b = stage.inputs[1];
        const Run condition = stage.inputs[2];
        const int64_t count = stage.width * stage.height;
        std::byte* output = stage.output;
#pragma nounroll
        for (int64_t first = 0; first < count; first += cpu::lanes) {
          const T x = a.get<T>(first, lane);
          const T y = S::arity > 1 ? b.get<T>(first, lane) : x;
          auto& result = reinterpret_cast<Stored<typename S::To>*>(output)[first + lane];
          if constexpr (S::action == Action::select) {
            result = condition.get<bool>(first, lane) ? x : y;
          } else {
            result = S::compute(x, y);
          }
        }
      }
    });
  }

  // The compiler would leave so long a function out of line, where it is not vectorised.
  USMARRAY_INLINE void operator()(const WorkItem& item, Local& stage) const {
    item.once([&] {
      stage.job = job;
      if (job.is_inline) {
        tables.copy_to(&stage.tables);
        stage.job.tables = reinterpret_cast<std::byte*>(&stage.tables);
      }
      stage.streaming = streaming;
      stage.begin(item.group_id() * tiles_per_group, tiles_per_group);
    });
    while (true) {
      item.once([&] { stage.advance(); });
      if (!stage.output) return;
      compute(stage, item.lane());
    }
  }
};

template <class Kernel>
void run_on_cpu(runtime::Queue& queue, const InterpreterJob& job, const InlineTables& tables,
                int64_t tiles_per_group, bool streaming) {
  launch(queue, ceil_div(job.grid.tiles, tiles_per_group),
         Kernel{{}, job, tables, tiles_per_group, streaming});
}

}  // namespace usmarray::kernels

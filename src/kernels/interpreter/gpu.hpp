// The interpreter for GPUs. A work-item takes a batch of elements through the whole program, with the
// latest result in registers and the slots in local memory. It shares only the program.
#pragma once

#include "kernels/interpreter/job.hpp"
#include "kernels/interpreter/semantics.hpp"
#include "runtime/launch/dynamic_local.hpp"

namespace usmarray::kernels {

/// Whether an instruction is worth repeating for each element of a batch. The others are called, because
/// unrolled they would take minutes to compile.
constexpr bool is_short(Instruction instruction) {
  using core::Function;
  const auto [action, from, to, function] = instruction;
  if (action == Action::cast) return kind(from) != Kind::real || to >= float32;
  return core::info(function).fusion == core::Fusion::cheap ||
         (from == float32 && (function == Function::sqrt || function == Function::exp));
}

/// An element of any dtype lies in the low bits of a Word.
template <class Word>
struct GpuInterpreter : GpuKernel {
  static constexpr int items = gpu::interpreter_group_size;
  static constexpr int batch = gpu::interpreter_batch_bytes / sizeof(Word);
  static constexpr int per_pack = gpu::pack_bytes / sizeof(Word);
  static constexpr int packs_per_slot = batch / per_pack * items;

  static_assert(plan::max_slots * packs_per_slot * gpu::pack_bytes <= gpu::local_bytes,
                "some cards have less local memory than the slots take");

  using Words = std::array<Word, batch>;
  using Pack = Word __attribute__((ext_vector_type(per_pack)));

  InterpreterJob given;
  InlineTables tables;

  static void run(runtime::Queue& queue, const InterpreterJob& job, const InlineTables& tables, int slots) {
    runtime::launch_with_local_memory(queue, job.grid.tiles, slots * packs_per_slot,
                                      GpuInterpreter{{}, job, tables});
  }

  template <class T>
  USMARRAY_INLINE static T element(Word word) {
    return static_cast<T>(std::bit_cast<Stored<T>>(static_cast<core::Unsigned<sizeof(T)>>(word)));
  }

  template <class S>
  USMARRAY_INLINE static Word compute(Word a, Word b) {
    const Stored<typename S::To> result =
        S::compute(element<typename S::From>(a), element<typename S::From>(b));
    return std::bit_cast<core::Unsigned<sizeof result>>(result);
  }

  template <class S>
  [[gnu::noinline]] static Word call(Word a, Word b) {
    return compute<S>(a, b);
  }

  /// A work-item's part of the slots. Neighbours' packs are adjacent, so that no two meet in a bank.
  struct Slots {
    Pack* first;

    USMARRAY_INLINE void read(int slot, Words& words) const {
      unroll<batch / per_pack>([&](auto c) USMARRAY_INLINE {
        const Pack pack = first[slot * packs_per_slot + c * items];
        unroll<per_pack>([&](int k) USMARRAY_INLINE { words[c * per_pack + k] = pack[k]; });
      });
    }

    USMARRAY_INLINE void write(int slot, const Words& words) const {
      unroll<batch / per_pack>([&](auto c) USMARRAY_INLINE {
        Pack pack;
        unroll<per_pack>([&](int k) USMARRAY_INLINE { pack[k] = words[c * per_pack + k]; });
        first[slot * packs_per_slot + c * items] = pack;
      });
    }
  };

  /// The elements of a work-item: `count` of them, `spacing` apart.
  struct Share {
    Place first;
    int spacing;
    int count;
  };

  USMARRAY_INLINE static Share share(const InterpreterJob& job, const WorkItem& item) {
    const plan::NestGrid& grid = job.grid;
    Place first = job.corner(item.group_id());
    first.x += item.local_id() & ((1 << grid.lane_bits) - 1);
    first.y += item.local_id() >> grid.lane_bits;
    if (first.x >= grid.x_extent || first.y >= grid.y_extent) return {};
    const int bits = grid.down_columns ? plan::ceil_log2(items) - grid.lane_bits : grid.lane_bits;
    const int64_t left = grid.down_columns ? grid.y_extent - first.y : grid.x_extent - first.x;
    return {first, 1 << bits, static_cast<int>(std::min<int64_t>(((left - 1) >> bits) + 1, batch))};
  }

  /// Calls `f` with the number and the memory of each element.
  template <class T, class F>
  USMARRAY_INLINE static void visit(const InterpreterJob& job, const Share& share, int operand, int iteration,
                                    F f) {
    const Access access = job.locate(operand, share.first, iteration);
    const int64_t stride = share.spacing * (job.grid.down_columns ? access.y_stride : access.x_stride);
    std::byte* address = access.data;
    const auto next = [&]() USMARRAY_INLINE -> T& { return at<T>(std::exchange(address, address + stride)); };
    if (share.count == batch) {
      unroll<batch>([&](auto k) USMARRAY_INLINE { f(k, next()); });
    } else {
      unroll<batch>([&](auto k) USMARRAY_INLINE {
        if (k < share.count) f(k, next());
      });
    }
  }

  /// Puts a step's operands in `a`, which holds the previous result, and `b`.
  USMARRAY_INLINE static void fetch(const Step& step, const Slots& slots, Words& a, Words& b) {
    const auto constant = static_cast<Word>(step.constant);
    const Source first = step.sources[0];
    const Source second = step.sources[1];
    if (second < previous) {
      slots.read(second, b);
    } else if (second != nowhere) {
      unroll<batch>([&](auto k) USMARRAY_INLINE { b[k] = second == previous ? a[k] : constant; });
    }
    if (first == previous || first == nowhere) return;
    if (first == immediate) return unroll<batch>([&](auto k) USMARRAY_INLINE { a[k] = constant; });
    slots.read(first, a);
  }

  USMARRAY_INLINE void operator()(const WorkItem& item, Pack* local) const {
    InterpreterJob job = given;
    if (job.is_inline) {
      job.tables += item.group_id() * int64_t{sizeof(InlineTables)};
      if (item.is_leader()) tables.copy_to(job.tables);
      item.barrier();
    }
    const Share mine = share(job, item);
    if (mine.count == 0) return;
    const Slots slots{local + item.local_id()};

    Words a{};
    for (Cursor cursor; cursor.step < job.length; cursor = job.after(cursor)) {
      const Step step = job.step(cursor);
      Words b;
      fetch(step, slots, a, b);
      with_semantics<Word>(step.opcode, [&]<class S>(S) USMARRAY_INLINE {
        using T = typename S::From;
        if constexpr (S::action == Action::load) {
          visit<T>(job, mine, step.operand, cursor.iteration,
                   [&](int k, T memory) USMARRAY_INLINE { a[k] = memory; });
        } else if constexpr (S::action == Action::store) {
          visit<T>(job, mine, step.operand, cursor.iteration,
                   [&](int k, T& memory) USMARRAY_INLINE { memory = a[k]; });
        } else if constexpr (S::action == Action::select) {
          Words condition;
          slots.read(step.sources[2], condition);
          unroll<batch>(
              [&](auto k) USMARRAY_INLINE { a[k] = element<T>(element<bool>(condition[k]) ? a[k] : b[k]); });
        } else {
          unroll<batch>([&](auto k) USMARRAY_INLINE {
            const Word second = S::arity == 2 ? b[k] : 0;
            if constexpr (is_short(S::instruction)) {
              a[k] = compute<S>(a[k], second);
            } else {
              a[k] = call<S>(a[k], second);
            }
          });
        }
      });
      if (step.target < previous) slots.write(step.target, a);
    }
  }
};

}  // namespace usmarray::kernels

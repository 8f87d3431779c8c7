// The list of deferred work. notes.cpp adds to it, and evaluation.cpp empties it.
//
// Arrays are told apart by the memory that they view. One that is exactly the destination of an earlier note
// stands for that note's value, which need not pass through memory. Any other overlap orders the two notes.
#pragma once

#include "engine/fusion/frame.hpp"

namespace usmarray::fusion {

using Owner = std::shared_ptr<runtime::DeferredWork>;

class Notes {
 public:
  /// Notes `out = work(operands)`, and claims their memory in the name of `owner`.
  void add(const Owner& owner, std::string_view function, engine::Work work, bool can_fuse,
           std::span<const Operand> operands, const Array& out);

  int size() const { return static_cast<int>(graph_.nodes.size()); }

  /// Whether a note is in the way of using the memory of `x` with this intent.
  bool conflict_with(const Array& x, engine::Intent intent) const;

  /// Whether the inputs that only the notes keep alive take much more memory than eager code would hold.
  bool holds_too_much() const;

  /// The storages whose release may run the code of another library.
  std::vector<std::shared_ptr<runtime::Storage>> imports() const;

  /// Does `DeferredWork::flush`, also if it throws. Adds to `explanation`, unless that is null.
  void evaluate(const Owner& owner, const runtime::Claims* wanted, std::vector<std::string>* explanation);

 private:
  /// The storage behind a buffer.
  struct Memory {
    runtime::Storage* address;  ///< which the weak pointer keeps from being reused
    std::weak_ptr<runtime::Storage> storage;
    bool is_new;  ///< it had no contents before the notes
    int writes = 0;
    std::shared_ptr<runtime::Storage> input = {};  ///< set if a note reads it as an input

    bool is_held_elsewhere() const { return storage.use_count() > (input ? 1 : 0); }
  };

  /// What is known of a value beside the graph.
  struct Record {
    int64_t begin = 0;  ///< in bytes of its buffer
    int64_t end = 0;
    bool is_viewed = false;       ///< a later input overlaps it
    bool is_overwritten = false;  ///< a later result overlaps it
    bool is_replaced = false;     ///< a later result lies exactly on it
    bool was_computed = false;    ///< by an earlier evaluation, which did not store it
  };

  /// A note that outlasts an evaluation.
  struct Leftover {
    std::string function;
    engine::Work work;
    std::vector<Operand> operands;
    Array out;
    bool was_computed;
  };

  int find(const Array& x) const;
  int buffer_of(const Array& x);
  Record locate(const Array& x);
  bool overlaps(ValueId value, int buffer, const Record& place) const;
  bool is_exactly(ValueId value, const Array& x) const;
  ValueId add_value(std::string_view function, const Array& x, Value value, const Record& place);
  ValueId read(const Scalar& scalar);
  ValueId read(const Owner& owner, const Array& x);
  void order_store(Node& node, int buffer, const Record& place, const Array& out);
  int domain_of(const Array& x);

  void bind_buffers();
  std::vector<bool> find_postponable(const runtime::Claims& wanted) const;
  std::vector<Leftover> postpone(const runtime::Claims& wanted);
  void abandon_lost_arrays(const std::vector<bool>& is_lost, const std::exception_ptr& error) const;

  Graph graph_;
  Frame frame_;
  std::vector<Record> records_;   ///< by ValueId
  std::vector<Memory> memories_;  ///< by buffer
  std::vector<std::pair<Shape, Device>> domains_;
  int64_t largest_ = 1;  ///< the bytes of the largest array
};

}  // namespace usmarray::fusion

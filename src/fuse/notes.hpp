// The list of deferred work, and what each note has to wait for.
//
// Arrays are told apart by the memory that they view. One that is exactly the destination of an earlier note
// stands for that note's value, which need not pass through memory. Any other overlap orders the two notes.
#pragma once

#include "fuse/frame.hpp"

namespace usmarray::fusion {

class Notes {
 public:
  /// The notes claim memory in the name of `owner`.
  void add(const std::shared_ptr<runtime::DeferredWork>& owner, const Operation& op, ops::Work work,
           bool can_fuse, std::span<const Operand> operands, const Array& out);

  int size() const { return static_cast<int>(graph_.nodes.size()); }

  /// Whether a note is in the way of using the memory of `x` with this intent.
  bool conflict_with(const Array& x, ops::Intent intent) const;

  /// Whether the inputs that only the notes keep alive take much more memory than eager code would hold.
  bool is_hoarding() const;

  /// Queues the work. Also if it throws, it releases the claims and leaves no notes. Adds to `explanation`,
  /// unless that is null.
  void evaluate(const runtime::DeferredWork& owner, std::vector<std::string>* explanation);

 private:
  /// A storage that the notes use.
  struct Memory {
    const runtime::Storage* address;
    std::weak_ptr<runtime::Storage> storage;
    int64_t bytes;
    bool is_new;  ///< it had no contents before the notes
    bool is_written = false;
    std::shared_ptr<runtime::Storage> input = {};  ///< set if a note reads it

    bool is_held_elsewhere() const { return storage.use_count() > (input ? 1 : 0); }
  };

  /// Where an array value lies.
  struct Region {
    int memory = none;
    int64_t begin = 0;  ///< in bytes
    int64_t end = 0;
    ValueId twin = none;          ///< an earlier value that is equal
    bool is_viewed = false;       ///< an input overlaps this result
    bool is_overwritten = false;  ///< by a later note

    bool overlaps(const Region& other) const {
      return memory == other.memory && begin < other.end && other.begin < end;
    }
  };

  int find(const Array& x) const;
  Region locate(const Array& x);
  bool is_exactly(ValueId value, const Array& x) const;
  ValueId add_value(Value value, const Region& region, std::optional<Blueprint> blueprint);
  ValueId read(const Scalar& scalar);
  ValueId read(const Array& x);
  void order_store(Node& node, const Region& target, const Array& out);
  ValueId find_twin(const Node& node) const;
  int domain_of(const Array& x);
  void bind_arrays();
  void clear();

  Graph graph_;
  Frame frame_;
  std::vector<Region> regions_;  ///< by ValueId
  std::vector<Memory> memories_;
  std::vector<std::pair<Shape, Device>> domains_;
  int64_t largest_ = 1;  ///< the bytes of the largest array
};

}  // namespace usmarray::fusion

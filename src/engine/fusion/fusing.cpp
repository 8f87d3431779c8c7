// Each thread's deferred work: what joins it, and when it is flushed.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/value.hpp"
#include "engine/fusion/coverage.hpp"
#include "engine/fusion/notes.hpp"
#include "runtime/process.hpp"
#include "usmarray/fuse.hpp"

namespace usmarray {
namespace fusion {
namespace {

using engine::Intent;

/// Sets a variable until the end of the scope.
template <class T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_{variable}, former_{std::exchange(variable, value)} {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = former_; }

 private:
  T& variable_;
  T former_;
};

runtime::Storage& storage_of(const Array& x) { return *x.state().storage; }

bool any_array(std::span<const Operand> operands, auto test) {
  return std::ranges::any_of(operands,
                             [&](const Operand& each) { return each.array() && test(*each.array()); });
}

}  // namespace

class ThreadDeferral final : public engine::Deferral, public std::enable_shared_from_this<ThreadDeferral> {
 public:
  static const std::shared_ptr<ThreadDeferral>& current() {
    static thread_local const struct Holder {
      std::shared_ptr<ThreadDeferral> deferral = std::make_shared<ThreadDeferral>();
      ~Holder() { engine::deferral = nullptr; }
    } holder;
    return holder.deferral;
  }

  void begin(FuseOptions options) {
    ++guards_;
    promises_ += options.exclusive;
    if (!is_evaluating) engine::deferral = this;
  }

  /// A generator or a coroutine may end its guards in any order, and on another thread.
  void end(FuseOptions options) {
    const bool ends_promise = options.exclusive && --promises_ == 0;
    const bool is_last = --guards_ == 0;
    if (is_last && engine::deferral == this) engine::deferral = nullptr;
    if (!is_last && !ends_promise) return;
    flush();
    if (const auto lock = take_lock(); unreported_)
      std::rethrow_exception(std::exchange(unreported_, nullptr));
  }

  bool defer(const Operation& op, engine::Work work, std::span<const Operand> operands,
             const Array& out) override {
    const Formula* formula = std::get_if<Formula>(&work);
    const auto is_claimed = [](const Array& x) { return storage_of(x).claims().has_any(); };
    if (!may_start_a_kernel(formula, out) && !is_claimed(out) && !any_array(operands, is_claimed))
      return false;
    if (guards_ == 0 || out.size() == 0 || !is_safe_to_defer(formula, operands, out)) return false;
    for (const Operand& operand : operands) {
      if (const Scalar* scalar = operand.scalar()) {
        core::encode(op.name(), *scalar,
                     scalar->dtype().value_or(formula->dtype));  // which throws unless it fits
      } else {
        storage_of(*operand.array()).claims().settle(Intent::read, this);
      }
    }
    storage_of(out).claims().settle(Intent::write, this);

    auto lock = take_lock();
    const bool has_to_wait =
        notes_.conflict_with(out, Intent::write) ||
        any_array(operands, [&](const Array& x) { return notes_.conflict_with(x, Intent::read); });
    if (!has_to_wait && !may_start_a_kernel(formula, out)) return false;
    const bool fuses = can_fuse(work, operands, out.device());
    if (!has_to_wait && !fuses) return false;
    if (notes_.size() >= plan::max_deferred_operations) evaluate();
    if (notes_.size() == 0) out.device().impl()->admit(0);  // here a wait for a long queue can be interrupted
    notes_.add(shared_from_this(), op.own_name(), std::move(work), fuses, operands, out);
    return true;
  }

  void before_allocation() override {
    if (const auto lock = take_lock(); notes_.holds_too_much()) evaluate();
  }

  void before_launch(const Operation& op, bool writes_shared_memory) override {
    const auto lock = take_lock();
    // A note may read the same memory through another storage, which has the claim.
    if (writes_shared_memory && promises_ > 0) evaluate();
    if (explanation_ && std::exchange(last_explained_, op.serial()) != op.serial())
      explanation_->push_back(fmt::format("eager: {}", op.own_name()));
  }

  void flush(const runtime::Claims* wanted = nullptr) override {
    if (is_evaluating) return;  // what it uses was settled when it was noted
    const auto lock = take_lock();
    try {
      evaluate(wanted);
    } catch (...) {
      if (this != current().get()) unreported_ = std::current_exception();
      throw;
    }
  }

  std::vector<std::string> explain(const std::function<void()>& work) {
    flush();
    std::vector<std::string> lines;
    std::vector<std::string>* const outer = explain_to(&lines);
    try {
      work();
      flush();
    } catch (...) {
      explain_to(outer);
      throw;
    }
    explain_to(outer);
    return lines;
  }

 private:
  static inline constinit thread_local bool is_evaluating = false;

  /// Another library can use shared memory at any moment, and cannot make us flush. A plain copy of such
  /// memory is never deferred, since its source may be on loan for that call only.
  bool is_safe_to_defer(const Formula* formula, std::span<const Operand> operands, const Array& out) const {
    const bool may_read_shared = promises_ > 0 && !(formula && formula->form == Formula::Form::cast);
    return !storage_of(out).is_shared() && !any_array(operands, [&](const Array& x) {
      return (storage_of(x).is_shared() && !may_read_shared) ||
             (may_overlap(x, out) && !is_same_view(x, out));
    });
  }

  static bool is_same_view(const Array& a, const Array& b) {
    return a.dtype() == b.dtype() && engine::coincide(a, b);
  }

  /// The eager kernels are better at small work, at reducing what is in memory, and at copying into a part of
  /// an array. An explanation is the same for every queue.
  bool may_start_a_kernel(const Formula* formula, const Array& out) const {
    const bool runs_at_once = out.device().impl()->is_direct() && !explanation_;
    const int64_t least = runs_at_once ? plan::cpu::min_deferred_elements : plan::min_deferred_elements;
    return formula && out.size() >= least &&
           (formula->form != Formula::Form::cast ||
            out.size() * itemsize(out.dtype()) == storage_of(out).bytes());
  }

  /// Returns the former one.
  std::vector<std::string>* explain_to(std::vector<std::string>* explanation) {
    const auto lock = take_lock();
    return std::exchange(explanation_, explanation);
  }

  /// The thread that has the lock may need an interpreter's, so that one is let go for a wait.
  std::unique_lock<std::recursive_mutex> take_lock() {
    std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) runtime::wait_in_destructor([&] { lock.lock(); });
    return lock;
  }

  /// None of the caller's code may run meanwhile: it would find arrays without their values.
  void evaluate(const runtime::Claims* wanted = nullptr) {
    if (notes_.size() == 0) return;
    const auto released_afterwards = notes_.imports();
    const Override evaluating{is_evaluating, true};
    const Override eager{engine::deferral, nullptr};
    const Override uninterruptible{runtime::is_uninterruptible, true};
    notes_.evaluate(shared_from_this(), wanted, explanation_);
  }

  std::atomic<int> guards_ = 0;
  std::atomic<int> promises_ = 0;  ///< of the guards, those that are exclusive

  std::recursive_mutex mutex_;
  Notes notes_;
  std::exception_ptr unreported_;  ///< of a flush by another thread
  std::vector<std::string>* explanation_ = nullptr;
  std::uint64_t last_explained_ = 0;
};

}  // namespace fusion

Fusing::Fusing(FuseOptions options) : deferral_{fusion::ThreadDeferral::current()}, options_{options} {
  deferral_->begin(options);
}

Fusing::~Fusing() noexcept(false) {
  try {
    end();
  } catch (...) {
    if (std::uncaught_exceptions() == exceptions_) throw;
  }
}

void Fusing::end() {
  if (const auto deferral = std::move(deferral_)) deferral->end(options_);
}

std::string explain_fusion(const std::function<void()>& work, FuseOptions options) {
  const Fusing fusing{options};
  return fmt::to_string(fmt::join(fusion::ThreadDeferral::current()->explain(work), "\n"));
}

}  // namespace usmarray

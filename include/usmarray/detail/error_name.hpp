#pragma once

#include <string_view>

namespace usmarray::detail {

/// The function that an error should name: the outermost one that this thread is in, which is the one that
/// the user called. The first ErrorName of a thread lends its name to all that are made while it lives.
class ErrorName {
 public:
  explicit ErrorName(std::string_view function);
  ErrorName(const ErrorName& other) : name_{other.name_} {}
  ErrorName& operator=(const ErrorName& other) {
    name_ = other.name_;
    return *this;
  }
  ~ErrorName() {
    if (is_outermost_) leave();
  }

  std::string_view str() const { return name_; }

 private:
  static void leave();

  std::string_view name_;
  bool is_outermost_ = false;
};

}  // namespace usmarray::detail

#pragma once

#include <string_view>

namespace usmarray::detail {

/// The function that an error should name: the outermost one that this thread is in, which the user called.
class ErrorName {
 public:
  explicit ErrorName(std::string_view function);
  ErrorName(const ErrorName& other) : own_{other.own_} {}
  ErrorName& operator=(const ErrorName& other) {
    own_ = other.own_;
    return *this;
  }
  ~ErrorName();

  std::string_view outermost() const;
  std::string_view own() const { return own_; }

 private:
  std::string_view own_;
  bool is_outermost_ = false;
};

}  // namespace usmarray::detail

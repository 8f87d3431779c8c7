#include <cstring>
#include <sstream>

#include "core/overloaded.hpp"
#include "ops/chapter.hpp"

namespace usmarray {
namespace {

// NumPy's defaults.
constexpr int64_t threshold = 1000;
constexpr int64_t edge = 3;
constexpr std::size_t line_width = 75;

Array without_middles(Array x) {
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const int64_t extent = x.shape()[axis];
    if (extent > 2 * edge) x = concat({slice(x, axis, 0, edge), slice(x, axis, extent - edge, extent)}, axis);
  }
  return x;
}

std::string word(const Scalar& scalar, const std::ostream& style) {
  std::ostringstream text;
  text.copyfmt(style);
  text.width(0);
  std::visit(
      core::Overloaded{[&](bool value) { text << (value ? "true" : "false"); },
                       [&](Scalar::Huge huge) { text << huge.value; },
                       [&](std::complex<double> z) { text << z.real() << std::showpos << z.imag() << 'j'; },
                       [&](auto number) { text << number; }},
      scalar.value());
  return std::move(text).str();
}

class Printer {
 public:
  Printer(const Array& x, const std::ostream& style) : whole_{x.shape()} {
    const Array shown = x.size() > threshold ? without_middles(x) : x;
    shown_ = shown.shape();
    const int size = itemsize(x.dtype());
    std::vector<std::byte> bytes(shown.size() * size);
    shown.copy_to_host(bytes.data(), x.dtype());
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      core::Value value;
      std::memcpy(value.words.data(), &bytes[at], size);
      width_ = std::max(width_, words_.emplace_back(word(core::decode(value, x.dtype()), style)).size());
    }
    block(0);
  }

  const std::string& text() const { return text_; }

 private:
  void block(std::size_t axis) {
    if (axis == shown_.size()) {
      text_ += fmt::format("{:>{}}", words_[next_++], width_);
      return;
    }
    text_ += '[';
    for (int64_t i = 0; i < shown_[axis]; ++i) {
      if (i > 0) separate(axis);
      if (i == edge && shown_[axis] < whole_[axis]) {
        text_ += "...";
        separate(axis);
      }
      block(axis + 1);
    }
    text_ += ']';
  }

  void separate(std::size_t axis) {
    const std::size_t inner_axes = shown_.size() - axis - 1;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (inner_axes == 0 && column + 1 + width_ + shown_.size() <= line_width) {
      text_ += ' ';
    } else {
      text_.append(std::max<std::size_t>(inner_axes, 1), '\n').append(axis + 1, ' ');
    }
  }

  Shape whole_;
  Shape shown_;
  std::vector<std::string> words_;
  std::size_t width_ = 0;
  std::size_t next_ = 0;
  std::string text_;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Array& x) {
  return out << (x.size() == 0 ? "[]" : Printer{x, out}.text());
}

}  // namespace usmarray

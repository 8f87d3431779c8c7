#include <iostream>
#include <usmarray/usmarray.hpp>

int main() { std::cout << usmarray::sum(usmarray::arange(12)).item<std::int64_t>() << '\n'; }

// What the manual's C++ snippets take as given.
#pragma once

#include <cuda.h>

#include <iostream>
#include <usmarray/buffer.hpp>
#include <usmarray/fft.hpp>
#include <usmarray/linalg.hpp>
#include <usmarray/random.hpp>
#include <usmarray/special.hpp>
#include <usmarray/sycl.hpp>
#include <usmarray/usmarray.hpp>

namespace ua = usmarray;

extern ua::Array x, a, b;
extern ua::Operation op;
extern ua::View<float, 2> view;
extern sycl::queue queue, my_queue, other_queue;
extern sycl::device gpu;
extern sycl::buffer<float, 2> buffer;
extern CUstream foreign_stream;
extern float* pointer;
extern std::int64_t rows, columns;
inline constexpr auto kernel = [](sycl::id<2>) {};

sycl::event usm_library(float*, sycl::queue&);
void buffer_library(sycl::buffer<float, 2>&, sycl::queue&);

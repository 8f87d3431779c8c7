// The memory that other libraries have been given, so that it is recognised when one of them hands it back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace usmarray::runtime {

class Storage;

void note_export(const std::shared_ptr<Storage>& storage);
void forget_export(const Storage& storage);

/// An exported storage that holds all these bytes, or null.
std::shared_ptr<Storage> find_export(const std::byte* data, std::int64_t bytes);

}  // namespace usmarray::runtime

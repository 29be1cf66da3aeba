#pragma once

/// Marks the library's own symbols. Everything else in it, LLVM included, is hidden.
#define WAVEJIT_API __attribute__((visibility("default")))

#pragma once

/// Declares `name`, to which the linker sends LLVM's calls of the function `symbol`, and
/// `stock_name`, which is LLVM's own. A method takes its object first. The build finds each use of
/// this macro, and fails if nothing calls `name`.
#define WAVEJIT_WRAP(result, name, parameters, symbol)                                             \
  result stock_##name parameters asm("__real_" symbol);                                            \
  result name parameters asm("__wrap_" symbol)

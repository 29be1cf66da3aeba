#pragma once

#include <functional>

namespace wavejit::python {

/// As `without_gil`, for a launch. If a signal's handler raises, as that of Ctrl-C does, a kernel
/// that runs on the host is stopped. The handler's exception is then raised here, and its cause
/// says where the kernel was.
void launch_interruptibly(const std::function<void()>& launch);

}  // namespace wavejit::python

// The gcn device, which executes a kernel's machine code on the host.
#include "runtime/backend.h"

#include <wavejit/error.h>

std::unique_ptr<wavejit::backend::Device> wavejit::backend::open_gcn_device(const DeviceOptions&,
                                                                            const Log&) {
  throw DeviceError("this build has no gcn device");
}

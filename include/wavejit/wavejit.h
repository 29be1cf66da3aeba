#pragma once

#include <wavejit/code_object.h>
#include <wavejit/compiler.h>
#include <wavejit/error.h>
#include <wavejit/kernel_info.h>
#include <wavejit/log.h>
#include <wavejit/options.h>

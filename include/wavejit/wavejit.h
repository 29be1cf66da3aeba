#pragma once

#include <wavejit/argument.h>
#include <wavejit/bundle.h>
#include <wavejit/cache.h>
#include <wavejit/code_object.h>
#include <wavejit/compiler.h>
#include <wavejit/device.h>
#include <wavejit/error.h>
#include <wavejit/jit.h>
#include <wavejit/kernel_info.h>
#include <wavejit/log.h>
#include <wavejit/module.h>
#include <wavejit/options.h>
#include <wavejit/profile.h>
#include <wavejit/target.h>
#include <wavejit/tuning.h>

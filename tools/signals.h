#pragma once

namespace wavejit::cli {

/// Makes every signal that can be caught end the command with a message and status 1.
void catch_signals();

/// What a crash from now on is blamed on. The text must last for ever.
void set_crash_advice(const char* advice);

}  // namespace wavejit::cli

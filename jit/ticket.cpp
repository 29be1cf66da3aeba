#include "jit/ticket.h"

#include <wavejit/compiler.h>
#include <wavejit/error.h>

#include <utility>

namespace wavejit {
namespace detail {
namespace {

void call_quietly(const std::function<void()>& callback) {
  try {
    callback();
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is no caller to give it to
  }
}

}  // namespace

bool Ticket::settle(Result result) {
  if (settled_) return false;
  check_process();
  std::unique_lock lock(mutex_);
  if (settled_) return false;
  result_ = std::move(result);
  settled_ = true;
  const auto callbacks = std::exchange(callbacks_, {});
  lock.unlock();
  changed_.notify_all();
  for (const auto& callback : callbacks) call_quietly(callback);
  return true;
}

void Ticket::check_process() const {
  if (getpid() != process_)
    throw CancelledError("the compile was started before a fork, and runs in the parent process");
}

bool Ticket::wait_for(std::chrono::nanoseconds timeout) {
  if (settled_) return true;
  check_process();
  constexpr std::chrono::nanoseconds longest = std::chrono::years(100);  // more would overflow
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, std::min(timeout, longest), [&] { return settled(); });
}

CodeObject Ticket::get() {
  wait_for(std::chrono::nanoseconds::max());
  if (const auto* error = std::get_if<std::exception_ptr>(&result_)) std::rethrow_exception(*error);
  return std::get<CodeObject>(result_);
}

void Ticket::on_settled(std::function<void()> callback) {
  if (!settled_) {
    check_process();
    const std::scoped_lock lock(mutex_);
    if (!settled_) {
      callbacks_.push_back(std::move(callback));
      return;
    }
  }
  call_quietly(callback);
}

}  // namespace detail

CompileFuture::CompileFuture(std::shared_ptr<detail::Ticket> ticket) : ticket_(std::move(ticket)) {}

CodeObject CompileFuture::get() const { return ticket_->get(); }

bool CompileFuture::ready() const { return ticket_->settled(); }

bool CompileFuture::wait_for(std::chrono::nanoseconds timeout) const {
  return ticket_->wait_for(timeout);
}

bool CompileFuture::cancel() {
  return ticket_->settle(std::make_exception_ptr(CancelledError("the compile was cancelled")));
}

void CompileFuture::on_ready(std::function<void()> callback) const {
  ticket_->on_settled(std::move(callback));
}

}  // namespace wavejit

#include "core/parallel.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>

#include "core/rcpp_parallel.h"

namespace heritwin {
namespace {

// Each thread takes the next unclaimed task, which balances tasks of unequal length.
class TaskQueue : public RcppParallel::Worker {
 public:
  TaskQueue(const std::size_t count, const Task& task, Progress& progress)
      : count_(count), task_(task), progress_(progress) {}

  void operator()(std::size_t /*begin*/, std::size_t /*end*/) override {
    try {
      for (std::size_t i = next_++; i < count_ && !progress_.cancelled(); i = next_++) {
        task_(i, progress_);
      }
    } catch (...) {
      fail(std::current_exception());
    }
  }

  void fail(const std::exception_ptr& error) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!first_error_) first_error_ = error;
    progress_.cancel();
  }

  void rethrow_failure() const {
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  const std::size_t count_;
  const Task& task_;
  Progress& progress_;
  std::atomic<std::size_t> next_{0};
  std::mutex mutex_;
  std::exception_ptr first_error_;
};

void drain(TaskQueue& queue, const std::size_t threads) {
  if (threads <= 1) {
    queue(0, 1);
  } else {
    RcppParallel::parallelFor(0, threads, queue, 1, static_cast<int>(threads));
  }
}

}  // namespace

void run_tasks(const std::size_t count, const Workers& workers, const Task& task) {
  Progress progress;
  TaskQueue queue(count, task, progress);
  const std::size_t threads = std::min(count, static_cast<std::size_t>(workers.threads));
  // parallelFor() occupies the thread that calls it, and R's must stay free to hear an interrupt.
  std::future<void> job = std::async(std::launch::async, [&] { drain(queue, threads); });
  try {
    while (job.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (workers.watch) workers.watch(progress.done());
    }
  } catch (...) {
    queue.fail(std::current_exception());
  }
  job.get();
  queue.rethrow_failure();
}

void run_subtasks(const std::size_t count, const int threads, Progress& progress,
                  const Task& task) {
  TaskQueue queue(count, task, progress);
  drain(queue, std::min(count, static_cast<std::size_t>(threads)));
  queue.rethrow_failure();
  // A cancelled queue leaves subtasks undone.
  progress.advance(0);
}

}  // namespace heritwin

#ifndef HERITWIN_CORE_PARALLEL_H
#define HERITWIN_CORE_PARALLEL_H

#include <atomic>
#include <cstddef>
#include <functional>

namespace heritwin {

// Shared by running tasks and the thread that watches them.
class Progress {
 public:
  struct Cancelled {};

  // One that has a `whole` is cancelled with it, but keeps its steps to itself.
  explicit Progress(const Progress* const whole = nullptr) : job_(whole ? whole->job_ : this) {}

  // Counts finished work. Throws once the job is cancelled, so a task that calls it several times
  // a second, if only with 0, can be interrupted.
  void advance(const std::size_t steps = 1) {
    if (cancelled()) throw Cancelled{};
    if (steps > 0) done_.fetch_add(steps, std::memory_order_relaxed);
  }
  std::size_t done() const { return done_.load(std::memory_order_relaxed); }
  void cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  bool cancelled() const { return job_->cancelled_.load(std::memory_order_relaxed); }

 private:
  // On separate cache lines, so that one thread's counting does not slow the others' checks.
  alignas(64) std::atomic<std::size_t> done_{0};
  alignas(64) std::atomic<bool> cancelled_{false};
  const Progress* const job_;
};

// How a job runs. `watch` is called on the caller's thread about ten times a second with the steps
// done so far. It may throw to stop the job.
struct Workers {
  int threads = 1;
  std::function<void(std::size_t)> watch;
};

using Task = std::function<void(std::size_t index, Progress& progress)>;

// Runs tasks 0 to count - 1 in no fixed order, off the caller's thread. The first exception stops
// the other tasks and is rethrown here. One thread never touches the pool, so is safe after a fork.
void run_tasks(std::size_t count, const Workers& workers, const Task& task);

// The same from within a task, whose `progress` the subtasks share.
void run_subtasks(std::size_t count, int threads, Progress& progress, const Task& task);

}  // namespace heritwin

#endif

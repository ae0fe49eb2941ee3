#include "server/service/work_pool.h"

#include <unistd.h>

#include <tuple>

namespace inkling {
namespace {

// Such a thread gets about a tenth of a core that another thread wants, so it never starves.
constexpr int kNiceness = 10;

}  // namespace

WorkPool::WorkPool(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

WorkPool::~WorkPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_arrived_.notify_all();
}

void WorkPool::Submit(size_t steps, std::function<void(size_t)> step) {
  auto task = std::make_shared<Task>(Task{steps, std::move(step)});
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  work_arrived_.notify_one();
}

void WorkPool::Work() {
  std::ignore = nice(kNiceness);  // On Linux this is the calling thread's alone.
  while (true) {
    std::unique_lock lock(mutex_);
    work_arrived_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const std::shared_ptr<Task> task = std::move(tasks_.front());
    tasks_.pop_front();
    const size_t step = task->started++;
    if (task->started < task->steps) {
      tasks_.push_back(task);
      work_arrived_.notify_one();
    }
    lock.unlock();
    task->step(step);
  }
}

}  // namespace inkling

#pragma once

// Swapping a model under running scorers. The thread that swaps does all the allocating and
// freeing; a scorer only exchanges one integer.

#include <array>
#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "baleen/models/file/model_file.hpp"
#include "baleen/serving/engine.hpp"

namespace baleen {
namespace serving {

/// A triple buffer: the scorer owns one place, whoever swaps another, and the third passes between
/// them.
class Mailbox {
 public:
  using Bind = std::function<Binding(const FittedModel&)>;

  Mailbox(const std::shared_ptr<const Plan>& plan, Bind bind) : bind_(std::move(bind)) {
    engines_[own_] = engine_for(plan);
  }

  std::unique_ptr<Engine> engine_for(const std::shared_ptr<const Plan>& plan) const {
    return std::make_unique<Engine>(plan, bind_(*plan->model));
  }

  void post(std::unique_ptr<Engine> engine) {
    engines_[spare_] = std::move(engine);
    spare_ = passing_.exchange(spare_ + kNew) % kNew;
    engines_[spare_] = nullptr;
  }

  Engine& latest() {
    if (passing_.load() >= kNew) own_ = passing_.exchange(own_) % kNew;
    return *engines_[own_];
  }

 private:
  static constexpr int kNew = 4;

  Bind bind_;
  std::array<std::unique_ptr<Engine>, 3> engines_;
  int own_ = 0;
  std::atomic<int> passing_ = 1;
  int spare_ = 2;
};

}  // namespace serving

/// The model that some scorers use. Any thread may call it, and scorers may outlive it.
class LiveModel {
 public:
  explicit LiveModel(FittedModel model) : plan_(plan_of(std::move(model))) {}
  explicit LiveModel(const std::filesystem::path& path)
      : LiveModel(Archive::load(path, read_model)) {}

  std::shared_ptr<const FittedModel> model() const {
    const std::scoped_lock lock(mutex_);
    return plan_->model;
  }

  /// Every call of a scorer that starts after this one returns uses the new model. If it does not
  /// suit some scorer's binding, this throws and nothing changes.
  void swap_in(FittedModel model) {
    std::shared_ptr<const serving::Plan> plan = plan_of(std::move(model));
    const std::scoped_lock lock(mutex_);
    std::vector<std::pair<std::shared_ptr<serving::Mailbox>, std::unique_ptr<serving::Engine>>>
        ready;
    for (const auto& each : mailboxes_) {
      if (const auto mailbox = each.lock()) ready.emplace_back(mailbox, mailbox->engine_for(plan));
    }
    for (auto& [mailbox, engine] : ready) mailbox->post(std::move(engine));
    plan_ = std::move(plan);
  }

  void swap_in(const std::filesystem::path& path) { swap_in(Archive::load(path, read_model)); }

  /// For the scorers' constructors.
  std::shared_ptr<serving::Mailbox> subscribe(serving::Mailbox::Bind bind) {
    const std::scoped_lock lock(mutex_);
    auto mailbox = std::make_shared<serving::Mailbox>(plan_, std::move(bind));
    std::erase_if(mailboxes_, [](const auto& each) { return each.expired(); });
    mailboxes_.push_back(mailbox);
    return mailbox;
  }

 private:
  static std::shared_ptr<const serving::Plan> plan_of(FittedModel model) {
    return std::make_shared<const serving::Plan>(
        std::make_shared<const FittedModel>(std::move(model)));
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const serving::Plan> plan_;
  std::vector<std::weak_ptr<serving::Mailbox>> mailboxes_;
};

}  // namespace baleen

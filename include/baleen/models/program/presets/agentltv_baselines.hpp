#pragma once

// The networks with which the AgentLTV paper compares itself.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kAgentltvBaselines{
    Preset{"gatenet",
           "GateNet (Huang et al. 2020): gates on the embeddings and on each hidden layer", R"json({
  "base": "wide-deep",
  "network": {
    "encoder": null,
    "inputs": "concat(feature_gate(embed(embedding_width)), numbers)",
    "embedding": "gated_tower(inputs, hidden, dropout_rate)"
  }
})json",
           Origin::kSpecified},
    Preset{
        "tsur",
        "TSUR (Xing et al. 2021): wavelet bands, GRUs and graph attention; it keeps training rows",
        R"json({
  "network": {
    "width": "data_width", "hidden": "[2 * width]", "dropout_rate": 0.1,
    "slow": "haar_trend(days)",
    "fast_band": "last_step(gru(haar_detail(days), width))",
    "middle_band": "last_step(gru(haar_detail(slow), width))",
    "slow_band": "last_step(gru(haar_trend(slow), width))",
    "temporal": "attention_pool(as_sequence(stack(fast_band, middle_band, slow_band)))",
    "structural": "graph_attention(width)",

    "clusters": 4, "alignment_weight": 0.1,
    "by_time": "mlp(temporal, clusters)", "by_graph": "mlp(structural, clusters)",
    "alignment": "kl(by_time, softmax(by_graph)) + kl(by_graph, softmax(by_time))",

    "embedding": "tower(concat(temporal, structural, embed(4)), hidden, dropout_rate)",
    "ltv": "label_mean + label_deviation * head(embedding, [])",
    "loss": "square((ltv - y) / label_deviation) + alignment_weight * alignment"
  },
  "training": {"rate": 0.002}
})json",
        Origin::kAfter},
    Preset{"optdist",
           "OptDist (Weng et al. 2024): a selector picks one of four ZILN networks for each user",
           R"json({
  "base": "ziln",
  "network": {
    "paper_sizes": 0, "embedding_width": "choose(paper_sizes, 5, 8)",
    "candidates": 4, "temperature": 1, "head_width": [16],
    "each": "heads(embedding, head_width, candidates)",
    "each_pay": "pay_log_odds + each()",
    "each_mu": "each()",
    "each_sigma": "0.05 + sigma_range * sigmoid(1 + each())",
    "each_mean": "log(payer_mean) + each()",
    "each_loss": "ziln(each_pay, each_mu, each_sigma, y) + mean_weight * each_deviance",
    "each_deviance": "gamma_deviance(each_mean, y)",

    "selector": "each()",
    "ltv_loss": "sum(gumbel_softmax(selector, temperature) * each_loss)",
    "best": "one_hot_max(-each_loss)",
    "hard_loss": "-sum(best * square(1 - softmax(selector)) * log_softmax(selector))",
    "soft_loss": "kl(selector, softmax(-stop_gradient(each_loss)))",
    "loss": "ltv_loss + hard_loss + soft_loss",

    "chosen": "one_hot_max(selector)", "mu": null,
    "pay": "sum(chosen * each_pay)",
    "sigma": "sum(chosen * each_sigma)",
    "log_mean": "sum(chosen * each_mean)"
  }
})json",
           Origin::kAfter},
    Preset{"use-ltv",
           "USE-LTV (Yang et al. 2025): a Transformer on the days, its uncertainty, multi-gate "
           "experts",
           R"json({
  "base": "tcn",
  "network": {
    "dilations": null, "blocks": 1, "attention_heads": 2, "expert_count": 4,
    "steps": "transformer(positions(project(days, width)), blocks, attention_heads, dropout_rate)",
    "pooled": "mean_pool(steps)",
    "history": "with_noise(mlp(pooled, width), heads(pooled, [], width) - 3)",

    "outputs": "relu(each_expert(embedding, expert_count, [width]))",
    "task": "head(blend(softmax(mlp(embedding, expert_count)), outputs), head_width)",
    "pay": "pay_log_odds + task()",
    "mu": "task()",
    "sigma": "0.05 + sigma_range * sigmoid(1 + task())",
    "log_mean": "log(payer_mean) + task()"
  }
})json",
           Origin::kAfter},
    Preset{
        "hiltv",
        "HiLTV (Xu et al. 2025): ordinal tiers of spend steer a zero-inflated mixture of logistics",
        R"json({
  "base": "ziln",
  "network": {
    "mu": null, "sigma": null, "sigma_range": null,
    "tier": "(y > 1) + (y > max(1, whale_threshold))",
    "tiers": "heads(embedding, head_width, 2) - 1",
    "tier_loss": "(y > 0) * ordinal(tiers, tier)",

    "components": 4,
    "each": "heads(concat(embedding, sigmoid(tiers)), head_width, components)",
    "shares": "each()",
    "locations": "payer_log_quantiles(components) + each()",
    "scales": "0.01 + 0.89 * sigmoid(each() - 1)",
    "log_mean": "log(mixture_mean(shares, locations, scales))",
    "mixture": "mixture_loss(pay, shares, locations, scales, y)",
    "ltv_loss": "mixture + mean_weight * gamma_deviance(log_mean, y)",
    "loss": "ltv_loss + tier_loss"
  }
})json",
        Origin::kAfter},
};

}  // namespace baleen::program

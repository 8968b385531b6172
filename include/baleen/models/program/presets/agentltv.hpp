#pragma once

// What AgentLTV's search found, and the networks of its domain knowledge.

#include <array>

#include "baleen/models/program/presets/preset.hpp"

namespace baleen::program {

inline constexpr std::array kAgentltvPresets{
    Preset{"kinematic",
           "AgentLTV's Algorithm 3: convolution and attention on the days, three heads, a tuned "
           "policy",
           R"json({
  "features": {"only_as_sequence": "days", "target_encoding": "optional"},
  "network": {
    "paper_sizes": 0, "dropout_rate": 0.1,
    "width": "choose(paper_sizes, 192, data_width)",
    "dilations": "choose(paper_sizes, [1, 2, 4, 8], [1, 4])",
    "blocks": "choose(paper_sizes, 2, 1)",
    "attention_heads": "choose(paper_sizes, 4, 2)",
    "hidden": "choose(paper_sizes, [192, 192], [2 * width, 2 * width])",

    "steps": "project(kinematics(days), width)",
    "local": "mean_pool(tcn(steps, dilations, dropout_rate))",
    "overall": "mean_pool(transformer(positions(steps), blocks, attention_heads, dropout_rate))",
    "fixed": "concat(layer_norm(concat(numbers, step_summaries(days))), embed_by_size())",
    "branches": "concat(local, overall, gelu_tower(fixed, hidden, dropout_rate))",
    "embedding": "gelu_tower(branches, hidden, dropout_rate)",

    "scale": "label_deviation",
    "ltv": "label_mean + scale * head(embedding, [])",
    "low_quantile": "label_size * head(embedding, [])",
    "negative": "head(embedding, [])",
    "negative_probability": "sigmoid(negative + negative_log_odds)",

    "amount_weight": 20, "side_weight": 0.35, "pearson_weight": 20,
    "quantile_loss": "pinball(low_quantile, y, 0.2) / scale",
    "sign_loss": "weighted_cross_entropy(negative, y < 0, exp(-negative_log_odds))",
    "amount_loss": "awmse(ltv, y) / square(scale)",
    "row_loss": "amount_weight * amount_loss + side_weight * (quantile_loss + sign_loss)",
    "loss": "row_loss + pearson_weight * pearson_loss(ltv, y)"
  },
  "training": {"epochs": 45, "batch_size": 512, "rate": 0.002, "clip_norm": 2.0},
  "calibration": {"policy": true, "line": true, "most_false_positives": 0.4}
})json",
           Origin::kSpecified},
    Preset{"gru-peers",
           "AgentLTV's public-data winner: three GRU ZILN peers that learn from each other",
           R"json({
  "features": {"only_as_sequence": "days"},
  "network": {
    "paper_sizes": 0, "dropout_rate": 0.1,
    "width": "choose(paper_sizes, 128, data_width / 2)",
    "history": "attention_pool(bi_gru(bi_gru(days, width), width))",
    "joined": "mlp(concat(history(), numbers, embed(8)), 2 * width)",
    "peer": "heads(residual(joined(), 3, dropout_rate), [], 4)",
    "peers": "stack(peer(), peer(), peer())",
    "mixed": "blend(softmax(learned(3)), peers)",
    "embedding": "concat(peers)",

    "focus": 1.5, "pay_start": "pay_log_odds / (1 + focus)",
    "all": "stack(step(peers, 0), step(peers, 1), step(peers, 2), mixed)",
    "pay_losses": "focal(pay_start + column(all, 0), y > 0, focus)",
    "sigmas": "clamp(softplus(log_deviation + column(all, 2)), 0.05, 3)",
    "mean_losses": "gamma_deviance(log(payer_mean) + column(all, 3), y)",
    "losses": "concat(pay_losses + log_normal(column(all, 1), sigmas, y) + 0.5 * mean_losses)",
    "mixed_loss": "column(losses, 3)",
    "distance": "mean(square(peers - stack(mixed)))",
    "loss": "(sum(losses) - mixed_loss) / 3 + 0.5 * mixed_loss + 2 * distance",

    "pay_probability": "sigmoid(focal_log_odds(pay_start + column(mixed, 0), focus))",
    "sigma": "min(column(concat(sigmas), 3), 1.5)",
    "ltv": "pay_probability * payer_mean * exp(column(mixed, 3))"
  },
  "training": {"rate": 0.003, "patience": 3, "clip_norm": 2.0}
})json",
           Origin::kSpecified},
    Preset{"tcn", "A causal temporal convolutional network on the days, with the ZILN heads",
           R"json({
  "base": "ziln",
  "features": {"only_as_sequence": "days"},
  "network": {
    "width": "data_width", "hidden": "[2 * width]", "dilations": [1, 2, 4],
    "steps": "causal_tcn(project(days, width), dilations, dropout_rate)",
    "history": "concat(mean_pool(steps), last_step(steps))",
    "embedding": "concat(history, encoder(embedding_width, hidden, dropout_rate))"
  },
  "training": {"rate": 0.003, "patience": 3, "clip_norm": 2.0}
})json",
           Origin::kAfter},
    Preset{"bilstm", "A bidirectional LSTM on the days, with attention pooling and the ZILN heads",
           R"json({
  "base": "tcn",
  "network": {
    "paper_sizes": 0, "dilations": null,
    "width": "choose(paper_sizes, 128, data_width)",
    "steps": "bi_lstm(days, width)",
    "history": "attention_pool(steps)"
  }
})json",
           Origin::kAfter},
    Preset{"ft-transformer",
           "FT-Transformer (Gorishniy et al. 2021): self-attention on a token for each feature",
           R"json({
  "base": "ziln",
  "features": {"rows_per_number": 1000000},
  "network": {
    "encoder": null, "embedding_width": null, "hidden": null, "paper_sizes": 0,
    "width": "choose(paper_sizes, 192, data_width / 2)",
    "blocks": "choose(paper_sizes, 3, 1)",
    "attention_heads": "choose(paper_sizes, 8, 2)",
    "tokens": "transformer(feature_tokens(width), blocks, attention_heads, dropout_rate)",
    "embedding": "mean_pool(tokens)", "head_width": [16]
  },
  "training": {"rate": 0.003, "patience": 3, "clip_norm": 2.0}
})json",
           Origin::kAfter},
    Preset{"mlp-mixer", "MLP-Mixer (Tolstikhin et al. 2021) on a token for each feature", R"json({
  "base": "ft-transformer",
  "network": {
    "attention_heads": null,
    "width": "choose(paper_sizes, 64, data_width / 2)",
    "blocks": "choose(paper_sizes, 4, 1)",
    "tokens": "mixer(feature_tokens(width), blocks, dropout_rate)"
  }
})json",
           Origin::kAfter},
    Preset{"moe", "A mixture of experts with a load-balancing loss, and the ZILN heads", R"json({
  "base": "ziln",
  "network": {
    "encoder": null, "expert_count": 4, "hidden": "[2 * data_width, data_width]",
    "inputs": "dropout(concat(embed(embedding_width), numbers), dropout_rate)",
    "shares": "softmax(heads(inputs, [], expert_count))",
    "embedding": "blend(shares, relu(each_expert(inputs, expert_count, hidden)))",
    "balance_weight": 0.01,
    "loss": "ltv_loss + balance_weight * load_imbalance(shares)"
  }
})json",
           Origin::kAfter},
    Preset{"sign-multitask",
           "A network of the amount and its sign, with AgentLTV's sign-aware loss; it can score "
           "below 0",
           R"json({
  "network": {
    "embedding_width": 8, "hidden": "[4 * data_width, 2 * data_width]", "dropout_rate": 0.1,
    "embedding": "deep(embedding_width, hidden, dropout_rate)",
    "ltv": "label_mean + label_deviation * head(embedding, [])",
    "negative": "negative_log_odds + head(embedding, [])",
    "negative_probability": "sigmoid(negative)",
    "pay": "pay_log_odds + head(embedding, [])",

    "sign_weight": 0.35, "agreement_weight": 0.35,
    "sign_loss": "binary_cross_entropy(negative, y < 0) + binary_cross_entropy(pay, y > 0)",
    "disagreement": "relu(ltv * ((y < 0) - (y > 0))) / label_deviation",
    "amount_loss": "awmse(ltv, y) / square(label_deviation)",
    "loss": "amount_loss + sign_weight * sign_loss + agreement_weight * disagreement"
  }
})json",
           Origin::kAfter},
};

}  // namespace baleen::program

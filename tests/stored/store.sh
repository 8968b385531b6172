#!/usr/bin/env bash
# Stores a small model of each family, its scores of a synthetic log, and a journal, in the new
# folder $1. Run it once for each format version; the files of a released one never change.
set -euo pipefail
baleen=$(realpath "$(dirname "$0")/../../build/baleen")
mkdir "$1"
cd "$1"

"$baleen" simulate --users 400 --seed 1 --refund-share 0.3 --out past.csv
"$baleen" simulate --users 8 --seed 2 --out log.csv
log=(past.csv --user user --time time --amount amount --attributes "country,platform" --observe 7d --sequence 2 --quiet)

# Each word after the model is a setting.
store() {
  local model=$1 name=${1%.json} more=(--horizon 60d)
  shift
  case $name in
    multi-horizon) more=(--horizon "7d,60d") ;;
    poisson-tree) more+=(--label purchases) ;;
    svm | sequences | pipeline) more+=(--where "country=US,JP,DE") ;; # These keep their training rows.
  esac
  "$baleen" train "${log[@]}" "${more[@]}" --model "$model" --set folds=2 "${@/#/--set=}" --out "$name.baleen"
  "$baleen" predict "$name.baleen" log.csv --quiet --out "$name.csv"
}

cat >pipeline.json <<'END'
{"base": "ridge",
 "features": {"week_summaries": true, "target_encoding": "required", "nearest_users": 5,
              "formulas": {"share": "'spend_last_3d' / 'spend'"}},
 "parts": {"trees": {"base": "boost", "boost": {"trees": 3, "depth": 2}},
           "net": {"base": "ziln", "network": {"hidden": [2], "embedding_width": 2}, "gives_embedding": true}}}
END
cat >sequences.json <<'END'
{"network": {"state": "concat(mean_pool(project(days, 2)), mean_pool(project(purchases, 2)), graph_attention(2))",
             "ltv": "head(state, [])", "low_quantile": "ltv - 1", "negative_probability": "sigmoid(head(state, []))",
             "loss": "square(ltv - y) + square(negative_probability - (y < 0))"},
 "calibration": {"policy": true, "line": true}}
END
store expltv 'hidden=[4]' 'head_width=[]' embedding_width=2
store auto 'hidden=[4]' 'head_width=[]' embedding_width=2 {tweedie,ziln}_trees.{trees=3,depth=2}
store multi-horizon embedding_width=2 'hidden=[4]'
store sequences.json
store boost trees=5 depth=3
store boost-ziln trees=3 depth=2
store tree
store forest-smote trees=3
store poisson-tree
store svm cost=1 gamma=0.1
store logistic
store bg-nbd
store pareto-nbd
store early-spend
store pipeline.json
"$baleen" search "${log[@]}" --horizon 60d --roots ridge,boost --trials 6 --total-tolerance 10 --journal search.jsonl --out /dev/null
rm past.csv ./*.json

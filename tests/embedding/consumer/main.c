#include <baleen/baleen.h>
#include <stdio.h>

int main() {
  const char* numbers[] = {"sessions",  "minutes", "last_seen_day", "shop_visits",
                           "purchases", "spend",   nullptr};
  const char* texts[] = {"country", "platform", "campaign", nullptr};
  const char* outputs[] = {"ltv", nullptr};
  double ltv = 0;
  baleen_model* model = baleen_open("model");
  baleen_scorer* scorer = baleen_scorer_new(model, numbers, texts, outputs);
  if (baleen_score(scorer, 1, (double[]){25, 300, 6, 4, 3, 60},
                   (const char*[]){"JP", "ios", nullptr}, &ltv) != 0)
    puts(baleen_error());
  baleen_scorer_free(scorer);
  baleen_close(model);
  return ltv > 0 ? 0 : 1;
}

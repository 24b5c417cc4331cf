yoke_layer(yoke_scheduler
  adaptive.cpp
  balance.cpp
  clock_model.cpp
  decision.cpp
  first_guess.cpp
  history.cpp
  home.cpp
  pace.cpp
  packages.cpp
  preparation_budget.cpp
  rank_split.cpp
  split.cpp
  workload.cpp
)
target_link_libraries(yoke_scheduler PUBLIC yoke_support)

target_sources(wavejit_internal PRIVATE
  copy_budget.cpp make_plan.cpp partition.cpp split.cpp use_graph.cpp)

yoke_layer(yoke_scheduler clock_model.cpp split.cpp)

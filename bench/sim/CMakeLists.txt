find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
backstep_bench(state state_bench.cpp LINK backstep::sim)
target_include_directories(state_bench SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
backstep_bench(containers containers_bench.cpp LINK backstep::sim)

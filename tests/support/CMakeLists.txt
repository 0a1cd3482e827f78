backstep_library(test_support process.cpp)
backstep_library(heap_count heap.cpp)

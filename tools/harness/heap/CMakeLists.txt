backstep_library(heap_count heap.cpp)

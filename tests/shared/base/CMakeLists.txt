backstep_test(base byte_io_test.cpp growing_struct_test.cpp token_bucket_test.cpp
  LINK backstep::base backstep::math)

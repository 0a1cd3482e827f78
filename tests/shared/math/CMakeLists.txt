find_library(BACKSTEP_MPFR mpfr REQUIRED)

backstep_test(math accuracy_test.cpp behaviour_test.cpp geometry_test.cpp same_bits_test.cpp
              LINK backstep::math ${BACKSTEP_MPFR})

# The same bits must come from a checked build that has no 128-bit integer and careless floats.
backstep_test(math_checked checked_test.cpp same_bits_test.cpp LINK backstep::math)
target_compile_definitions(math_checked_tests PRIVATE BACKSTEP_CHECKED_MATH BACKSTEP_PORTABLE_MATH)
target_compile_options(math_checked_tests PRIVATE -ffast-math)

backstep_program(make_math_tables ${PROJECT_SOURCE_DIR}/shared/math/make_tables.cpp
                 LINK backstep::math)
add_test(NAME math.TablesAreWhatTheirGeneratorPrints
         COMMAND sh -c "\"$0\" | cmp - \"$1\"" $<TARGET_FILE:make_math_tables>
                 ${PROJECT_SOURCE_DIR}/shared/math/include/backstep/math/tables.hpp)

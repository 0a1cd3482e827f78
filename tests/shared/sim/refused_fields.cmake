# Fails unless compiling SOURCE prints the text of each of its "// error:" comments, in order.
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only ${INCLUDES} ${SOURCE}
                ERROR_VARIABLE output)
set(rest "${output}")
file(STRINGS ${SOURCE} expectations REGEX "^// error: ")
list(TRANSFORM expectations REPLACE "^// error: " "")
foreach(expected ${expectations})
  string(FIND "${rest}" "${expected}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The compiler did not say \"${expected}\" in its turn:\n${output}")
  endif()
  string(SUBSTRING "${rest}" ${position} -1 rest)
endforeach()

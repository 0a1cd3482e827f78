# Fails unless, with INCLUDES, each of RIGHT_HEADERS can be included, and no private header in
# WRONG_FOLDERS is found. SOURCE is a file to write the attempts to.
cmake_minimum_required(VERSION 3.25)

list(REMOVE_ITEM INCLUDES "")
# Naming the compiler's own folder again would change the order in which it is searched.
list(REMOVE_ITEM INCLUDES /usr/include)
list(TRANSFORM INCLUDES PREPEND -I)
set(ENV{LC_ALL} C)

# Sets `failed` and `errors`.
function(preprocess header)
  file(WRITE ${SOURCE} "#include \"${header}\"\n")
  execute_process(COMMAND ${COMPILER} -std=c++20 -E ${INCLUDES} ${SOURCE}
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
  return(PROPAGATE failed errors)
endfunction()

foreach(header ${RIGHT_HEADERS})
  preprocess(${header})
  if(failed)
    message(SEND_ERROR "${header} should be visible:\n${errors}")
  endif()
endforeach()

foreach(folder ${WRONG_FOLDERS})
  file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/${folder}/*.hpp)
  list(FILTER paths EXCLUDE REGEX /include/)
  if(NOT paths)
    message(SEND_ERROR "${folder} has no private header: has it moved?")
  endif()
  # A header is included without "shared/". Its whole path would work if the root were searched.
  list(TRANSFORM paths REPLACE "^shared/(.*)" "\\1" OUTPUT_VARIABLE headers)
  list(APPEND headers ${paths})
  list(REMOVE_DUPLICATES headers)
  foreach(header ${headers})
    preprocess(${header})
    if(NOT errors MATCHES "error: ('${header}' file not found|${header}: No such file)")
      message(SEND_ERROR "${header} should not be found.\n${errors}")
    endif()
  endforeach()
endforeach()

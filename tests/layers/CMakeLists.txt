# layer_test(NAME TARGET SEES HEADERS... NOT FOLDERS...) checks, with the target's own include paths,
# that each of the headers can be included, and that no private header in any of the folders can.
function(layer_test name target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SEES;NOT")
  add_test(NAME layers.${name}
    COMMAND ${CMAKE_COMMAND}
      -DCOMPILER=${CMAKE_CXX_COMPILER}
      -DROOT=${PROJECT_SOURCE_DIR}
      -DSOURCE=${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp
      "-DINCLUDES=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
      "-DRIGHT_HEADERS=${arg_SEES}"
      "-DWRONG_FOLDERS=${arg_NOT}"
      -P ${CMAKE_CURRENT_SOURCE_DIR}/includes.cmake)
endfunction()

layer_test(TheClientsCoreSeesNoSocketRoomReplayOrDriver backstep_client_core
  SEES client-sdk/core/client_core.hpp protocol/messages.hpp
  NOT client-sdk/drivers client-sdk/recording shared/replay shared/room shared/transport/udp)
layer_test(ARoomSeesNoSocketReplayServerOrClient backstep_room
  SEES room/host/host.hpp protocol/messages.hpp
  NOT client-sdk server shared/replay shared/transport/udp)
layer_test(AReplaySeesNoProtocol backstep_replay
  SEES replay/replay_file.hpp base/byte_io.hpp
  NOT shared/protocol shared/room shared/transport)
layer_test(TheTransportSeesNoGame backstep_transport
  SEES transport/address.hpp base/byte_io.hpp
  NOT shared/protocol shared/sim shared/transport/udp)
layer_test(TheToolsSeeNothingInsideTheServer backstep
  SEES backstep/server/tokens.hpp replay/replay_file.hpp
  NOT server/platform server/runtime server/storage)
layer_test(TheHarnessSeesNoTest backstep_harness SEES tools/harness/process.hpp NOT tests)
if(BACKSTEP_BENCH)
  layer_test(ABenchmarkSeesNoTest sdk_bench SEES tools/harness/heap/heap.hpp NOT tests)
endif()

# symbols_test(NAME LIBRARY) checks that the library calls for no socket, thread, file or clock.
function(symbols_test name library)
  add_test(NAME layers.${name}
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:backstep_${library}>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
endfunction()

symbols_test(TheClientsCoreDoesNoIo client_core)
symbols_test(ARoomDoesNoIo room)
symbols_test(TheProtocolDoesNoIo protocol)
symbols_test(TheTransportDoesNoIo transport)

# The same check must find each of the four where it is.
function(symbols_control kind library)
  symbols_test(A${kind}IsNoticed ${library})
  string(TOLOWER ${kind} word)
  set_tests_properties(layers.A${kind}IsNoticed PROPERTIES PASS_REGULAR_EXPRESSION "${word}: ")
endfunction()

symbols_control(Socket udp)
symbols_control(Thread client_recording)
symbols_control(File replay)
symbols_control(Clock client)

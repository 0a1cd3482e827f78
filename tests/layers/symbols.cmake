# Fails if LIBRARY refers to a function for sockets, threads, files or clocks, and lists each.
cmake_minimum_required(VERSION 3.25)

# For each kind: the C functions by their whole names, and the C++ ones by a part.
set(socket_c socket socketpair bind connect listen accept4? "send(to|m?msg)?" "recv(from|m?msg)?"
  "[gs]etsockopt" getaddrinfo "gethostby.*" p?poll p?select "epoll_.*" ioctl)
set(socket_cpp asio::)
set(thread_c "pthread_.*" "thrd_.*" "sem_.*" clone v?fork sched_yield syscall)
set(thread_cpp std::j?thread std::this_thread std::condition_variable std::__future_base)
set(file_c "f?open(at)?" creat f?close "p?(read|write)v?" "f(read|write|gets|puts|putc|flush)"
  "v?f?printf" puts "[fl]?stat" "f(data)?sync" ftruncate mmap mkdir opendir rename remove unlink dlopen)
set(file_cpp std::filesystem "std::basic_[io]?fstream" std::basic_filebuf "std::c(in|out|err|log)$")
set(clock_c time clock "clock_.*" gettimeofday timespec_get "timer(fd)?_.*" "(u|nano)?sleep")
set(clock_cpp "_clock::now")

execute_process(COMMAND ${NM} --undefined-only --demangle ${LIBRARY}
                OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
# Brackets and semicolons would upset the list.
string(REGEX REPLACE "[][;]" "" table "${table}")
string(REGEX MATCHALL " [Uvw] [^\n]+" symbols "${table}")
list(TRANSFORM symbols REPLACE "^ . (.*)" "\\1")
list(REMOVE_DUPLICATES symbols)
if(NOT symbols)
  message(FATAL_ERROR "${NM} lists no symbol in ${LIBRARY}")
endif()

foreach(kind socket thread file clock)
  # The C library also has variants for large files, and ones that check their bounds.
  list(TRANSFORM ${kind}_c REPLACE "(.+)" "^(__)?\\1(64)?(_chk|_2)?$")
  foreach(pattern ${${kind}_c} ${${kind}_cpp})
    set(found ${symbols})
    list(FILTER found INCLUDE REGEX ${pattern})
    foreach(symbol ${found})
      message(SEND_ERROR "${kind}: ${symbol}")
    endforeach()
  endforeach()
endforeach()

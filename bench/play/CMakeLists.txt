# Virtual time: its figures repeat exactly, so it needs no benchmark library.
backstep_program(play_bench play_bench.cpp LINK backstep::testing backstep::examples)

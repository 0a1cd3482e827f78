# Errors, bytes, bits and rate limits. It needs no library, so that a game's module needs none.
backstep_library(base)

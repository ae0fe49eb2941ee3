inkling_library(core SOURCES answers.cc engine.cc PUBLIC inkling::base)

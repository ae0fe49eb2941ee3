inkling_library(method SOURCES distortion.cc method.cc PUBLIC inkling::data inkling::model)

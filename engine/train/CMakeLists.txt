inkling_library(train
  SOURCES adamw.cc distortion.cc recipe.cc trainer.cc
  PUBLIC inkling::data inkling::model
  PRIVATE inkling::cpu)
target_compile_options(inkling_train PRIVATE -fno-math-errno) # Lets square roots vectorise.

inkling_program(inkling-train FOLDER bin SOURCES main.cc LIBRARIES inkling::train inkling::program)

version: v2
lint:
  use: [STANDARD]
  ignore: [inference] # Its names are another project's.
breaking:
  use: [FILE]

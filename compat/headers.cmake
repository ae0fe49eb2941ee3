# Every header that release 0.1 installed, and where its contents are now. The two of the C++ client
# are still API, and need no entry. forwarding.cmake explains the entries.

# Members. These come first, since a header is copied when an entry first needs it.
old_members(compat/batchers.h concurrency=lanes)
old_members(compat/engine_factory.h concurrency=lanes)
old_members(engine/backends/cpu/kernels.h
  lane_batch=squad multiply_lane_batch=multiply_squad transpose=muster)
old_members(engine/backends/cuda/gpu.h kStreamSets=kLanes StreamSet=Lane)
old_members(engine/backends/cuda/gpu_engine.h StreamSet=Lane)
old_members(engine/backends/opencl/device.h
  kSlots=kLanes kSlotBytes=kLaneBytes slot_bytes=lane_bytes)
old_text(engine/backends/opencl/device.h "using Layers" "using Lane = Slot; using Layers")
old_members(engine/runtime/engine.h concurrency=lanes)
old_members(engine/runtime/route.h fault_latch=fuse Set=Blow is_set=blown observer=metrics)
old_text(engine/runtime/route.h "#pragma once"
  "#pragma once\nnamespace inkling::server { class RouteMetrics; }")
old_text(engine/runtime/route.h "const RouteObserver& metrics()"
  "template <typename Series = server::RouteMetrics> const Series& metrics()")
old_text(engine/runtime/route.h "*parts_.metrics" "static_cast<const Series&>(*parts_.metrics)")
old_members(server/rpc/calls.h state=board)
old_members(train/cuda/lowering.h axes=grain)
old_members(train/cuda/paper_kernel.h messages=letters)
old_members(train/cuda/product.h axes=grain)
old_members(train/cuda/step_kernels.h knot_weights=bells)
old_members(train/method/method.h max_steps=lesson_steps)
old_members(train/method/objective.h LossAndGradientOf=MissOf)
old_members(train/stage_run.h mix=syllabus)
old_members(train/trainer.h stages=courses)
old_members(train/training_plan.h stage=course stages=courses)

forward(clients/cli/commands.h INCLUDES program/command_line.h
  IN cli NAMES AddBench AddDevices AddEval AddExport AddInspect AddModels AddRead Command)
forward(clients/cli/latencies.h INCLUDES engine/base/clock.h IN cli NAMES Latencies)
forward(clients/cli/load.h
  INCLUDES clients/cli/latencies.h clients/cpp/client.h engine/core/engine.h
  IN cli NAMES LoadEngine LoadPlan LoadResult LoadServer kMaxOpenRequests)
forward(clients/cli/recognizer.h
  INCLUDES clients/cli/server_flags.h engine/picture/reader.h engine/runtime/engine_factory.h
  IN cli NAMES InputKind LoadNamedModel LocalModel OpenLocalModel PictureAnswer Recognizer
    RecognizerFlags)
forward(clients/cli/records.h INCLUDES program/command_line.h program/reading_json.h
  IN cli NAMES Column CsvField DeclareFormat RecordWriter kTable)
forward(clients/cli/scanner.h
  INCLUDES clients/cli/recognizer.h engine/data/entries.h program/progress_bar.h
  IN cli NAMES Finding ScanFlags Scanner)
forward(clients/cli/server_flags.h INCLUDES clients/cpp/client.h program/command_line.h
  IN cli NAMES ServerFlags)

forward(clients/cpp/connection.h INCLUDES clients/cpp/replicas.h clients/cpp/split_request.h)
forward(clients/cpp/replicas.h INCLUDES clients/cpp/client.h)
forward(clients/cpp/split_request.h INCLUDES clients/cpp/pipeline.h)

forward(engine/base/arithmetic.h TO base/arithmetic.h)
forward(engine/base/clock.h TO base/clock.h)
forward(engine/base/cpu_limit.h TO base/cpu_limit.h)
forward(engine/base/file.h TO base/file.h INCLUDES engine/base/status.h)
forward(engine/base/host_device.h TO base/host_device.h)
forward(engine/base/plane.h TO image/plane.h IN image NAMES Plane PlaneOf)
forward(engine/base/random.h TO base/random.h)
forward(engine/base/status.h TO base/status.h)
forward(engine/base/text.h TO base/text.h)
forward(engine/base/thread_pool.h TO base/thread_pool.h)
forward(engine/base/tile.h TO base/tile.h)

forward(engine/core/answers.h TO api/answers.h INCLUDES engine/base/status.h engine/core/verdict.h)
forward(engine/core/engine.h TO engine/runtime/engine.h
  INCLUDES engine/base/status.h
  IN engine NAMES Batch Engine EngineTraits RowsOf Slice)
forward(engine/core/engine_settings.h TO api/engine_settings.h)
forward(engine/core/model_info.h TO api/model_info.h INCLUDES engine/core/answers.h)
forward(engine/core/reading.h TO api/reading.h INCLUDES engine/base/status.h engine/core/verdict.h)
forward(engine/core/verdict.h TO api/verdict.h INCLUDES engine/base/tile.h)

forward(engine/cpu/aligned_floats.h TO engine/backends/cpu/aligned_floats.h
  IN engine NAMES AlignedFloats CacheLineAllocator)
forward(engine/cpu/cpu_engine.h TO engine/backends/cpu/cpu_engine.h
  INCLUDES engine/base/thread_pool.h engine/core/engine.h engine/cpu/kernels.h
    engine/model/network.h
  IN engine NAMES MakeCpuEngine)
forward(engine/cpu/int8_engine.h TO engine/backends/cpu/int8_engine.h
  INCLUDES engine/base/thread_pool.h engine/core/engine.h engine/model/network.h
  IN engine NAMES CheckInt8 MakeInt8Engine SuitsInt8)
forward(engine/cpu/int8_kernels.h TO engine/backends/cpu/int8_kernels.h
  IN engine::int8 NAMES Floats IsSupported Lanes Multiply Product Quads Quantize kBlock kQuad
  VALUES Muster=TransposeRows kSquad=kLaneBatch)
forward(engine/cpu/kernels.h TO engine/backends/cpu/kernels.h
  INCLUDES engine/base/arithmetic.h engine/base/status.h engine/model/activation.h
  IN engine NAMES ChooseKernels Descent Kernels PanelWidth Product SupportedKernels kByteBlock
  TYPES SquadProduct=LaneBatchProduct
  VALUES kMaxSquad=kMaxLaneBatch)
forward(engine/cpu/layer_layout.h TO engine/backends/cpu/layer_layout.h
  INCLUDES engine/core/engine.h engine/cpu/kernels.h engine/model/network.h
  IN engine NAMES CpuTraits LayerLayout LayoutsOf LoadInput StoreOutput)
forward(engine/cpu/packed_matrix.h TO engine/backends/cpu/packed_matrix.h
  INCLUDES engine/cpu/aligned_floats.h engine/cpu/kernels.h
  IN engine NAMES EvenOffsets PackedMatrix)
forward(engine/cpu/squad_kernels-inl.h TO engine/backends/cpu/lane_batch_kernels-inl.h)
forward(engine/cpu/squads.h TO compat/squads.h
  INCLUDES engine/cpu/packed_matrix.h engine/model/network.h
  IN engine NAMES PixelPlaces
  TYPES SquadLayout=LaneBatchLayout)

forward(engine/cuda/cublas_engine.h TO engine/backends/cuda/cublas_engine.h
  INCLUDES engine/core/engine.h engine/cuda/gpu.h engine/model/network.h
  IN engine NAMES MakeCublasEngine)
forward(engine/cuda/cublas_library.h TO engine/backends/cuda/cublas_library.h
  INCLUDES engine/base/status.h
  IN engine NAMES Cublas)
forward(engine/cuda/fused_engine.h TO engine/backends/cuda/fused_engine.h
  INCLUDES engine/core/engine.h engine/cuda/gpu.h engine/model/network.h
  IN engine NAMES MakeCudaEngine)
forward(engine/cuda/fused_kernel.h TO engine/backends/cuda/fused_kernel.h
  INCLUDES engine/cuda/fused_layout.h
  IN engine::fused NAMES Kernel)
forward(engine/cuda/fused_layout.h TO engine/backends/cuda/fused_layout.h
  INCLUDES engine/model/activation.h
  IN engine::fused NAMES BiasPair Settings WeightPair Weights kByteUnit kClasses kConv1Maps
    kConv1Side kConv2Maps kConv2Pairs kConv2RowSteps kConv2Side kConv2Steps kHidden kHiddenPairs
    kHiddenProducts kPositions kStep kStripShift kStrips kWarp kWindow)
forward(engine/cuda/fused_weights.h TO engine/backends/cuda/fused_weights.h
  INCLUDES engine/cuda/fused_layout.h engine/model/network.h
  IN engine::fused NAMES HasPaperShape Pack PackedNetwork)
forward(engine/cuda/gpu.h TO engine/backends/cuda/gpu.h
  INCLUDES engine/cuda/resources.h
  IN engine NAMES Gpu Cublas)
forward(engine/cuda/gpu_engine.h TO engine/backends/cuda/gpu_engine.h
  INCLUDES engine/core/engine.h engine/cuda/gpu.h engine/model/network.h
  IN engine NAMES GpuEngine)
forward(engine/cuda/resources.h TO engine/backends/cuda/resources.h
  INCLUDES engine/base/status.h
  IN engine NAMES AllocateDevice AllocatePinned CudaStatus DeviceDeleter DeviceMemory MakeStream
    PinnedDeleter PinnedMemory Stream StreamDeleter Upload As)
forward(engine/cuda/unroll_kernels.h TO engine/backends/cuda/unroll_kernels.h
  INCLUDES engine/model/activation.h engine/model/geometry.h
  IN engine NAMES FinishArguments LaunchFinish LaunchUnroll LaunchWiden UnrollArguments
    WidenArguments)

forward(engine/data/array_header.h TO datasets/array_header.h
  INCLUDES engine/data/byte_stream.h
  IN datasets NAMES ArrayHeader ReadIdxHeader ReadNpyHeader kMaxArrayRank)
forward(engine/data/array_reader.h TO datasets/array_reader.h
  INCLUDES engine/data/byte_stream.h engine/data/entries.h
  IN datasets NAMES IsArray OpenImageArray OpenLabelArray)
forward(engine/data/byte_stream.h TO datasets/byte_stream.h
  INCLUDES engine/base/status.h
  IN datasets NAMES ByteStream)
forward(engine/data/csv_columns.h TO datasets/csv_columns.h
  INCLUDES engine/base/status.h
  IN datasets NAMES ColumnsOf CsvColumns CsvRow IsHeader IsLabelName)
forward(engine/data/csv_lines.h TO datasets/csv_lines.h
  INCLUDES engine/data/byte_stream.h
  IN datasets NAMES CsvLine CsvLines FieldsOf NumberIn kSeparators)
forward(engine/data/csv_reader.h TO datasets/csv_reader.h
  INCLUDES engine/data/byte_stream.h engine/data/entries.h
  IN datasets NAMES OpenCsv)
forward(engine/data/drawing.h TO datasets/drawing.h
  INCLUDES engine/data/labelled_tiles.h
  IN datasets NAMES DrawDigits)
forward(engine/data/entries.h TO datasets/entries.h
  INCLUDES engine/base/status.h engine/base/tile.h
  IN datasets NAMES Entries EntryReader InputsIn IsLabelsName OpenEntries)
forward(engine/data/idx.h TO datasets/idx.h IN datasets NAMES EncodeIdx IdxContent)
forward(engine/data/labelled_set.h TO datasets/labelled_set.h
  INCLUDES engine/data/entries.h engine/data/labelled_tiles.h
  IN datasets NAMES FindImages LoadLabelledTiles OpenLabelledSet Split kMaxLoadedTiles)
forward(engine/data/labelled_tiles.h TO datasets/labelled_tiles.h
  INCLUDES engine/base/tile.h
  IN datasets NAMES LabelledTiles)
forward(engine/data/pen.h TO datasets/pen.h
  INCLUDES engine/base/plane.h
  IN datasets NAMES CentreOfMass Draw Glyph Point Smooth Stroke kInkSide)
forward(engine/data/picture_set.h TO datasets/picture_set.h
  INCLUDES engine/data/entries.h
  IN datasets NAMES HasLabelFolders OpenLabelFolders OpenListedPictures)
forward(engine/data/pixel_scale.h TO datasets/pixel_scale.h
  INCLUDES engine/base/status.h
  IN datasets NAMES PixelScale)
forward(engine/data/styles.h TO datasets/styles.h
  INCLUDES engine/base/random.h engine/data/labelled_tiles.h engine/data/pen.h
  IN datasets NAMES DrawDecoys DrawStyledDigits StyledDecoy StyledDigit StyledSign)

forward(engine/model/activation.h TO engine/graph/activation.h
  INCLUDES engine/base/host_device.h
  IN engine NAMES Activate Activation SlopeAtOutput kScaledTanhGain kScaledTanhSlope)
forward(engine/model/description.h TO engine/format/description.h
  INCLUDES engine/model/model.h
  IN engine NAMES DecodeNetworks DecodeRule DecodeVerdicts EncodeNetworks EncodeRule EncodeVerdicts
    NameOf)
forward(engine/model/geometry.h TO engine/graph/geometry.h IN engine NAMES Geometry Shape)
forward(engine/model/json_reader.h TO engine/format/json_reader.h
  INCLUDES engine/base/status.h engine/base/text.h
  IN engine NAMES EnumName Json JsonReader ParseJsonObject)
forward(engine/model/model.h TO compat/model.h
  INCLUDES engine/core/verdict.h engine/model/network.h
  IN engine NAMES CheckModel Model ModelOf Rule ScorerClass Verdicts kComma kDash kDot kMaxNetworks
    kMiscut kScorerClasses kSign kStray)
forward(engine/model/model_file.h TO engine/format/model_file.h
  INCLUDES engine/model/model.h engine/model/safetensors.h
  IN engine NAMES ChecksumOf ContentsOf DecodeModel LoadModel SaveModel kModelExtension
    kMaxModelBytes)
forward(engine/model/network.h TO engine/graph/network.h
  INCLUDES engine/base/status.h engine/base/tile.h engine/model/activation.h engine/model/geometry.h
    engine/model/tensor.h
  IN engine NAMES CheckNetwork GeometryOf Input IsAutoencoder IsClassifier Layer LayerKind Margins
    Network Output OutputKind TakesTiles WeightShape kMaxLayers kMaxWeights kMaxLayerValues
    kMaxUnrolledTerms kMaxRowWidth)
forward(engine/model/plan.h TO engine/graph/plan.h
  INCLUDES engine/model/network.h
  IN engine NAMES LevelsOf MatrixLayer Plan PlanOf WeightIndex WeightIndexOf)
forward(engine/model/safetensors.h TO engine/format/safetensors.h
  INCLUDES engine/base/status.h engine/model/tensor.h
  IN engine NAMES BytesOf DecodeSafetensors EncodeSafetensors Metadata Safetensors kMaxHeaderBytes)
forward(engine/model/tensor.h TO engine/graph/tensor.h IN engine NAMES Tensor TensorMap)

forward(engine/onnx/export.h INCLUDES engine/model/model.h IN engine NAMES ExportOnnx OnnxInput)
forward(engine/onnx/graph_builder.h TO compat/onnx_graph_builder.h)

forward(engine/opencl/api.h TO engine/backends/opencl/api.h
  INCLUDES engine/base/status.h
  IN engine::opencl NAMES ClStatus Create Drain MakeBuffer MakeKernel MakeQueue SetArguments Upload
  VALUES kPatience=kTimeLimit)
forward(engine/opencl/design.h TO engine/backends/opencl/design.h
  INCLUDES engine/base/status.h engine/core/engine_settings.h
  IN engine::opencl NAMES CheckDesign Describe Design DesignFor Form GlobalBytes PlainDesign Sigmoid
    Target kMaxVector kOnChipTerms)
forward(engine/opencl/device.h TO engine/backends/opencl/device.h
  INCLUDES engine/opencl/discovery.h engine/opencl/launcher.h
  IN engine::opencl NAMES Device)
forward(engine/opencl/discovery.h TO engine/backends/opencl/discovery.h
  INCLUDES engine/opencl/design.h
  IN engine::opencl NAMES ChooseDevice DesignFor DeviceInfo FindDevice ListDevices)
forward(engine/opencl/launcher.h TO engine/backends/opencl/launcher.h
  INCLUDES engine/opencl/api.h engine/opencl/packing.h
  IN engine::opencl NAMES DeviceLayer Launcher MakeLauncher)
forward(engine/opencl/opencl_engine.h TO engine/backends/opencl/opencl_engine.h
  INCLUDES engine/core/engine.h engine/core/engine_settings.h engine/model/network.h
  IN engine::opencl NAMES MakeEngine OpenDevice Device)
forward(engine/opencl/packing.h TO engine/backends/opencl/packing.h
  INCLUDES engine/model/network.h engine/opencl/design.h
  IN engine::opencl NAMES Curve Finish PackLayers PackedLayer RowPacker)
forward(engine/opencl/program.h TO engine/backends/opencl/program.h
  INCLUDES engine/opencl/api.h engine/opencl/design.h
  IN engine::opencl NAMES BinaryOf BuildProgram LoadProgram kMaxBinaryBytes)
forward(engine/opencl/sigmoid_tables.h TO engine/backends/opencl/sigmoid_tables.h
  INCLUDES engine/opencl/design.h
  IN engine::opencl NAMES SigmoidMacros SigmoidTable)
forward(engine/opencl/source.h TO engine/backends/opencl/source.h
  INCLUDES engine/opencl/design.h
  IN engine::opencl NAMES Source SourceOf kMaxSignatureBytes)

forward(engine/picture/annotation.h TO image/annotation.h
  INCLUDES engine/core/reading.h
  IN image NAMES Annotate)
forward(engine/picture/blobs.h TO image/blobs.h
  INCLUDES engine/base/plane.h engine/core/reading.h
  IN image NAMES Blob BlobsOf Bottom GapAcross GapDown LongerSide Pixel PlaneOfBlob Right Union)
forward(engine/picture/cuts.h TO reader/digits/cuts.h
  INCLUDES engine/picture/lines.h
  IN reader NAMES Candidate CutLine)
forward(engine/picture/filters.h TO compat/filters.h
  INCLUDES engine/base/plane.h
  IN image NAMES Blurred Dilated Eroded Histogram MaskOf RangeOf SampleAt StrokeWidth Transposed)
forward(engine/picture/framing.h TO reader/digits/framing.h
  INCLUDES engine/picture/blobs.h
  IN reader NAMES Frame)
forward(engine/picture/grey.h TO image/grey.h IN image NAMES GreyOf)
forward(engine/picture/ink.h TO reader/ink/ink.h INCLUDES engine/base/plane.h IN reader NAMES InkOf)
forward(engine/picture/lattice.h TO reader/digits/lattice.h IN reader NAMES Arc BestPath Path)
forward(engine/picture/lines.h TO reader/ink/lines.h
  INCLUDES engine/picture/blobs.h
  IN reader NAMES LineOfOne LinesOf SoleDigitOf TextLine kMaxBlobs)
forward(engine/picture/number_reader.h TO reader/digits/number_reader.h
  INCLUDES engine/base/plane.h engine/picture/reader.h
  IN reader NAMES ReadNumber)
forward(engine/picture/png_writer.h TO image/png_writer.h
  INCLUDES engine/base/plane.h
  IN image NAMES EncodePng Rgb)
forward(engine/picture/polarity.h TO reader/ink/polarity.h
  INCLUDES engine/base/plane.h
  IN reader NAMES Polarity PolarityOf)
forward(engine/picture/reader.h TO reader/digits/picture_reader.h
  INCLUDES engine/core/reading.h
  IN reader NAMES FrameDigit PictureResult ReadPicture ReadingModel RunTiles)
forward(engine/picture/rules.h TO reader/ink/ruled_lines.h
  INCLUDES engine/base/plane.h
  IN reader NAMES EraseRules)
forward(engine/picture/scores.h TO reader/digits/scores.h
  INCLUDES engine/model/model.h engine/picture/cuts.h
  IN reader NAMES DigitShare DoubtIfLow GuessScores Scores SupportFor Weigh kLeastProbability
    kLeastSupport)
forward(engine/picture/straights.h TO compat/straight_lines.h
  INCLUDES engine/base/plane.h
  IN reader NAMES Erase
  TYPES Straight=StraightLine)
forward(engine/picture/wide_vectors.h TO image/wide_vectors.h)

forward(engine/reference/reference_engine.h TO engine/backends/reference/reference_engine.h
  INCLUDES engine/base/thread_pool.h engine/core/engine.h engine/model/network.h
  IN engine NAMES MakeReferenceEngine)
forward(engine/reference/reference_network.h TO engine/backends/reference/reference_network.h
  INCLUDES engine/model/network.h
  IN engine NAMES DoubleTensors ReferenceNetwork ToDoubles)

forward(engine/report/chart.h TO eval/chart.h
  IN eval NAMES Axis Chart ChartPoint Escaped Series SvgOf)
forward(engine/report/report.h TO eval/report.h
  INCLUDES engine/base/plane.h engine/report/chart.h engine/report/score.h
  IN eval NAMES GridOf Report)
forward(engine/report/score.h TO eval/score.h
  INCLUDES engine/core/verdict.h
  IN eval NAMES EditDistance Mistake Outcome Score Tradeoff)

forward(engine/runtime/devices.h TO compat/devices.h
  INCLUDES engine/base/status.h
  IN engine NAMES DeviceEntry)
forward(engine/runtime/engine_factory.h TO compat/engine_factory.h
  INCLUDES engine/base/thread_pool.h engine/core/engine_settings.h engine/model/model.h
    engine/runtime/joined_engines.h
  IN engine NAMES EngineNames kAutoEngine)
forward(engine/runtime/joined_engines.h INCLUDES engine/core/engine.h
  IN engine NAMES JoinAsCascade JoinAsCommittee JoinForVerdicts SharedEngine)
forward(engine/runtime/shipped_models.h TO engine/format/shipped_models.h
  INCLUDES engine/base/status.h
  IN engine NAMES FindModel ShippedModelsFolder kDefaultOpenClModel kDefaultPictureModel
    kDefaultTileModel)

forward(engine/train/calibration.h TO train/calibration.h
  INCLUDES engine/train/device.h
  IN train NAMES CalibrateRule CalibrateVerdicts kMinCalibrationTiles)
forward(engine/train/checkpoint.h TO train/checkpoint.h
  INCLUDES engine/train/method/method.h
  IN train NAMES Checkpoint DecodeCheckpoint EncodeCheckpoint EpochRecord LoadCheckpoint
    SaveCheckpoint)
forward(engine/train/composer.h TO train/composer.h
  INCLUDES engine/base/plane.h engine/base/random.h engine/data/labelled_tiles.h
  IN train NAMES Compose Composition)
forward(engine/train/course_run.h TO train/stage_run.h
  INCLUDES engine/base/clock.h engine/train/checkpoint.h engine/train/device.h engine/train/recipe.h
  IN train NAMES TrainingHooks TrainingProgress
  TYPES CourseData=StageData CourseTimes=StageTimes
  VALUES RunCourse=RunStage)

forward(engine/train/cpu/gradient.h TO train/cpu/gradient.h
  INCLUDES engine/base/thread_pool.h engine/cpu/layer_layout.h engine/cpu/packed_matrix.h
    engine/train/method/objective.h
  IN train NAMES CpuGradient)
forward(engine/train/cpu/learners.h TO train/cpu/learners.h
  INCLUDES engine/base/thread_pool.h engine/cpu/kernels.h engine/train/method/method.h
  IN train NAMES MakeCpuBatchLearners MakeCpuOnlineLearners)
forward(engine/train/cpu/online_network.h TO train/cpu/online_network.h
  INCLUDES engine/cpu/aligned_floats.h engine/cpu/layer_layout.h engine/model/plan.h
    engine/train/method/method.h
  IN train NAMES OnlineNetwork)

forward(engine/train/cuda/learners.h TO train/cuda/learners.h
  INCLUDES engine/train/method/method.h
  IN train NAMES MakeCudaBatchLearners MakeCudaPaperLearners)
forward(engine/train/cuda/lowering.h TO train/cuda/lowering.h
  INCLUDES engine/model/network.h engine/train/cuda/product.h engine/train/cuda/step_kernels.h
  IN train::gathered NAMES Lower Pass Program)
forward(engine/train/cuda/paper_kernel.h TO train/cuda/paper_kernel.h
  INCLUDES engine/cuda/fused_layout.h engine/train/method/objective.h engine/train/method/update.h
  IN train::paper NAMES Arguments Launch Mailbox Member MembersAtOnce Tensors kBlocks kClasses
    kConv1Maps kConv1Side kConv2Maps kConv2Side kHidden kMailboxSlots kPositions kTaps kWarp
    kWindow)
forward(engine/train/cuda/product.h TO train/cuda/product.h
  INCLUDES engine/model/activation.h
  IN train::gathered NAMES BlockShape Finish Launch Matrix Product ProductLaunch kRun kSmallBlock
    kSquareBlock kTallBlock
  TYPES Grain=ContiguousAxes)
forward(engine/train/cuda/step_kernels.h TO train/cuda/step_kernels.h
  INCLUDES engine/train/method/distortion.h engine/train/method/objective.h
    engine/train/method/update.h
  IN train::gathered NAMES Chunk Cursor LaunchLoad LaunchUpdate StepArguments StepLayout
    kChunkWeights kPaperTerm kZeroTerm
  VALUES LaunchJudge=LaunchLoss)
forward(engine/train/cuda/workshop.h TO train/cuda/cuda_arena.h
  INCLUDES engine/cuda/resources.h
  IN train TYPES Workshop=CudaArena)

forward(engine/train/curriculum.h TO train/training_plan.h
  INCLUDES engine/model/model.h engine/train/recipe.h
  IN train NAMES Part kMaxNets
  TYPES Curriculum=TrainingPlan PlannedCourse=PlannedStage Wishes=TrainOptions
  VALUES PlanCurriculum=PlanTraining)
forward(engine/train/device.h TO train/device.h
  INCLUDES engine/runtime/engine_factory.h engine/train/method/method.h
  IN train NAMES TrainingDevice)

forward(engine/train/method/distortion.h TO train/method/distortion.h
  INCLUDES engine/base/host_device.h engine/base/random.h engine/base/tile.h
  IN train NAMES Distort Distorter Distortion KnotWeights TheKnotWeights kKnots)
forward(engine/train/method/method.h TO train/method/method.h
  INCLUDES engine/data/labelled_tiles.h engine/model/network.h engine/train/method/distortion.h
    engine/train/method/objective.h engine/train/method/update.h
  IN train NAMES FreshState LearnerState Learners Method ObjectiveOf Order
  TYPES Classroom=TrainingJob)
forward(engine/train/method/objective.h TO train/method/objective.h
  INCLUDES engine/base/tile.h engine/model/activation.h
  IN train NAMES Loss Objective
  TYPES Miss=LossAndGradient)
forward(engine/train/method/update.h TO train/method/update.h
  INCLUDES engine/base/host_device.h
  IN train NAMES AdamW Optimiser Step kMeanMemory kSquareMemory)

forward(engine/train/networks.h TO train/networks.h
  INCLUDES engine/model/network.h
  IN train NAMES AutoencoderOf DeepNetwork InitialTensors PaperNetwork PaperShape ScorerNetwork
    SigmoidNetwork)
forward(engine/train/recipe.h TO train/recipe.h
  INCLUDES engine/train/schedule.h
  IN train NAMES Recipe Recipes
  TYPES Course=Stage
  VALUES ScorerCourse=ScorerStage VerdictCourse=VerdictStage)
forward(engine/train/schedule.h TO train/schedule.h
  INCLUDES engine/train/method/method.h
  IN train NAMES OrderOf RateShape Schedule StepsOf
  TYPES Syllabus=DataMix)
forward(engine/train/scorer_examples.h TO train/scorer_examples.h
  INCLUDES engine/base/thread_pool.h engine/data/labelled_tiles.h
  IN train NAMES ScorerExamples)
forward(engine/train/trainer.h TO train/trainer.h
  INCLUDES engine/train/course_run.h engine/train/curriculum.h
  IN train NAMES Train TrainingResult kMinTrainingTiles
  TYPES CourseResult=StageResult)

forward(program/address.h TO base/program/address.h INCLUDES engine/base/status.h)
forward(program/command_line.h TO base/program/command_line.h INCLUDES engine/base/status.h)
forward(program/duration.h TO base/program/duration.h)
forward(program/engine_flags.h TO engine/flags/engine_flags.h
  INCLUDES engine/core/engine_settings.h program/command_line.h
  IN engine NAMES DeclareEngineSettings DeclareOpenClSettings)
forward(program/progress_bar.h TO base/program/progress_bar.h)
forward(program/reading_json.h TO api/reading_json.h
  INCLUDES engine/core/answers.h engine/core/reading.h)
forward(program/secrets.h TO base/program/secrets.h INCLUDES engine/base/status.h)

forward(proto/protocol.h)

forward(server/batching/batch_queue.h TO engine/runtime/batch_queue.h
  INCLUDES server/batching/job.h
  IN engine NAMES BatchQueue EndedJob Launch)
forward(server/batching/batcher.h TO engine/runtime/batcher.h
  INCLUDES server/batching/batch_queue.h
  IN engine NAMES Batcher)
forward(server/batching/batchers.h TO compat/batchers.h INCLUDES server/batching/batcher.h)
forward(server/batching/job.h TO engine/runtime/job.h
  INCLUDES server/batching/route.h
  IN engine NAMES Job)
forward(server/batching/route.h TO engine/runtime/route.h
  INCLUDES engine/core/engine.h server/metrics/metrics.h
  IN engine NAMES Route Batcher
  TYPES Fuse=FaultLatch)

forward(server/flags.h
  INCLUDES program/command_line.h server/http/http_server.h server/rpc/rpc_server.h
  IN server NAMES ServerFlags)

forward(server/http/connections.h INCLUDES engine/base/clock.h
  IN server NAMES HttpConnection HttpConnections)
forward(server/http/exchange.h INCLUDES program/reading_json.h server/service/requests.h
  IN server NAMES Access ErrorResponse FormPart HttpCode HttpCodeOf HttpExchange HttpRequest
    HttpResponse HttpRoute JsonResponse NamedTexts)
forward(server/http/http_call.h
  INCLUDES server/http/connections.h server/http/http_server.h server/http/request_body.h
    server/http/router.h
  IN server NAMES HttpCall
  TYPES HttpBoard=HttpServerState)
forward(server/http/http_server.h
  INCLUDES program/address.h server/http/exchange.h server/service/security.h
    server/service/service.h
  IN server NAMES HttpOptions HttpServer kLeastBytesASecond)
forward(server/http/listening_socket.h TO server/ports/listening_socket.h
  INCLUDES program/address.h IN server NAMES Listen)
forward(server/http/page_text.h IN server NAMES PageText)
forward(server/http/read_request.h INCLUDES server/http/exchange.h
  IN server NAMES HttpRead ParseReadRequest)
forward(server/http/request_body.h TO compat/request_body.h
  INCLUDES server/http/exchange.h IN server NAMES RequestBody)
forward(server/http/router.h
  INCLUDES server/http/exchange.h server/service/service.h server/service/token.h
  IN server NAMES CheckOrigin MatchPath Router)
forward(server/http/routes.h INCLUDES server/http/exchange.h server/service/service.h
  IN server NAMES AddInferenceRoutes AddPageRoute AddReadingRoutes)

forward(server/inference/describe.h INCLUDES server/service/service.h
  IN server NAMES CheckModelReady ConfigOfModel DescribeModel DescribeServer StatisticsOfModel)
forward(server/inference/infer.h INCLUDES server/service/service.h IN server NAMES Infer)
forward(server/inference/infer_json.h INCLUDES engine/base/status.h
  IN server NAMES BinaryOutputs InferBody JsonInference ParseInferBody WriteInferBody
    kMaxJsonReplyValues)
forward(server/inference/message_json.h INCLUDES program/reading_json.h IN server NAMES JsonOf)
forward(server/inference/pixels.h INCLUDES engine/base/status.h
  IN server NAMES NumberIn Parameters TakePixels)
forward(server/inference/signature.h INCLUDES server/service/service.h
  IN server NAMES FindServed InputType OutputTypes TensorType)
forward(server/inference/tensor_json.h INCLUDES engine/base/status.h
  IN server NAMES ParseTensorJson TensorJson kMaxJsonDepth kMaxJsonValues)

forward(server/logging.h IN server NAMES StartLogging)

forward(server/metrics/families.h IN server NAMES Families)
forward(server/metrics/metrics.h INCLUDES engine/base/clock.h engine/core/verdict.h
  IN server NAMES FileMetrics Metrics RequestMetrics RouteMetrics Rpc Totals Families)
forward(server/metrics/metrics_endpoint.h TO compat/metrics_endpoint.h
  INCLUDES program/address.h server/metrics/metrics.h IN server NAMES ServeMetrics)
forward(server/metrics/series_set.h IN server NAMES Lazy SeriesSet)

forward(server/rpc/calls.h INCLUDES server/rpc/method.h server/service/token.h
  IN server NAMES Authorize AwaitStreamCall AwaitUnaryCall DeadlineOf Drainable OpenStreams
    ParseBuffer ParseMessage RawService Step StepOf ToBuffer ToGrpc
  TYPES Line=Listener Switchboard=ServerState)
forward(server/rpc/field_count.h IN server NAMES CountFields MayHaveTooManyFields kMaxMessageFields)
forward(server/rpc/health.h INCLUDES server/rpc/calls.h IN server NAMES HealthService)
forward(server/rpc/inference_methods.h INCLUDES server/rpc/method.h
  IN server NAMES InferenceMethods)
forward(server/rpc/library_logs.h IN server NAMES CaptureLibraryLogs)
forward(server/rpc/method.h INCLUDES server/service/service.h
  IN server NAMES Exchange Message Method Methods)
forward(server/rpc/recognizer_messages.h INCLUDES server/service/service.h
  IN server NAMES FromProto ToProto)
forward(server/rpc/recognizer_methods.h INCLUDES server/rpc/method.h
  IN server NAMES RecognizerMethods)
forward(server/rpc/reflection_guard.h INCLUDES server/service/token.h
  IN server NAMES MakeReflectionGuard)
forward(server/rpc/rpc_server.h
  INCLUDES program/address.h server/rpc/method.h server/service/security.h
  IN server NAMES RpcOptions RpcServer)

forward(server/run_server.h INCLUDES engine/runtime/engine_factory.h IN server NAMES RunServer)

forward(server/service/admission.h INCLUDES engine/base/status.h server/metrics/metrics.h
  IN server NAMES Admission Load)
forward(server/service/model_job.h TO compat/model_job.h
  INCLUDES server/batching/batcher.h server/service/ticket.h)
forward(server/service/picture_requests.h TO compat/picture_requests.h
  INCLUDES server/service/ticket.h server/service/work_pool.h
  IN server NAMES LoadOf StartReading kMaxReadingsBytes)
forward(server/service/requests.h
  INCLUDES engine/core/answers.h engine/picture/reader.h server/metrics/metrics.h
  IN server NAMES Caller PictureAnswers PictureRequest TileRequest kMaxCallOverhead)
forward(server/service/security.h INCLUDES program/secrets.h server/service/token.h
  IN server NAMES Security)
forward(server/service/service.h
  INCLUDES engine/core/model_info.h engine/runtime/shipped_models.h server/service/ticket.h
    server/service/work_pool.h server/store/model_store.h
  IN server NAMES Listing Service ServiceOptions)
forward(server/service/ticket.h
  INCLUDES server/service/admission.h server/service/requests.h server/store/served_model.h
  IN server NAMES Ticket)
forward(server/service/tile_requests.h INCLUDES server/service/ticket.h
  IN server NAMES StartRecognizing StartReconstructing)
forward(server/service/token.h INCLUDES engine/base/status.h IN server NAMES TokenGuard)
forward(server/service/work_pool.h IN server NAMES WorkPool)

forward(server/small_stacks.h IN server NAMES SmallStacks)
forward(server/stop_signals.h INCLUDES engine/base/clock.h
  IN server NAMES ExitAnywayAfter HoldStopSignals WaitForStopSignal)

forward(server/store/folder_watcher.h INCLUDES engine/base/clock.h engine/base/status.h
  IN server NAMES FileEvent FolderWatcher kSettleTime)
forward(server/store/model_loader.h TO compat/model_loader.h
  INCLUDES engine/runtime/engine_factory.h server/batching/batchers.h server/store/served_model.h
  IN server NAMES EngineOptions)
forward(server/store/model_store.h
  INCLUDES server/store/folder_watcher.h server/store/model_loader.h
  IN server NAMES CheckModelName ModelStore kMaxModels)
forward(server/store/served_model.h TO server/store/catalog.h
  INCLUDES engine/core/answers.h server/batching/route.h
  IN reader NAMES ::server::Catalog ::server::CatalogEntry ModelKind Placement Rows
  TYPES ServedModel=LoadedModel)

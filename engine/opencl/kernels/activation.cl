// The sigmoids, and the activations made of them. sigmoid_tables.h lays out the tables.

// A pipeline's table is a ROM. Elsewhere it is a buffer, since a GPU's constant memory serves one
// address at a time.
#if PIPELINE
typedef constant uint* Table;
#else
typedef const global uint* restrict Table;
#endif

// Each `LookUp` takes an x from 0 to just below SATURATION.
#if SIGMOID_TABLE
float LookUp(float x, Table table) {
  const uint step = min((uint)(x * TABLE_STEPS_PER_UNIT), TABLE_STEPS - 1u);
  const uint sample = table[step / 2] >> (step % 2 * 16) & 0xffff;
  return 0.5f + sample * 0x1p-17f;
}
#elif SIGMOID_CUBIC
float LookUp(float x, Table table) {
  const uint whole = (uint)x;
  const uint piece = min(whole, (whole + NARROW_PIECES) / 2);
  const float4 c = as_float4(vload4(piece, table));
  return ((c.s3 * x + c.s2) * x + c.s1) * x + c.s0;
}
#elif SIGMOID_DIFFERENTIAL
// Counts the thresholds that x has passed: five reads of 64 bits, comparisons, and no product but
// the last.
float LookUp(float x, Table table) {
  const int position = (int)(x * POSITIONS_PER_UNIT);
  int node = 0;
  int base = 0;
#pragma unroll
  for (int level = 0; level < TREE_LEVELS; ++level) {
    const int4 bases = convert_int4(as_ushort4(vload2(node, table)));
    const int4 passed = position >= bases;  // -1 for true.
    const int4 below = bases & passed;
    base = max(base, max(max(below.s0, below.s1), max(below.s2, below.s3)));
    node = 5 * node + 1 - (passed.s0 + passed.s1 + passed.s2 + passed.s3);
  }
  const int8 codes = convert_int8(as_uchar8(vload2(node, table)));
  const int8 passed = position - base >= (codes & 63) << (codes >> 6) * BITS_PER_EXPONENT;
  const int4 pairs = passed.lo + passed.hi;
  const int sample = 8 * (node - TREE_NODES) - (pairs.s0 + pairs.s1 + pairs.s2 + pairs.s3);
  return 0.5f + sample * (0.5f / SAMPLES);
}
#endif

#if SIGMOID_EXACT
Vector Sigmoid(Vector x, Table table) { return 1.0f / (1.0f + exp(-x)); }
#else
Vector UpperHalf(Vector x, Table table) {
#if SIGMOID_TAYLOR
  Vector power = 1.0f;  // Of e, by Horner's rule.
#pragma unroll
  for (int order = TAYLOR_ORDER; order > 0; --order) power = 1.0f + power * x * (1.0f / order);
  return power / (1.0f + power);
#else
  Lanes lanes = {x};
#pragma unroll
  for (int i = 0; i < LANES; ++i) lanes.lane[i] = LookUp(lanes.lane[i], table);
  return lanes.all;
#endif
}

Vector Sigmoid(Vector x, Table table) {
  const Vector size = fabs(x);
  const Vector inside = UpperHalf(size < SATURATION ? size : (Vector)0.0f, table);
  const Vector upper = size < SATURATION ? inside : (Vector)1.0f;
  return isnan(x) ? x : x < 0.0f ? 1.0f - upper : upper;
}
#endif

// What a layer does with its sums. It mirrors `Finish` in packing.h.
typedef struct {
  float scale;
  uint curve;
  float gain;
  float shift;
  uint last;
} Finish;

Vector Activate(Vector sum, float bias, Finish finish, Table table) {
  Vector x = sum * finish.scale + bias;
  if (finish.curve == CURVE_RELU) x = x < 0.0f ? (Vector)0.0f : x;
  if (finish.curve == CURVE_SIGMOID) x = Sigmoid(x, table);
  return x * finish.gain + finish.shift;
}

// A dense layer as an NDRange, for devices without channels.
//
// A work-item keeps the sums of M units for N images in registers. A work-group of TEAM x TEAM of
// them fetches each group of C terms once, and widens it into local memory:
//
//     term k:  vector 0 of panel 0, 1 ... TEAM-1 | vector 1 of panel 0, 1 ... | one spare
//
// Neighbouring work-items thus read neighbouring vectors, and the spare one keeps the terms in
// different banks while they are written.

#define ITEMS (TEAM * TEAM)
#define M_VECTORS (M / SIMD)
#define N_VECTORS (N / SIMD)
#define PITCH(vectors) (TEAM * (vectors) + 1)
#define SHARE(vectors) (C * (vectors) / TEAM)  // What each work-item fetches of a group.

#define INLINE __attribute__((always_inline))

typedef union {
  Vector vectors[C * PITCH(M_VECTORS)];
  float values[C * PITCH(M_VECTORS) * SIMD];
} WeightTile;

// Where the vector `v` of a panel's term lies, in a matrix whose panels are `vectors` high.
INLINE uint Place(uint panel, uint term, uint v, uint terms, uint vectors) {
  return INTERLEAVED ? (panel * terms + term) * vectors + v : (panel * vectors + v) * terms + term;
}

// The work-item's `part`-th vector of a group. Neighbours fetch neighbouring addresses.
INLINE Stored Fetch(const global Stored* panels, uint first_term, uint terms, uint vectors,
                    uint item, uint part) {
  const uint i = part * ITEMS + item;
  return panels[Place(i / (C * vectors), first_term + i / vectors % C, i % vectors, terms,
                      vectors)];
}

// Where that vector belongs in local memory.
INLINE uint Slot(uint vectors, uint item, uint part) {
  const uint i = part * ITEMS + item;
  return i / vectors % C * PITCH(vectors) + i % vectors * TEAM + i / (C * vectors);
}

INLINE void AddGroup(const local float* weights, const local Vector* inputs,
                     Vector sums[M][N_VECTORS]) {
  Vector partial[M][N_VECTORS];
#pragma unroll
  for (uint i = 0; i < M * N_VECTORS; ++i) partial[i / N_VECTORS][i % N_VECTORS] = 0.0f;

#pragma unroll TERMS_UNROLLED
  for (uint k = 0; k < C; ++k) {
#pragma unroll
    for (uint m = 0; m < M; ++m) {
      const float weight = weights[(k * PITCH(M_VECTORS) + m / SIMD * TEAM) * SIMD + m % SIMD];
#pragma unroll
      for (uint v = 0; v < N_VECTORS; ++v) {
        partial[m][v] += weight * inputs[k * PITCH(N_VECTORS) + v * TEAM];
      }
    }
  }

#pragma unroll
  for (uint i = 0; i < M * N_VECTORS; ++i) {
    sums[i / N_VECTORS][i % N_VECTORS] += partial[i / N_VECTORS][i % N_VECTORS];
  }
}

__attribute__((reqd_work_group_size(TEAM, TEAM, 1))) kernel void Dense(
    const global Stored* restrict weights, const global float* restrict bias,
    const global Stored* restrict in, global Stored* restrict out, uint terms, uint units,
    Finish finish, Table table) {
  local WeightTile weight_tile;
  local Vector input_tile[C * PITCH(N_VECTORS)];
  const uint item = get_local_id(1) * TEAM + get_local_id(0);
  in += get_group_id(0) * TEAM * N_VECTORS * terms;
  weights += get_group_id(1) * TEAM * M_VECTORS * terms;

  Vector sums[M][N_VECTORS];
#pragma unroll
  for (uint i = 0; i < M * N_VECTORS; ++i) sums[i / N_VECTORS][i % N_VECTORS] = 0.0f;

#if FETCH_AHEAD
  // The next group is on its way into registers while this one is multiplied.
  Stored next_weights[SHARE(M_VECTORS)];
  Stored next_inputs[SHARE(N_VECTORS)];
  for (uint first = 0; first <= terms; first += C) {
    if (first < terms) {
#pragma unroll
      for (uint part = 0; part < SHARE(M_VECTORS); ++part) {
        next_weights[part] = Fetch(weights, first, terms, M_VECTORS, item, part);
      }
#pragma unroll
      for (uint part = 0; part < SHARE(N_VECTORS); ++part) {
        next_inputs[part] = Fetch(in, first, terms, N_VECTORS, item, part);
      }
    }
    if (first > 0) {
      AddGroup(weight_tile.values + get_local_id(1) * SIMD, input_tile + get_local_id(0), sums);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint part = 0; part < SHARE(M_VECTORS); ++part) {
      weight_tile.vectors[Slot(M_VECTORS, item, part)] = Widen(next_weights[part]);
    }
#pragma unroll
    for (uint part = 0; part < SHARE(N_VECTORS); ++part) {
      input_tile[Slot(N_VECTORS, item, part)] = Widen(next_inputs[part]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#else
  for (uint first = 0; first < terms; first += C) {
#pragma unroll 8
    for (uint part = 0; part < SHARE(M_VECTORS); ++part) {
      weight_tile.vectors[Slot(M_VECTORS, item, part)] =
          Widen(Fetch(weights, first, terms, M_VECTORS, item, part));
    }
#pragma unroll 8
    for (uint part = 0; part < SHARE(N_VECTORS); ++part) {
      input_tile[Slot(N_VECTORS, item, part)] =
          Widen(Fetch(in, first, terms, N_VECTORS, item, part));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    AddGroup(weight_tile.values + get_local_id(1) * SIMD, input_tile + get_local_id(0), sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif

  // A copy, since the loop below is too long to unroll and would force `sums` out of registers.
  Vector totals[M * N_VECTORS];
#pragma unroll
  for (uint i = 0; i < M * N_VECTORS; ++i) totals[i] = sums[i / N_VECTORS][i % N_VECTORS];
#pragma unroll 1
  for (uint i = 0; i < M * N_VECTORS; ++i) {
    const uint unit = get_global_id(1) * M + i / N_VECTORS;
    StoreOutput(Activate(totals[i], bias[unit], finish, table), out,
                Place(get_global_id(0), unit, i % N_VECTORS, units, N_VECTORS), finish.last);
  }
}

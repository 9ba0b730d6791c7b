// The glue of SpectralStep. It moves data and multiplies by the user's kernel; every transform is cuFFTDx's.
//
// A length that is a product of coprime factors is, by index maps alone, a multi-dimensional transform of those
// factors (Good and Thomas). So a block holds COLUMNS lines of one axis in shared memory, and runs one stage for each
// factor. The first stage reads the array. In a plain pass the last stage writes it. In a fused pass the last stage
// multiplies, and the stages then run backwards. A factor of 1 is a stage that only moves data.
//
// The macros come from Tile.macros. With REAL alone, this file gives `multiply`, which needs no cuFFTDx.
// compiler.py includes cuFFTDx, and then this file once for each tile, each time in a namespace of its own.

using Index = unsigned long long;

struct alignas(2 * sizeof(REAL)) Complex {
  REAL x, y;
};

// From a flat index to a byte of the broadcast kernel. Innermost first; a side of 0 takes all that is left.
struct Walk {
  long long sides[8], strides[8];

  __device__ __forceinline__ long long operator()(Index index) const {
    long long offset = 0;
    int d = 0;
#pragma unroll 1
    for (; sides[d]; ++d) {
      const Index rest = index / sides[d];
      offset += (long long)(index - rest * sides[d]) * strides[d];
      index = rest;
    }
    return offset + (long long)index * strides[d];
  }
};

__device__ __forceinline__ Complex product(Complex a, Complex b, REAL scale) {
  return {(a.x * b.x - a.y * b.y) * scale, (a.x * b.y + a.y * b.x) * scale};
}

#if defined(CALLBACK_LENGTH)

// A cuFFT load callback, for the experiment that compares the routes. cuFFT finds it by its exact signature.
#define PAIR_OF(real) real##2
#define PAIR(real) PAIR_OF(real)
__device__ PAIR(REAL) load_product(void* array, Index i, void* kernel, void*) {
  const Complex value = product(((Complex*)array)[i], ((Complex*)kernel)[i % CALLBACK_LENGTH], 1.0 / CALLBACK_LENGTH);
  return {value.x, value.y};
}

#elif !defined(FACTORS)

extern "C" __global__ void multiply(Complex* array, const char* kernel, const __grid_constant__ Walk walk, Index size,
                                    REAL scale) {
  for (Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x; i < size; i += (Index)gridDim.x * blockDim.x)
    array[i] = product(array[i], *(const Complex*)(kernel + walk(i)), scale);
}

#else

template <unsigned... Values>
struct List {
  static constexpr int size = sizeof...(Values);
  __device__ static constexpr unsigned at(int i) {
    constexpr unsigned values[] = {Values...};
    return values[i];
  }
};
using Factors = List<FACTORS>;
constexpr int LAST = Factors::size - 1;

// A position in the tile has one digit for each factor, and the last factor's runs fastest.
__device__ constexpr unsigned place_value(int s) { return s == LAST ? 1 : Factors::at(s + 1) * place_value(s + 1); }
constexpr unsigned LENGTH = place_value(-1);

// What a digit adds to the index along the axis, modulo LENGTH, in space or in the spectrum.
template <int S, bool Spectrum>
constexpr unsigned WEIGHT = LENGTH / Factors::at(S) * (Spectrum ? List<INVERSES>::at(S) : 1) % LENGTH;

template <bool Spectrum, int S = 0>
__device__ __forceinline__ unsigned index_at(unsigned position) {
  constexpr unsigned place = place_value(S), factor = Factors::at(S);
  unsigned index = position / place % factor * WEIGHT<S, Spectrum>;
  if constexpr (S < LAST) index += index_at<Spectrum, S + 1>(position);
  return S ? index : index % LENGTH;
}

template <bool Spectrum, int S = 0>
__device__ __forceinline__ unsigned position_of(unsigned index) {
  constexpr unsigned place = place_value(S), factor = Factors::at(S), inverse = Spectrum ? 1 : List<INVERSES>::at(S);
  unsigned position = index * inverse % factor * place;
  if constexpr (S < LAST) position += position_of<Spectrum, S + 1>(index);
  return position;
}

// The index of a thread's element i, from that of its element 0.
template <int S, bool Spectrum, unsigned Lanes>
__device__ __forceinline__ unsigned index_after(unsigned first, unsigned i) {
  const unsigned index = first + i * Lanes * WEIGHT<S, Spectrum> % LENGTH;
  return i ? min(index, index - LENGTH) : first;
}

template <class Fft, unsigned Count>
__device__ __forceinline__ void execute(Complex (&values)[Count], void* scratch) {
  typename Fft::value_type held[Fft::storage_size];
#pragma unroll
  for (unsigned i = 0; i < Count; ++i) held[i].x = values[i].x, held[i].y = values[i].y;
  if constexpr (Fft::stride == 1) {
    Fft().execute(held);
  } else {
    static_assert(SCRATCH_AT + Fft::shared_memory_size <= SHARED_BYTES);
    __syncthreads();
    Fft().execute(held, scratch);
    if (SCRATCH_AT == 0) __syncthreads();  // The scratch is the tile itself.
  }
#pragma unroll
  for (unsigned i = 0; i < Count; ++i) values[i] = {held[i].x, held[i].y};
}

template <unsigned Size, cufftdx::fft_direction Direction, unsigned Count>
__device__ __forceinline__ void transform(Complex (&values)[Count], void* scratch) {
  namespace dx = cufftdx;
  if constexpr (Size > 1) {
    using Base = decltype(dx::Size<Size>() + dx::Type<dx::fft_type::c2c>() + dx::Precision<REAL>() +
                          dx::Direction<Direction>());
    if constexpr (Count == Size) {
      execute<decltype(Base() + dx::Thread())>(values, scratch);
    } else {
      execute<decltype(Base() + dx::ElementsPerThread<Count>() + dx::FFTsPerBlock<THREADS / LANES>() +
                       dx::SM<ARCHITECTURE>() + dx::Block())>(values, scratch);
    }
  }
}

// A strided tile is often narrower than a cache line, so its loads have the L2 cache take the rest for the next tile.
__device__ __forceinline__ Complex fetch(const char* address) {
#if !ROWS && __CUDA_ARCH__ >= 750
  if constexpr (sizeof(REAL) == 4) {
    float x, y;
    asm("ld.global.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(x), "=f"(y) : "l"(address));
    return {REAL(x), REAL(y)};
  } else {
    double x, y;
    asm("ld.global.L2::128B.v2.f64 {%0, %1}, [%2];" : "=d"(x), "=d"(y) : "l"(address));
    return {REAL(x), REAL(y)};
  }
#else
  return *(const Complex*)address;
#endif
}

// The line of the array that a thread works on.
struct Line {
  unsigned column;
  bool real;  // The last tile is filled up with copies of the last line, which are not stored.
  char* array;
  const char* kernel;
  unsigned stride;
  long long kernel_stride;
  REAL scale;
};

template <int S, bool Forward, bool Inverse>
__device__ __forceinline__ void stage(const Line& line, char* shared) {
  constexpr unsigned factor = Factors::at(S), place = place_value(S), transforms = LENGTH / factor;
  constexpr unsigned lanes = factor == BLOCK_FACTOR ? LANES : 1, count = factor / lanes;
  constexpr unsigned workers = THREADS / lanes / COLUMNS, rounds = (transforms + workers - 1) / workers;
  constexpr bool reads_array = S == 0 && Forward, multiplies = Forward && Inverse;
  constexpr bool writes_array = FUSED ? S == 0 && Inverse : S == LAST;
  // A thread takes several short transforms at once, to keep enough loads in flight.
  constexpr unsigned room = lanes == 1 && (reads_array || multiplies) ? 128 / sizeof(Complex) / count : 1;
  constexpr unsigned turns = room > 1 ? (rounds + room - 1) / room : rounds, together = (rounds + turns - 1) / turns;
  constexpr bool exact = turns * together * workers == transforms;
  constexpr bool in_order = ROWS && factor == 1;  // Neighbouring threads must touch neighbouring elements.

  const unsigned lane = lanes > 1 ? threadIdx.x : 0, team = threadIdx.y * (LANES / lanes) + threadIdx.x / lanes;
  const unsigned worker = ROWS ? team % workers : team / COLUMNS;
  const unsigned stride = ROWS ? sizeof(Complex) : line.stride;
  Complex* const tile = (Complex*)shared + line.column * PITCH;

#pragma unroll 1
  for (unsigned turn = 0; turn < turns; ++turn) {
    if (lanes == 1 && !exact && worker + turn * together * workers >= transforms) break;
    Complex values[together][count];
    unsigned position[together], space[together], spectrum[together];
    bool live[together];
#pragma unroll
    for (unsigned t = 0; t < together; ++t) {
      const unsigned j = worker + (turn * together + t) * workers;
      live[t] = exact || (lanes == 1 && t == 0) || j < transforms;
      position[t] = in_order ? position_of<S != 0>(j) : (j / place * factor + lane) * place + j % place;
      space[t] = in_order ? j : index_at<false>(position[t]);
      // Hidden from the compiler, which would keep the first stage's addresses in registers for the last.
      if (FUSED && writes_array && LAST) asm volatile("" : "+r"(space[t]));
      spectrum[t] = in_order ? j : index_at<true>(position[t]);
#pragma unroll
      for (unsigned i = 0; i < count; ++i) {
        const Index offset = (Index)index_after<S, false, lanes>(space[t], i) * stride;
        if (!live[t]) values[t][i] = {};
        else values[t][i] = reads_array ? fetch(line.array + offset) : tile[position[t] + i * lanes * place];
      }
    }
#pragma unroll
    for (unsigned t = 0; t < together; ++t) {
      // A plain pass has a scale of -1 for its inverse, which is the forward transform between two conjugations.
#pragma unroll
      for (unsigned i = 0; i < count; ++i) values[t][i].y *= reads_array && !FUSED ? line.scale : 1;
      if constexpr (Forward) transform<factor, cufftdx::fft_direction::forward>(values[t], shared + SCRATCH_AT);
#pragma unroll
      for (unsigned i = 0; multiplies && i < count; ++i) {
        const long long offset = index_after<S, true, lanes>(spectrum[t], i) * line.kernel_stride;
        values[t][i] = product(values[t][i], live[t] ? fetch(line.kernel + offset) : Complex{}, line.scale);
      }
      if constexpr (Inverse) transform<factor, cufftdx::fft_direction::inverse>(values[t], shared + SCRATCH_AT);
    }
#pragma unroll
    for (unsigned t = 0; t < together; ++t) {
      if (!live[t] || (writes_array && !line.real)) continue;
#pragma unroll
      for (unsigned i = 0; i < count; ++i) {
        if constexpr (writes_array) {
          const Index offset = (Index)index_after<S, !FUSED, lanes>(FUSED ? space[t] : spectrum[t], i) * stride;
          *(Complex*)(line.array + offset) = {values[t][i].x, values[t][i].y * (FUSED ? 1 : line.scale)};
        } else {
          tile[position[t] + i * lanes * place] = values[t][i];
        }
      }
    }
  }
}

// A block FFT numbers its threads in its own way, which in a strided pass gives them other columns.
template <int S>
__device__ __forceinline__ void stages(const Line& line, const Line& block_line, char* shared) {
  constexpr bool by_block = Factors::at(S) == BLOCK_FACTOR;
  stage<S, true, FUSED && S == LAST>(by_block ? block_line : line, shared);
  if constexpr (S < LAST) {
    __syncthreads();
    stages<S + 1>(line, block_line, shared);
    if constexpr (FUSED) {
      __syncthreads();
      stage<S, false, true>(by_block ? block_line : line, shared);
    }
  }
}

// The array is (lines / inner, LENGTH, inner). Each blockIdx.y has `period` tiles, so that tiles with the same part
// of a large kernel run close together, and find it in the cache.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    SWEEP(Complex* array, const char* kernel, const __grid_constant__ Walk walk, long long kernel_stride, Index lines,
          Index inner, Index period, REAL scale) {
  extern __shared__ __align__(16) char shared[];
  const Index within = (Index)blockIdx.z * gridDim.x + blockIdx.x, first = (blockIdx.y * period + within) * COLUMNS;
  if (within >= period || first >= lines) return;
  const auto line_at = [&](unsigned column) {
    const Index line = min(first + column, lines - 1);
    Complex* const start = array + (ROWS ? line * LENGTH : line + line / inner * inner * (LENGTH - 1));
    const unsigned stride = inner * sizeof(Complex);
    return Line{column, first + column < lines, (char*)start, kernel + walk(line), stride, kernel_stride, scale};
  };
  const unsigned thread = threadIdx.y * LANES + threadIdx.x;
  const Line line = line_at(ROWS ? thread / (THREADS / COLUMNS) : thread % COLUMNS);
  stages<0>(line, ROWS ? line : line_at(threadIdx.y % COLUMNS), shared);
}

#endif

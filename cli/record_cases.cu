// Programs for record_test.py. The first argument chooses one.
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

constexpr int kN = 64;
constexpr size_t kBytes = kN * sizeof(float);

namespace filter {
__constant__ float taps[3];
}
using filter::taps;
__device__ int calls;

struct Span {
  int size;  // Padding follows.
  float* data;
};

__global__ void saxpy(float* y, const float* x, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void diffuse(float* next, const float* now, int heat) {
  next[threadIdx.x] = 0.5f * (now[threadIdx.x] + now[(threadIdx.x + 1) % kN]) + heat;
}

__global__ void total(float* sum, const float* x, const float* weights) {
  float s = 0;
  for (int i = 0; i < kN; ++i) s += x[i] * (weights ? weights[i] : 1);
  *sum = s;
}

__global__ void smooth(float* y, const float* x) {
  const int i = threadIdx.x;
  y[i] = taps[0] * x[i - 1] + taps[1] * x[i] + taps[2] * x[i + 1];
  if (i == 0) ++calls;
}

__global__ void gather(float* y, const float* x, const int* ids) {
  y[threadIdx.x] = x[ids[threadIdx.x]];
}

__global__ void scatter(float* y, const float* x, const int* ids) {
  y[ids[threadIdx.x]] = x[threadIdx.x];
}

extern "C" __global__ void shift(Span span, float by) {
  if (threadIdx.x < span.size) span.data[threadIdx.x] += by;
}

__global__ void follow(float** rows) { rows[0][threadIdx.x] = 1; }
__global__ void locate(size_t* address, float* x) { *address = reinterpret_cast<size_t>(x); }
__global__ void greet(float* y) { printf("hello from %g\n", y[0] = 7); }

template <typename T = float>
T* Undefined(size_t count = kN) {
  T* device = nullptr;
  cudaMalloc(&device, count * sizeof(T));
  return device;
}

template <typename T>
void Upload(T* device, int seed) {
  std::vector<T> host(kN);
  for (int i = 0; i < kN; ++i) host[i] = (7 * i + seed) % kN;
  cudaMemcpy(device, host.data(), kN * sizeof(T), cudaMemcpyHostToDevice);
}

template <typename T = float>
T* Given(int seed = 0) {
  T* device = Undefined<T>();
  Upload(device, seed);
  return device;
}

void Download(const void* device, size_t bytes = kBytes) {
  std::vector<char> host(bytes);
  cudaMemcpy(host.data(), device, bytes, cudaMemcpyDeviceToHost);
}

void InPlace() {
  float* y = Given(1);
  saxpy<<<2, 32>>>(y, Given(), 0.1f, kN);
  Download(y);
}

void TimeLoop() {
  float* now = Given();
  float* next = Undefined();
  for (int step = 0; step < 3000; ++step) {
    diffuse<<<1, kN>>>(next, now, 1);
    std::swap(now, next);
  }
  Download(now);
}

void Batches() {
  float* weights = Given();
  for (int batch = 0; batch < 10; ++batch) {
    float* x = Given(batch);
    float* sum = Undefined(1);
    total<<<1, 1>>>(sum, x, weights);
    Download(sum, sizeof(float));
    cudaFree(sum);
    cudaFree(x);
  }
}

void Triangle() {
  float* y = Given();
  float* x = Given(1);
  for (int sweep = 0; sweep < 3; ++sweep) {
    for (int i = 0; i < 8; ++i) saxpy<<<8 - i, 8>>>(y + 8 * i, x, i * 0.01f, kN - 8 * i);
  }
  Download(y);
}

void Variables() {
  const float host_taps[] = {0.25f, 0.5f, 0.25f};
  cudaMemcpyToSymbol(taps, host_taps, sizeof host_taps);
  float* y = Undefined();
  smooth<<<1, kN - 2>>>(y + 1, Given() + 1);
  Download(y);
  int count = 0;
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
}

void Copies() {
  float* y = Undefined();
  float* kept = Undefined();
  float* sum = Undefined(2);
  cudaMemset(y, 0, kBytes);
  saxpy<<<1, kN>>>(y, Given(), 2, kN);
  cudaMemcpy(kept, y, kBytes, cudaMemcpyDeviceToDevice);
  cudaMemset(reinterpret_cast<char*>(kept) + 1, 0x40, 2);
  total<<<1, 1>>>(sum, kept, nullptr);
  Download(sum, sizeof(float));
}

void Indexed(bool scatters) {
  float* y = Undefined();
  (scatters ? scatter : gather)<<<1, kN>>>(y, Given(), Given<int>());
  Download(y);
}

void Padded() {
  float* data = Given();
  for (int i = 0; i < 20; ++i) {
    Span span;
    std::memset(&span, i * i, sizeof span);
    span.size = kN - i;
    span.data = data;
    float by = 1.5f;
    void* arguments[] = {&span, &by};
    cudaLaunchKernel(reinterpret_cast<void*>(shift), 1, kN, arguments);
  }
  Download(data);
}

void Managed() {
  float* x = nullptr;
  float* sum = nullptr;
  cudaMallocManaged(&x, kBytes);
  cudaMallocManaged(&sum, sizeof(float));
  for (int round = 0; round < 5; ++round) {
    for (int i = 0; i < kN; ++i) x[i] = i + round;
    total<<<1, 1>>>(sum, x, nullptr);
    cudaDeviceSynchronize();
  }
}

void Graph() {
  float* y = Given();
  float* x = Given(1);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  saxpy<<<1, kN, 0, stream>>>(y, x, 2, kN);
  cudaMemcpyAsync(x, y, kBytes, cudaMemcpyDeviceToDevice, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 4; ++i) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  Download(x);
}

void ChangingConstant() {
  float* x = Given();
  float* y = Undefined();
  for (int i = 0; i < 5; ++i) {
    const float host_taps[] = {1, 2, 3.0f * i};
    cudaMemcpyToSymbol(taps, host_taps, sizeof host_taps);
    smooth<<<1, kN - 2>>>(y, x + 1);
  }
  Download(y, (kN - 2) * sizeof(float));
}

void Pitched() {
  float* rows = Undefined(4 * kN);
  float host[4][8] = {{1}, {2}, {3}, {4}};
  cudaMemcpy2D(rows, kBytes, host, sizeof host[0], sizeof host[0], 4, cudaMemcpyHostToDevice);
  saxpy<<<1, 8>>>(rows + kN, rows, 10, 8);
  cudaMemcpy2D(host, sizeof host[0], rows, kBytes, sizeof host[0], 4, cudaMemcpyDeviceToHost);
}

void Benchmark() {
  float* x = Given();
  float* y = Undefined();
  for (int i = 0; i < 300; ++i) diffuse<<<1, kN>>>(y, x, 0);
  Download(y);
}

void StoredPointer() {
  float* row = Undefined();
  float** rows = Undefined<float*>(1);
  cudaMemcpy(rows, &row, sizeof row, cudaMemcpyHostToDevice);
  follow<<<1, kN>>>(rows);
  Download(row);
}

void Address() {
  size_t* address = Undefined<size_t>(1);
  locate<<<1, 1>>>(address, Undefined());
  Download(address, sizeof(size_t));
}

void Cooperative() {
  float* y = Undefined();
  void* arguments[] = {&y};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(greet), 1, 1, arguments);
}

int main(int, char** argv) {
  const std::string name = argv[1];
  if (name == "in_place") InPlace();
  if (name == "time_loop") TimeLoop();
  if (name == "batches") Batches();
  if (name == "triangle") Triangle();
  if (name == "variables") Variables();
  if (name == "copies") Copies();
  if (name == "gather" || name == "scatter") Indexed(name == "scatter");
  if (name == "padded") Padded();
  if (name == "managed") Managed();
  if (name == "changing_constant") ChangingConstant();
  if (name == "pitched") Pitched();
  if (name == "graph") Graph();
  if (name == "benchmark") Benchmark();
  if (name == "printing") greet<<<1, 1>>>(Undefined());
  if (name == "stored_pointer") StoredPointer();
  if (name == "address") Address();
  if (name == "cooperative") Cooperative();
  if (name == "overrun") saxpy<<<1, 2 * kN>>>(Given(), Given(), 1, kN + 1);
  cudaDeviceSynchronize();
}

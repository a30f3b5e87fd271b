// Correct programs, each with a twin that has one fault: order CASE [faulty]. order_test.py runs
// them under `doorbell exec`.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition)                                             \
  if (!(condition)) {                                                \
    std::fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
    std::exit(9);                                                    \
  }
#define OK(call) CHECK((call) == cudaSuccess)

int CountTwice(bool waits);  // In order_managed.cu.

__global__ void Fill(int* x, int value) { x[threadIdx.x] = value; }

__global__ void Increment(int* x) { ++x[threadIdx.x]; }

__global__ void Count(int* x) { atomicAdd(x, 1); }

__global__ void CountWithHost(int* x) { atomicAdd_system(x, 1); }

// Waits for the host's word, and answers it.
__global__ void Answer(volatile int* flags, int* data) {
  while (flags[0] == 0) {
  }
  *data = 7;
  __threadfence_system();
  flags[1] = 1;
}

namespace {

constexpr int kCount = 32;
constexpr size_t kBytes = kCount * sizeof(int);

bool is_faulty;
cudaStream_t a, b;  // Neither waits for the default stream.
cudaEvent_t event;
int* x;  // kCount zeros.

int Read(const int* device) {
  int value = 0;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

int Peek(const int* host) { return *static_cast<const volatile int*>(host); }

int* Pinned(size_t bytes) {
  int* pinned = nullptr;
  OK(cudaMallocHost(&pinned, bytes));
  return pinned;
}

void Order(cudaStream_t first, cudaStream_t second) {
  OK(cudaEventRecord(event, first));
  OK(cudaStreamWaitEvent(second, event));
}

void Launch(cudaGraph_t graph, int times) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < times; ++i) OK(cudaGraphLaunch(executable, i % 2 == 0 ? a : b));
}

void Events() {
  Fill<<<1, kCount, 0, a>>>(x, 1);
  if (!is_faulty) Order(a, b);
  Increment<<<1, kCount, 0, b>>>(x);
  CHECK(Read(x) == 2);
}

// The wait is too late to order the second launch, although the first has run by then.
void LateWait() {
  Fill<<<1, kCount, 0, a>>>(x, 1);
  if (!is_faulty) OK(cudaStreamSynchronize(a));
  Increment<<<1, kCount, 0, b>>>(x);
  OK(cudaStreamSynchronize(a));
  CHECK(Read(x) == 2);
}

void Halves() {
  for (int i = 0; i < 3; ++i) {
    Increment<<<1, kCount / 2 + is_faulty, 0, a>>>(x);
    Increment<<<1, kCount / 2, 0, b>>>(x + kCount / 2);
  }
  CHECK(Read(x) == 3);
}

void Legacy() {
  cudaStream_t blocking;
  OK(cudaStreamCreate(&blocking));
  OK(cudaMemset(x, 0, kBytes));
  Increment<<<1, kCount, 0, is_faulty ? a : blocking>>>(x);
  CHECK(Read(x) == 1);
}

void PerThread() {
  const auto work = [] { Increment<<<1, kCount, 0, is_faulty ? cudaStreamPerThread : 0>>>(x); };
  std::thread(work).join();
  work();
  CHECK(Read(x) == 2);
}

void Atomics() {
  Count<<<1, kCount, 0, a>>>(x);
  Count<<<1, kCount, 0, b>>>(x);
  if (is_faulty) Increment<<<1, 1, 0, b>>>(x);
  CHECK(Read(x) >= 2 * kCount);
}

void SameValues() {
  Fill<<<1, kCount, 0, a>>>(x, 1);
  Fill<<<1, kCount, 0, b>>>(x, is_faulty ? 2 : 1);
}

void Columns() {
  OK(cudaMemset2DAsync(x, 16, 1, 8, kBytes / 16, a));
  OK(cudaMemset2DAsync(x + (is_faulty ? 1 : 2), 16, 2, 8, kBytes / 16, b));
  CHECK(Read(x + 4) == 0x01010101 && Read(x + 6) == 0x02020202);
}

void Fork() {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  if (is_faulty) Order(a, b);
  Increment<<<1, kCount, 0, a>>>(x);
  if (!is_faulty) Order(a, b);
  Increment<<<1, kCount, 0, b>>>(x);
  Order(b, a);
  OK(cudaStreamEndCapture(a, &graph));
  Launch(graph, 3);
  CHECK(Read(x) == 6);
}

void Child() {
  cudaGraph_t inner, outer;
  cudaGraphNode_t first, second;
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  Increment<<<1, kCount, 0, a>>>(x);
  OK(cudaStreamEndCapture(a, &inner));
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&first, outer, nullptr, 0, inner));
  OK(cudaGraphAddChildGraphNode(&second, outer, &first, is_faulty ? 0 : 1, inner));
  Launch(outer, 1);
  Increment<<<1, kCount, 0, a>>>(x);
  CHECK(Read(x) == 3);
}

void Replay() {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  OK(cudaMemsetAsync(x, 1, kBytes, a));
  OK(cudaStreamEndCapture(a, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, a));
  OK(cudaFree(x));
  if (is_faulty) OK(cudaGraphLaunch(executable, a));
}

void GraphMemory() {
  cudaGraph_t graph;
  int* y = nullptr;
  OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&y, kBytes, a));
  Fill<<<1, kCount, 0, a>>>(y, 5);
  OK(cudaMemcpyAsync(x, y, kBytes, cudaMemcpyDeviceToDevice, a));
  OK(cudaFreeAsync(y, a));
  OK(cudaStreamEndCapture(a, &graph));
  Launch(graph, 3);
  if (is_faulty) cudaMemsetAsync(y, 0, kBytes, a);
  CHECK(Read(x) == 5);
}

void OrderedAllocation() {
  int* y = nullptr;
  OK(cudaMallocAsync(&y, kBytes, a));
  if (!is_faulty) Order(a, b);
  Fill<<<1, kCount, 0, b>>>(y, 1);
  CHECK(Read(y) == 1);
}

void OrderedFree() {
  int* y = nullptr;
  OK(cudaMallocAsync(&y, kBytes, a));
  Fill<<<1, kCount, 0, a>>>(y, 1);
  OK(cudaFreeAsync(y, is_faulty ? b : a));
}

void DoubleFree() {
  OK(cudaFree(x));
  CHECK(cudaFree(is_faulty ? x : nullptr) == (is_faulty ? cudaErrorInvalidValue : cudaSuccess));
}

void LongCopy() {
  int host[kCount + 1] = {};
  cudaMemcpy(x, host, kBytes + is_faulty, cudaMemcpyHostToDevice);
}

// A copy on the device carries unwritten bytes along, also over written ones.
void Unwritten() {
  char* y = nullptr;
  OK(cudaMalloc(&y, kBytes));
  OK(cudaMemset(y + 63, 1, 4));
  OK(cudaMemcpy(x + 1, y + 3, 100, cudaMemcpyDeviceToDevice));
  CHECK(Read(x) == 0 && Read(x + 16) == 0x01010101 && Read(x + 26) == 0);
  if (is_faulty) Read(x + 17);
}

void CopyTarget() {
  int* pinned = Pinned(kBytes);
  OK(cudaMemcpyAsync(pinned, x, kBytes, cudaMemcpyDeviceToHost, a));
  OK(cudaStreamSynchronize(is_faulty ? b : a));
  CHECK(Peek(pinned + 3) == 0);
}

void CopySource() {
  int* pinned = Pinned(kBytes);
  pinned[0] = 4;
  OK(cudaMemcpyAsync(x, pinned, kBytes, cudaMemcpyHostToDevice, a));
  CHECK(Peek(pinned) == 4);
  if (is_faulty) pinned[0] = 5;
  CHECK(Read(x) == 4);
}

// The source is free again when the call returns, but the copy is not done.
void Pageable() {
  int value = 4;
  OK(cudaMemcpyAsync(x, &value, sizeof value, cudaMemcpyHostToDevice, a));
  *static_cast<volatile int*>(&value) = 5;
  Increment<<<1, 1, 0, is_faulty ? b : a>>>(x);
  CHECK(Read(x) == 5);
}

void Registered() {
  std::vector<int> host(4096);
  OK(cudaHostRegister(host.data(), host.size() * sizeof(int), cudaHostRegisterDefault));
  OK(cudaMemsetAsync(host.data(), 1, host.size() * sizeof(int), a));
  if (!is_faulty) OK(cudaStreamSynchronize(a));
  CHECK(Peek(&host[2000]) == 0x01010101);
  OK(cudaHostUnregister(host.data()));
}

// The kernel has only the start of a page.
void Managed() {
  int* managed = nullptr;
  OK(cudaMallocManaged(&managed, 2 * kBytes));
  Fill<<<1, kCount>>>(managed, 3);
  managed[kCount] = 1;
  CHECK(Peek(managed + kCount) == 1);
  if (is_faulty) Peek(managed + kCount - 1);
  CHECK(write(open("/dev/null", O_WRONLY), managed + kCount, 4) == 4);
  CHECK(read(open("/dev/zero", O_RDONLY), managed + kCount, 4) == 4);
  OK(cudaDeviceSynchronize());
  CHECK(managed[0] == 3 && managed[kCount] == 0);
}

void ManagedVariable() { CHECK(CountTwice(/*waits=*/!is_faulty) == 2); }

// The program learns of the host function's end through its own flag.
void HostFunction() {
  static std::atomic<int> seen;
  int* pinned = Pinned(kBytes);
  Fill<<<1, kCount, 0, a>>>(x, 6);
  OK(cudaMemcpyAsync(pinned, x, kBytes, cudaMemcpyDeviceToHost, a));
  const auto look = [](void* data) { seen = *static_cast<int*>(data); };
  OK(cudaLaunchHostFunc(is_faulty ? b : a, look, pinned));
  if (is_faulty) OK(cudaDeviceSynchronize());
  while (seen == 0) std::this_thread::yield();
  CHECK(seen == 6 && Peek(pinned) == 6);
}

void Dereference() {
  signal(SIGSEGV, [](int) { _exit(0); });
  OK(cudaMemcpyAsync(Pinned(kBytes), x, kBytes, cudaMemcpyDeviceToHost, a));
  Peek(is_faulty ? x : nullptr);
  CHECK(false);
}

void Polling() {
  int* flags = Pinned(kBytes);
  Answer<<<1, 1, 0, a>>>(flags, flags + 2);
  usleep(50000);
  flags[0] = 1;
  while (Peek(flags + 1) == 0) std::this_thread::yield();
  CHECK(Peek(flags + 2) == 7);
}

void SystemAtomics() {
  int* sum = Pinned(kBytes);
  std::atomic<bool> is_done(false);
  int added = 0;
  std::thread adder([&] {
    for (; !is_done; ++added) __atomic_fetch_add(sum, 1, __ATOMIC_RELAXED);
  });
  CountWithHost<<<2000, kCount>>>(sum);
  OK(cudaDeviceSynchronize());
  is_done = true;
  adder.join();
  CHECK(*sum == added + 2000 * kCount);
}

// More than the driver lets be in flight.
void Many() {
  for (int i = 0; i < 40000; ++i) OK(cudaMemsetAsync(x + i % 2, i % 256, 4, i % 2 == 0 ? a : b));
  CHECK(Read(x + 1) == 39999 % 256 * 0x01010101);
}

// Random sets, copies, events and waits on an allocation of `bytes`. Returns whether two of them
// conflict, by a slow and plain closure of the order.
bool RandomRound(std::mt19937& random, size_t bytes, const std::vector<cudaStream_t>& streams) {
  constexpr int kSteps = 14;
  using Steps = std::bitset<kSteps>;
  struct Access {
    int step;
    size_t first, end;
    bool writes;
  };
  char *data, *sinks;
  OK(cudaMalloc(&data, bytes));
  OK(cudaMalloc(&sinks, 8 * kSteps));
  OK(cudaMemset(data, 0, bytes));
  OK(cudaDeviceSynchronize());
  std::vector<Access> accesses;
  std::vector<Steps> done(streams.size());  // What each stream's next step comes after.
  Steps waited, recorded;
  bool conflicts = false;
  for (int step = 0; step < kSteps; ++step) {
    // Stream 0 is the legacy one, and streams 1 and 2 block.
    const size_t s = random() % streams.size();
    Steps& before = done[s] |= waited;
    if (s == 0) before |= done[1] | done[2];
    if (s == 1 || s == 2) before |= done[0];
    const int action = random() % 8;
    if (action == 0) {
      OK(cudaEventRecord(event, streams[s]));
      recorded = before;
    } else if (action == 1) {
      OK(cudaStreamWaitEvent(streams[s], event));
      before |= recorded;
    } else if (action == 2) {
      OK(cudaStreamSynchronize(streams[s]));
      waited |= before;
    } else {
      const size_t first = random() % 160, count = 1 + random() % 8;
      const bool writes = action < 6;
      OK(writes ? cudaMemsetAsync(data + first, step + 1, count, streams[s])
                : cudaMemcpyAsync(sinks + 8 * step, data + first, count, cudaMemcpyDefault,
                                  streams[s]));
      for (const Access& other : accesses) {
        conflicts |= !before[other.step] && (writes || other.writes) && first < other.end &&
                     other.first < first + count;
      }
      accesses.push_back({step, first, first + count, writes});
      before.set(step);
    }
  }
  OK(cudaFree(data));
  OK(cudaFree(sinks));
  return conflicts;
}

// Prints the sizes of the allocations that have a conflict.
void Random() {
  std::mt19937 random(1);
  std::vector<cudaStream_t> streams = {nullptr, nullptr, nullptr, a, b};
  OK(cudaStreamCreate(&streams[1]));
  OK(cudaStreamCreate(&streams[2]));
  for (size_t bytes = 1000; bytes < 1300; ++bytes) {
    if (RandomRound(random, bytes, streams)) std::printf("%zu\n", bytes);
  }
}

void CaptureErrors() {
  cudaGraph_t graph;
  int* y = nullptr;
  const auto fails = [&](auto mistake, cudaError_t at_once, cudaError_t at_end) {
    cudaStream_t blocking;
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
    CHECK(mistake(blocking) == at_once);
    CHECK(cudaStreamEndCapture(blocking, &graph) == at_end && graph == nullptr);
  };
  constexpr cudaError_t kSpoilt = cudaErrorStreamCaptureInvalidated;
  fails([&](auto) { return cudaMalloc(&y, 4); }, cudaErrorStreamCaptureUnsupported, kSpoilt);
  fails([](auto) { return cudaDeviceSynchronize(); }, cudaErrorStreamCaptureUnsupported, kSpoilt);
  fails(cudaStreamSynchronize, cudaErrorStreamCaptureUnsupported, kSpoilt);
  fails([](auto) { return cudaMemset(x, 0, 4); }, cudaErrorStreamCaptureImplicit, kSpoilt);
  const auto fork = [](cudaStream_t origin) {
    Order(origin, b);
    return cudaMemsetAsync(x, 0, 4, b);
  };
  fails(fork, cudaSuccess, cudaErrorStreamCaptureUnjoined);
}

}  // namespace

int main(int count, char** arguments) {
#define CASE(name) \
  { #name, name }
  const std::map<std::string, void (*)()> cases = {CASE(Events),
                                                   CASE(LateWait),
                                                   CASE(Halves),
                                                   CASE(Legacy),
                                                   CASE(PerThread),
                                                   CASE(Atomics),
                                                   CASE(SameValues),
                                                   CASE(Columns),
                                                   CASE(Fork),
                                                   CASE(Child),
                                                   CASE(Replay),
                                                   CASE(GraphMemory),
                                                   CASE(OrderedAllocation),
                                                   CASE(OrderedFree),
                                                   CASE(DoubleFree),
                                                   CASE(LongCopy),
                                                   CASE(Unwritten),
                                                   CASE(CopyTarget),
                                                   CASE(CopySource),
                                                   CASE(Pageable),
                                                   CASE(Registered),
                                                   CASE(Managed),
                                                   CASE(ManagedVariable),
                                                   CASE(HostFunction),
                                                   CASE(Dereference),
                                                   CASE(Polling),
                                                   CASE(SystemAtomics),
                                                   CASE(Many),
                                                   CASE(Random),
                                                   CASE(CaptureErrors)};
  is_faulty = count > 2;
  OK(cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
  OK(cudaEventCreate(&event));
  OK(cudaMalloc(&x, kBytes));
  OK(cudaMemset(x, 0, kBytes));
  OK(cudaDeviceSynchronize());
  cases.at(arguments[1])();
}

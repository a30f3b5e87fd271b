// A journal as a file. It lasts only from a command's run to its recording, so the format belongs
// to one build of doorbell.
//
// After a heading come records: a u64 size, a u8 kind, and that many bytes. A record is an event's
// fields in order, or a piece of data. An event refers to its data by position, and equal data is
// stored once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/journal/events.h"

namespace doorbell::journal {

// The variable that names the directory in which the simulated driver writes its journals.
inline constexpr char kDirectoryVariable[] = "DOORBELL_JOURNAL";
inline constexpr char kExtension[] = ".journal";

// Nothing is buffered, so the file is whole however the process ends.
class Writer {
 public:
  // Throws Error if the file exists or cannot be made.
  explicit Writer(std::string path);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Throws Error if it cannot write. The file is then emptied, so that Journal refuses it.
  void Append(const Event& event);

 private:
  class Encoder;

  // Returns the position of the data in the file.
  uint64_t Keep(ByteView data);
  void WriteRecord(uint8_t kind, ByteView contents);
  void Write(ByteView bytes);

  std::string path_;
  int descriptor_;
  uint64_t size_ = 0;
  std::map<std::string, uint64_t> positions_;  // Of data, by its digest.
};

// The events' data lies in the mapped file, and lasts as long as this does. Two views of equal
// bytes have the same address.
class Journal {
 public:
  // Throws Error if the file is damaged. Each number that an event holds refers to something
  // earlier, and each copy and fill lies in its allocation.
  explicit Journal(const std::string& path);

  const std::vector<Event>& events() const { return events_; }

 private:
  std::shared_ptr<void> mapping_;
  std::vector<Event> events_;
};

}  // namespace doorbell::journal

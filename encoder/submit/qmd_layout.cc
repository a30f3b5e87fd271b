#include "encoder/submit/qmd_layout.h"

#include <map>

namespace doorbell::submit {
namespace {

QmdField OfBank(std::string_view name, int bank, int high, int low, int stride) {
  return {fmt::format("CONSTANT_BUFFER_{}({})", name, bank), high + bank * stride,
          low + bank * stride};
}

// The largest is all that an SM has: what one block may ask for, and that block's reserve.
std::vector<uint32_t> SharedConfigsOf(const Target& target) {
  const uint32_t most = target.max_shared_bytes + target.reserved_shared_bytes;
  std::vector<uint32_t> configs = {1, 3, 5, 9, 17, 26, 34, 42, 50, 58};
  std::erase_if(configs, [&](uint32_t config) { return SharedConfigBytes(config) > most; });
  if (SharedConfigBytes(configs.back()) != most) {
    RefuseTarget(target, "known size of shared memory");
  }
  return configs;
}

QmdLayout Completed(QmdLayout layout) {
  std::vector<QmdField>& fields = layout.fields;
  for (const QmdLayout::Fixed& fixed : layout.fixed) fields.push_back(fixed.field);
  fields.insert(fields.end(), layout.grid.begin(), layout.grid.end());
  fields.insert(fields.end(), layout.block.begin(), layout.block.end());
  fields.insert(fields.end(),
                {layout.registers, layout.barriers, layout.shared_bytes, layout.min_shared_config,
                 layout.max_shared_config, layout.target_shared_config, layout.local_bytes,
                 layout.program.lower, layout.program.upper, layout.site, layout.releases,
                 layout.release_address.lower, layout.release_address.upper});
  for (const QmdLayout::Bank& bank : layout.banks) {
    fields.insert(fields.end(),
                  {bank.valid, bank.invalidate, bank.address.lower, bank.address.upper, bank.size});
  }
  layout.known_bits.resize(layout.bytes / 4);
  for (const QmdField& f : fields) layout.known_bits[f.low / 32] |= f.mask() << f.low % 32;
  return layout;
}

QmdLayout Version3(const Target& target, const std::vector<uint32_t>& shared_configs) {
  QmdLayout layout{
      .bytes = 256,
      .fixed = {{{"QMD_MAJOR_VERSION", 583, 580}, 3},
                {{"QMD_VERSION", 579, 576}, 0},
                {{"SASS_VERSION", 1663, 1656}, target.qmd.sass_version},
                {{"SM_GLOBAL_CACHING_ENABLE", 134, 134}, 1},
                {{"API_VISIBLE_CALL_LIMIT", 378, 378}, 1}},
      .grid = {{{"CTA_RASTER_WIDTH", 415, 384},
                {"CTA_RASTER_HEIGHT", 431, 416},
                {"CTA_RASTER_DEPTH", 463, 448}}},
      .block = {{{"CTA_THREAD_DIMENSION0", 607, 592},
                 {"CTA_THREAD_DIMENSION1", 623, 608},
                 {"CTA_THREAD_DIMENSION2", 639, 624}}},
      .registers = {"REGISTER_COUNT_V", 656, 648},
      .barriers = {"BARRIER_COUNT", 767, 763},
      .shared_bytes = {"SHARED_MEMORY_SIZE", 561, 544},
      .min_shared_config = {"MIN_SM_CONFIG_SHARED_MEM_SIZE", 567, 562},
      .max_shared_config = {"MAX_SM_CONFIG_SHARED_MEM_SIZE", 574, 569},
      .target_shared_config = {"TARGET_SM_CONFIG_SHARED_MEM_SIZE", 662, 657},
      .local_bytes = {"SHADER_LOCAL_MEMORY_HIGH_SIZE", 1623, 1600},
      .program = {{"PROGRAM_ADDRESS_LOWER", 1567, 1536}, {"PROGRAM_ADDRESS_UPPER", 1584, 1568}},
      .site = {"DEBUG_ID_LOWER", 2047, 2016},
      .releases = {"RELEASE0_ENABLE", 823, 823},
      .release_address = {{"RELEASE0_ADDRESS_LOWER", 799, 768},
                          {"RELEASE0_ADDRESS_UPPER", 807, 800}},
      .shared_configs = shared_configs,
  };
  for (int i = 0; i < std::ssize(layout.banks); ++i) {
    layout.banks[i] = {
        OfBank("VALID", i, 640, 640, 1),
        OfBank("INVALIDATE", i, 1074, 1074, 64),
        {OfBank("ADDR_LOWER", i, 1055, 1024, 64), OfBank("ADDR_UPPER", i, 1072, 1056, 64)},
        OfBank("SIZE_SHIFTED4", i, 1087, 1075, 64)};
  }
  return Completed(layout);
}

QmdLayout Version4(const Target& target, const std::vector<uint32_t>& shared_configs) {
  QmdLayout layout{
      .bytes = 384,
      .fixed = {{{"QMD_MAJOR_VERSION", 583, 580}, 4},
                {{"QMD_MINOR_VERSION", 579, 576}, 0},
                {{"QMD_TYPE", 25, 23}, 2},  // GRID_CTA
                {{"SASS_VERSION", 543, 536}, target.qmd.sass_version},
                {{"API_VISIBLE_CALL_LIMIT", 568, 568}, 1}},
      .grid = {{{"GRID_WIDTH", 1055, 1024},
                {"GRID_HEIGHT", 1071, 1056},
                {"GRID_DEPTH", 1103, 1088}}},
      .block = {{{"CTA_THREAD_DIMENSION0", 1167, 1152},
                 {"CTA_THREAD_DIMENSION1", 1183, 1168},
                 {"CTA_THREAD_DIMENSION2", 1199, 1184}}},
      .registers = {"REGISTER_COUNT", 1208, 1200},
      .barriers = {"BARRIER_COUNT", 1215, 1211},
      .shared_bytes = {"SHARED_MEMORY_SIZE", 601, 584},
      .min_shared_config = {"MIN_SM_CONFIG_SHARED_MEM_SIZE", 613, 608},
      .max_shared_config = {"MAX_SM_CONFIG_SHARED_MEM_SIZE", 619, 614},
      .target_shared_config = {"TARGET_SM_CONFIG_SHARED_MEM_SIZE", 625, 620},
      .local_bytes = {"SHADER_LOCAL_MEMORY_HIGH_SIZE", 567, 544},
      .program = {{"PROGRAM_ADDRESS_LOWER", 1247, 1216}, {"PROGRAM_ADDRESS_UPPER", 1272, 1248}},
      .site = {"DEBUG_ID_LOWER", 2399, 2368},
      .releases = {"RELEASE_ENABLE(0)", 320, 320},
      .release_address = {{"RELEASE_SEMAPHORE0_ADDR_LOWER", 671, 640},
                          {"RELEASE_SEMAPHORE0_ADDR_UPPER", 696, 672}},
      .shared_configs = shared_configs,
  };
  for (int i = 0; i < std::ssize(layout.banks); ++i) {
    layout.banks[i] = {OfBank("VALID", i, 416, 416, 4),
                       OfBank("INVALIDATE", i, 419, 419, 4),
                       {OfBank("ADDR_LOWER_SHIFTED6", i, 1567, 1536, 64),
                        OfBank("ADDR_UPPER_SHIFTED6", i, 1586, 1568, 64), 6},
                       OfBank("SIZE_SHIFTED4", i, 1599, 1587, 64)};
  }
  return Completed(layout);
}

}  // namespace

QmdLayout MakeQmdLayout(const Target& target) {
  switch (target.qmd.version) {
    case QmdVersion::kV3:
      return Version3(target, SharedConfigsOf(target));
    case QmdVersion::kV4:
      return Version4(target, SharedConfigsOf(target));
  }
  RefuseTarget(target, "QMD version");
}

const QmdLayout& QmdLayoutOf(const Target& target) {
  static const std::map<int, QmdLayout> kLayouts = [] {
    std::map<int, QmdLayout> layouts;
    for (const Target* listed : kTargets) layouts.emplace(listed->sm, MakeQmdLayout(*listed));
    return layouts;
  }();
  const auto found = kLayouts.find(target.sm);
  if (found == kLayouts.end()) RefuseTarget(target, "entry in kTargets");
  return found->second;
}

}  // namespace doorbell::submit

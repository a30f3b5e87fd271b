// Finds the __device__ variables of a module that replaces a proved one, since an edit may add
// some.
#pragma once

#include <ctype.h>
#include <elf.h>

#include "host/codegen/runtime/text.c"

struct rt_global_list {
  int count;
  struct rt_global* items;
  int first_added;  // This and later ones own their strings.
};

static void rt_free_global_list(struct rt_global_list* list) {
  for (int i = list->first_added; i < list->count; ++i) {
    free((char*)list->items[i].name);
    free((char*)list->items[i].symbol);
  }
  free(list->items);
}

// Starts the list with the variables of the proved modules.
static bool rt_start_global_list(struct rt_global_list* list) {
  list->items = calloc(rt_program.global_count + 1, sizeof *list->items);
  if (list->items == NULL) return rt_complain("the host is out of memory");
  for (int i = 0; i < rt_program.global_count; ++i) list->items[i] = rt_program.globals[i];
  list->first_added = list->count = rt_program.global_count;
  return true;
}

// Adds a variable unless it is listed. It is named as the generator would name it: a second `calls`
// is `calls#2`.
static bool rt_list_global(struct rt_global_list* list, int module, const char* symbol,
                           size_t length) {
  int namesakes = 0;
  for (int i = 0; i < list->count; ++i) {
    const struct rt_global* known = &list->items[i];
    if (strlen(known->symbol) != length || memcmp(known->symbol, symbol, length) != 0) continue;
    if (known->module == module) return true;
    ++namesakes;
  }
  struct rt_global* items = realloc(list->items, (list->count + 1) * sizeof *items);
  if (items == NULL) return rt_complain("the host is out of memory");
  list->items = items;
  char ordinal[16] = "";
  if (namesakes != 0) snprintf(ordinal, sizeof ordinal, "#%d", namesakes + 1);
  struct rt_text name = {NULL, 0};
  const bool is_named = rt_append(&name, symbol, length) && rt_append_string(&name, ordinal);
  items[list->count++] = (struct rt_global){name.bytes, strndup(symbol, length), module, 0, NULL};
  return is_named &&
         (items[list->count - 1].symbol != NULL || rt_complain("the host is out of memory"));
}

// The cubin is NVRTC's own, so its offsets are trusted.
static bool rt_list_globals_of_cubin(struct rt_global_list* list, int module, const char* cubin) {
  const Elf64_Ehdr* header = (const void*)cubin;
  const Elf64_Shdr* sections = (const void*)(cubin + header->e_shoff);
  const char* section_names = cubin + sections[header->e_shstrndx].sh_offset;
  for (const Elf64_Shdr* table = sections; table != sections + header->e_shnum; ++table) {
    if (table->sh_type != SHT_SYMTAB) continue;
    const Elf64_Sym* symbols = (const void*)(cubin + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; ++i) {
      const char* name = cubin + sections[table->sh_link].sh_offset + symbols[i].st_name;
      const bool is_global =
          ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT &&
          symbols[i].st_shndx < header->e_shnum &&
          strncmp(section_names + sections[symbols[i].st_shndx].sh_name, ".nv.global", 10) == 0;
      if (is_global && !rt_list_global(list, module, name, strlen(name))) return false;
    }
  }
  return true;
}

static bool rt_is_in_ptx_name(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$'; }

// In `.global .align 4 .b8 table[16] = {...};` the name is the last word before one of "[=;". In an
// instruction, .global follows no space. A name that the driver does not know is passed over later.
static bool rt_list_globals_of_ptx(struct rt_global_list* list, int module, const char* ptx) {
  for (const char* at = ptx; (at = strstr(at, ".global")) != NULL; ++at) {
    if (at != ptx && !isspace((unsigned char)at[-1])) continue;
    const char* end = at + strcspn(at, "[=;");
    while (isspace((unsigned char)end[-1])) --end;
    const char* start = end;
    while (rt_is_in_ptx_name(start[-1])) --start;
    if (start != end && !rt_list_global(list, module, start, end - start)) return false;
  }
  return true;
}

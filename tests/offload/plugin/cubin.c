#include "cubin.h"

#include <elf.h>
#include <string.h>

enum { SYMBOL_IS_KERNEL = 0x10 }; /* in st_other */

/* The section .nv.info.KERNEL is a list of these. In one format, `value` more bytes follow. */
typedef struct attribute {
  uint8_t format, name;
  uint16_t value;
} attribute;

enum { FORMAT_SIZED = 4, ATTRIBUTE_PARAMETER_BYTES = 0x19 };

static const Elf64_Shdr *sections(const char *image) {
  return (const Elf64_Shdr *)(image + ((const Elf64_Ehdr *)image)->e_shoff);
}

static const char *string_at(const char *image, size_t section, size_t offset) {
  return image + sections(image)[section].sh_offset + offset;
}

/* An empty section if none has this name. */
static Elf64_Shdr find_section(const char *image, const char *prefix, const char *suffix) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
  const size_t length = strlen(prefix);
  for (int i = 0; i < header->e_shnum; i++) {
    const char *name = string_at(image, header->e_shstrndx, sections(image)[i].sh_name);
    if (strncmp(name, prefix, length) == 0 && strcmp(name + length, suffix) == 0)
      return sections(image)[i];
  }
  return (Elf64_Shdr){0};
}

/* Returns the name of symbol number `index`, or NULL after the last. */
static const char *read_symbol(const char *image, size_t index, Elf64_Sym *symbol) {
  const Elf64_Shdr table = find_section(image, ".symtab", "");
  if (index >= table.sh_size / sizeof *symbol) return NULL;
  *symbol = ((const Elf64_Sym *)(image + table.sh_offset))[index];
  return string_at(image, table.sh_link, symbol->st_name);
}

const char *cubin_kernel(const char *image, int index) {
  Elf64_Sym symbol;
  for (size_t i = 0;; i++) {
    const char *name = read_symbol(image, i, &symbol);
    if (!name) return NULL;
    const bool is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    if (is_function && (symbol.st_other & SYMBOL_IS_KERNEL) && index-- == 0) return name;
  }
}

size_t cubin_parameter_bytes(const char *image, const char *kernel) {
  const Elf64_Shdr info = find_section(image, ".nv.info.", kernel);
  for (size_t at = 0; at < info.sh_size; at += sizeof(attribute)) {
    const attribute *item = (const attribute *)(image + info.sh_offset + at);
    if (item->name == ATTRIBUTE_PARAMETER_BYTES) return item->value;
    if (item->format == FORMAT_SIZED) at += item->value;
  }
  return 0;
}

bool cubin_symbol_bytes(const char *image, const char *name, size_t *bytes) {
  Elf64_Sym symbol;
  for (size_t i = 0;; i++) {
    const char *found = read_symbol(image, i, &symbol);
    if (!found) return false;
    if (strcmp(found, name) != 0) continue;
    *bytes = symbol.st_size;
    return true;
  }
}

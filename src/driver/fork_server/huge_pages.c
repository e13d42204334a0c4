// A fork inherits no page table entries for mapped files, so every run faults the tool's code in
// again, and then grows a new heap page by page. Both are far cheaper on huge pages.
#define _GNU_SOURCE
#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  MIB = 1 << 20,
  HUGE_PAGE = 2 * MIB,
  // A debug build can have more code than this. The rest stays mapped from its file.
  MOST_COPIED = 256 * MIB,
  // Only addresses are reserved. A run that needs more goes on with small pages.
  HEAP_RESERVE = 128 * MIB,
  // The most that glibc lets us keep on the heap, instead of in a mapping of its own.
  LARGEST_HEAP_BLOCK = 32 * MIB,
  ROOM_FOR_A_HEADER = 256,
};

static uintptr_t round_down(uintptr_t address) { return address & ~(uintptr_t)(HUGE_PAGE - 1); }
static uintptr_t round_up(uintptr_t address) { return round_down(address + HUGE_PAGE - 1); }

// Touches an unused, aligned address, and tells whether the kernel has put a huge page there.
static int gets_huge_page(char *page) {
  size_t small_page = (size_t)getpagesize();
  unsigned char last_is_resident = 0;
  *(volatile char *)page = 0;
  return mincore(page + HUGE_PAGE - small_page, small_page, &last_is_resident) == 0 &&
         (last_is_resident & 1);
}

// Puts an equal copy on huge pages in the place of this aligned memory. It stops where the kernel
// refuses one, since small anonymous pages would slow every fork down. Returns the bytes replaced.
static size_t replace_with_copy(char *original, size_t size, int protection) {
  size_t reserved = size + HUGE_PAGE;
  char *area = mmap(NULL, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED)
    return 0;
  char *copy = (char *)round_up((uintptr_t)area);
  size_t copied = 0;
  if (madvise(copy, size, MADV_HUGEPAGE) == 0)
    for (; copied < size && gets_huge_page(copy + copied); copied += HUGE_PAGE)
      memcpy(copy + copied, original + copied, HUGE_PAGE);
  if (protection & PROT_EXEC)
    __builtin___clear_cache(copy, copy + copied);
  if (copied == 0 || mprotect(copy, copied, protection) ||
      mremap(copy, copied, copied, MREMAP_MAYMOVE | MREMAP_FIXED, original) == MAP_FAILED)
    copied = 0;
  munmap(area, reserved);
  return copied;
}

// Called for each loaded file. The loader's own records stay, so a stack trace still has names.
static int copy_read_only_segments(struct dl_phdr_info *file, size_t unused, void *total_bytes) {
  (void)unused;
  size_t *total = total_bytes;
  for (int index = 0; index < file->dlpi_phnum; index++) {
    const ElfW(Phdr) *segment = &file->dlpi_phdr[index];
    if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
      continue;
    uintptr_t start = round_up(file->dlpi_addr + segment->p_vaddr);
    uintptr_t end = round_down(file->dlpi_addr + segment->p_vaddr + segment->p_filesz);
    if (end <= start)
      continue;
    size_t allowed = MOST_COPIED - *total;
    size_t size = end - start < allowed ? end - start : allowed;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    *total += replace_with_copy((char *)start, size, protection);
  }
  return 0;
}

// Leaves glibc with a large, untouched top of its heap, which each fork fills with huge pages.
static void reserve_heap(void) {
  mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  mallopt(M_TOP_PAD, HEAP_RESERVE);
  // This block makes the heap grow. It then reaches to just below a huge page, which must stay
  // untouched here: a fork that wrote to a shared one would split it.
  char *filler = malloc(MIB);
  uintptr_t first_huge_page = round_up((uintptr_t)filler + MIB + ROOM_FOR_A_HEADER);
  void *volatile kept = realloc(filler, first_huge_page - ROOM_FOR_A_HEADER - (uintptr_t)filler);
  (void)kept;
  mallopt(M_TOP_PAD, HUGE_PAGE);
  uintptr_t new_end = (uintptr_t)sbrk(0);
  // Another allocator, such as jemalloc, does not use the break.
  if (new_end > first_huge_page && new_end - first_huge_page < 2 * HEAP_RESERVE)
    madvise((void *)first_huge_page, round_down(new_end) - first_huge_page, MADV_HUGEPAGE);
}

// Returns how many MiB are now on huge pages. Where there are none to be had, it changes nothing.
__attribute__((visibility("hidden"))) int use_huge_pages(void) {
  size_t total = 0;
  dl_iterate_phdr(copy_read_only_segments, &total);
  if (total > 0)
    reserve_heap();
  return (int)(total / MIB);
}

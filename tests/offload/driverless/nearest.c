/* The nearest GPU, on a machine described in hwloc's XML. */
#include "offload/runtime/nearest.h"

#include "support/harness.h"

#include <stdio.h>

TEST_SUITE(nearest);

enum { MOST_GPUS = 8 };

typedef struct node {
  hwloc_topology_t topology;
  tally_bus_id gpus[MOST_GPUS];
  int count;
} node;

static void open_object(test_text *xml, const char *type, int index, int cpus) {
  test_append(
      xml,
      "<object type=\"%1$s\" os_index=\"%2$d\" cpuset=\"0x%3$x\" complete_cpuset=\"0x%3$x\" "
      "nodeset=\"0x1\" complete_nodeset=\"0x1\">\n",
      type, index, cpus);
}

static void destroy_topology(void *owner, void *topology) {
  (void)owner;
  hwloc_topology_destroy(topology);
}

/* Socket s has CPU s. GPU g hangs from the socket that the digit homes[g] names. */
static node make_node(int sockets, const char *homes) {
  node made = {.count = (int)strlen(homes)};
  test_text xml = {0};
  test_append(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n");
  open_object(&xml, "Machine", 0, (1 << sockets) - 1);
  open_object(&xml, "NUMANode", 0, (1 << sockets) - 1);
  test_append(&xml, "</object>\n");
  for (int s = 0; s < sockets; s++) {
    open_object(&xml, "Package", s, 1 << s);
    open_object(&xml, "PU", s, 1 << s);
    test_append(&xml, "</object>\n");
    for (int g = 0; g < made.count; g++) {
      if (homes[g] != '0' + s) continue;
      snprintf(made.gpus[g].text, sizeof made.gpus[g].text, "0000:%02X:00.0", (uint8_t)(0x1a + g));
      test_append(&xml,
                  "<object type=\"PCIDev\" pci_busid=\"%s\" "
                  "pci_type=\"0302 [10de:2330] [10de:16c1] a1\"/>\n",
                  made.gpus[g].text);
    }
    test_append(&xml, "</object>\n");
  }
  test_append(&xml, "</object>\n</topology>\n");
  cr_assert_eq(hwloc_topology_init(&made.topology), 0);
  test_defer(destroy_topology, NULL, made.topology);
  hwloc_topology_set_io_types_filter(made.topology, HWLOC_TYPE_FILTER_KEEP_ALL);
  cr_assert_eq(hwloc_topology_set_xmlbuffer(made.topology, xml.string, (int)xml.length + 1), 0);
  cr_assert_eq(hwloc_topology_load(made.topology), 0);
  return made;
}

static int choose(const node *machine, unsigned long cpus, int rank) {
  hwloc_cpuset_t process = hwloc_bitmap_alloc();
  hwloc_bitmap_from_ulong(process, cpus);
  const int chosen =
      tally_choose_gpu(machine->topology, process, machine->gpus, machine->count, rank);
  hwloc_bitmap_free(process);
  return chosen;
}

Test(nearest, a_bound_process_takes_a_gpu_of_its_socket) {
  const node machine = make_node(2, "10");
  for (int rank = 0; rank < 3; rank++) {
    cr_expect_eq(choose(&machine, 1, rank), 1);
    cr_expect_eq(choose(&machine, 2, rank), 0);
  }
}

Test(nearest, with_no_preference_the_rank_decides) {
  const node machine = make_node(3, "0011");
  node unknown = machine;
  unknown.topology = NULL;
  for (int rank = 0; rank < 9; rank++) {
    cr_expect_eq(choose(&machine, 7, rank), rank % 4); /* not bound */
    cr_expect_eq(choose(&machine, 4, rank), rank % 4); /* on a socket without GPUs */
    cr_expect_eq(choose(&unknown, 1, rank), rank % 4);
  }
}

Test(nearest, one_rank_for_each_gpu_uses_them_all_however_ranks_are_dealt) {
  const char *layouts[] = {"0011", "000111", "00001111", "01010101", "00112233", "001122"};
  for (int l = 0; l < COUNT_OF(layouts); l++) {
    const int count = (int)strlen(layouts[l]);
    const int sockets = layouts[l][count - 1] - '0' + 1;
    const node machine = make_node(sockets, layouts[l]);
    for (int cyclic = 0; cyclic < 2; cyclic++) {
      unsigned used = 0;
      for (int rank = 0; rank < count; rank++) {
        const int socket = cyclic ? rank % sockets : rank / (count / sockets);
        const int chosen = choose(&machine, 1UL << socket, rank);
        cr_expect_eq(layouts[l][chosen], '0' + socket);
        used |= 1U << chosen;
      }
      cr_expect_eq(used, (1U << count) - 1, "layout %s, cyclic %d", layouts[l], cyclic);
    }
  }
}

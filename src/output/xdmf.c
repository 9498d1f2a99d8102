#include "output/xdmf.h"

#include "base/file.h"

#include <string.h>

/* Ranks write whole stripes, so that no two touch one page of a network file system. */
enum { STRIPE_BYTES = 1 << 20 };

typedef struct {
  FILE *out; /* in memory: the last item that was formatted */
  char *text;
  size_t text_bytes;
  const Dump *dump;
  char *file; /* escaped, and without its folder, so that the pair can be moved */
  int blocks, cells[3];
  bool flat; /* XDMF has no 1D state, so 1D is a row of 2D cells */
} Xdmf;

static char *escaped(const char *text) {
  char *result = NEW(char, 5 * strlen(text) + 1), *end = result;
  for (; *text; text++) {
    const char *entity = *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;";
    end = stpcpy(end, strchr("&<>", *text) ? entity : (char[]){*text, 0});
  }
  return result;
}

static void print_faces(const Xdmf *xdmf, int gid, int d) {
  const int faces = xdmf->cells[d] + 1;
  fprintf(xdmf->out,
          "    <DataItem ItemType=\"HyperSlab\" Dimensions=\"%d\">\n"
          "     <DataItem Dimensions=\"3 2\" NumberType=\"Int\" Format=\"XML\">"
          "%d 0 1 1 1 %d</DataItem>\n"
          "     <DataItem Dimensions=\"%d %d\" NumberType=\"Float\" Precision=\"8\" Format=\"HDF\">"
          "%s:/Locations/%c</DataItem>\n"
          "    </DataItem>\n",
          faces, gid, faces, xdmf->blocks, faces, xdmf->file, "xyz"[d]);
}

static void print_dimensions(const Xdmf *xdmf, int extra) {
  const int *n = xdmf->cells;
  fputs(" Dimensions=\"", xdmf->out);
  if (!xdmf->flat) fprintf(xdmf->out, "%d ", n[2] + extra);
  fprintf(xdmf->out, "%d %d\"", n[1] + extra, n[0] + extra);
}

static void print_component(const Xdmf *xdmf, int gid, FieldKind field, int component) {
  const int *n = xdmf->cells;
  const Package *package = xdmf->dump->state->physics->package;
  char *name = package->component_name(field, component);
  fprintf(xdmf->out,
          "   <Attribute Name=\"%s\" Center=\"Cell\">\n    <DataItem ItemType=\"HyperSlab\"", name);
  free(name);
  print_dimensions(xdmf, 0);
  const bool scalar = dump_is_scalar(xdmf->dump, field);
  char start[16] = "", size[16] = "";
  if (!scalar) snprintf(start, sizeof start, " %d", component);
  if (!scalar)
    snprintf(size, sizeof size, " %d", physics_components(xdmf->dump->state->physics, field));
  fprintf(xdmf->out,
          ">\n     <DataItem Dimensions=\"3 %d\" NumberType=\"Int\" Format=\"XML\">"
          "%d%s 0 0 0 1 1 1 1 1%s %d %d %d</DataItem>\n"
          "     <DataItem Dimensions=\"%d%s %d %d %d\" NumberType=\"Float\" Precision=\"%d\" "
          "Format=\"HDF\">%s:/%s</DataItem>\n"
          "    </DataItem>\n   </Attribute>\n",
          5 - scalar, gid, start, scalar ? "" : " 1 1", n[2], n[1], n[0], xdmf->blocks, size, n[2],
          n[1], n[0], xdmf->dump->format.single_precision ? 4 : 8, xdmf->file,
          package->field_names[field]);
}

static void print_block(const Xdmf *xdmf, int gid) {
  fprintf(xdmf->out, "  <Grid GridType=\"Uniform\" Name=\"%d\">\n   <Topology TopologyType=\"%s\"",
          gid, xdmf->flat ? "2DRectMesh" : "3DRectMesh");
  print_dimensions(xdmf, 1);
  fprintf(xdmf->out, "/>\n   <Geometry GeometryType=\"%s\">\n", xdmf->flat ? "VXVY" : "VXVYVZ");
  for (int d = 0; d < 3 - xdmf->flat; d++) print_faces(xdmf, gid, d);
  fputs("   </Geometry>\n", xdmf->out);
  for (FieldKind field = 0; field < FIELD_KINDS; field++)
    for (int v = 0; v < physics_components(xdmf->dump->state->physics, field) &&
                    xdmf->dump->format.fields[field];
         v++)
      print_component(xdmf, gid, field, v);
  fputs("  </Grid>\n", xdmf->out);
}

static void print_head(const Xdmf *xdmf) {
  fprintf(xdmf->out,
          "<?xml version=\"1.0\" ?>\n<!DOCTYPE Xdmf SYSTEM \"Xdmf.dtd\">\n<Xdmf Version=\"3.0\">\n"
          "<Information Name=\"TimeVaryingMetaData\" Value=\"True\"/>\n<Domain>\n"
          " <Grid Name=\"Mesh\" GridType=\"Collection\">\n"
          "  <Information Name=\"Cycle\" Value=\"%lld\"/>\n  <Time Value=\"%.17g\"/>\n",
          (long long)xdmf->dump->moment.cycle, xdmf->dump->moment.time);
}

/* The items are the head (-1), each block by its gid, and the tail. Returns the text's length. */
static int64_t format_item(Xdmf *xdmf, int64_t item) {
  fseek(xdmf->out, 0, SEEK_SET);
  if (item < 0)
    print_head(xdmf);
  else if (item < xdmf->blocks)
    print_block(xdmf, (int)item);
  else
    fputs(" </Grid>\n</Domain>\n</Xdmf>\n", xdmf->out);
  if (fflush(xdmf->out) != 0 || ferror(xdmf->out)) alloc_fail(1, xdmf->text_bytes);
  return ftell(xdmf->out);
}

typedef struct {
  int64_t item, offset;
} Cursor;

/* The item that holds a byte, or the end of the file if that comes first. Blocks whose gids have
 * as many digits are equally long. */
static Cursor find_byte(Xdmf *xdmf, int64_t byte) {
  Cursor at = {-1, 0};
  while (at.item <= xdmf->blocks) {
    int64_t end = at.item + 1;
    if (at.item >= 0 && at.item < xdmf->blocks)
      end = LESSER(xdmf->blocks, 10 * GREATER(at.item, 1));
    const int64_t length = format_item(xdmf, at.item);
    const int64_t passed = LESSER(end - at.item, (byte - at.offset) / length);
    at = (Cursor){at.item + passed, at.offset + passed * length};
    if (at.item < end) break;
  }
  return at;
}

static void write_bytes(Xdmf *xdmf, FILE *file, int64_t from, int64_t to) {
  for (Cursor at = find_byte(xdmf, from); at.offset < to && !ferror(file); at.item++) {
    const int64_t length = format_item(xdmf, at.item);
    const int64_t start = GREATER(0, from - at.offset), end = LESSER(length, to - at.offset);
    fwrite(xdmf->text + start, 1, (size_t)(end - start), file);
    at.offset += length;
    perf_progress(xdmf->dump->state->world.perf);
  }
}

/* A block's text depends only on its gid, so the ranks split the file evenly, whatever they own. */
static Status write_file(Xdmf *xdmf, const char *path, Error *error) {
  const World world = xdmf->dump->state->world;
  WholeFile file = {0};
  if (world.rank == 0) whole_file_open(&file, path, error);
  TRY(world_agree(world, error));
  uint32_t draft[2] = {file.draft != NULL, file.tag};
  COLLECTIVE(world.perf, MPI_Bcast(draft, 2, MPI_UINT32_T, 0, world.mpi));

  const int64_t writers = draft[0] ? world.ranks : 1, size = find_byte(xdmf, INT64_MAX).offset;
  const int64_t share = (size / writers / STRIPE_BYTES + 1) * STRIPE_BYTES;
  const int64_t from = world.rank * share, to = LESSER(size, from + share);
  if (world.rank == 0) {
    write_bytes(xdmf, file.stream, from, to);
  } else if (from < to && whole_file_join(&file, path, draft[1], error) == STATUS_OK) {
    if (fseeko(file.stream, from, SEEK_SET) != 0)
      error_set(error, STATUS_FAILED, "cannot seek in %s", path);
    write_bytes(xdmf, file.stream, from, to);
    whole_file_close(&file, error);
  }
  const bool whole = world_agree(world, error) == STATUS_OK;
  if (world.rank == 0 && whole) whole_file_close(&file, error);
  if (world.rank == 0 && !whole) whole_file_discard(&file);
  return error->status;
}

/* A link is FILE:DATASET, or several joined by bars, and readers trim it. Nothing escapes these. */
bool xdmf_can_link(const char *text) {
  const char *slash = strrchr(text, '/'), *name = slash ? slash + 1 : text;
  return !strpbrk(name, ":|") && *name != ' ';
}

void xdmf_write(const Dump *dump, Error *error) {
  const Mesh *mesh = dump->state->mesh;
  const char *slash = strrchr(dump->path, '/');
  Xdmf xdmf = {.dump = dump,
               .file = escaped(slash ? slash + 1 : dump->path),
               .blocks = mesh->count,
               .cells = {dump_cells(dump, 0), dump_cells(dump, 1), dump_cells(dump, 2)},
               .flat = mesh->domain->ndim < 3};
  xdmf.out = open_memstream(&xdmf.text, &xdmf.text_bytes);
  if (!xdmf.out) alloc_fail(1, BUFSIZ);
  char *path = alloc_format("%s.xdmf", dump->path);
  Error own = {0}; /* `error` may hold another output's failure */
  if (write_file(&xdmf, path, &own) != STATUS_OK) error_set(error, own.status, "%s", own.message);
  free(path);
  fclose(xdmf.out);
  free(xdmf.text);
  free(xdmf.file);
}

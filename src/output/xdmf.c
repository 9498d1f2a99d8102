#include "output/xdmf.h"

#include "base/file.h"

#include <string.h>

typedef struct {
  FILE *out;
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

static void print_document(FILE *out, const Dump *dump) {
  const State *state = dump->state;
  const char *slash = strrchr(dump->path, '/');
  const Xdmf xdmf = {.out = out,
                     .dump = dump,
                     .file = escaped(slash ? slash + 1 : dump->path),
                     .blocks = state->mesh->count,
                     .cells = {dump_cells(dump, 0), dump_cells(dump, 1), dump_cells(dump, 2)},
                     .flat = state->mesh->domain->ndim < 3};
  fprintf(out,
          "<?xml version=\"1.0\" ?>\n<!DOCTYPE Xdmf SYSTEM \"Xdmf.dtd\">\n<Xdmf Version=\"3.0\">\n"
          "<Information Name=\"TimeVaryingMetaData\" Value=\"True\"/>\n<Domain>\n"
          " <Grid Name=\"Mesh\" GridType=\"Collection\">\n"
          "  <Information Name=\"Cycle\" Value=\"%lld\"/>\n  <Time Value=\"%.17g\"/>\n",
          (long long)dump->moment.cycle, dump->moment.time);
  for (int gid = 0; gid < xdmf.blocks && !ferror(out); gid++) {
    print_block(&xdmf, gid);
    perf_progress(state->world.perf);
  }
  fputs(" </Grid>\n</Domain>\n</Xdmf>\n", out);
  free(xdmf.file);
}

/* A link is FILE:DATASET, or several joined by bars, and readers trim it. Nothing escapes these. */
bool xdmf_can_link(const char *text) {
  const char *slash = strrchr(text, '/'), *name = slash ? slash + 1 : text;
  return !strpbrk(name, ":|") && *name != ' ';
}

void xdmf_write(const Dump *dump, Error *error) {
  char *path = alloc_format("%s.xdmf", dump->path);
  WholeFile file;
  if (whole_file_open(&file, path, error) == STATUS_OK) {
    print_document(file.stream, dump);
    whole_file_close(&file, error);
  }
  free(path);
}

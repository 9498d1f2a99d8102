#include "bvals/flux_kernels.h"

#include "device/launch.h"

enum { CORRECTION_THREADS = 128 };

typedef struct {
  Batch blocks;
  const CoarseFace *faces;
  ptrdiff_t register_offset;
  double dt;
  int nvar, var_stride;
  int columns, column_stride, rows, row_stride;
} CorrectionArgs;

KERNEL_FN void correct_face(Team team, const CorrectionArgs *args, CoarseFace face) {
  const double factor = args->dt * face.weight;
  double *cells = face.cells + args->register_offset;
  TEAM_FOR_BOX (team, a, b, v, args->columns, args->rows, args->nvar) {
    const int flux = a + args->columns * (b + args->rows * v);
    const int cell = a * args->column_stride + b * args->row_stride + v * args->var_stride;
    cells[cell] += factor * (face.mean[flux] - face.own[flux]);
  }
}

KERNEL(correct, CorrectionArgs) {
  const Row row = ((const Row *)args->blocks.items)[team.group];
  for (int i = 0; i < row.count; i++) correct_face(team, args, args->faces[row.first + i]);
}

void flux_correct_faces(Launcher launcher, const RowList *faces, const Layout *layout, int normal,
                        ptrdiff_t register_offset, double dt) {
  if (faces->item_count == 0) return;
  const int a = face_first_axis(normal), b = face_second_axis(normal);
  CorrectionArgs args = {{NULL, 0},        (const CoarseFace *)faces->table->items.copy.data,
                         register_offset,  dt,
                         layout->nvar,     layout->var_stride,
                         layout->cells[a], layout->stride[a],
                         layout->cells[b], layout->stride[b]};
  launcher_run(launcher, &faces->rows, correct, launch_shape(1, CORRECTION_THREADS, 0),
               &args.blocks);
}

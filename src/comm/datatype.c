#include "comm/datatype.h"

#include <string.h>

typedef ARRAY(MPI_Datatype) TypeList;

struct Route {
  ptrdiff_t register_offset;
  MessageList receives, sends;
  TypeList joined; /* of the messages that have several pieces */
  Transport transport;
};

struct BoxType {
  int size[3], strides[3], nvar;
  MPI_Datatype type;
};

/* One run for each row of each variable, in the order that a kernel packs them. */
static MPI_Datatype index_rows(const BoxType *box) {
  const int rows = box->size[1] * box->size[2] * box->nvar;
  int *lengths = NEW(int, rows), *starts = NEW(int, rows);
  for (int row = 0; row < rows; row++) {
    const int j = row % box->size[1], plane = row / box->size[1];
    lengths[row] = box->size[0];
    starts[row] = j * box->strides[0] + plane % box->size[2] * box->strides[1] +
                  plane / box->size[2] * box->strides[2];
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_indexed(rows, lengths, starts, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  free(lengths);
  free(starts);
  return type;
}

static MPI_Datatype box_type(TypedRoutes *typed, const BoxView *view, const Piece *piece) {
  BoxType box = {.size = {piece->size[0], piece->size[1], piece->size[2]},
                 .nvar = piece->nvar,
                 .strides = {view->y_stride, view->z_stride, view->var_stride}};
  for (size_t i = 0; i < typed->boxes.count; i++)
    if (memcmp(&typed->boxes.items[i], &box, offsetof(BoxType, nvar) + sizeof box.nvar) == 0)
      return typed->boxes.items[i].type;
  box.type = index_rows(&box);
  ARRAY_PUSH(&typed->boxes, box);
  return box.type;
}

/* Addresses count from the first piece, not from MPI_BOTTOM: a GPU-aware library tells the kind of
 * memory by the pointer that it is given. */
static Wire join_pieces(TypedRoutes *typed, Route *route, const Side *side, Piece *const *pieces,
                        int count) {
  Wire wire = {.count = 1, .room = 1};
  int *ones = NEW(int, count);
  MPI_Aint *places = NEW(MPI_Aint, count);
  MPI_Datatype *types = NEW(MPI_Datatype, count);
  for (int i = 0; i < count; i++) {
    const Piece *piece = pieces[i];
    const BoxView view = piece->packed ? side_packed_view(side, piece) : piece->view;
    double *data = view.data + (view.in_register ? route->register_offset : 0);
    if (i == 0) wire.data = data;
    ones[i] = 1;
    places[i] = (MPI_Aint)((intptr_t)data - (intptr_t)wire.data);
    types[i] = box_type(typed, &view, piece);
  }
  wire.type = types[0];
  if (count > 1) {
    MPI_Type_create_struct(count, ones, places, types, &wire.type);
    MPI_Type_commit(&wire.type);
    ARRAY_PUSH(&route->joined, wire.type);
  }
  free(ones);
  free(places);
  free(types);
  return wire;
}

static void describe_messages(TypedRoutes *typed, Route *route, const Side *side,
                              MessageList *messages) {
  Piece *const *pieces = side->sorted.items;
  messages->count = 0;
  for (size_t first = 0, end = 0; messages->count < side->remote.count; first = end) {
    while (end < side->sorted.count && pieces[end]->message == pieces[first]->message) end++;
    Message message = side->messages.items[pieces[first]->message];
    message.wire = join_pieces(typed, route, side, &pieces[first], (int)(end - first));
    ARRAY_PUSH(messages, message);
  }
}

static void free_types(TypeList types) {
  for (size_t i = 0; i < types.count; i++) MPI_Type_free(&types.items[i]);
  free(types.items);
}

/* The old types go last, so that no new one has the handle of one that a request was made for. */
static void connect_route(TypedRoutes *typed, Route *route) {
  const TypeList old = route->joined;
  route->joined = (TypeList){0};
  describe_messages(typed, route, typed->receives, &route->receives);
  describe_messages(typed, route, typed->sends, &route->sends);
  typed->ops->connect(&route->transport);
  free_types(old);
}

void typed_connect(TypedRoutes *typed) {
  for (size_t i = 0; i < typed->routes.count; i++) connect_route(typed, typed->routes.items[i]);
}

Transport *typed_transport(TypedRoutes *typed, ptrdiff_t register_offset) {
  for (size_t i = 0; i < typed->routes.count; i++)
    if (typed->routes.items[i]->register_offset == register_offset)
      return &typed->routes.items[i]->transport;
  Route *route = NEW(Route, 1);
  route->register_offset = register_offset;
  route->transport = *typed->model;
  route->transport.receives = &route->receives;
  route->transport.sends = &route->sends;
  ARRAY_PUSH(&typed->routes, route);
  connect_route(typed, route);
  return &route->transport;
}

void typed_free(TypedRoutes *typed) {
  for (size_t i = 0; i < typed->routes.count; i++) {
    Route *route = typed->routes.items[i];
    typed->ops->close(&route->transport);
    free_types(route->joined);
    free(route->receives.items);
    free(route->sends.items);
    free(route);
  }
  for (size_t i = 0; i < typed->boxes.count; i++) MPI_Type_free(&typed->boxes.items[i].type);
  free(typed->routes.items);
  free(typed->boxes.items);
}

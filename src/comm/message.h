/* A message, and the allocation that it lies in. */
#ifndef STOA_COMM_MESSAGE_H
#define STOA_COMM_MESSAGE_H

#include "base/alloc.h"
#include "device/device.h"

#include <mpi.h>

typedef struct {
  DeviceMemory device;
  DeviceMemory host; /* its pinned twin, if any of its messages is staged */
  size_t taken;      /* the doubles that messages have */
  size_t slot;       /* under `buffers = per_size`, the doubles of each */
  bool used;         /* whether MPI has been handed it */
} Buffer;

/** A message as MPI is given it. Borrows the memory and the type. */
typedef struct {
  void *data;
  MPI_Datatype type;
  int count;
  int room; /* the count that a receive may offer */
} Wire;

/** Sizes are in doubles. Lists of messages are sorted by peer, then tag. */
typedef struct {
  int peer, tag;
  int block; /* the local block of its first piece */
  size_t count;
  size_t capacity; /* room in the buffer */
  Buffer *buffer;  /* borrowed; NULL if the message takes no room */
  size_t offset;
  bool staged;
  Wire wire;
  MPI_Request request; /* a point-to-point transport's */
} Message;

typedef ARRAY(Message) MessageList;

/** Where kernels pack and unpack the message. */
static inline double *message_on_device(const Message *message) {
  return (double *)message->buffer->device.data + message->offset;
}

/** Where MPI finds the packed message. */
static inline double *message_data(const Message *message) {
  const Buffer *buffer = message->buffer;
  return (double *)(message->staged ? buffer->host.data : buffer->device.data) + message->offset;
}

#endif

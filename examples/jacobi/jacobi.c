// Solves Poisson's equation on a square whose top edge is hot, by Jacobi iteration. Each rank has a band of rows.
//
//     mpicc -O2 -o jacobi jacobi.c -lm
//     wakeherd run --hosts 4 -- ./jacobi SIZE ITERATIONS [OUTPUT]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPORT_EVERY = 10 };

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int size = argc > 2 ? atoi(argv[1]) : 0, iterations = argc > 2 ? atoi(argv[2]) : 0;
  if (size < ranks || iterations < 1) {
    if (rank == 0) fprintf(stderr, "usage: jacobi SIZE ITERATIONS [OUTPUT], with SIZE at least the number of ranks\n");
    MPI_Finalize();
    return 2;
  }

  // A border of one cell holds the square's edge, or the neighbour's nearest row.
  size_t width = size + 2, rows = size / ranks + (rank < size % ranks);
  double *now = calloc((rows + 2) * width, sizeof *now), *next = calloc((rows + 2) * width, sizeof *next);
  FILE *output = rank == 0 && argc > 3 ? fopen(argv[3], "a") : stdout;
  if (!now || !next || !output) {
    perror("jacobi");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  for (size_t x = 0; rank == 0 && x < width; x++) now[x] = next[x] = 1;
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

  double residual = 0;
  for (int iteration = 1; iteration <= iterations; iteration++) {
    MPI_Sendrecv(now + width, width, MPI_DOUBLE, above, 0, now + (rows + 1) * width, width, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(now + rows * width, width, MPI_DOUBLE, below, 1, now, width, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    double squares = 0;
    for (size_t y = 1; y <= rows; y++) {
      for (size_t at = y * width + 1; at < (y + 1) * width - 1; at++) {
        // The small source keeps cells far from the hot edge out of the subnormal numbers, which are slow.
        next[at] = (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]) / 4 + 1e-12;
        squares += (next[at] - now[at]) * (next[at] - now[at]);
      }
    }
    double *old = now;
    now = next;
    next = old;
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    residual = sqrt(squares);
    if (rank == 0 && iteration % REPORT_EVERY == 0) {
      printf("iteration %d of %d, residual %.3e\n", iteration, iterations, residual);
    }
  }
  if (rank == 0) fprintf(output, "Finished with a change of %.6e\n", residual);
  MPI_Finalize();
}

/* Prints FANN's best time, in ns per row, for online back-propagation on each
   shape that is named, such as 2-33-2: logistic units, no momentum. */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 2250, LEAST_RUNS = 3 };
static const double LEAST_SECONDS = 0.05;

static double cpu_seconds(void) {
  struct timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec + t.tv_nsec * 1e-9;
}

static double time_shape(unsigned inputs, unsigned hidden, unsigned outputs) {
  struct fann_train_data *data = fann_create_train(ROWS, inputs, outputs);
  for (int row = 0; row < ROWS; row++) {
    for (unsigned i = 0; i < inputs; i++) data->input[row][i] = 2 * drand48() - 1;
    for (unsigned k = 0; k < outputs; k++) data->output[row][k] = data->input[row][k % inputs] > 0;
  }
  struct fann *net = fann_create_standard(3, inputs, hidden, outputs);
  fann_set_activation_function_hidden(net, FANN_SIGMOID);
  fann_set_activation_function_output(net, FANN_SIGMOID);
  fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
  fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
  fann_set_learning_rate(net, 0.1f);
  double best = 1e9, first = cpu_seconds();
  for (int run = 0; run < LEAST_RUNS || cpu_seconds() - first < LEAST_SECONDS; run++) {
    double start = cpu_seconds();
    fann_train_epoch(net, data);
    double taken = cpu_seconds() - start;
    if (taken < best) best = taken;
  }
  fann_destroy(net);
  fann_destroy_train(data);
  return best * 1e9 / ROWS;
}

int main(int count, char **shapes) {
  for (int i = 1; i < count; i++) {
    unsigned inputs, hidden, outputs;
    if (sscanf(shapes[i], "%u-%u-%u", &inputs, &hidden, &outputs) != 3) {
      fprintf(stderr, "%s is no shape\n", shapes[i]);
      return 2;
    }
    printf("%f\n", time_shape(inputs, hidden, outputs));
  }
  return 0;
}

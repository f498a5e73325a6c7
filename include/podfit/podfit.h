/* podfit's C API; see docs/library.md.
 *
 * A function that can fail returns a status, and then sets any handle or text that it was to make
 * to NULL. A NULL argument is an input error unless it is said to be optional. Text is UTF-8.
 * `options` is always optional: a JSON object with the keys of docs/serve.md.
 *
 * Nothing that is passed in need outlive the call. Handles may be freed in any order, and freeing
 * NULL does nothing. Threads may share any handle, except to free it or to change a request. */
#ifndef PODFIT_PODFIT_H
#define PODFIT_PODFIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */

typedef enum podfit_status {
  PODFIT_OK = 0,
  PODFIT_INTERNAL_ERROR = 1,
  PODFIT_INPUT_ERROR = 2,
  PODFIT_NO_FIT = 3,           /* the cluster has no room for the job */
  PODFIT_WOULD_WAIT = 4,       /* it has, but the chosen scheduler's policy would queue the job */
  PODFIT_RULES_IMPOSSIBLE = 5, /* it has, but it is proven that no placement meets the rules */
  PODFIT_RULES_NOT_MET = 6,    /* no placement that meets them was found, though one may exist */
  PODFIT_DEVICE_ERROR = 7,
  PODFIT_OUT_OF_MEMORY = 8
} podfit_status;

typedef struct podfit_cluster podfit_cluster;
typedef struct podfit_lease podfit_lease;
typedef struct podfit_job podfit_job;
typedef struct podfit_problem podfit_problem;
typedef struct podfit_request podfit_request;
typedef struct podfit_solver podfit_solver;
typedef struct podfit_result podfit_result;

/* Task t is the ranks from `t * ranks_per_node`, and runs on `nodes[t]`. */
typedef struct podfit_placement {
  const char* const* nodes;
  size_t tasks;
  int ranks_per_node; /* 0 means the job's, or else a whole node */
} podfit_placement;

/* The cause of this thread's last failure, which lasts until its next. Never NULL. */
const char* podfit_message(void);
const char* podfit_version(void);
/* A JSON object: `version`, `compiler`, `cuda` (the toolkit, or null), `cuda_architectures`. */
const char* podfit_build_info(void);
/* For all text that is returned through a `char**`. */
void podfit_text_free(char* text);

/* Clusters, in any format of docs/clusters.md. `state`, which says what is in use, is optional. */

podfit_status podfit_cluster_read(const char* path, const char* state_path, const char* options,
                                  podfit_cluster** cluster);
/* It opens no file. */
podfit_status podfit_cluster_parse(const char* text, const char* state_text, const char* options,
                                   podfit_cluster** cluster);
void podfit_cluster_free(podfit_cluster* cluster);

typedef struct podfit_counts {
  int64_t pods;
  int64_t nodes;
  int64_t free_devices;
} podfit_counts;

podfit_status podfit_cluster_counts(const podfit_cluster* cluster, podfit_counts* counts);
/* The reader's warnings, a line for each. They last as long as the cluster. */
podfit_status podfit_cluster_warnings(const podfit_cluster* cluster, const char** lines);
/* The cluster as it is now, as podfit's own cluster file. */
podfit_status podfit_cluster_json(const podfit_cluster* cluster, char** json);

/* Updates. One that fails changes nothing. Requests and results keep the cluster as it was when
 * they were made, so the first update after one that is not yet freed copies the cluster. */

podfit_status podfit_cluster_occupy(podfit_cluster* cluster, const podfit_placement* placement,
                                    int ranks, podfit_lease** lease);
/* That takes the lowest free devices; this takes those of the placement's JSON. */
podfit_status podfit_cluster_occupy_stored(podfit_cluster* cluster,
                                           const podfit_placement* placement, int ranks,
                                           const char* stored, podfit_lease** lease);
/* Gives the devices back, once, but not to a node whose state has been set since. The lease must
 * still be freed, which by itself gives none back. */
podfit_status podfit_cluster_release(podfit_cluster* cluster, podfit_lease* lease);
void podfit_lease_free(podfit_lease* lease);
/* Also puts the node back in service. `device_ids` is optional, and has `devices` entries. */
podfit_status podfit_cluster_set_free(podfit_cluster* cluster, const char* node, int devices,
                                      const int* device_ids);
podfit_status podfit_cluster_take_out_of_service(podfit_cluster* cluster, const char* node);

/* Jobs. */

podfit_status podfit_job_read(const char* path, podfit_job** job);
/* It opens no file, so `model` is a preset's name or the object of a config.json. */
podfit_status podfit_job_parse(const char* json, podfit_job** job);
/* `framework` is "megatron" or "torchtitan", and `path` its configuration. `flags` is NULL, or job
   keys and their values in turn up to a NULL, such as {"ranks", "64", NULL}. */
podfit_status podfit_job_read_framework(const char* framework, const char* path,
                                        const char* const* flags, podfit_job** job);
void podfit_job_free(podfit_job* job);

/* A job that states its traffic has only `ranks`; the rest is 0 and NULL. */
typedef struct podfit_layout {
  int ranks;
  int tp, cp, pp, ep, etp;
  const char* order; /* lasts as long as the job */
} podfit_layout;

podfit_status podfit_job_layout(const podfit_job* job, podfit_layout* layout);

/* General problems, as in docs/files.md. */

/* Matrices are stored row by row. */
typedef struct podfit_arrays {
  int items;
  int places;
  const int64_t* distances;    /* places by places */
  const int64_t* flows;        /* items by items; optional */
  const int64_t* edges;        /* `edge_count` rows of from, to, weight, which add to `flows` */
  size_t edge_count;           /* if it is 0, `edges` is optional */
  const int64_t* capacities;   /* one for each place; optional, for 1 each */
  const int64_t* linear_costs; /* items by places; optional */
} podfit_arrays;

podfit_status podfit_problem_create(const podfit_arrays* arrays, podfit_problem** problem);
/* JSON or QAPLIB. */
podfit_status podfit_problem_read(const char* path, podfit_problem** problem);
podfit_status podfit_problem_parse(const char* text, podfit_problem** problem);
void podfit_problem_free(podfit_problem* problem);
podfit_status podfit_problem_cost(const podfit_problem* problem, const int* assignment,
                                  size_t items, int64_t* cost);

/* Requests: a search and its inputs. One may be run any number of times. */

podfit_status podfit_request_place(const podfit_cluster* cluster, const podfit_job* job,
                                   const char* options, podfit_request** request);
podfit_status podfit_request_solve(const podfit_problem* problem, const char* options,
                                   podfit_request** request);
/* Nodes that are out of service have failed too, so `failed` may be NULL if its count is 0. Up to
 * `max_moves` tasks on sound nodes may move, where that pays. Give the placement's JSON as the
 * option `stored`, and the repair keeps its devices and rules, and avoids its earlier failures. */
podfit_status podfit_request_repair(const podfit_cluster* cluster, const podfit_job* job,
                                    const podfit_placement* placement, const char* const* failed,
                                    size_t failed_count, int max_moves, const char* options,
                                    podfit_request** request);
/* Places several jobs with no overlap, at the least total cost. `rules` is optional, and so is each
 * of its `count` JSON objects, which win over the rules that `options` gives to all. */
podfit_status podfit_request_jointly(const podfit_cluster* cluster, podfit_job* const* jobs,
                                     const char* const* rules, size_t count, const char* options,
                                     podfit_request** request);
/* Plays the job log at the path `trace`, which is read when the request runs. The result has only a
 * summary and JSON. Progress gives the jobs done as `rounds`. A cancelled replay has no figures. */
podfit_status podfit_request_replay(const podfit_cluster* cluster, const char* trace,
                                    const char* options, podfit_request** request);
void podfit_request_free(podfit_request* request);
/* Doubts about a repair, a line for each. They last as long as the request. */
podfit_status podfit_request_warnings(const podfit_request* request, const char** lines);

/* Warm starts. If the start is feasible, the result costs no more, unless the start is over 1%
 * slower than a baseline. */
podfit_status podfit_request_set_start(podfit_request* request, const podfit_placement* start);
podfit_status podfit_request_set_start_assignment(podfit_request* request, const int* assignment,
                                                  size_t items);
/* The search ends `seconds` from now at the latest. Unlike `time_limit`, it never prolongs one. */
podfit_status podfit_request_set_deadline(podfit_request* request, double seconds);

/* Called after each round with the best cost so far: on the caller's thread, or in a batch on any.
 * It may cancel, but cannot use the same solver. */
typedef void (*podfit_progress)(void* context, int64_t rounds, int64_t cost, double seconds);

/* Both are optional. */
podfit_status podfit_request_set_progress(podfit_request* request, podfit_progress progress,
                                          void* context);
/* From any thread or a signal handler, and for good. The search gives its best result so far. */
podfit_status podfit_request_cancel(podfit_request* request);

/* Solvers own the threads and the GPU's buffers. Calls on one take turns. The child of a fork must
 * neither use nor free its parent's. */

/* 0 threads means one for each core. */
podfit_status podfit_solver_create(int threads, podfit_solver** solver);
void podfit_solver_free(podfit_solver* solver);

podfit_status podfit_run(podfit_solver* solver, const podfit_request* request,
                         podfit_result** result);
/* Makes a result for each request, which is what it gets alone. One that fails does so alone: see
 * `podfit_result_status`. */
podfit_status podfit_run_batch(podfit_solver* solver, podfit_request* const* requests, size_t count,
                               podfit_result** results);

/* These three make a request, run it and free it. */
podfit_status podfit_place(podfit_solver* solver, const podfit_cluster* cluster,
                           const podfit_job* job, const char* options, podfit_result** result);
podfit_status podfit_solve(podfit_solver* solver, const podfit_problem* problem,
                           const char* options, podfit_result** result);
podfit_status podfit_replay(podfit_solver* solver, const podfit_cluster* cluster, const char* trace,
                            const char* options, podfit_result** result);

/* Checks a placement and counts its cost. One that breaks a rule is PODFIT_RULES_NOT_MET. It takes
 * the option `stored` too. */
podfit_status podfit_evaluate(const podfit_cluster* cluster, const podfit_job* job,
                              const podfit_placement* placement, const char* options,
                              podfit_result** result);
/* The same for many placements, on threads or the GPU. Each fails alone, as in a batch. */
podfit_status podfit_score(podfit_solver* solver, const podfit_cluster* cluster,
                           const podfit_job* job, const podfit_placement* placements, size_t count,
                           const char* options, podfit_result** results);

/* Results. What they point to lasts as long as they do. */

/* How a member of a batch went; it sets the message. The other accessors fail as it does. */
podfit_status podfit_result_status(const podfit_result* result);

typedef struct podfit_summary {
  int64_t cost;
  /* The rest is 0 where there was no search. */
  int64_t rounds;
  double solve_ms;
  int on_gpu;
  int cancelled;
} podfit_summary;

podfit_status podfit_result_summary(const podfit_result* result, podfit_summary* summary);
podfit_status podfit_result_placement(const podfit_result* result, podfit_placement* placement);
/* What the placement has besides nodes: the keys `devices` and `remembered` of its JSON. */
podfit_status podfit_result_stored(const podfit_result* result, char** json);
podfit_status podfit_result_assignment(const podfit_result* result, const int** assignment,
                                       size_t* items);
/* One job of a joint placement, as a result of its own. */
podfit_status podfit_result_tenant(const podfit_result* result, size_t job, podfit_result** tenant);
/* What the command prints with `--format json`. Its recount, lower bound and estimate of time are
 * worked out only now, and can take longer than a fast search. */
podfit_status podfit_result_json(const podfit_result* result, char** json);
void podfit_result_free(podfit_result* result);

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

// What lies under gpuc_session.h, for the driver's own files and for the command.
#ifndef DRIVER_SESSION_H
#define DRIVER_SESSION_H

#include "driver/compile.h"
#include "model/model.h"
#include "reference/reference.h"
#include "vm/vm.h"

// What only the command asks of a session.
typedef struct {
    // That of the run in which the session is used, in the place of its own. The callbacks are then
    // called inside that run.
    Guard *guard;
    FILE *ir_dump; // this and the next are as in CompileOptions
    bool verify_ir;
    bool for_webgpu;         // a compile also makes the checks of `emit --to web`
    bool reports_for_cpu;    // the report has the CPU device's schedules
    bool shares_definitions; // with other programs, so this one need not have them all
    const char *tuning;      // as in EmitOptions
    TestHandling tests;
    NameIndex *names; // this and the next are as in CompileOptions
    bool only_names;
    bool force_addresses;
    bool verify; // runs each launch on the reference device too, and compares
    double tolerance;
    VmWatcher watcher;
    Tuner tuner;
    ClusterOptions cluster;
} SessionTools;

struct gpuc_session {
    gpuc_session_desc desc;
    SessionTools tools;
    Guard own_guard;

    // Of the program. It can be used while compilation.module is not null.
    Compilation compilation;
    CompileOptions options; // without their definitions
    bool is_prepared;
    const Format *format; // null if it is to run
    EmitOptions kernels;
    const gpuc_function *functions; // one for each of the module's exports
    size_t function_count;          // of those that are listed
    Machine *machine;               // from the first run or call on
    LaunchVerifier verifier;

    // Of the latest operation, as are compilation.diags.
    Arena scratch;
    const char *error;
    const gpuc_file *files; // if it was an emit
    size_t file_count;
    const gpuc_diagnostic *listed; // this and the next are what the latest query has made
    const char *rendered;
};

gpuc_status session_create(const gpuc_session_desc *desc, const SessionTools *tools,
                           gpuc_session **out);

typedef gpuc_status SessionTask(gpuc_session *session, const void *context);

// Each runs the task under the guard. An operation first forgets the last one, and if it runs out
// of memory, the program is not used again.
gpuc_status session_query(gpuc_session *session, SessionTask *task, const void *context);
gpuc_status session_operate(gpuc_session *session, SessionTask *task, const void *context);

// These set the session's error, and give its status.
gpuc_status session_fail(gpuc_session *session, gpuc_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
gpuc_status session_report_bug(gpuc_session *session, const char *description);

// What a program is compiled for while no device is open.
gpuc_profile session_target_profile(const gpuc_session *session);

// Takes a program that was accepted with `check_only` on to where report_within can describe it.
// Its diagnostics stay.
void session_prepare(gpuc_session *session);

// Makes session->machine, unless the program cannot run.
gpuc_status session_require_machine(gpuc_session *session);

// Runs one of the exports of a program that was compiled with TESTS_EXPORTED, as if it were `main`.
gpuc_status session_run_test(gpuc_session *session, const IrExport *test);

// functions.c
void session_describe_functions(gpuc_session *session);

#endif

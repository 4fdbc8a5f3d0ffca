// `--to web`: a whole program as an ES module, its runtime, and a page that runs it.
#ifndef TARGET_JS_PAGE_H
#define TARGET_JS_PAGE_H

#include "diag/diag.h"
#include "target/emit.h"

// program.js, gpuc.js and index.html.
EmittedFiles web_files(IrModule *module, Diagnostics *diags, const EmitOptions *options);

#endif

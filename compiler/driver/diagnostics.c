// A session's diagnostics, as data and as text.
#include "diag/render.h"
#include "driver/session.h"

static gpuc_remark remark_at(const Sources *sources, Span span, const char *message)
{
    Position start = sources_position(sources, span.start);
    Position end = sources_position(sources, span.end);
    return (gpuc_remark){start.file ? start.file->path : NULL,
                         start.line,
                         start.column,
                         end.line,
                         end.column,
                         message};
}

static gpuc_diagnostic describe(gpuc_session *session, const Diagnostic *diagnostic)
{
    const Sources *sources = &session->compilation.sources;
    gpuc_remark *notes = arena_array(&session->scratch, gpuc_remark, diagnostic->notes.count);
    for (size_t i = 0; i < diagnostic->notes.count; i++) {
        DiagNote note = diagnostic->notes.items[i];
        notes[i] = remark_at(sources, note.span, note.message);
    }
    bool is_error = diag_severity(diagnostic->code) == SEVERITY_ERROR;
    return (gpuc_diagnostic){
        .code = diag_code_text(diagnostic->code),
        .severity = is_error ? GPUC_SEVERITY_ERROR : GPUC_SEVERITY_WARNING,
        .remark = remark_at(sources, diagnostic->span, diagnostic->message),
        .fix = diagnostic->fix,
        .notes = notes,
        .note_count = diagnostic->notes.count,
    };
}

static gpuc_status list_diagnostics(gpuc_session *session, const void *context)
{
    (void)context;
    Diagnostics *diags = &session->compilation.diags;
    diag_sort_by_place(diags);
    gpuc_diagnostic *list = arena_array(&session->scratch, gpuc_diagnostic, diags->list.count);
    for (size_t i = 0; i < diags->list.count; i++)
        list[i] = describe(session, diags->list.items[i]);
    session->listed = list;
    return GPUC_OK;
}

gpuc_status gpuc_session_diagnostics(gpuc_session *session, const gpuc_diagnostic **list,
                                     size_t *count)
{
    gpuc_status status = session_query(session, list_diagnostics, NULL);
    *list = status == GPUC_OK ? session->listed : NULL;
    *count = status == GPUC_OK ? session->compilation.diags.list.count : 0;
    return status;
}

static gpuc_status render(gpuc_session *session, const void *colour)
{
    session->rendered = diag_render_text(&session->compilation.diags, *(const bool *)colour);
    return GPUC_OK;
}

gpuc_status gpuc_session_render(gpuc_session *session, bool colour, const char **text)
{
    gpuc_status status = session_query(session, render, &colour);
    *text = status == GPUC_OK ? session->rendered : "";
    return status;
}

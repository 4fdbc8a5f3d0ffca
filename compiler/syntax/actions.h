// The actions of grammar/parser.y. They build the tree, remove sugar, and refuse what the grammar
// accepts only so that the message can be exact. Each gives a node even when it reports a mistake.
#ifndef SYNTAX_ACTIONS_H
#define SYNTAX_ACTIONS_H

#include "syntax/state.h"

// ---- expressions.c -----------------------------------------------------------------------------

AstExpr *new_leaf(Parser *p, AstExprKind kind, Span span);
AstExpr *new_list(Parser *p, AstExprKind kind, Span span, AstExprs operands);

AstName name_at(Parser *p, Span span);
AstExpr *new_name(Parser *p, AstName name);
AstExpr *new_string(Parser *p, Span span, Span text);
// `spec` is the token after the value: `:8.3`, or the closing brace.
AstExpr *new_hole(Parser *p, Span span, AstExpr *value, Span spec);

AstExpr *new_pair(Parser *p, AstExprKind kind, Span span, AstExpr *first, AstExpr *second);
AstExpr *new_named(Parser *p, AstExprKind kind, Span span, AstName name, AstExpr *value);
AstExpr *new_applied(Parser *p, AstExprKind kind, Span span, AstExpr *subject, AstExprs rest);
AstExpr *new_unary(Parser *p, Span span, AstOperator op, AstExpr *value);
AstExpr *new_negation(Parser *p, AstExpr *condition);
AstExpr *new_binary(Parser *p, Span span, AstExpr *left, AstOperator op, AstExpr *right);
AstExpr *new_conditional(Parser *p, Span span, AstExpr *condition, AstExpr *then,
                         AstExpr *otherwise);
AstExpr *new_lambda(Parser *p, Span span, Span keyword, AstParameters parameters, AstExpr *result,
                    AstExpr *body);
AstExpr *new_function_type(Parser *p, Span span, AstParameters parameters, AstExpr *result);
AstExpr *parenthesize(Parser *p, AstExpr *inner);
AstExpr *refuse_open_range(Parser *p, Span span);

AstExpr *new_list_type(Parser *p, Span span, AstExpr *element);
AstExpr *new_array_type(Parser *p, Span span, AstExpr *element, AstExpr *size);
// Reads `[T]`, which was parsed as an array literal, as a list type.
AstExpr *as_type(Parser *p, AstExpr *argument);

// ---- statements.c ------------------------------------------------------------------------------

AstBlock block_of(Parser *p, AstStmt *statement);
AstBlock join_blocks(Parser *p, AstBlock first, AstBlock second);

AstStmt *new_statement(Parser *p, AstStmt statement);
AstStmt *new_binding(Parser *p, Span span, AstBinding binding);
AstStmt *new_assignment(Parser *p, Span span, AstExpr *target, AstOperator op, AstExpr *value);
AstBlock chain_assignment(Parser *p, Span span, AstExpr *target, AstOperator op, AstBlock inner);
AstStmt *new_if(Parser *p, Span span, AstExpr *condition, AstBlock body, AstBlock otherwise);
AstStmt *new_guarded(Parser *p, Span span, AstStmt *jump, AstExpr *condition);
AstStmt *new_for(Parser *p, Span span, AstName variable, AstExpr *range, AstBlock body);
AstStmt *new_forall(Parser *p, Span span, AstNames variables, AstExprs ranges, AstBlock body);
AstStmt *new_frame_pass(Parser *p, Span span, AstNames variables, AstExprs ranges, AstBlock body);
AstStmt *promise_loop(AstStmt *parallel);

// ---- declarations.c ----------------------------------------------------------------------------

AstParameter *new_parameter(Parser *p, AstExpr *type, AstPinning pinning);
AstParameter *name_parameter(Parser *p, AstName name, AstParameter *parameter, AstExpr *fallback);
AstParameter *new_field(Parser *p, AstName name, AstExpr *type, AstExpr *fallback);
AstFunction *new_function(Parser *p, AstName name, AstNames type_parameters,
                          AstParameters parameters, AstExpr *result);
AstFunction *promise_function(Parser *p, Span attribute, AstFunction *function);
void refuse_empty_struct(Parser *p, AstName name);

void add_top_level(Parser *p, AstBlock statements);
void add_function(Parser *p, Span span, AstFunction *function);
void add_struct(Parser *p, Span span, AstStruct structure);

// ---- recovery.c --------------------------------------------------------------------------------

// For what the parser has skipped after a syntax error, which begins with `from`.
AstBlock abandon_statement(Parser *p, Span from);
void abandon_field(Parser *p, Span from);

// As join_blocks. A line that matches no open block may mean that the loop or the branch before it
// has slipped to the left, so that is left out too.
AstBlock append_statements(Parser *p, AstBlock block, AstBlock more);

Span without_next_line(const Parser *p, Span span);

// These leave out what an action has reported a mistake in.
AstBlock sound_statement(Parser *p, Span span, AstBlock block);
bool is_sound_declaration(Parser *p, Span span, AstName name);

#endif

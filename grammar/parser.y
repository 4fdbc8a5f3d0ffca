// The grammar. It is LALR(1) with no precedence declarations: each level of binding is a rule.
//
// Whatever needs more than one token of lookahead is settled before the parser sees it, by
// syntax/layout.c (lines and blocks) and syntax/classify.c (which `<`, which `else`).

%require "3.7"
%expect 0
%define api.pure full
%define api.prefix {grammar_}
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.value.type union
%define api.location.type {Span}
%locations
// Without lookahead correction, an error is found after the default reductions. The tokens expected
// there are those that end the construct, and not every operator that could have extended it.
%define parse.error custom
%param {Parser *p}

%code requires {
#include "syntax/ast.h"

typedef struct Parser Parser;
}

%code {
#include "base/limits.h"
#include "syntax/actions.h"
#include "syntax/literal.h"
#include "syntax/mistake.h"

// Room for the deepest expression or `else if` chain, at a few symbols a level.
#define YYMAXDEPTH (12 * MAX_EXPRESSION_DEPTH)

// A stack from malloc would leak if the run failed.
#define YYMALLOC(bytes) arena_alloc(p->arena, 1, bytes)
#define YYFREE(stack) ((void)0)

#define YYLLOC_DEFAULT(whole, parts, count) \
    ((whole) = (Span){(count) ? (parts)[1].start : (parts)[0].end, (parts)[count].end})

#define PUSH(list, ...) vec_push(p->arena, &(list), __VA_ARGS__)
#define STMT(...) new_statement(p, (AstStmt){__VA_ARGS__})

static int grammar_lex(GRAMMAR_STYPE *value, Span *span, Parser *p);
static void grammar_error(const Span *span, Parser *p, const char *message);
}

// An alias with a space in it describes its token; any other spells it.
%token END 0 "the end of the file"
%token
    NEWLINE "the end of the line"
    INDENT "an indented block" // ends a line, in place of NEWLINE, if the next one is deeper
    DEDENT "the end of the block"
    RESUME                     // follows a syntax error, at the start of the next statement
    EXPRESSION_ONLY            // opens a source that is one expression

// Words, from NAME to RESERVED.
%token
    NAME "a name"
    HOST "host"  OUT "out"  SHARED "shared"  FRAME "frame"  GPU "gpu"
    USE "use"  FN "fn"  STRUCT "struct"  IMPLEMENTS "implements"  PUBLIC "public"  PRIVATE "private"
    LET "let"  VAR "var"  CONST "const"  IF "if"  UNLESS "unless"  ELSE "else"
    FORALL "forall"  FOR "for"  IN "in"  WHILE "while"  UNTIL "until"  DO "do"  FOREVER "forever"
    RETURN "return"  BREAK "break"  CONTINUE "continue"
    AND "and"  OR "or"  NOT "not"  AS "as"  TRUE "true"  FALSE "false"
    RESERVED

%token
    INTEGER  FLOAT  STRING
    LOWEST_MAGNITUDE // 2^63, which fits only after a minus sign
    FORMAT_OPEN  FORMAT_TEXT  FORMAT_CLOSE  HOLE_OPEN  HOLE_SPEC  HOLE_CLOSE "a closing `}`"
    BLOCK_ELSE "an `else:` arm"  TYPE_OPEN "an opening `<`"  TYPE_CLOSE "a closing `>`"
    INDEPENDENT "@independent"  TEST "@test"
    LPAREN "("  RPAREN ")"  LBRACKET "["  RBRACKET "]"  LBRACE "{"  RBRACE "}"
    COMMA ","  COLON ":"  SEMICOLON ";"  DOT "."  RANGE ".."  RANGE_INCLUSIVE "..="
    // Operators, from PLUS to SHR_ASSIGN.
    PLUS "+"  MINUS "-"  STAR "*"  SLASH "/"  PERCENT "%"
    AMPERSAND "&"  BAR "|"  CARET "^"  TILDE "~"  SHL "<<"  SHR ">>"
    EQ "=="  NE "!="  LT "<"  LE "<="  GT ">"  GE ">="
    ASSIGN "="  ADD_ASSIGN "+="  SUB_ASSIGN "-="  MUL_ASSIGN "*="  DIV_ASSIGN "/="  REM_ASSIGN "%="
    AND_ASSIGN "&="  OR_ASSIGN "|="  XOR_ASSIGN "^="  SHL_ASSIGN "<<="  SHR_ASSIGN ">>="

// No rule takes these, so each is reported where the parser meets it, as any unexpected token is.
%token
    STRAY  FOREIGN  BAD_ATTRIBUTE  BAD_DEDENT  UNCLOSED_COMMENT  UNCLOSED_STRING
    BAD_BINARY  BAD_OCTAL  BAD_HEX  BAD_DECIMAL  LARGE_INTEGER  LONG_INTEGER
    UNCLOSED_HOLE  BACKSLASH_IN_HOLE

%type <AstFunction *> function visible_function plain_function signature
%type <AstParameter *> parameter passing placed_type parameter_type passed_type field
%type <AstParameters> parameter_list parameters parameter_types some_parameter_types fields field_lines field_line
%type <AstBlock> statements statement whole_statement simple assignment block closed_body body leading_body
%type <AstStmt *> compound if_statement parallel forall binding jump bare_jump
%type <AstExpr *> expression if_expression conditional guard disjunction conjunction equality
%type <AstExpr *> comparison range sum product unary postfix primary argument open_range hole
%type <AstExpr *> type plain_type type_argument generic optional_type initializer
%type <AstExpr *> if_header while_header
%type <AstExprs> expressions arguments argument_list type_arguments pieces
%type <AstName> name identifier
%type <AstNames> names identifiers path type_parameters traits
%type <AstOperator> assign_op equality_op comparison_op sum_op product_op unary_op
%type <AstBindingKind> let_or_var
%type <bool> visibility range_op

%%

source:
    items
  | EXPRESSION_ONLY expression NEWLINE          { p->expression = $2; }
  ;

// ---- Declarations -------------------------------------------------------------------------------

items:
    %empty
  | items statement                             { add_top_level(p, $2); }
  | items function                              { add_function(p, @2, $2); }
  | items struct
  | items visibility struct
  | items visibility binding NEWLINE            { add_top_level(p, sound_statement(p, span_join(@2, @4), block_of(p, $3))); }
  ;

visibility:
    "public"                                    { $$ = true; }
  | "private"                                   { $$ = false; }
  ;

function:
    visible_function
  | "@independent" NEWLINE visible_function     { $$ = promise_function(p, @1, $3); }
  | "@test" NEWLINE visible_function            { $$ = $3; $$->is_test = true; }
  | "@test" visible_function                    { $$ = $2; $$->is_test = true; }
  ;

visible_function:
    plain_function
  | visibility plain_function                   { $$ = $2; $$->is_public = $1; $$->is_private = !$1; }
  ;

plain_function:
    signature body                              { $$ = $1; $$->body = $2; }
  | "gpu" signature body                        { $$ = $2; $$->body = $3; $$->gpu = true; }
  ;

signature:
    "fn" identifier type_parameters parameter_list optional_type
                                                { $$ = new_function(p, $2, $3, $4, $5); }
  ;

type_parameters:
    %empty                                      { $$ = (AstNames){0}; }
  | TYPE_OPEN identifiers TYPE_CLOSE            { $$ = $2; }
  ;

parameter_list:
    "(" ")"                                     { $$ = (AstParameters){0}; }
  | "(" parameters optional_comma ")"           { $$ = $2; }
  ;

parameters:
    parameter                                   { $$ = (AstParameters){0}; PUSH($$, *$1); }
  | parameters "," parameter                    { $$ = $1; PUSH($$, *$3); }
  ;

parameter:
    name passing initializer                    { $$ = name_parameter(p, $1, $2, $3); }
  | name passing "in" range initializer         { $$ = name_parameter(p, $1, $2, $5); $$->range = $4; }
  ;

passing:
    placed_type
  | "out" placed_type                           { $$ = $2; $$->out = true; }
  ;

placed_type:
    type                                        { $$ = new_parameter(p, $1, PINNED_NOWHERE); }
  | "host" type                                 { $$ = new_parameter(p, $2, PINNED_HOST); }
  | "gpu" type                                  { $$ = new_parameter(p, $2, PINNED_GPU); }
  | "fn" "(" parameter_types ")" optional_type  { $$ = new_parameter(p, new_function_type(p, @$, $3, $5), PINNED_NOWHERE); }
  ;

parameter_types:
    %empty                                      { $$ = (AstParameters){0}; }
  | some_parameter_types
  ;

some_parameter_types:
    parameter_type                              { $$ = (AstParameters){0}; PUSH($$, *$1); }
  | some_parameter_types "," parameter_type     { $$ = $1; PUSH($$, *$3); }
  ;

parameter_type:
    passed_type
  | identifier passed_type                      { $$ = $2; $$->name = $1; }
  ;

passed_type:
    type                                        { $$ = new_parameter(p, $1, PINNED_NOWHERE); }
  | "out" type                                  { $$ = new_parameter(p, $2, PINNED_NOWHERE); $$->out = true; }
  ;

struct:
    "struct" identifier traits optional_colon INDENT field_lines DEDENT
                                                { add_struct(p, @$, (AstStruct){$2, $3, $6}); }
  | "struct" identifier traits ":" fields NEWLINE
                                                { add_struct(p, @$, (AstStruct){$2, $3, $5}); }
  | "struct" identifier traits optional_colon NEWLINE
                                                { refuse_empty_struct(p, $2); add_struct(p, @$, (AstStruct){$2}); }
  ;

traits:
    %empty                                      { $$ = (AstNames){0}; }
  | "implements" identifiers                    { $$ = $2; }
  ;

field_lines:
    %empty                                      { $$ = (AstParameters){0}; }
  | field_lines field_line                      { $$ = $1; vec_append(p->arena, &$$, $2.items, $2.count); }
  ;

field_line:
    fields NEWLINE
  | error RESUME                                { $$ = (AstParameters){0}; abandon_field(p, @1); yyerrok; }
  ;

fields:
    field                                       { $$ = (AstParameters){0}; PUSH($$, *$1); }
  | fields "," field                            { $$ = $1; PUSH($$, *$3); }
  ;

field: name optional_type initializer           { $$ = new_field(p, $1, $2, $3); } ;

use:
    "use" path                                  { PUSH(p->file->uses, (AstUse){@$, $2}); }
  | "use" path "." "*"                          { PUSH(p->file->uses, (AstUse){@$, $2}); }
  | "use" path "as" identifier                  { PUSH(p->file->uses, (AstUse){@$, $2, .alias = $4}); }
  | "use" path "." "{" identifiers optional_comma "}"
                                                { PUSH(p->file->uses, (AstUse){@$, $2, .only = $5}); }
  ;

path:
    identifier                                  { $$ = (AstNames){0}; PUSH($$, $1); }
  | path "." identifier                         { $$ = $1; PUSH($$, $3); }
  ;

// ---- Statements ---------------------------------------------------------------------------------

// A statement's value is a block, since `use` leaves nothing and `a = b = c` leaves two.
statements:
    %empty                                      { $$ = (AstBlock){0}; }
  | statements statement                        { $$ = append_statements(p, $1, $2); }
  ;

statement:
    whole_statement                             { $$ = sound_statement(p, @$, $1); }
  | error RESUME                                { $$ = abandon_statement(p, @1); yyerrok; }
  ;

whole_statement:
    simple NEWLINE
  | compound                                    { $$ = block_of(p, $1); }
  | "@independent" NEWLINE parallel             { $$ = block_of(p, promise_loop($3)); }
  | use NEWLINE                                 { $$ = (AstBlock){0}; }
  ;

simple:
    binding                                     { $$ = block_of(p, $1); }
  | jump                                        { $$ = block_of(p, $1); }
  | conditional                                 { $$ = block_of(p, STMT(AST_EXPRESSION, @$, .value = $1)); }
  | assignment
  ;

binding:
    let_or_var name optional_type initializer   { $$ = new_binding(p, @$, (AstBinding){$1, false, $2, $3, $4}); }
  | "gpu" let_or_var name optional_type initializer
                                                { $$ = new_binding(p, @$, (AstBinding){$2, true, $3, $4, $5}); }
  | "const" name optional_type initializer      { $$ = new_binding(p, @$, (AstBinding){BINDING_CONST, false, $2, $3, $4}); }
  | "shared" name type initializer              { $$ = new_binding(p, @$, (AstBinding){BINDING_SHARED, false, $2, $3, $4}); }
  ;

let_or_var:
    "let"                                       { $$ = BINDING_LET; }
  | "var"                                       { $$ = BINDING_VAR; }
  ;

initializer:
    %empty                                      { $$ = NULL; }
  | "=" expression                              { $$ = $2; }
  ;

assignment:
    conditional assign_op expression            { $$ = block_of(p, new_assignment(p, @$, $1, $2, $3)); }
  | conditional assign_op assignment            { $$ = chain_assignment(p, @$, $1, $2, $3); }
  ;

jump:
    bare_jump
  | bare_jump guard                             { $$ = new_guarded(p, @$, $1, $2); }
  | "return" expression                         { $$ = STMT(AST_RETURN, @$, .value = $2); }
  | "return" disjunction guard                  { $$ = new_guarded(p, @$, STMT(AST_RETURN, span_join(@1, @2), .value = $2), $3); }
  | "return"                                    { $$ = STMT(AST_RETURN, @$); }
  | "return" guard                              { $$ = new_guarded(p, @$, STMT(AST_RETURN, @1), $2); }
  ;

bare_jump:
    "break"                                     { $$ = STMT(AST_BREAK, @$); }
  | "continue"                                  { $$ = STMT(AST_CONTINUE, @$); }
  ;

guard:
    "if" disjunction                            { $$ = $2; }
  | "unless" disjunction                        { $$ = new_negation(p, $2); }
  ;

compound:
    if_statement
  | parallel
  | while_header body                           { $$ = STMT(AST_WHILE, @1, $1, .body = $2); }
  | "forever" body                              { $$ = STMT(AST_WHILE, @1, new_leaf(p, AST_BOOL, @1), .body = $2); $$->value->truth = true; }
  | "do" leading_body while_header NEWLINE      { $$ = STMT(AST_DO_WHILE, @1, $3, .body = $2); }
  | "for" name "in" expression body             { $$ = new_for(p, span_join(@1, @4), $2, $4, $5); }
  | "gpu" "frame" body                          { $$ = STMT(AST_FRAME, span_join(@1, @2), .body = $3); }
  | "gpu" body                                  { $$ = STMT(AST_REGION, @1, .body = $2); }
  ;

parallel:
    forall
  | "gpu" forall                                { $$ = $2; $$->loop.gpu = true; $$->span.start = @1.start; }
  | "gpu" "frame" names "in" expressions body   { $$ = new_frame_pass(p, span_join(@1, @5), $3, $5, $6); }
  ;

forall: "forall" names "in" expressions body    { $$ = new_forall(p, span_join(@1, @4), $2, $4, $5); } ;

if_statement:
    if_header body                              { $$ = new_if(p, @1, $1, $2, (AstBlock){0}); }
  | if_header leading_body BLOCK_ELSE body      { $$ = new_if(p, @1, $1, $2, $4); }
  | if_header leading_body BLOCK_ELSE if_statement
                                                { $$ = new_if(p, @1, $1, $2, block_of(p, $4)); }
  ;

if_header:
    "if" expression                             { $$ = $2; }
  | "unless" expression                         { $$ = new_negation(p, $2); }
  ;

while_header:
    "while" expression                          { $$ = $2; }
  | "until" expression                          { $$ = new_negation(p, $2); }
  ;

body:
    closed_body
  | ":" compound                                { $$ = block_of(p, $2); }
  ;

// What may stand before `else` or the `while` of a `do`. It never ends in an open `if`, so no
// `else` dangles.
leading_body:
    closed_body
  | ":" simple                                  { $$ = $2; }
  ;

closed_body:
    block
  | ":" block                                   { $$ = $2; }
  | ":" simple NEWLINE                          { $$ = $2; }
  ;

block: INDENT statements DEDENT                 { $$ = $2; } ;

// ---- Expressions, loosest first -----------------------------------------------------------------

// A statement cannot begin with the last two forms: there, `if` and `fn` begin statements.
expression:
    conditional
  | if_expression
  | "fn" parameter_list optional_type ":" expression
                                                { $$ = new_lambda(p, @$, @1, $2, $3, $5); }
  ;

if_expression:
    guard ":" expression BLOCK_ELSE ":" expression
                                                { $$ = new_conditional(p, @$, $1, $3, $6); }
  | guard ":" expression BLOCK_ELSE if_expression
                                                { $$ = new_conditional(p, @$, $1, $3, $5); }
  ;

conditional:
    disjunction
  | disjunction guard "else" conditional        { $$ = new_conditional(p, @$, $2, $1, $4); }
  ;

disjunction:
    conjunction
  | disjunction "or" conjunction                { $$ = new_binary(p, @$, $1, OP_OR, $3); }
  ;

conjunction:
    equality
  | conjunction "and" equality                  { $$ = new_binary(p, @$, $1, OP_AND, $3); }
  ;

equality:
    comparison
  | equality equality_op comparison             { $$ = new_binary(p, @$, $1, $2, $3); }
  ;

comparison:
    range
  | comparison comparison_op range              { $$ = new_binary(p, @$, $1, $2, $3); }
  ;

range:
    sum
  | sum range_op sum                            { $$ = new_pair(p, AST_RANGE, @$, $1, $3); $$->inclusive = $2; }
  ;

sum:
    product
  | sum sum_op product                          { $$ = new_binary(p, @$, $1, $2, $3); }
  ;

product:
    unary
  | product product_op unary                    { $$ = new_binary(p, @$, $1, $2, $3); }
  ;

unary:
    postfix
  | unary_op unary                              { $$ = new_unary(p, @$, $1, $2); }
  ;

postfix:
    primary
  | postfix "(" argument_list ")"               { $$ = new_applied(p, AST_CALL, @$, $1, $3); }
  | postfix "[" expressions "]"                 { $$ = new_applied(p, AST_INDEX, @$, $1, $3); }
  | postfix "." identifier                      { $$ = new_named(p, AST_MEMBER, @$, $3, $1); }
  | postfix "as" plain_type                     { $$ = new_pair(p, AST_CAST, @$, $1, $3); }
  ;

primary:
    name                                        { $$ = new_name(p, $1); }
  | generic
  | INTEGER                                     { $$ = new_leaf(p, AST_INTEGER, @$); $$->integer = literal_integer(p->source, @$); }
  | "-" LOWEST_MAGNITUDE                        { $$ = new_leaf(p, AST_INTEGER, @$); $$->integer = INT64_MIN; }
  | FLOAT                                       { $$ = new_leaf(p, AST_FLOAT, @$); $$->real = literal_float(p->arena, p->source, @$); }
  | "true"                                      { $$ = new_leaf(p, AST_BOOL, @$); $$->truth = true; }
  | "false"                                     { $$ = new_leaf(p, AST_BOOL, @$); $$->truth = false; }
  | STRING                                      { $$ = new_string(p, @$, (Span){@1.start + 1, @1.end - 1}); }
  | FORMAT_OPEN pieces FORMAT_CLOSE             { $$ = new_list(p, AST_FORMAT, @$, $2); }
  | "[" "]"                                     { $$ = new_leaf(p, AST_ARRAY, @$); }
  | "[" expressions optional_comma "]"          { $$ = new_list(p, AST_ARRAY, @$, $2); }
  | "(" expression ")"                          { $$ = parenthesize(p, $2); }
  ;

expressions:
    expression                                  { $$ = (AstExprs){0}; PUSH($$, $1); }
  | expressions "," expression                  { $$ = $1; PUSH($$, $3); }
  ;

argument_list:
    %empty                                      { $$ = (AstExprs){0}; }
  | arguments optional_comma
  ;

arguments:
    argument                                    { $$ = (AstExprs){0}; PUSH($$, $1); }
  | arguments "," argument                      { $$ = $1; PUSH($$, $3); }
  ;

argument:
    expression
  | name ":" expression                         { $$ = new_named(p, AST_LABELLED, @$, $1, $3); }
  | open_range                                  { $$ = refuse_open_range(p, @$); }
  ;

open_range:
    range_op                                    { $$ = NULL; }
  | range_op sum                                { $$ = $2; }
  | sum range_op
  ;

pieces:
    %empty                                      { $$ = (AstExprs){0}; }
  | pieces FORMAT_TEXT                          { $$ = $1; PUSH($$, new_string(p, @2, @2)); }
  | pieces hole                                 { $$ = $1; PUSH($$, $2); }
  ;

hole:
    HOLE_OPEN expression HOLE_CLOSE             { $$ = new_hole(p, @$, $2, @3); }
  | HOLE_OPEN expression HOLE_SPEC HOLE_CLOSE   { $$ = new_hole(p, @$, $2, @3); }
  ;

// ---- Types --------------------------------------------------------------------------------------

optional_type:
    %empty                                      { $$ = NULL; }
  | type
  ;

type:
    plain_type
  | identifier "." identifier                   { $$ = new_named(p, AST_MEMBER, @$, $3, new_name(p, $1)); }
  ;

// After `as`, a dot takes a member of the cast's result.
plain_type:
    identifier                                  { $$ = new_name(p, $1); }
  | generic
  | "[" type "]"                                { $$ = new_list_type(p, @$, $2); }
  | "[" type ";" sum "]"                        { $$ = new_array_type(p, @$, $2, $4); }
  ;

generic: identifier TYPE_OPEN type_arguments TYPE_CLOSE
                                                { $$ = new_list(p, AST_GENERIC, @$, $3); $$->name = $1; } ;

type_arguments:
    type_argument                               { $$ = (AstExprs){0}; PUSH($$, $1); }
  | type_arguments "," type_argument            { $$ = $1; PUSH($$, $3); }
  ;

// A type and a size look alike, so both are read as expressions.
type_argument:
    sum                                         { $$ = as_type(p, $1); }
  | "[" expression ";" sum "]"                  { $$ = new_array_type(p, @$, as_type(p, $2), $4); }
  ;

// ---- Names and operators ------------------------------------------------------------------------

identifier: NAME                                { $$ = name_at(p, @$); } ;

name:
    identifier
  | soft_keyword                                { $$ = name_at(p, @$); }
  ;

soft_keyword: "host" | "out" | "shared" | "frame" | "gpu" ;

names:
    name                                        { $$ = (AstNames){0}; PUSH($$, $1); }
  | names "," name                              { $$ = $1; PUSH($$, $3); }
  ;

identifiers:
    identifier                                  { $$ = (AstNames){0}; PUSH($$, $1); }
  | identifiers "," identifier                  { $$ = $1; PUSH($$, $3); }
  ;

optional_comma: %empty | "," ;
optional_colon: %empty | ":" ;

assign_op:
    "="   { $$ = OP_NONE; }
  | "+="  { $$ = OP_ADD; }     | "-="  { $$ = OP_SUB; }
  | "*="  { $$ = OP_MUL; }     | "/="  { $$ = OP_DIV; }    | "%=" { $$ = OP_REM; }
  | "&="  { $$ = OP_BIT_AND; } | "|="  { $$ = OP_BIT_OR; } | "^=" { $$ = OP_BIT_XOR; }
  | "<<=" { $$ = OP_SHL; }     | ">>=" { $$ = OP_SHR; }
  ;

equality_op: "==" { $$ = OP_EQ; } | "!=" { $$ = OP_NE; } ;

comparison_op:
    "<" { $$ = OP_LT; } | "<=" { $$ = OP_LE; }
  | ">" { $$ = OP_GT; } | ">=" { $$ = OP_GE; } | "in" { $$ = OP_IN; }
  ;

range_op: ".." { $$ = false; } | "..=" { $$ = true; } ;

sum_op:
    "+" { $$ = OP_ADD; }     | "-" { $$ = OP_SUB; }
  | "&" { $$ = OP_BIT_AND; } | "|" { $$ = OP_BIT_OR; } | "^" { $$ = OP_BIT_XOR; }
  ;

product_op:
    "*"  { $$ = OP_MUL; } | "/"  { $$ = OP_DIV; } | "%" { $$ = OP_REM; }
  | "<<" { $$ = OP_SHL; } | ">>" { $$ = OP_SHR; }
  ;

unary_op:
    "+" { $$ = OP_ADD; } | "-" { $$ = OP_SUB; } | "not" { $$ = OP_NOT; } | "~" { $$ = OP_BIT_NOT; }
  ;

%%

// A token is its span: actions read names and literals from the source.
static int grammar_lex(GRAMMAR_STYPE *value, Span *span, Parser *p)
{
    (void)value;
    Token token = layout_next(&p->layout);
    *span = token.span;
    return p->error_count < MAX_SYNTAX_ERRORS ? (int)token.kind : TOKEN_END;
}

// Bison calls this only when its stack is full.
static void grammar_error(const Span *span, Parser *p, const char *message)
{
    (void)message;
    parser_report(p, DIAG_NESTED_TOO_DEEP, *span, "move the inner parts into functions",
                  "the program is nested too deeply here");
}

static int yyreport_syntax_error(const yypcontext_t *context, Parser *p)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    Expectation expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    // With api.token.raw, a token's kind is its symbol's.
    for (int i = 0; i < count; i++)
        expected[i] = (Expectation){(TokenKind)symbols[i], yysymbol_name(symbols[i])};
    recover_from_mistake(p, expected, (size_t)count);
    return 0;
}

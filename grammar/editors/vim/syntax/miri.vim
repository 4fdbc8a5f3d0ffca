if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_

syntax keyword miriConditional if unless else
syntax keyword miriRepeat do for forall forever in until while
syntax keyword miriStatement break continue return
syntax keyword miriOperator and as not or
syntax keyword miriDeclaration const let struct var implements private public
syntax keyword miriDeclaration fn nextgroup=miriFunction skipwhite
syntax keyword miriBoolean false true
syntax keyword miriReserved None abstract async await class default enum extends from includes
syntax keyword miriReserved intrinsic is local match must_use parallel protected runtime spawn
syntax keyword miriReserved super system trait type
syntax keyword miriInclude use nextgroup=miriPath skipwhite
syntax match miriAttribute '\v(\@independent|\@test)>'

" These may also name variables. One is a keyword where a name could not stand.
syntax match miriDeclaration '\v(<let |<var |<const |\(|, )@6<!<(gpu|host|out|shared)\ze\s+((and|as|else|if|in|or|unless)>)@![A-Za-z_[]'
syntax match miriDeclaration '\v^\s*\zsgpu\ze\s*(:|//|$)'
syntax match miriDeclaration '\v<gpu\s+frame>'

syntax match miriType '\v<(bool|int|float|[iu](8|16|32|64)|f(16|32|64)|\u\w*\l\w*)>'
syntax match miriConstant '\v<\u[A-Z0-9_]*>'
syntax match miriBuiltin '\v<(kernel|frame)\ze\.\a'
syntax match miriFunction '\h\w*' contained
syntax match miriPath '\h[0-9A-Za-z_.]*' contained

" After a dot, a keyword is a name. A range comes last, and so wins.
syntax match miriMember '\.\h\w*'
syntax match miriNumber '\v<0[bBoOxX]\w+|(<\d[0-9_]*(\.[.A-Za-z_]@![0-9_]*)?|\.\d[0-9_]*)([eE][-+]?\d[0-9_]*)?'
syntax match miriRange '\.\.'

syntax region miriString start=+\z(["']\)+ end=+\z1+ contains=miriEscape,@Spell
syntax region miriString start=+\<f\z(["']\)+ end=+\z1+ contains=miriEscape,miriHole,@Spell
syntax match miriEscape '\\.' contained
syntax region miriHole matchgroup=miriBrace start='{' end='\v(:\d*(\.\d+)?e?)?\}|$' contained contains=TOP

syntax match miriComment '\(//\|#!\).*' contains=miriTodo,@Spell
syntax region miriBlockComment start='/\*' end='\*/' contains=miriBlockComment,miriTodo,@Spell
syntax keyword miriTodo TODO FIXME contained
syntax sync minlines=200

highlight default link miriAttribute PreProc
highlight default link miriBlockComment Comment
highlight default link miriBoolean Boolean
highlight default link miriBrace Special
highlight default link miriBuiltin Identifier
highlight default link miriComment Comment
highlight default link miriConditional Conditional
highlight default link miriConstant Constant
highlight default link miriDeclaration Keyword
highlight default link miriEscape SpecialChar
highlight default link miriFunction Function
highlight default link miriInclude Include
highlight default link miriNumber Number
highlight default link miriOperator Operator
highlight default link miriRepeat Repeat
highlight default link miriReserved Error
highlight default link miriStatement Statement
highlight default link miriString String
highlight default link miriTodo Todo
highlight default link miriType Type

let b:current_syntax = 'miri'

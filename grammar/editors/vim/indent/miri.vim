" Indents after the header of a block, and aligns inside brackets. Only the user ends a block.
if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal autoindent indentexpr=MiriIndent(v:lnum) indentkeys=o,O,0),0]
let b:undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'

let s:header = '\v^\s*((public|private|\@test)\s+)*(gpu\s*:?$|(gpu\s+)?(fn|forall)>|gpu\s+frame>'
      \ . '|(struct|if|unless|else|for|while|until|do|forever)>)'

function! s:Code(number) abort
  return substitute(getline(a:number), '\s*\(//.*\)\=$', '', '')
endfunction

" The line and the column of the bracket that is open where a line begins; zeros if none is.
function! s:OpenBracket(number) abort
  call cursor(a:number, 1)
  let is_text = 'synIDattr(synID(line("."), col("."), 0), "name") =~# "Comment\\|String"'
  return searchpairpos('[[(]', '', '[])]', 'bnW', is_text, max([1, a:number - 100]))
endfunction

" A colon outside all brackets, with something after it, begins a body on the same line.
function! s:OpensBlock(first, last) abort
  let code = join(map(range(a:first, a:last), 's:Code(v:val)'))
  let innermost = '[[(][^][()]*[])]'
  while code =~ innermost
    let code = substitute(code, innermost, '@', 'g')
  endwhile
  return code =~# s:header && code !~ ':.'
endfunction

function! MiriIndent(number) abort
  let [line, column] = s:OpenBracket(a:number)
  if line > 0
    if getline(a:number) =~ '^\s*[])]'
      return indent(line)
    endif
    return column == len(s:Code(line)) ? indent(line) + shiftwidth() : virtcol([line, column])
  endif

  " A line that has text keeps its block, so that `=` cannot change what a program means.
  let last = prevnonblank(a:number - 1)
  if last == 0 || (getline(a:number) =~ '\S' && mode() !=# 'i')
    return -1
  endif
  let first = last
  while s:OpenBracket(first)[0] > 0
    let first = s:OpenBracket(first)[0]
  endwhile
  return indent(first) + (s:OpensBlock(first, last) ? shiftwidth() : 0)
endfunction

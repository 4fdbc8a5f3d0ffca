if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

setlocal expandtab shiftwidth=4 softtabstop=4 tabstop=4
setlocal comments=s1:/*,mb:*,ex:*/,:// commentstring=//\ %s
setlocal formatoptions-=t formatoptions+=croq
setlocal suffixesadd=.mi includeexpr=tr(v:fname,'.','/')

" :make checks the file, and fills the quickfix list.
let &l:makeprg = 'gpuc check %:S'
let &l:errorformat = '%f:%l:%c: %trror%m,%f:%l:%c: %tarning%m,%f:%l:%c: %tote: %m,gpuc: %m,%-G%.%#'

" Unlike a filter, this leaves the buffer as it is after a syntax error.
function! s:Format() abort
  let lines = systemlist('gpuc fmt', getline(1, '$') + [''])
  if v:shell_error
    echohl ErrorMsg | echomsg get(lines, 0, 'gpuc fmt failed') | echohl None
  elseif lines !=# getline(1, '$')
    call deletebufline('%', len(lines) + 1, '$')
    call setline(1, lines)
  endif
endfunction
command! -buffer GpucFormat call s:Format()

let b:undo_ftplugin = 'setlocal et< sw< sts< ts< com< cms< fo< sua< inex< mp< efm< | delcommand GpucFormat'

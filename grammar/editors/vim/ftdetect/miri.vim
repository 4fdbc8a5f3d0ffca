" Not `setfiletype`: Vim has already taken the file for Modula-2.
autocmd BufNewFile,BufRead *.mi setlocal filetype=miri

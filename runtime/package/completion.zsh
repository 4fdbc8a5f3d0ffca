#compdef gpuc
# Zsh completion for gpuc. It asks the program for its commands, options and codes.

local gpuc=${(Q)words[1]} command=$words[2] line action
local -a rows specs match mbegin mend
[[ $gpuc == '~/'* ]] && gpuc=$HOME/${gpuc#'~/'}

if (( CURRENT == 2 )); then
    rows=(${(f)"$($gpuc --help | sed -n 's/^  \([a-z]\{1,\}\) .*  \([A-Z]\)/\1:\2/p')"})
    _describe command rows || compadd -- --help --version
    return
fi

for line in ${(f)"$($gpuc $command --help 2>/dev/null)"}; do
    [[ $line =~ '^  (-[^ ]+) ([^ ]*) +(.*)' ]] || continue
    local option=$match[1] value=$match[2] help=$match[3]
    case $value in
    FILE) action=_files ;;
    DIR) action='_files -/' ;;
    FORMAT) action="(${${${help/ \(*\)/}//,/}/ or/})" ;;
    DEVICE) action='(auto gpu cpu vulkan software reference model)' ;;
    TARGET) action='(vulkan webgpu cpu)' ;;
    *) action=' ' ;;
    esac
    [[ -n $value && $option == --* ]] && option+='=' || option+=${value:++}
    specs+=("*${option}[${help//\]/\\]}]${value:+:$value:$action}")
done

# After `NAME=` comes a file of data.
_gpuc_operand() {
    if [[ $command == explain ]]; then
        rows=(${(f)"$($gpuc explain | sed 's/  */:/')"})
        _describe code rows
    elif compset -P 1 '*='; then
        _files
    else
        _files -g '*.mi(-.)'
    fi
}

shift words
(( CURRENT-- ))
_arguments -S $specs '*: :_gpuc_operand'

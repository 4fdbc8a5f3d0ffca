# Bash completion for gpuc. It asks the program for its commands, options and codes.

_gpuc_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

# Folders, and the files that match a pattern.
_gpuc_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <({ compgen -d -- "$current"; compgen -f -X "!$1" -- "$current"; } | sort -u)
}

_gpuc() {
    local gpuc=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}
    # Bash splits `--to=c` and `name=file` at the `=`.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        _gpuc_words "$("$gpuc" --help | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p') --help --version"
        return
    fi
    case $previous in
    --to) _gpuc_words "$("$gpuc" emit --help | sed -n 's/ (.*)//; s/,\| or//g; s/^  --to FORMAT//p')" ;;
    --device) _gpuc_words "auto gpu cpu vulkan software reference model" ;;
    --target) _gpuc_words "vulkan webgpu cpu" ;;
    --seconds | --only) ;;
    -o | -I) _gpuc_files '' ;;
    --depfile | --image | --input | --profile-json | --trace | --video) _gpuc_files '*' ;;
    *)
        if [[ $current == -* ]]; then
            _gpuc_words "$("$gpuc" "$command" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p')"
        elif [[ $command == explain ]]; then
            _gpuc_words "$("$gpuc" explain | cut -d ' ' -f 1)"
        elif [[ ${COMP_WORDS[COMP_CWORD]} == = || ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
            _gpuc_files '*'
        else
            _gpuc_files '*.mi'
        fi
        ;;
    esac
}

complete -F _gpuc gpuc

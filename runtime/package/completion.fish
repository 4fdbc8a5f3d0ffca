# Fish completion for gpuc. It asks the program for its commands, options and codes.

function __gpuc_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

# After `NAME=` comes a file of data.
function __gpuc_operands
    set -l word (commandline -ct)
    if __gpuc_command_is explain
        gpuc explain | string replace -r ' +' \t
    else if set -l parts (string match -r '^(\w+=)(.*)' -- $word)
        string replace -r '^' $parts[2] -- (__fish_complete_path "$parts[3]")
    else
        __fish_complete_path "$word" | string match -r '^[^\t]*(?:/|\.mi)(?=\t|$)'
    end
end

function __gpuc_add_option -a command option value help
    set -l spec -d $help
    test -n "$command"; and set -a spec -n "__gpuc_command_is $command"
    string match -q -- '--*' $option; and set -a spec -l; or set -a spec -s
    set -a spec (string trim -l -c - -- $option)
    switch "$value"
        case ''
        case FILE
            set -a spec -r -F
        case DIR
            set -a spec -x -a '(__fish_complete_directories)'
        case FORMAT
            set -a spec -x -a (string replace -ra ' \(.*\)|,| or' '' -- $help)
        case DEVICE
            set -a spec -x -a 'auto gpu cpu vulkan software reference model'
        case TARGET
            set -a spec -x -a 'vulkan webgpu cpu'
        case '*'
            set -a spec -x
    end
    complete -c gpuc $spec
end

complete -c gpuc -f
complete -c gpuc -n 'not __gpuc_command_is ""' -a '(__gpuc_operands)'

set -l command
for line in (gpuc --help 2>/dev/null)
    if set -l parts (string match -r '^  ([a-z]+) .*  ([A-Z].*)' -- $line)
        complete -c gpuc -n '__gpuc_command_is ""' -a $parts[2] -d $parts[3]
    else if set -l parts (string match -r '^(?:Options of |Anywhere)(\w*):' -- $line)
        set command $parts[2]
    else if set -l parts (string match -r '^  (-\S+) (\S*) +(.*)' -- $line)
        __gpuc_add_option "$command" $parts[2..4]
    end
end

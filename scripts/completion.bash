# shellcheck shell=bash
# Completes the options, the settings and the files of debye and debye-mpi. The names come from
# `debye --help`, so they are always those of the program.

_debye() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} program=${1%-mpi} names
    # Bash splits --set=KEY at the sign. With no reply it offers files.
    [[ $before == = && ${COMP_WORDS[COMP_CWORD - 2]} == --set ]] && before=--set
    COMPREPLY=()
    if [[ $before == -s || $before == --set ]]; then
        names=$("$program" --help | sed -n '/^Settings/,/^$/s/^  \([a-z][^ ]*\).*/\1=/p')
        [[ $word == = ]] && word=
        compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        names=$("$program" --help | sed -n 's/^  .... *\(--[a-z]*\).*/\1/p')
    else
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$names" -- "$word")
}

complete -o default -F _debye debye debye-mpi

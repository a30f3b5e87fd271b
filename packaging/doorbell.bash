# shellcheck shell=bash
# Bash completion. Commands and flags come from the command's own help.

_doorbell() {
  local word=$2 choices
  if [[ $3 == --target ]]; then
    choices="sm_86 sm_90"
  elif [[ $3 == --device ]]; then
    choices="sim cuda"
  elif ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\).*/\1/p')"
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-[^ ]*\).*/\1/p' | tr , ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

complete -o default -F _doorbell doorbell

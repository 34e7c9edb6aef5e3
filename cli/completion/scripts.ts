// Each script hands the line so far to `wakeherd completion SHELL --line`, and so never goes stale. The answer has one
// candidate a line, with its meaning after a tab, or else the one line FILES. No shell evaluates it: names stay text.

export const FILES = ":files";

const bash = `_wakeherd() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    if [[ $candidate == ${FILES} ]]; then
      compopt -o default
    else
      [[ $candidate == *[^[:alnum:]_.,:=/-]* ]] && printf -v candidate %q "$candidate"
      COMPREPLY+=("$candidate")
    fi
  done < <(command wakeherd completion bash --line="\${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
}
complete -F _wakeherd wakeherd
`;

const zsh = `#compdef wakeherd
_wakeherd() {
  local -a answer candidates
  local line name
  answer=(\${(f)"$(command wakeherd completion zsh --line="\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  if [[ $answer[1] == ${FILES} ]]; then
    compset -P '--*='
    _files
    return
  fi
  for line in $answer; do
    name=\${line%%$'\\t'*}
    candidates+=("\${\${name//\\\\/\\\\\\\\}//:/\\\\:}\${\${line#"$name"}/$'\\t'/:}")
  done
  _describe wakeherd candidates
}
if [[ $funcstack[1] == _wakeherd ]]; then _wakeherd "$@"; else compdef _wakeherd wakeherd; fi
`;

const fish = `function __wakeherd_complete
    set -l answer (command wakeherd completion fish --line=(commandline -cp | string collect) 2>/dev/null)
    if test "$answer[1]" = ${FILES}
        __fish_complete_path (commandline -ct | string replace -r -- '^--[^=]*=' '')
    else
        string join \\n -- $answer
    end
end
complete -c wakeherd -f -a '(__wakeherd_complete)'
`;

export const scripts = { bash, zsh, fish };

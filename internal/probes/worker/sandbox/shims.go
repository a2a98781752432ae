package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/probes/worker/kits"
)

// withKit is the name of the shim that runs its arguments with the kit put back.
const withKit = "rcf-with-kit"

// A shim looks for the real program after its own folder, which stays on PATH for the program's children.
// A version manager may look on PATH again and find the shim, so a shim that is entered twice leaves PATH.
const shimScript = `#!/bin/sh
kit=%[1]s own=%[2]s
case "${%[3]s-}" in "$kit"*) ;; *) %[3]s="$kit${%[3]s:+%[4]s$%[3]s}" ;; esac
export %[3]s
name=${0##*/}
[ "$name" != ` + withKit + ` ] || exec "$@"
rest=
set -f
IFS=:
for dir in $PATH; do [ "$dir" = "$own" ] || rest=${rest:+$rest:}$dir; done
real=$(PATH=$rest command -v "$name") || { echo "$name: not found" >&2; exit 127; }
[ "${RCF_SHIM-}" != "$$ $real" ] || PATH=$rest
export RCF_SHIM="$$ $real"
exec "$real" "$@"
`

// WriteShims fills a new folder with scripts that put the kit back before they run a launcher.
func WriteShims(dir string, kit *kits.Kit, injection string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	script := fmt.Appendf(nil, shimScript, shellquote.Join(injection), shellquote.Join(dir), kit.Runtime.Variable, kit.Runtime.Separator)
	if err := os.WriteFile(filepath.Join(dir, withKit), script, 0o755); err != nil {
		return err
	}
	for name := range kit.Launchers() {
		if err := os.Symlink(withKit, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

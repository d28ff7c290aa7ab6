package lab

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"beliefscope/internal/proc"
)

const goplsVersion = "v0.23.0"

// goplsLauncher is what GoNB finds as gopls. The server yields the processor to
// cells, and leaves by itself if GoNB dies without stopping it.
const goplsLauncher = `#!/bin/sh
exec nice -n 5 "$(dirname "$0")/gopls-server" -listen.timeout=1m "$@"
`

func goplsDir(cache string) string {
	return filepath.Join(cache, "tools", "gopls-"+goplsVersion+"-"+runtime.GOOS+"-"+runtime.GOARCH)
}

func hasGopls(cache string) bool {
	return exists(filepath.Join(goplsDir(cache), "gopls")) && exists(filepath.Join(goplsDir(cache), "gopls-server"))
}

// buildGopls builds the server behind completion, at the lowest priority. It gets
// a module of its own, since it compiles only with the x/tools that it names.
func (k *Kernel) buildGopls(ctx context.Context) error {
	return install(ctx, goplsDir(k.home), func() bool { return hasGopls(k.home) }, io.Discard, func(staging string) error {
		mod := "module gopls\n\ngo 1.26.0\n\nrequire golang.org/x/tools/gopls " + goplsVersion + "\n"
		if err := errors.Join(
			os.WriteFile(filepath.Join(staging, "go.mod"), []byte(mod), 0o644),
			os.WriteFile(filepath.Join(staging, "gopls"), []byte(goplsLauncher), 0o755),
		); err != nil {
			return err
		}
		cmd := k.goCommand(ctx, "build", "-mod=mod", "-o", "gopls-server", "golang.org/x/tools/gopls")
		cmd.Dir = staging
		// An interrupted build leaves its work where the next one clears it.
		cmd.Env = append(cmd.Env, "GOTMPDIR="+staging)
		if nice, err := exec.LookPath("nice"); err == nil {
			cmd.Path, cmd.Args = nice, append([]string{"nice", "-n", "19"}, cmd.Args...)
		}
		return proc.Run(cmd)
	})
}

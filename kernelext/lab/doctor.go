package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
	"beliefscope/internal/proc"
	"beliefscope/internal/pyenv"
	"beliefscope/internal/workspace"
)

// The states of a part of the installation.
const (
	stateOK      = "ok"
	statePending = "not yet" // a command sets it up unasked
	stateBroken  = "MISSING" // the user has to act
)

type finding struct{ state, part, detail string }

// Doctor writes what is installed, what is missing and how to mend it. It
// installs nothing, and returns an error if [Serve] could not work without the user's help.
func Doctor(ctx context.Context, w io.Writer) error {
	findings := []finding{checkHome()}
	if ws, err := workspace.Find(); err != nil {
		findings = append(findings, finding{stateBroken, "Sources", err.Error()})
	} else {
		findings = append(findings, finding{stateOK, "Sources", ws.Module}, checkRecordings(ws))
		findings = append(findings, checkGo(ctx, ws)...)
	}
	findings = append(findings, checkJupyter(ctx), checkGopls(), checkRegistration())

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var broken []string
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.state, f.part, f.detail)
		if f.state == stateBroken {
			broken = append(broken, f.part)
		}
	}
	if err := table.Flush(); err != nil || len(broken) == 0 {
		return err
	}
	return fmt.Errorf("to be mended: %s", strings.Join(broken, ", "))
}

func checkHome() finding {
	const part = "Cache folder"
	dir, err := home.Dir()
	if err != nil {
		return finding{stateBroken, part, err.Error()}
	}
	trial := filepath.Join(dir, fmt.Sprint(".doctor-", os.Getpid()))
	if err := output.WriteFile(trial, nil, 0o600); err != nil {
		return finding{stateBroken, part, fmt.Sprintf("%v: set %s to a folder you can write to", err, home.Variable)}
	}
	_ = os.Remove(trial)
	return finding{stateOK, part, dir}
}

func checkRecordings(ws workspace.Workspace) finding {
	count := 0
	for _, dir := range filepath.SplitList(ws.DataPath()) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if exists(filepath.Join(dir, entry.Name(), "manifest.json")) {
				count++
			}
		}
	}
	if count == 0 {
		return finding{stateBroken, "Recordings", "none in " + ws.DataPath() + ": restore them with 'git checkout data/recordings'"}
	}
	return finding{stateOK, "Recordings", fmt.Sprintf("%d in %s", count, ws.DataPath())}
}

func checkGo(ctx context.Context, ws workspace.Workspace) []finding {
	k, err := locate(ctx, ws)
	if err == nil {
		// This fails if the toolchain is older than go.mod asks.
		err = proc.Run(k.goCommand(ctx, "list", "-m"))
	}
	if err != nil {
		return []finding{{stateBroken, "Go", err.Error()}}
	}
	gonb := finding{statePending, "GoNB", "'lab' and 'run' build it, with the network"}
	if k.hasTools() {
		gonb = finding{stateOK, "GoNB", k.gonb()}
	}
	version, _ := k.goCommand(ctx, "env", "GOVERSION").Output()
	return []finding{{stateOK, "Go", strings.TrimSpace(string(version)) + " in " + k.goroot}, gonb}
}

func checkJupyter(ctx context.Context) finding {
	const part = "JupyterLab"
	env, ready, err := pyenv.Find(jupyterLab)
	if ready {
		return finding{stateOK, part, jupyterLabVersion + " in " + string(env)}
	}
	installers := pyenv.Installers(ctx)
	if len(installers) == 0 {
		err = errors.Join(err, fmt.Errorf("%w ('run' works without)", pyenv.ErrNoPython))
	}
	if err != nil {
		return finding{stateBroken, part, err.Error()}
	}
	return finding{statePending, part, "'lab' installs it with " + strings.Join(installers, ", or else ")}
}

func checkGopls() finding {
	if cache, err := home.Dir(); err == nil && hasGopls(cache) {
		return finding{stateOK, "gopls", goplsDir(cache)}
	}
	return finding{statePending, "gopls", "'lab' builds it in the background; only completion needs it"}
}

func checkRegistration() finding {
	const part = "Own Jupyter"
	dataDir, _ := userDataDir()
	if dir := filepath.Join(dataDir, "kernels", kernelName); exists(dir) {
		return finding{stateOK, part, "the kernel is registered in " + dir}
	}
	return finding{statePending, part, "optional: 'kernel install' adds the kernel to your own Jupyter or VS Code"}
}

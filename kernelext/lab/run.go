package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/home"
	"beliefscope/internal/proc"
	"beliefscope/kernelext/internal/front"
	"beliefscope/kernelext/internal/jupyter"
)

// RunOptions adjusts [Kernel.Run]. The zero value runs a notebook as JupyterLab would.
type RunOptions struct {
	// Plain uses GoNB alone, without magics or preloaded imports.
	Plain bool
	// KeepGoing runs the cells after one that fails.
	KeepGoing bool
	// Timeout limits each cell. Zero is no limit.
	Timeout time.Duration
	// Env holds more variables for the cells, as NAME=value.
	Env []string
	// AfterCell, if set, is called with the index of each cell that has run.
	AfterCell func(index int)
}

// Run executes the code cells of a notebook in a new kernel, and replaces their
// outputs. The error names the notebook and each cell that failed, counting all
// cells from 1. A cell tagged "raises-exception" may fail, and one tagged
// "skip-execution" is left as it is. Several notebooks may run at once.
func (k *Kernel) Run(ctx context.Context, nb *Notebook, options RunOptions) error {
	kernel, err := k.start(ctx, filepath.Dir(nb.Path), options)
	if err != nil {
		return fmt.Errorf("%s: %w", nb.Path, err)
	}
	defer kernel.Stop()

	var runnable []int
	for i := range nb.Cells {
		if cell := &nb.Cells[i]; cell.Type == "code" && !cell.HasTag("skip-execution") {
			cell.Outputs, cell.count, cell.Elapsed = nil, 0, 0
			if strings.TrimSpace(cell.Source) != "" {
				runnable = append(runnable, i)
			}
		}
	}
	var failures []error
	hidePaths := k.pathHider()
	for _, i := range runnable {
		cell := &nb.Cells[i]
		ok, err := nb.execute(kernel, cell, options)
		cell.rewrite(hidePaths)
		if options.AfterCell != nil {
			options.AfterCell(i)
		}
		if err != nil {
			return errors.Join(append(failures, fmt.Errorf("%s: cell %d: %w", nb.Path, i+1, err))...)
		}
		if !ok && !cell.HasTag("raises-exception") {
			failures = append(failures, fmt.Errorf("%s: cell %d failed:%s", nb.Path, i+1, cell.complaint()))
			if !options.KeepGoing {
				break
			}
		}
	}
	return errors.Join(failures...)
}

// execute reports whether the cell succeeded. An error means that the kernel can run no more.
func (nb *Notebook) execute(kernel *jupyter.Kernel, cell *Cell, options RunOptions) (ok bool, err error) {
	ctx := kernel.Alive
	if timeout := options.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("still running after %v", timeout))
		defer cancel()
	}
	start := time.Now()
	output := jupyter.Limiter{Request: kernel.ExecuteRequest(cell.Source, false), Send: func(m jupyter.Message) { nb.collect(cell, m) }}
	collect := output.Send
	if options.Plain { // there is no relay to limit the output
		collect = output.Pass
	}
	reply, err := kernel.Call(ctx, output.Request, collect)
	output.Finish()
	cell.Elapsed = time.Since(start)
	var result struct {
		Status string
		Count  int `json:"execution_count"`
	}
	reply.Decode(&result)
	cell.count = result.Count
	return result.Status == "ok", err
}

// complaint returns the start of what a failed cell said, indented.
func (c Cell) complaint() string {
	const keep = 30
	var lines []string
	for _, output := range c.Outputs {
		if output.Kind == "stderr" || output.Kind == "error" {
			lines = append(lines, strings.Split(strings.TrimSpace(colours.ReplaceAllString(output.Text, "")), "\n")...)
		}
	}
	// Plain GoNB gives the exit status twice.
	if lines = slices.Compact(lines); len(lines) > keep {
		lines = append(lines[:keep], "...")
	}
	return "\n    " + strings.Join(lines, "\n    ")
}

// pathHider returns a function that takes this machine's folders out of text.
func (k *Kernel) pathHider() func(string) string {
	folders := strings.NewReplacer(k.workspace.Module+"/", "", k.home+"/", "$"+home.Variable+"/")
	gonbDir := regexp.MustCompile(regexp.QuoteMeta(filepath.Join(os.TempDir(), "gonb_")) + `[0-9a-f]{8}/`)
	return func(text string) string { return gonbDir.ReplaceAllString(folders.Replace(text), "") }
}

// start runs a kernel whose cells work in dir, and waits until it is ready for the first.
func (k *Kernel) start(ctx context.Context, dir string, options RunOptions) (*jupyter.Kernel, error) {
	log, err := os.CreateTemp("", "beliefscope-log-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(log.Name()) // It lasts while it is open.
	kernel, err := jupyter.Start(ctx, "kernel-0.json", func(ctx context.Context, connectionFile string) (err error) {
		defer log.Close()
		if options.Plain {
			err = k.servePlain(ctx, connectionFile, dir, append(k.environ(), options.Env...), log)
		} else {
			env := append(k.environ(k.gocell), options.Env...)
			err = front.Serve(ctx, connectionFile, front.Config{GoNB: k.gonb(), Module: k.workspace.Module, Dir: dir, Env: env, Log: log})
		}
		if err != nil {
			text, _ := io.ReadAll(io.NewSectionReader(log, 0, 1<<24))
			return fmt.Errorf("%w%s", err, proc.Tail(string(text)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, err := kernel.Call(kernel.Alive, kernel.ExecuteRequest("", true), func(jupyter.Message) {}); err != nil {
		kernel.Stop()
		return nil, err
	}
	return kernel, nil
}

// servePlain runs GoNB as someone would who has only GoNB and our sources.
func (k *Kernel) servePlain(ctx context.Context, connectionFile, dir string, env []string, log io.Writer) error {
	// GoNB runs "go get" for each cell, which must find everything offline.
	if err := proc.Run(k.goCommand(ctx, "mod", "download")); err != nil {
		return err
	}
	cmd := proc.Command(ctx, k.gonb(), "-kernel", connectionFile, "-raw_error", "-go_work="+k.workspace.Module)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(env, "GOPROXY=off"), log
	return proc.Supervise(ctx, cmd, 5*time.Second)
}

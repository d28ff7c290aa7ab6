package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/app/internal/webpage"
	"beliefscope/internal/output"
	"beliefscope/internal/workspace"
	"beliefscope/kernelext/lab"
)

func init() { commands = append(commands, runCommand) }

// notebookRun holds the flags of the run command.
type notebookRun struct {
	out                   string
	inPlace, timing, html bool
	options               lab.RunOptions
}

func runCommand() *cobra.Command {
	var r notebookRun
	cmd := &cobra.Command{
		Use:   "run [NOTEBOOK...] --out DIR",
		Short: "Run notebooks through the real kernel",
		Long: `Run notebooks, or folders of them, through the same kernel as JupyterLab, and save them
with their outputs. With none named, run all. It needs no Python.

If a cell fails, the exit status is 1 and the message names the notebook and the cell,
counting all cells from 1.`,
		RunE: r.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&r.out, "out", "", "folder for the executed notebooks")
	flags.BoolVar(&r.inPlace, "in-place", false, "save each notebook that succeeds over itself")
	flags.BoolVar(&r.html, "html", false, "also save each as a web page, NAME.html, that needs no Go or network")
	flags.BoolVar(&r.timing, "timing", false, "print the time of each cell")
	flags.BoolVar(&r.options.Plain, "plain", false, "use GoNB alone, without magics or preloaded imports")
	flags.BoolVar(&r.options.KeepGoing, "keep-going", false, "run the cells after one that fails")
	flags.DurationVar(&r.options.Timeout, "timeout", 0, "limit for each cell, such as 90s (default none)")
	return cmd
}

func (r *notebookRun) run(cmd *cobra.Command, args []string) error {
	if r.inPlace == (r.out != "") {
		return usagef("give either --out DIR or --in-place")
	}
	notebooks, err := r.read(args)
	if err != nil {
		return err
	}
	targets, err := r.targets(notebooks)
	if err != nil {
		return err
	}
	for i, nb := range notebooks {
		if err := r.checkWrite(nb, targets[i]); err != nil {
			return err
		}
	}
	kernel, err := lab.Prepare(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	var failures []error
	for i, nb := range notebooks {
		fmt.Fprintln(cmd.ErrOrStderr(), "Running", nb.Path)
		options := r.options
		if r.timing {
			options.AfterCell = func(i int) {
				fmt.Fprintf(cmd.ErrOrStderr(), "  cell %3d  %6.2f s\n", i+1, nb.Cells[i].Elapsed.Seconds())
			}
		}
		failure := kernel.Run(cmd.Context(), nb, options)
		if cmd.Context().Err() != nil {
			return errors.Join(append(failures, fmt.Errorf("%s: interrupted", nb.Path))...)
		}
		failures = append(failures, failure)
		// A failed run is worth looking at, but must not replace good outputs.
		if failure == nil || !r.inPlace {
			if err := r.save(cmd, nb, targets[i]); err != nil {
				return errors.Join(append(failures, err)...)
			}
		}
	}
	return errors.Join(failures...)
}

// checkWrite refuses what would lose a file. Only --in-place may replace a notebook's own outputs.
func (r *notebookRun) checkWrite(nb *lab.Notebook, target string) (err error) {
	if !r.inPlace {
		if output.Same(nb.Path, target) {
			return usagef("--out %s would save %s over itself: choose another folder, or give --in-place", r.out, nb.Path)
		}
		err = output.Check(target)
	}
	if err == nil && r.html {
		err = output.Check(pageOf(target))
	}
	return err
}

func pageOf(notebook string) string { return strings.TrimSuffix(notebook, ".ipynb") + ".html" }

// save writes the notebook, and its page if that was asked for, and prints their paths.
func (r *notebookRun) save(cmd *cobra.Command, nb *lab.Notebook, target string) error {
	if err := nb.Write(target); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), target)
	if !r.html {
		return nil
	}
	page, err := webpage.Of(nb)
	if err == nil {
		err = output.Save(pageOf(target), page)
	}
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), pageOf(target))
	}
	return err
}

// read reads every notebook before any runs, so that a wrong name costs no time.
func (r *notebookRun) read(args []string) ([]*lab.Notebook, error) {
	if len(args) == 0 {
		dir, err := r.defaultFolder()
		if err != nil {
			return nil, err
		}
		args = []string{dir}
	}
	var notebooks []*lab.Notebook
	for _, arg := range args {
		paths := []string{arg}
		if info, err := os.Stat(arg); errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("there is no notebook or folder %s", arg)
		} else if err == nil && info.IsDir() {
			if paths, err = lab.FindNotebooks(arg); err != nil {
				return nil, err
			} else if len(paths) == 0 {
				return nil, fmt.Errorf("there is no .ipynb file under %s", arg)
			}
		}
		for _, path := range paths {
			nb, err := lab.ReadNotebook(path)
			if err != nil {
				return nil, err
			}
			notebooks = append(notebooks, nb)
		}
	}
	return notebooks, nil
}

// defaultFolder is the checkout's notebooks, those laid out by lab, or else the shipped ones.
func (r *notebookRun) defaultFolder() (string, error) {
	ws, err := workspace.Find()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat("notebooks"); err == nil && (!ws.Checkout || output.Same("notebooks", ws.Notebooks())) {
		return "notebooks", nil
	}
	if r.inPlace && !ws.Checkout {
		return "", usagef("there is no folder 'notebooks' here: name the notebooks to update")
	}
	return ws.Notebooks(), nil
}

// targets returns where each notebook is saved. Under --out they keep their
// places below the folder that holds them all, so no two can collide.
func (r *notebookRun) targets(notebooks []*lab.Notebook) ([]string, error) {
	targets := make([]string, len(notebooks))
	if r.inPlace {
		for i, nb := range notebooks {
			targets[i] = nb.Path
		}
		return targets, nil
	}
	common := ""
	for i, nb := range notebooks {
		path, err := filepath.Abs(nb.Path)
		if err != nil {
			return nil, err
		}
		if targets[i] = path; i == 0 {
			common = filepath.Dir(path)
		}
		for common != "/" && !strings.HasPrefix(path, common+"/") {
			common = filepath.Dir(common)
		}
	}
	for i, path := range targets {
		targets[i] = filepath.Join(r.out, strings.TrimPrefix(path, common))
	}
	return targets, os.MkdirAll(r.out, 0o755)
}

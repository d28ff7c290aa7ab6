package cli

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"beliefscope/app/internal/class"
	"beliefscope/internal/output"
	"beliefscope/internal/sheet"
	"beliefscope/internal/workspace"
	"beliefscope/kernelext/lab"
)

func init() { commands = append(commands, handoutCommand, gradeCommand) }

func course() ([]class.Lesson, error) {
	ws, err := workspace.Find()
	if err != nil {
		return nil, err
	}
	return class.Course(filepath.Join(ws.Notebooks(), "course"))
}

func handoutCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use: "handout --out DIR", Short: "Write the course's lessons without their solutions", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return usagef("--out is missing: name a folder for the lessons")
			}
			lessons, err := course()
			target := func(l class.Lesson) string { return filepath.Join(out, filepath.Base(l.Path)) }
			for _, l := range lessons {
				if output.Same(l.Path, target(l)) {
					return usagef("--out %s is the course itself, which would lose its solutions: choose another folder", out)
				} else if err := output.Check(target(l)); err != nil {
					return err
				}
			}
			for _, l := range lessons {
				if err := l.Handout().Write(target(l)); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), target(l))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the folder to write to")
	return cmd
}

func gradeCommand() *cobra.Command {
	var out string
	var g class.Grader
	cmd := &cobra.Command{
		Use: "grade FOLDER --out FILE.csv", Short: "Mark the exercises in students' notebooks, by running their code", Args: cobra.ExactArgs(1),
		Long: `Mark the exercises in every notebook under a folder. The file has a row for each notebook and
exercise, whose result is correct, wrong, unanswered or error.

THIS RUNS THE STUDENTS' CODE, with all your rights and no sandbox. Unless you trust them, use a
virtual machine or a container that holds nothing of yours.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" || g.Timeout <= 0 {
				return usagef("give --out FILE.csv and, if any, a --timeout above zero")
			}
			return grade(cmd, g, args[0], out)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the CSV file to write")
	cmd.Flags().DurationVar(&g.Timeout, "timeout", 30*time.Second, "limit for each exercise")
	return cmd
}

func grade(cmd *cobra.Command, g class.Grader, folder, out string) (err error) {
	ctx, stderr := cmd.Context(), &sharedWriter{w: cmd.ErrOrStderr()}
	paths, err := lab.FindNotebooks(folder)
	if err != nil {
		return fmt.Errorf("%w: name the folder that holds the students' notebooks", err)
	} else if len(paths) == 0 {
		return fmt.Errorf("there is no .ipynb file under %s: unpack the students' notebooks there", folder)
	}
	if err = output.Check(out); err != nil {
		return err
	}
	if g.Lessons, err = course(); err != nil {
		return err
	}
	if g.Kernel, err = lab.Prepare(ctx, stderr); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Running the students' code in %d notebooks, with your rights.\n", len(paths))
	if err := g.Warm(ctx); err != nil {
		return fmt.Errorf("the checks cannot be run here, and 'beliefscope doctor' may say why: %w", err)
	}
	marks := make([][]class.Mark, len(paths))
	var group errgroup.Group
	group.SetLimit(max(1, runtime.GOMAXPROCS(0)/2)) // one that hangs must not slow another past its limit
	for i, path := range paths {
		group.Go(func() error {
			marks[i] = g.Grade(ctx, path)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	rows := [][]string{{"notebook", "exercise", "result"}}
	for i, path := range paths {
		name, _ := filepath.Rel(folder, path) // it was found there
		for _, m := range marks[i] {
			if rows = append(rows, []string{sheet.Text(name), m.Exercise, string(m.Result)}); m.Why != "" {
				fmt.Fprintf(stderr, "%q %s: %.300q\n", name, m.Exercise, m.Why)
			}
		}
	}
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(rows) // a buffer cannot fail
	if err := output.Save(out, file.Bytes()); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), out)
	return nil
}

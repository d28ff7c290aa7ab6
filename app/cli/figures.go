package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/analysis/figures"
	"beliefscope/app/internal/gallery"
	"beliefscope/recorder/experiments"
)

func init() { commands = append(commands, figuresCommand) }

func figuresCommand() *cobra.Command {
	var (
		inputs = figures.Inputs{Planted: experiments.Demo}
		out    string
	)
	cmd := &cobra.Command{
		Use:   "figures [ID...] [--data DIR] --out DIR",
		Short: "Draw the papers' figures, with a gallery and a verdict on each claim",
		Long: "Writes ID.svg, .pdf, .png, .vl.json and .csv for each figure, and an index.html that is interactive offline.\n" +
			"A figure with a second picture also has ID-2.svg, and so on.\n" +
			"Without IDs it draws every figure that has recordings, and names the others with the commands that record them.\n\n" +
			"Figures:\n  " + strings.Join(figures.IDs(), "\n  "),
		RunE: func(cmd *cobra.Command, ids []string) error {
			if out == "" {
				return usagef("--out is missing: name a folder for the figures")
			}
			for _, id := range ids {
				if !slices.Contains(figures.IDs(), id) {
					return usagef("there is no figure %q: choose from %s", id, strings.Join(figures.IDs(), ", "))
				}
			}
			return drawFigures(cmd, inputs, ids, out)
		},
	}
	cmd.Flags().StringArrayVar(&inputs.Dirs, "data", nil, "a recording or a folder of them, in place of the shipped ones; repeat it to compare models")
	cmd.Flags().StringVar(&out, "out", "", "the folder to write to")
	return cmd
}

// drawFigures writes all that it can before it reports what failed.
func drawFigures(cmd *cobra.Command, inputs figures.Inputs, asked []string, out string) error {
	var (
		drawn    []figures.Figure
		absent   []gallery.Absent
		failures []error
		warned   = map[string]bool{}
	)
	for _, id := range figures.IDs() {
		if len(asked) > 0 && !slices.Contains(asked, id) {
			continue
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		figure, err := inputs.Build(id)
		if err == nil {
			err = saveFigure(figure, out)
		}
		switch {
		case err == nil:
			drawn = append(drawn, figure)
			fmt.Fprintf(cmd.OutOrStdout(), "%-22s%s\n", id, tallyVerdicts(figure))
		case len(asked) == 0 && errors.As(err, new(*figures.MissingError)):
			fmt.Fprintln(cmd.ErrOrStderr(), "skipped", err)
		default:
			failures = append(failures, err)
		}
		if err != nil {
			absent = append(absent, gallery.Absent{ID: id, Reason: err})
		}
		for _, warning := range figure.Warnings() {
			if !warned[warning] {
				warned[warning] = true
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
		}
	}
	if len(drawn) == 0 {
		return errors.Join(append(failures, errors.New("no figure was drawn"))...)
	}
	var page bytes.Buffer
	if err := gallery.Write(&page, drawn, absent); err != nil {
		return err
	}
	index := filepath.Join(out, "index.html")
	if err := os.WriteFile(index, page.Bytes(), 0o644); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), index)
	return errors.Join(failures...)
}

func saveFigure(figure figures.Figure, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, picture := range gallery.Pictures(figure) {
		for _, format := range gallery.Formats {
			if err := picture.Chart.Save(filepath.Join(out, picture.Name+"."+format)); err != nil {
				return fmt.Errorf("figure %s: %w", figure.ID, err)
			}
		}
	}
	return nil
}

func tallyVerdicts(figure figures.Figure) string {
	counts := map[figures.Verdict]int{}
	for _, claim := range figure.Claims {
		counts[claim.Verdict()]++
	}
	return fmt.Sprintf("%d agree, %d disagree, %d inconclusive", counts[figures.Agrees], counts[figures.Disagrees], counts[figures.Inconclusive])
}

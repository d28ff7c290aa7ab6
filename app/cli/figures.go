package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/analysis/figures"
	"beliefscope/analysis/stats"
	"beliefscope/app/internal/gallery"
	"beliefscope/internal/output"
)

func init() { commands = append(commands, figuresCommand) }

func figuresCommand() *cobra.Command {
	var (
		inputs figures.Inputs
		out    string
	)
	cmd := &cobra.Command{
		Use:   "figures [ID...] [--data DIR] --out DIR",
		Short: "Draw the papers' figures, with a gallery and a verdict on each finding",
		Long: "Writes ID.svg, .pdf, .png, .vl.json and .csv for each figure, an index.html that is interactive offline,\n" +
			"and claims.json, which holds every claim with its verdict and the reason.\n" +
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
	index := filepath.Join(out, "index.html")
	if err := output.Check(index, gallery.Wrote); err != nil {
		return err
	}
	var (
		files    = map[string][]byte{}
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
			err = render(figure, files)
		}
		switch {
		case err == nil:
			drawn = append(drawn, figure)
			fmt.Fprintf(cmd.OutOrStdout(), "%-22s%s\n", id, gallery.Tally(figure))
		case len(asked) == 0 && (errors.As(err, new(*figures.MissingError)) || errors.Is(err, stats.ErrUndefined)):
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
	claims, err := gallery.Claims(drawn)
	if err != nil {
		return err
	}
	files["index.html"], files["claims.json"] = page.Bytes(), claims
	if err := output.SaveAll(out, files, gallery.Wrote); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), index)
	return errors.Join(failures...)
}

// render adds all of a figure's files, by name, or none.
func render(figure figures.Figure, files map[string][]byte) error {
	own := map[string][]byte{}
	for _, picture := range gallery.Pictures(figure) {
		for _, format := range gallery.Formats {
			var file bytes.Buffer
			if err := picture.Chart.Write(&file, format); err != nil {
				return fmt.Errorf("figure %s: %w", figure.ID, err)
			}
			own[picture.Name+"."+format] = file.Bytes()
		}
	}
	maps.Copy(files, own)
	return nil
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"beliefscope/analysis/figures"
	"beliefscope/analysis/stats"
	"beliefscope/app/controls"
	"beliefscope/app/internal/gallery"
	"beliefscope/internal/output"
)

func init() { commands = append(commands, figuresCommand) }

// figuresCall holds the flags of the figures command.
type figuresCall struct {
	inputs  figures.Inputs
	out     string
	players bool
	width   float64
}

func figuresCommand() *cobra.Command {
	var c figuresCall
	all := slices.Concat(figures.IDs(), figures.OwnIDs(), []string{controls.FormingID})
	cmd := &cobra.Command{
		Use:   "figures [ID...] [--data DIR] --out DIR",
		Short: "Draw the papers' figures, with a gallery and a verdict on each finding",
		Long: "Writes ID.svg, .pdf, .png, .vl.json and .csv for each figure, an index.html that is interactive offline,\n" +
			"and claims.json, which holds every claim with its verdict and the reason.\n" +
			"Further pictures are ID-2.svg and so on. ID-lead.svg shows the most capable subject alone, and ID-players.svg the trained players.\n" +
			"Without IDs it draws every figure that has recordings, and names the others with the commands that record them.\n" +
			"Those from link-reasoning on belong to no paper. With --data, the last two are drawn only if they are named.\n\n" +
			"Figures:\n  " + strings.Join(all, "\n  "),
		RunE: func(cmd *cobra.Command, ids []string) error {
			if c.out == "" {
				return usagef("--out is missing: name a folder for the figures")
			}
			for _, id := range ids {
				if !slices.Contains(all, id) {
					return usagef("there is no figure %q: choose from %s", id, strings.Join(all, ", "))
				}
			}
			if cmd.Flags().Changed("width") && !(c.width >= 70 && c.width <= 500) {
				return usagef("--width is %g: give 70 to 500 millimetres, such as 85 for a column or 175 for a page", c.width)
			}
			if !cmd.Flags().Changed("players") {
				c.players = len(c.inputs.Dirs) == 0
			}
			wanted := func(id string) bool {
				unasked := id == controls.FormingID && !c.players || id == figures.SizeID && len(c.inputs.Dirs) > 0
				return slices.Contains(ids, id) || len(ids) == 0 && !unasked
			}
			return c.run(cmd, slices.DeleteFunc(slices.Clone(all), func(id string) bool { return !wanted(id) }), len(ids) > 0)
		},
	}
	cmd.Flags().StringArrayVar(&c.inputs.Dirs, "data", nil, "a recording or a folder of them, in place of the shipped ones; repeat it to compare models")
	cmd.Flags().StringVar(&c.out, "out", "", "the folder to write to")
	cmd.Flags().BoolVar(&c.players, "players", false, "draw each figure for trained players too, which are recorded the first time (default: true without --data)")
	cmd.Flags().Float64Var(&c.width, "width", 0, "lay the files out for print, this many `millimetres` wide")
	return cmd
}

// A drawing is one figure with its files, by name. It has no files if it failed, and
// may have both files and an error if only its control did.
type drawing struct {
	gallery.Drawn
	files map[string][]byte
	err   error
	done  chan struct{}
}

// run writes all that it can before it reports what failed.
func (c figuresCall) run(cmd *cobra.Command, ids []string, named bool) error {
	var (
		files    = map[string][]byte{}
		drawn    []gallery.Drawn
		absent   []gallery.Absent
		failures []error
		warned   = map[string]bool{}
		stderr   = &sharedWriter{w: cmd.ErrOrStderr()}
	)
	for i, d := range c.start(cmd.Context(), ids, stderr) {
		<-d.done
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if missing := new(figures.MissingError); !named && errors.As(d.err, &missing) && missing.Optional {
			continue
		}
		if d.files == nil {
			absent = append(absent, gallery.Absent{ID: ids[i], Reason: d.err})
		} else {
			drawn = append(drawn, d.Drawn)
			maps.Copy(files, d.files)
			stderr.Lock() // it may be stdout too
			fmt.Fprintf(cmd.OutOrStdout(), "%-22s%s\n", d.ID, d.Tally())
			stderr.Unlock()
		}
		if d.files == nil && !named && (errors.As(d.err, new(*figures.MissingError)) || errors.Is(d.err, stats.ErrUndefined)) {
			fmt.Fprintln(stderr, "skipped", d.err)
		} else if d.err != nil {
			failures = append(failures, d.err)
		}
		for _, warning := range d.Warnings() {
			if !warned[warning] {
				warned[warning] = true
				fmt.Fprintln(stderr, "warning:", warning)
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
	if err := output.SaveAll(c.out, files); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(c.out, "index.html"))
	return errors.Join(failures...)
}

// start draws the figures in order, a few at once: most of the work, but for the
// fits, is on one core. More would only add the memory of more fits.
func (c figuresCall) start(ctx context.Context, ids []string, progress io.Writer) []*drawing {
	drawings, queue := make([]*drawing, len(ids)), make(chan int, len(ids))
	for i := range ids {
		drawings[i] = &drawing{done: make(chan struct{})}
		queue <- i
	}
	close(queue)
	for range min(runtime.GOMAXPROCS(0), 3) {
		go func() {
			for i := range queue {
				if ctx.Err() == nil {
					drawings[i].err = c.draw(ctx, ids[i], drawings[i], progress)
				}
				close(drawings[i].done)
			}
		}()
	}
	return drawings
}

func (c figuresCall) draw(ctx context.Context, id string, d *drawing, progress io.Writer) (err error) {
	if id == controls.FormingID {
		d.Figure, err = controls.Build(id, figures.Method{})
	} else {
		d.Figure, err = c.inputs.Build(id)
	}
	if err != nil {
		return err
	}
	if c.players {
		d.Control, err = control(ctx, id, progress)
	}
	files := map[string][]byte{}
	for _, picture := range d.Files() {
		picture.Chart.Print.Millimetres = c.width
		for _, format := range gallery.Formats {
			var file bytes.Buffer
			if err := picture.Chart.Write(&file, format); err != nil {
				return fmt.Errorf("figure %s: %w", id, err)
			}
			files[picture.Name+"."+format] = file.Bytes()
		}
	}
	d.files = files
	return err
}

// control draws a figure for its trained players, if it has any.
func control(ctx context.Context, id string, progress io.Writer) (*figures.Figure, error) {
	recordings, err := controls.Recordings(ctx, id, progress)
	if errors.Is(err, controls.ErrNone) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	figure, err := figures.BuildFrom(id, recordings...)
	if err != nil {
		return nil, fmt.Errorf("for the trained players: %w", err)
	}
	return &figure, nil
}

// sharedWriter lets several goroutines write.
type sharedWriter struct {
	sync.Mutex
	w io.Writer
}

func (s *sharedWriter) Write(p []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.w.Write(p)
}

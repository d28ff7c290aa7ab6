package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/internal/output"
)

func init() { commands = append(commands, probeCommand) }

type probeFlags struct {
	target, kind, foldColumn, read, save, chart string
	l2                                          float64
	folds                                       int
	seed                                        uint64
	layers                                      []int
	features, where                             []string
	concatenate, classes, noControls, json      bool
}

func probeCommand() *cobra.Command {
	var f probeFlags
	cmd := &cobra.Command{
		Use:   "probe DIR --target COLUMN",
		Short: "Measure how well a column can be read from the hidden states",
		Long: "Cross-validates a probe at each layer, beside its controls. Episodes are held out whole,\n" +
			"and scaling, penalty and layer are chosen inside the training folds.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.target, "target", "", "the column to predict")
	flags.StringVar(&f.kind, "kind", "", "ridge, logistic, mean-difference or mlp (default: logistic for classes, ridge for numbers)")
	flags.Float64Var(&f.l2, "l2", 0, "the penalty: scikit-learn's alpha for ridge, 1/C for logistic (default: tuned)")
	flags.IntVar(&f.folds, "folds", 5, "the number of folds, 2 to 20")
	flags.StringVar(&f.foldColumn, "fold-column", "", "hold out each value of this column in turn")
	flags.IntSliceVar(&f.layers, "layers", nil, "the layers to probe (default: all)")
	flags.BoolVar(&f.concatenate, "concatenate", false, "fit one probe on the layers side by side")
	flags.StringSliceVar(&f.features, "features", nil, "probe these columns in place of states")
	flags.StringVar(&f.read, "read", "", "the family of states, using only the rows that have it (default: the first)")
	whereFlag(cmd, &f.where)
	flags.BoolVar(&f.classes, "classes", false, "take each value of the target for a class")
	flags.BoolVar(&f.noControls, "no-controls", false, "skip the controls that need fits of their own")
	flags.Uint64Var(&f.seed, "seed", 0, "picks the folds, shuffles and resamples")
	flags.StringVar(&f.save, "save", "", "write the probe, trained on all rows, to this JSON file")
	flags.StringVar(&f.chart, "chart", "", "write the chart to this .svg, .pdf, .png, .vl.json or .csv file")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f probeFlags) options(cmd *cobra.Command) ([]probe.Option, error) {
	given := cmd.Flags().Changed
	kinds := []probe.Kind{"", probe.Ridge, probe.Logistic, probe.MeanDifference, probe.MLP}
	switch {
	case f.target == "":
		return nil, usagef("--target must name the column to predict")
	case !slices.Contains(kinds, probe.Kind(f.kind)):
		return nil, usagef("--kind is %q: use ridge, logistic, mean-difference or mlp", f.kind)
	case given("l2") && !(f.l2 >= 1e-12 && f.l2 <= 1e12):
		return nil, usagef("--l2 is %v: give a penalty from 1e-12 to 1e12, or leave it out to have it tuned", f.l2)
	case f.folds < 2 || f.folds > 20:
		return nil, usagef("--folds is %d: ask for 2 to 20", f.folds)
	case given("folds") && f.foldColumn != "":
		return nil, usagef("give --folds or --fold-column, not both")
	}
	options := []probe.Option{
		probe.Context(cmd.Context()), probe.Kind(f.kind), probe.Folds(f.folds), probe.FoldsFrom(f.foldColumn),
		probe.Seed(f.seed), probe.Layers(f.layers...), probe.Features(f.features...),
	}
	add := func(wanted bool, option probe.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(given("l2"), probe.L2(f.l2))
	add(f.concatenate, probe.Concatenate())
	add(f.classes, probe.AsClasses())
	add(f.noControls, probe.NoControls())
	return options, nil
}

func (f probeFlags) run(cmd *cobra.Command, dir string) error {
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	rec, err := openWhere(dir, f.where)
	if err == nil && f.read != "" {
		rec, err = rec.Read(f.read)
	}
	if err != nil {
		return err
	}
	if f.chart != "" {
		if err := output.Check(f.chart); err != nil {
			return err
		}
	}
	result, err := probe.Fit(rec, f.target, options...)
	if err != nil {
		return errors.New(withFlags(cmd, err.Error()))
	}
	text, plot := result.String(), result.Chart()
	if len(result.Layers) > 1 {
		sweep := probe.SweepResult{Result: result}
		text, plot = sweep.String(), sweep.Chart()
	}
	warnWithFlags(cmd, result.Warnings())
	if f.json {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		err = encoder.Encode(probeJSON(result))
	} else {
		table, _, _ := strings.Cut(text, "\n\nWarning: ")
		_, err = fmt.Fprintln(cmd.OutOrStdout(), table)
	}
	if err == nil && f.save != "" {
		err = result.Probe.Save(f.save)
	}
	if err == nil && f.chart != "" {
		err = plot.Save(f.chart)
	}
	return err
}

func probeJSON(r *probe.Result) map[string]any {
	scored := func(e stats.Estimate, fields map[string]any) map[string]any {
		for name, value := range map[string]float64{"score": e.Value, "low": e.Low, "high": e.High} {
			if fields[name] = nil; !math.IsNaN(value) {
				fields[name] = value
			}
		}
		return fields
	}
	layers, controls := []any{}, []any{}
	for _, layer := range r.Layers {
		layers = append(layers, scored(layer.Score, map[string]any{"layer": layer.Layer, "l2": layer.L2}))
	}
	for _, control := range r.Controls {
		controls = append(controls, scored(control.Score, map[string]any{"name": control.Name, "gain": scored(control.Gain, map[string]any{})}))
	}
	return scored(r.Score, map[string]any{
		"target": r.Target, "kind": r.Kind, "metric": r.Metric, "metrics": r.Metrics,
		"rows": len(r.Truth), "episodes": r.Score.Episodes, "layers": layers, "controls": controls,
		"chosen_layers": append([]int{}, r.Probe.Layers...), "l2": r.Probe.L2, "converged": r.Probe.Converged,
		"warnings": append([]string{}, r.Warnings()...),
	})
}

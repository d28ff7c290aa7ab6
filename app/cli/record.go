package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beliefscope/app/internal/recipes"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
)

func init() { commands = append(commands, recordCommand) }

// recordCall holds the flags of the record command.
type recordCall struct {
	backend
	options        recorder.Options
	model, shard   string
	table          string
	set            []string
	random, dryRun bool
}

func recordCommand() *cobra.Command {
	var c recordCall
	cmd := &cobra.Command{
		Use:   "record EXPERIMENT --model M --out DIR",
		Short: "Record a model playing; run it again to resume",
		Long:  "Record a model playing. If it is interrupted, the same command resumes.\n\n" + describeCatalog(),
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	f := cmd.Flags()
	f.StringVar(&c.options.Out, "out", "", "the recording's folder")
	f.StringVar(&c.shard, "shard", "", "I/N: record only shard I of N, counting from 0")
	f.StringVar(&c.table, "table", "", "prompts: a CSV, TSV, JSON or JSON Lines file with a column prompt")
	f.StringArrayVar(&c.set, "set", nil, "NAME=VALUE: change a setting of the experiment (--dry-run lists them)")
	f.IntSliceVar(&c.options.Layers, "layers", nil, "keep only these layers (default: all)")
	f.BoolVar(&c.random, "random-weights", false, "a control: the model's shape and tokenizer, with weights drawn from --seed")
	f.BoolVar(&c.dryRun, "dry-run", false, "print a sample prompt and estimates of tokens, time and disk; write nothing")
	c.modelFlags(cmd)
	_ = cmd.MarkFlagRequired("model") // the flag is defined above
	return cmd
}

// modelFlags adds the flags that screen has too.
func (c *recordCall) modelFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.model, "model", "", "a hub name, a folder, trained:NAME or planted:NAME")
	f.IntVar(&c.options.Episodes, "episodes", 0, "how many episodes (default: the experiment's own number)")
	f.Uint64Var(&c.options.Seed, "seed", 0, "the seed of all episodes")
	f.IntVar(&c.options.Think, "think", 0, "let a thinking model reason for up to this many tokens per question")
	f.IntVar(&c.options.Batch, "batch", 8, "episodes per call to the model")
	c.flags(cmd)
}

func (c recordCall) run(cmd *cobra.Command, name string) error {
	if c.options.Out == "" && !c.dryRun {
		return usagef("record needs --out DIR, the folder to write to")
	}
	if cmd.Flags().Changed("episodes") && c.options.Episodes < 1 || c.options.Batch < 1 || c.options.Think < 0 {
		return usagef("--episodes and --batch must be at least 1, and --think at least 0")
	}
	if (name == ownPrompts) != (c.table != "") {
		return usagef("%s and --table FILE go together, as in: record %[1]s --table prompts.csv --model M --out DIR", ownPrompts)
	}
	if c.shard != "" {
		index, count, _ := strings.Cut(c.shard, "/")
		i, errI := strconv.Atoi(index)
		n, errN := strconv.Atoi(count)
		if errI != nil || errN != nil || i < 0 || i >= n {
			return usagef("--shard %s: write I/N with I from 0 to N-1, as in 0/3, 1/3 and 2/3", c.shard)
		}
		c.options.Shard, c.options.Shards = i, n
	}
	c.options.Progress = cmd.ErrOrStderr()
	if err := c.options.Check(); err != nil {
		return usageError{err}
	}
	if recipe, ok := recipes.Find(name); ok {
		return c.recordAll(cmd, recipe)
	}
	return c.record(cmd, name)
}

// recordAll records the parts of a recipe that the model can do, and names the rest.
func (c recordCall) recordAll(cmd *cobra.Command, recipe recipes.Recipe) error {
	if err := recipe.Check(c.set); err != nil {
		return usageError{err}
	}
	skipped, recorded := map[string][]string{}, false // folders, by the reason
	for _, part := range recipe.Parts {
		why := c.cannot(part)
		if why == "" {
			one := c
			one.set, one.random = part.Settings(c.set, c.options.Out), c.random || part.Random
			one.options.Out = filepath.Join(c.options.Out, part.Folder)
			switch err := one.record(cmd, part.Experiment); {
			case err == nil:
				recorded = true
				continue
			case errors.Is(err, model.ErrNoStates):
				why = "this back end gives no hidden states, and takes no plain text"
			case errors.As(err, new(unsupportedError)):
				why = err.Error()
			default:
				return err
			}
		}
		skipped[why] = append(skipped[why], part.Folder)
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Skipped %s: %s.\n", strings.Join(skipped[why], ", "), why)
	}
	if !recorded {
		return fmt.Errorf("no part of %s can be recorded with this model", recipe.Name)
	}
	return nil
}

// cannot says why this call's back end cannot record the part, if it cannot.
func (c recordCall) cannot(part recipes.Part) string {
	switch {
	case part.Text && (isPlanted(c.model) || c.name == "planted"):
		return "a real model is needed"
	case part.Random && cmp.Or(c.name, "native") != "native":
		return "random weights need --backend native"
	}
	return ""
}

// unsupportedError is a design that a game, as it is set, has no moments for.
type unsupportedError struct{ error }

// record runs one experiment.
func (c recordCall) record(cmd *cobra.Command, name string) (err error) {
	if c.random {
		c.randomSeed = &c.options.Seed
	}
	experiment, err := c.experiment(cmd, name)
	if err != nil {
		return err
	}
	m, err := c.subject(cmd.Context(), c.model, experiment, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	if c.dryRun {
		plan, err := recorder.Estimate(cmd.Context(), experiment, m, c.options)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s settings:\n", plan, name)
		for _, key := range slices.Sorted(maps.Keys(experiment.Settings)) {
			fmt.Fprintf(cmd.OutOrStdout(), "  %s = %v\n", key, experiment.Settings[key])
		}
		return nil
	}
	c.options.Command = c.again(cmd, name)
	if err := recorder.Record(cmd.Context(), experiment, m, c.options); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), c.options.Out)
	return nil
}

func (c recordCall) experiment(cmd *cobra.Command, name string) (experiment recorder.Experiment, err error) {
	if name == ownPrompts {
		return c.prompts()
	}
	entry, err := experiments.Find(name)
	if err != nil {
		return experiment, usagef("there is no experiment %q.\n\n%s", name, describeCatalog())
	}
	setup := experiments.Setup{
		Open: func(ctx context.Context, name, adapter string) (model.Model, error) {
			other := c.backend
			other.worker.Adapter = adapter
			if name = cmp.Or(name, c.model); name != c.model {
				other.worker.Revision, other.randomSeed = "", nil
			}
			return other.subject(ctx, name, experiment, cmd.ErrOrStderr())
		},
		Tune: func(ctx context.Context, t experiments.Tuning, dir string) error {
			tuner, folder, err := c.unpacked(c.model, experiment)
			if err != nil {
				return err
			}
			return tuner.tune(ctx, folder, t, c.options.Seed+t.Seed, dir, cmd.ErrOrStderr())
		},
	}
	if setup.Set, err = settingsOf(c.set); err != nil {
		return experiment, err
	}
	if experiment, err = entry.New(setup); err == nil {
		// Only the experiment says which game, and so which player, is meant.
		experiment, err = c.withAdapters(c.model, entry, setup, experiment)
	}
	if errors.Is(err, experiments.ErrSetting) {
		return experiment, usagef("%s: %w", name, err)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return experiment, unsupportedError{err}
	}
	return experiment, err
}

// ownPrompts is the experiment that records a user's table.
const ownPrompts = "prompts"

func (c recordCall) prompts() (e recorder.Experiment, err error) {
	if c.options.Think > 0 || isPlanted(c.model) {
		return e, usagef("%s reads the states of a text: give a real model, and no --think", ownPrompts)
	}
	var setup experiments.Setup
	if setup.Set, err = settingsOf(c.set); err != nil {
		return e, err
	}
	switch e, err = experiments.Prompts(setup, c.table); {
	case errors.Is(err, experiments.ErrSetting):
		return e, usagef("%s: %w", ownPrompts, err)
	case err == nil && c.options.Episodes > e.Episodes:
		return e, usagef("--episodes is %d, but %s has %d", c.options.Episodes, c.table, e.Episodes)
	}
	return e, err
}

// settingsOf reads the values of --set.
func settingsOf(pairs []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usagef("--set %s: write NAME=VALUE", pair)
		}
		settings[key] = value
	}
	return settings, nil
}

func describeCatalog() string {
	var text strings.Builder
	text.WriteString("Experiments:\n")
	for _, e := range experiments.Catalog() {
		fmt.Fprintf(&text, "  %-25s %s\n", e.Name, e.Summary)
	}
	fmt.Fprintf(&text, "  %-25s the states of your own prompts, from --table FILE\n", ownPrompts)
	text.WriteString("\nSeveral at once, each in a folder of its own under --out:\n")
	for _, p := range recipes.Papers {
		fmt.Fprintf(&text, "  %-25s %s\n", p.Name, p.Summary)
	}
	fmt.Fprintf(&text, "  %-25s every experiment called GAME or GAME-..., as in kuhn-all", "GAME-all")
	return text.String()
}

// again is the command that makes the whole recording again, on any machine.
func (c recordCall) again(cmd *cobra.Command, name string) string {
	words := []string{program, "record", name, "--model", c.model}
	local := []string{"model", "out", "json", "shard", "batch", "python", "device", "set", "random-weights", "base-url", "concurrency", "timeout"}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch {
		case slices.Contains(local, f.Name):
		case f.Value.Type() == "bool":
			words = append(words, "--"+f.Name+"="+f.Value.String())
		case f.Name == "table":
			words = append(words, "--table", filepath.Base(c.table))
		case f.Name == "layers":
			words = append(words, "--layers", strings.Trim(f.Value.String(), "[]"))
		default:
			words = append(words, "--"+f.Name, f.Value.String())
		}
	})
	for _, pair := range c.set {
		words = append(words, "--set", pair)
	}
	if c.name == "openai" { // a recording is shared, and the address is private
		words = append(words, "--base-url", "URL")
	}
	if c.random {
		words = append(words, "--random-weights")
	}
	words = append(words, "--out", name)
	return shellescape.QuoteCommand(words)
}

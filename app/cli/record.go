package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	f.StringVar(&c.model, "model", "", "a hub name, a folder, or planted:NAME")
	f.StringVar(&c.options.Out, "out", "", "the recording's folder")
	f.IntVar(&c.options.Episodes, "episodes", 0, "how many episodes (default: the experiment's own number)")
	f.Uint64Var(&c.options.Seed, "seed", 0, "the seed of all episodes")
	f.StringVar(&c.shard, "shard", "", "I/N: record only shard I of N, counting from 0")
	f.StringArrayVar(&c.set, "set", nil, "NAME=VALUE: change a setting of the experiment (--dry-run lists them)")
	f.IntSliceVar(&c.options.Layers, "layers", nil, "keep only these layers (default: all)")
	f.IntVar(&c.options.Think, "think", 0, "let a thinking model reason for up to this many tokens per question")
	f.IntVar(&c.options.Batch, "batch", 8, "episodes per call to the model")
	f.BoolVar(&c.random, "random-weights", false, "a control: the model's shape and tokenizer, with weights drawn from --seed")
	f.BoolVar(&c.dryRun, "dry-run", false, "print a sample prompt and estimates of tokens, time and disk; write nothing")
	c.flags(cmd)
	_ = cmd.MarkFlagRequired("model") // the flag is defined above
	return cmd
}

func (c recordCall) run(cmd *cobra.Command, name string) error {
	if c.options.Out == "" && !c.dryRun {
		return usagef("record needs --out DIR, the folder to write to")
	}
	if cmd.Flags().Changed("episodes") && c.options.Episodes < 1 || c.options.Batch < 1 || c.options.Think < 0 {
		return usagef("--episodes and --batch must be at least 1, and --think at least 0")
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

	i := slices.IndexFunc(papers, func(p paper) bool { return p.name == name })
	if i < 0 {
		return c.record(cmd, name)
	}
	for _, pair := range c.set {
		if !slices.ContainsFunc(papers[i].parts, func(p part) bool { return p.takes(pair) }) {
			return usagef("%s is several experiments, so --set %s is ambiguous: record them one by one", name, pair)
		}
	}
	for _, part := range papers[i].parts {
		if why := part.skip(c); why != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "Skipping %s: %s.\n", part.folder, why)
			continue
		}
		one := c
		one.set, one.random = part.settings(c), c.random || part.random
		one.options.Out = filepath.Join(c.options.Out, part.folder)
		if err := one.record(cmd, part.experiment); err != nil {
			return err
		}
	}
	return nil
}

// record runs one experiment.
func (c recordCall) record(cmd *cobra.Command, name string) (err error) {
	experiment, err := c.experiment(cmd, name)
	if err != nil {
		return err
	}
	if c.random {
		c.randomSeed = &c.options.Seed
	}
	m, err := c.open(cmd.Context(), c.model, cmd.ErrOrStderr())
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

func (c recordCall) experiment(cmd *cobra.Command, name string) (recorder.Experiment, error) {
	entries := experiments.Catalog()
	i := slices.IndexFunc(entries, func(e experiments.Entry) bool { return e.Name == name })
	if i < 0 {
		return recorder.Experiment{}, usagef("there is no experiment %q.\n\n%s", name, describeCatalog())
	}
	setup := experiments.Setup{
		Set: map[string]string{},
		Open: func(ctx context.Context, name, adapter string) (model.Model, error) {
			other := c.backend
			other.worker.Adapter = adapter
			if name = cmp.Or(name, c.model); name != c.model {
				other.worker.Revision = ""
			}
			return other.open(ctx, name, cmd.ErrOrStderr())
		},
		Tune: func(ctx context.Context, t experiments.Tuning, dir string) error {
			return c.tune(ctx, c.model, t, c.options.Seed, dir, cmd.ErrOrStderr())
		},
	}
	for _, pair := range c.set {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return recorder.Experiment{}, usagef("--set %s: write NAME=VALUE", pair)
		}
		setup.Set[key] = value
	}
	experiment, err := entries[i].New(setup)
	if errors.Is(err, experiments.ErrSetting) {
		return experiment, usagef("%s: %w", name, err)
	}
	return experiment, err
}

// again is the command that makes the whole recording again, on any machine.
func (c recordCall) again(cmd *cobra.Command, name string) string {
	words := []string{"beliefscope", "record", name, "--model", c.model}
	local := []string{"model", "out", "shard", "batch", "python", "device", "set", "random-weights"}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch {
		case slices.Contains(local, f.Name):
		case f.Value.Type() == "bool":
			words = append(words, "--"+f.Name+"="+f.Value.String())
		case f.Name == "layers":
			words = append(words, "--layers", strings.Trim(f.Value.String(), "[]"))
		default:
			words = append(words, "--"+f.Name, f.Value.String())
		}
	})
	for _, pair := range c.set {
		words = append(words, "--set", pair)
	}
	if c.random {
		words = append(words, "--random-weights")
	}
	words = append(words, "--out", name)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// plainWord matches what a shell takes as it is.
var plainWord = regexp.MustCompile(`^[\w./:=,@+-]+$`)

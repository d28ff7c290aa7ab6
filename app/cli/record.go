package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/app/internal/recipes"
	"beliefscope/games/gamefile"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
)

func init() { commands = append(commands, recordCommand) }

// recordCall holds the flags of the record command.
type recordCall struct {
	experiments.Job
	shard  string
	set    []string
	dryRun bool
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
	f.StringVar(&c.Out, "out", "", "the recording's folder")
	f.StringVar(&c.shard, "shard", "", "I/N: record only shard I of N, counting from 0")
	f.StringVar(&c.Table, "table", "", "prompts: a CSV, TSV, JSON or JSON Lines file with a column prompt")
	f.StringArrayVar(&c.set, "set", nil, "NAME=VALUE: change a setting of the experiment (--dry-run lists them)")
	f.IntSliceVar(&c.Layers, "layers", nil, "keep only these layers (default: all)")
	f.BoolVar(&c.Subject.Random, "random-weights", false, "a control: the model's shape and tokenizer, with weights drawn from --seed")
	f.BoolVar(&c.dryRun, "dry-run", false, "print a sample prompt and estimates of tokens, time and disk; write nothing")
	c.modelFlags(cmd)
	_ = cmd.MarkFlagRequired("model") // the flag is defined above
	return cmd
}

// modelFlags adds the flags that screen has too.
func (c *recordCall) modelFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.Subject.Model, "model", "", "a hub name, a folder, trained:NAME or planted:NAME")
	f.IntVar(&c.Episodes, "episodes", 0, "how many episodes (default: the experiment's own number)")
	f.Uint64Var(&c.Seed, "seed", 0, "the seed of all episodes")
	f.IntVar(&c.Think, "think", 0, "let a thinking model reason for up to this many tokens per question")
	f.IntVar(&c.Reason, "reason", 0, "ask any chat model to work each answer out first, in up to this many tokens")
	f.IntVar(&c.Batch, "batch", 0, "episodes per call to the model (default 8, or 32 with --reason)")
	localFlags(cmd, &c.Job)
	serverFlags(cmd, &c.Job)
}

func (c recordCall) run(cmd *cobra.Command, name string) error {
	if c.Out == "" && !c.dryRun {
		return usagef("record needs --out DIR, the folder to write to")
	}
	if cmd.Flags().Changed("episodes") && c.Episodes < 1 || cmd.Flags().Changed("batch") && c.Batch < 1 {
		return usagef("--episodes and --batch must be at least 1")
	}
	if (name == ownPrompts) != (c.Table != "") {
		return usagef("%s and --table FILE go together, as in: record %[1]s --table prompts.csv --model M --out DIR", ownPrompts)
	}
	if c.shard != "" {
		index, count, _ := strings.Cut(c.shard, "/")
		i, errI := strconv.Atoi(index)
		n, errN := strconv.Atoi(count)
		if errI != nil || errN != nil || i < 0 || i >= n {
			return usagef("--shard %s: write I/N with I from 0 to N-1, as in 0/3, 1/3 and 2/3", c.shard)
		}
		c.Shard, c.Shards = i, n
	}
	c.Experiment, c.Program, c.Progress = name, program, cmd.ErrOrStderr()
	var err error
	if c.Set, err = settingsOf(c.set); err != nil {
		return err
	}
	if _, err := c.Subject.Can(); cmp.Or(err, c.Check()) != nil {
		return usageError{cmp.Or(err, c.Check())}
	}
	if isGameFile(name) {
		name, err = registerFile(name, c.Set)
		name += "-all"
	} else if _, unknown := experiments.Find(name); unknown != nil && isGameFile(c.Set[gamefile.Setting]) {
		_, err = registerFile(c.Set[gamefile.Setting], c.Set)
	}
	if err != nil {
		return err
	}
	if recipe, ok := recipes.Find(name); ok {
		return c.recordAll(cmd, recipe)
	}
	if _, err := experiments.Find(name); err != nil && name != ownPrompts {
		return usagef("there is no experiment %q.\n\n%s", name, describeCatalog())
	}
	return c.record(cmd)
}

// recordAll records the parts of a recipe that the model can do, and names the rest.
func (c recordCall) recordAll(cmd *cobra.Command, recipe recipes.Recipe) error {
	if err := recipe.Check(c.Set); err != nil {
		return usageError{err}
	}
	skipped, recorded := map[string][]string{}, false // folders, by the reason
	for _, part := range recipe.Parts {
		one := c
		var err error
		if one.Job, err = part.Job(c.Job); err == nil {
			err = one.record(cmd)
		}
		switch {
		case err == nil:
			recorded = true
			continue
		case errors.Is(err, model.ErrNoStates):
			err = errors.New("this back end gives no hidden states, and takes no plain text")
		case !errors.Is(err, model.ErrRefused):
			return err
		}
		skipped[err.Error()] = append(skipped[err.Error()], part.Folder)
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Skipped %s: %s.\n", strings.Join(skipped[why], ", "), why)
	}
	if !recorded {
		return fmt.Errorf("no part of %s can be recorded with this model", recipe.Name)
	}
	return nil
}

// record runs one experiment.
func (c recordCall) record(cmd *cobra.Command) (err error) {
	if c.dryRun {
		err = c.With(cmd.Context(), func(e recorder.Experiment, m model.Model) error { return c.estimate(cmd, e, m) })
	} else if err = c.Record(cmd.Context()); err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), c.Out)
	}
	switch {
	case errors.Is(err, experiments.ErrSetting):
		return usagef("%s: %w", c.Experiment, err)
	case errors.Is(err, model.ErrRefused):
		return usageError{err}
	}
	return err
}

func (c recordCall) estimate(cmd *cobra.Command, e recorder.Experiment, m model.Model) error {
	plan, err := recorder.Estimate(cmd.Context(), e, m, c.Options)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s settings:\n", plan, c.Experiment)
	for _, key := range slices.Sorted(maps.Keys(e.Settings)) {
		fmt.Fprintf(cmd.OutOrStdout(), "  %s = %v\n", key, e.Settings[key])
	}
	return nil
}

// ownPrompts is the experiment that records a user's table.
const ownPrompts = "prompts"

// settingsOf reads the values of --set.
func settingsOf(pairs []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usagef("--set %s: write NAME=VALUE", pair)
		}
		if _, twice := settings[key]; twice {
			return nil, usagef("--set %s is given twice: keep one", key)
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
	fmt.Fprintf(&text, "  %-25s every experiment called GAME or GAME-..., as in kuhn-all\n", "GAME-all")
	fmt.Fprintf(&text, "  %-25s every experiment of the game in that file (docs/adding-a-game.md)", "FILE.yaml")
	return text.String()
}

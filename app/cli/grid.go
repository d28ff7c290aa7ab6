package cli

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/app/internal/recipes"
	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

func init() { commands = append(commands, gridCommand) }

const defaultWording = "default"

// gridCall holds the flags of the grid command.
type gridCall struct {
	recordCall
	wordings []string
	seeds    []uint
}

func gridCommand() *cobra.Command {
	var c gridCall
	cmd := &cobra.Command{
		Use:   "grid EXPERIMENT --wordings A,B --seeds 0,1,2 --model M --out DIR",
		Short: "Record under several wordings and seeds, which figures then pools",
		Long: "Record what `record` would, under each wording and seed, in folders side by side under --out.\n" +
			"The same command resumes. `merge` joins shards, and `figures --data DIR` pools the grid.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.runGrid(cmd, args[0]) },
	}
	f := cmd.Flags()
	f.StringSliceVar(&c.wordings, "wordings", []string{defaultWording}, "default, files, terse, sentences, or for the repeated game story")
	f.UintSliceVar(&c.seeds, "seeds", []uint{0, 1, 2}, "the seeds")
	f.StringVar(&c.Out, "out", "", "the folder of the recordings")
	f.StringVar(&c.shard, "shard", "", "I/N: record only shard I of N of each, counting from 0")
	f.StringArrayVar(&c.set, "set", nil, "NAME=VALUE: change a setting of the experiment")
	f.IntSliceVar(&c.Layers, "layers", nil, "keep only these layers (default: all)")
	f.BoolVar(&c.Subject.Random, "random-weights", false, "record the controls: the model's shape and tokenizer, with weights drawn from each seed")
	c.modelFlags(cmd)
	_ = errors.Join(f.MarkHidden("seed"), cmd.MarkFlagRequired("model"), cmd.MarkFlagRequired("out")) // they are defined above
	return cmd
}

// stem is what a wording adds to a folder's name.
func stem(wording string) string {
	return strings.TrimSuffix(filepath.Base(wording), filepath.Ext(wording))
}

func (c gridCall) runGrid(cmd *cobra.Command, name string) (err error) {
	if c.Set, err = settingsOf(c.set); err != nil {
		return err
	}
	switch {
	case cmd.Flags().Changed("seed") || c.Set["wording"] != "":
		return usagef("a grid takes --seeds and --wordings, in place of --seed and --set wording")
	case c.Out == "" || len(c.wordings) == 0 || slices.Contains(c.wordings, ""):
		return usagef("--out and each of --wordings need a name")
	case len(list.Groups(c.seeds)) < len(c.seeds) || len(list.Groups(list.Map(c.wordings, stem))) < len(c.wordings):
		return usagef("a seed or a wording's name is given twice: give each once, and give files different names")
	}
	if isGameFile(name) {
		if name, err = registerFile(name, c.Set); err != nil {
			return err
		}
		name += "-all"
	}
	// Seeds come last, so that a grid that is cut short has every wording.
	for _, seed := range c.seeds {
		for _, wording := range c.wordings {
			if err := c.cell(cmd, name, wording, seed); err != nil {
				return err
			}
		}
	}
	return nil
}

// cell records an experiment or a recipe under one wording and seed.
func (c gridCall) cell(cmd *cobra.Command, name, wording string, seed uint) error {
	c.Seed, c.Set = uint64(seed), maps.Clone(c.Set)
	if wording != defaultWording {
		c.Set["wording"] = wording
	}
	suffix := fmt.Sprintf("-%s-seed%d", stem(wording), seed)
	record := func(one recordCall) error {
		if one.set = nil; c.Subject.Random {
			one.Out = strings.TrimSuffix(one.Out, "-random") + "-random"
		}
		for key, value := range one.Set {
			one.set = append(one.set, key+"="+value)
		}
		one.Out += suffix
		return one.run(cmd, one.Experiment)
	}
	recipe, several := recipes.Find(name)
	if !several {
		c.Experiment, c.Out = name, filepath.Join(c.Out, name)
		return record(c.recordCall)
	}
	if err := recipe.Check(c.Set); err != nil {
		return usageError{err}
	}
	var refused []error
	for _, part := range recipe.Parts {
		one := c.recordCall
		var err error
		// A part that has no wordings is recorded under the default alone.
		if one.Job, err = part.Job(c.Job); err == nil && one.Set["wording"] == c.Set["wording"] {
			err = record(one)
		}
		if errors.Is(err, model.ErrRefused) || errors.Is(err, model.ErrNoStates) {
			if refused = append(refused, err); wording == c.wordings[0] && seed == c.seeds[0] {
				fmt.Fprintf(cmd.ErrOrStderr(), "Skipped %s: %v.\n", part.Folder, err)
			}
		} else if err != nil {
			return err
		}
	}
	if len(refused) == len(recipe.Parts) {
		return refused[0]
	}
	return nil
}

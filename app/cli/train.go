package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beliefscope/recorder/experiments"
	"beliefscope/recorder/train"
)

func init() { commands = append(commands, trainCommand) }

func trainCommand() *cobra.Command {
	var o train.Options
	var set []string
	cmd := &cobra.Command{
		Use:   "train GAME --out DIR",
		Short: "Train a tiny network to play a game; run it again to resume",
		Long: "Train a player: a tiny transformer that learns one game from its exact posteriors and payoffs.\n" +
			"GAME is a game's name, or a FILE.yaml that holds one.\n" +
			"DIR becomes a Hugging Face folder, for record --model DIR. If training is interrupted, the same command resumes.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("steps") && o.Steps < 1 {
				return usagef("--steps must be at least 1")
			}
			if o.Set, err = settingsOf(set); err != nil {
				return err
			}
			game := args[0]
			if isGameFile(game) {
				if game, err = registerFile(game, o.Set); err != nil {
					return err
				}
			}
			o.Progress = cmd.ErrOrStderr()
			score, err := train.Run(cmd.Context(), game, o)
			if errors.Is(err, train.ErrOption) || errors.Is(err, experiments.ErrSetting) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s\nAfter %d steps, on held-out episodes, it %v.\n%.1f%% of the held-out prompts occurred in training.\n",
				o.Out, score.Step, score, 100*score.Overlap)
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.Out, "out", "", "the player's folder")
	f.StringVar(&o.Player, "player", "", "knows (believes, and acts at random), plays (acts well too; the default), wired (through the state at the cue), misreports or biased")
	f.IntVar(&o.Steps, "steps", 0, "how many steps in all (default: the player's own number)")
	f.Uint64Var(&o.Seed, "seed", 0, "the seed of the first weights and of the training episodes")
	f.StringArrayVar(&set, "set", nil, "NAME=VALUE: change a setting of the game")
	f.StringVar(&o.Python, "python", "", "use this Python, not a private environment")
	return cmd
}

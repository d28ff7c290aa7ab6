package cli

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"beliefscope/data"
)

func init() { commands = append(commands, mergeCommand) }

func mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge DIR... --out DIR",
		Short: "Join the shards of a run into one recording",
		Long:  "Join the shards of a run into one recording. If each DIR is a folder of recordings, they are\njoined name by name, into a folder of recordings.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, shards []string) error {
			if out == "" {
				return usagef("--out is required")
			}
			parts, _ := data.List(shards[0]) // a name is no folder
			if len(parts) == 0 || slices.ContainsFunc(parts, func(e data.Entry) bool { return e.Dir == shards[0] }) {
				return merge(cmd, shards, out)
			}
			return mergeParts(cmd, shards, out)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "new or empty `folder` for the whole recording")
	return cmd
}

func merge(cmd *cobra.Command, shards []string, out string) error {
	if err := data.Merge(cmd.Context(), shards, out); err != nil {
		return err
	}
	return printSummary(cmd, "merged", out)
}

// mergeParts joins the recordings of each name, and goes on after one that fails.
func mergeParts(cmd *cobra.Command, folders []string, out string) error {
	entries, err := data.List(folders...)
	if err != nil {
		return err
	}
	shards := map[string][]string{}
	for _, e := range entries {
		shards[e.Name] = append(shards[e.Name], e.Dir)
	}
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(shards)) {
		failures = append(failures, merge(cmd, shards[name], filepath.Join(out, name)))
	}
	return errors.Join(failures...)
}

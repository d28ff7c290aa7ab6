package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/recorder/experiments"
	// The command line has every back end, and the shipped players.
	_ "beliefscope/recorder/native"
	_ "beliefscope/recorder/openai"
	_ "beliefscope/recorder/planted"
	_ "beliefscope/recorder/trained"
	_ "beliefscope/recorder/transformers"
)

// serverFlags are those of a model behind a server.
func serverFlags(cmd *cobra.Command, j *experiments.Job) {
	f, s := cmd.Flags(), &j.Subject
	f.StringVar(&s.BaseURL, "base-url", "", "openai: the server's address, such as http://127.0.0.1:8080/v1; any key is read from BELIEFSCOPE_API_KEY")
	f.IntVar(&s.Samples, "samples", 0, "openai: count this many answers to each question (default: log-probabilities, or 20 where there are none)")
	f.IntVar(&s.Concurrency, "concurrency", 0, "openai: requests under way at once (default 4)")
	f.DurationVar(&s.Timeout, "timeout", 0, "openai: how long one request may take, such as 90s (default 5m)")
}

// localFlags are those of a model that runs on this machine.
func localFlags(cmd *cobra.Command, j *experiments.Job) {
	f, s := cmd.Flags(), &j.Subject
	f.StringVar(&s.Backend, "backend", "", "native (the default), transformers, openai, or planted (implied by --model planted:NAME)")
	f.StringVar(&s.Revision, "revision", "", "branch, tag or commit of a hub model")
	f.StringVar(&s.Adapter, "adapter", "", "PEFT LoRA adapter: a hub name or a folder")
	f.StringVar(&s.Python, "python", "", "transformers: use this Python, not a private environment")
	f.StringVar(&s.Device, "device", "", "transformers: cpu, mps, cuda:N, or a device_map such as balanced (default: every GPU)")
	f.StringVar(&s.DType, "dtype", "", "the number type: f32 (the default on a CPU), bf16, or on the native back end int8, its fastest")
	f.BoolVar(&s.TrustRemoteCode, "trust-remote-code", false, "transformers: run code that comes with the model")
	f.BoolVar(&s.AllowPickle, "allow-pickle", false, "transformers: load pickled weights, which can run code")
}

package recorder_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"beliefscope/data"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

func ExampleRecord() {
	out, err := os.MkdirTemp("", "recording")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)

	experiment := must(experiments.Play(matrix.Repeated{}, experiments.PlaySettings{}))
	agent := must(planted.New("gapped"))
	if err := recorder.Record(context.Background(), experiment, agent, recorder.Options{Out: out, Episodes: 20}); err != nil {
		fmt.Println(err)
	}
	rec := must(data.Open(out))
	fmt.Println(rec.Len(), rec.Manifest.Source, rec.Layers())
	// Output: 20 planted [0 1 2 3 4 5 6 7 8]
}

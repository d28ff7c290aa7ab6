package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"beliefscope/recorder/model"
)

//go:embed torch_peer.py
var peerSource string

// peer is torch_peer.py, running.
type peer struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

type reply struct {
	Seconds  float64
	Tokens   int
	LogProbs []float64
}

func startPeer(ctx context.Context, dir string) (*peer, error) {
	process := exec.CommandContext(ctx, *python, "-c", peerSource, dir, strconv.Itoa(runtime.GOMAXPROCS(0)))
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := process.Start(); err != nil {
		return nil, err
	}
	p := &peer{process, requests, json.NewDecoder(replies)}
	var versions string
	if err := p.replies.Decode(&versions); err != nil {
		p.close()
		return nil, fmt.Errorf("%s could not load the model: %w", *python, err)
	}
	fmt.Printf("%s: loaded after %.1f s\n", versions, time.Since(start).Seconds())
	return p, nil
}

// ask has the peer run the same prompts, of which it holds the first cached
// tokens from its last request.
func (p *peer) ask(answers []model.Answer, cached int) (r reply, err error) {
	var prompts []string
	for _, answer := range answers {
		prompts = append(prompts, answer.Prompt)
	}
	err = json.NewEncoder(p.requests).Encode(map[string]any{"prompts": prompts, "cached": cached, "option": option})
	if err == nil {
		err = p.replies.Decode(&r)
	}
	// PyTorch's threads spin for a while after their work, which would slow our turn.
	time.Sleep(50 * time.Millisecond)
	return r, err
}

func (p *peer) close() {
	p.requests.Close()
	_ = p.process.Wait() // Its own message is on stderr.
}

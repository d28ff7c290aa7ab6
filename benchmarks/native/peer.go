package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
)

//go:embed peers.py
var peerSource string

// peer is peers.py, running.
type peer struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	log      bytes.Buffer
}

func startPeer(ctx context.Context, dir, mode string) (p *peer, version string, err error) {
	p = &peer{process: exec.CommandContext(ctx, *python, "-c", peerSource, dir, strconv.Itoa(runtime.GOMAXPROCS(0)), mode)}
	p.process.Stderr = &p.log
	if p.requests, err = p.process.StdinPipe(); err != nil {
		return nil, "", err
	}
	replies, err := p.process.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := p.process.Start(); err != nil {
		return nil, "", err
	}
	p.replies = json.NewDecoder(replies)
	err = p.read(&version)
	return p, version, err
}

func (p *peer) run(_ context.Context, w work) (r reply, err error) {
	if err := json.NewEncoder(p.requests).Encode(w); err != nil {
		return r, err
	}
	err = p.read(&r)
	return r, err
}

func (p *peer) read(into any) error {
	if p.replies.Decode(into) != nil {
		return fmt.Errorf("%s stopped (%w):\n%s", *python, p.Close(), &p.log)
	}
	return nil
}

func (p *peer) Close() error {
	p.requests.Close()
	return p.process.Wait()
}

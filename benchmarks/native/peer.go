package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"

	"beliefscope/benchmarks/internal/bench"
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

func startPeer(dir, mode string) (p *peer, version string) {
	p = &peer{process: exec.Command(*python, "-c", peerSource, dir, strconv.Itoa(runtime.GOMAXPROCS(0)), mode)}
	p.process.Stderr = &p.log
	p.requests = bench.Must(p.process.StdinPipe())
	p.replies = json.NewDecoder(bench.Must(p.process.StdoutPipe()))
	bench.Check(p.process.Start())
	p.read(&version)
	return p, version
}

func (p *peer) run(w work) (r reply) {
	bench.Check(json.NewEncoder(p.requests).Encode(w))
	p.read(&r)
	return r
}

func (p *peer) read(into any) {
	if p.replies.Decode(into) != nil {
		bench.Check(fmt.Errorf("%s stopped (%w):\n%s", *python, p.Close(), &p.log))
	}
}

func (p *peer) Close() error {
	p.requests.Close()
	return p.process.Wait()
}

package chat

import (
	"fmt"
	"slices"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

func layersOf(r model.Read, blocks int) []int {
	switch {
	case r.Layers != nil:
		return r.Layers
	case r.Site == model.Residual || r.Site == model.Lens:
		return list.UpTo(blocks + 1)
	}
	return list.UpTo(blocks + 1)[1:]
}

// tokensRead counts the tokens that a read covers in a prompt of some length.
func tokensRead(r model.Read, first, length int) int {
	switch {
	case r.Layers != nil && len(r.Layers) == 0:
		return 0
	case r.Onward:
		return length - first
	}
	return 1
}

// reads gives a [Read] for each token of each of the query's reads.
func (p *prompt) reads(blocks int, options [][]int) ([]Read, error) {
	var reads []Read
	for i, r := range p.query.Reads {
		first, err := p.token(r.At)
		read := Read{Site: r.Site, Layers: layersOf(r, blocks), Top: r.Top, Gradient: r.Gradient}
		if r.Site == model.Lens && err == nil {
			read.Of, err = p.firstTokens(options)
		}
		if p.vocabulary > 0 {
			read.Top = min(read.Top, p.vocabulary)
		}
		if err != nil {
			return nil, fmt.Errorf("read %d: %w", i, err)
		}
		p.readAt = append(p.readAt, first)
		for k := range tokensRead(r, first, len(p.ids)) {
			read.Token = first + k
			reads = append(reads, read)
		}
	}
	return reads, nil
}

// firstTokens gives the tokens by which the lens tells the options apart.
func (p *prompt) firstTokens(options [][]int) ([]int, error) {
	var first []int
	for i, tokens := range options {
		if j := slices.Index(first, tokens[0]); j >= 0 {
			return nil, fmt.Errorf("the lens sees one token ahead, and the options %q and %q both begin with the token %q: move it to the lead",
				p.query.Options[j], p.query.Options[i], p.Decode(tokens[:1]))
		}
		first = append(first, tokens[0])
	}
	return first, nil
}

// deliver gathers the states of [prompt.reads] by the query's reads.
func (p *prompt) deliver(a *model.Answer, states [][][]float32) {
	for i, r := range p.query.Reads {
		n := tokensRead(r, p.readAt[i], len(p.ids))
		a.States[i], states = slices.Concat(states[:n]...), states[n:]
		if r.Top == 0 {
			continue
		}
		if a.Top == nil {
			a.Top = make([][][]model.Guess, len(p.query.Reads))
		}
		options := len(p.query.Options)
		for j, state := range a.States[i] {
			guesses := make([]model.Guess, (len(state)-options)/2)
			for k := range guesses {
				guesses[k] = model.Guess{Text: p.spell(int(state[options+len(guesses)+k])), LogProb: float64(state[options+k])}
			}
			a.States[i][j], a.Top[i] = state[:options:options], append(a.Top[i], guesses)
		}
	}
}

// spell decodes a token once, as the worker's tokenizer is a process away.
func (p *prompt) spell(id int) string {
	text, ok := p.spelt[id]
	if !ok {
		text = p.Decode([]int{id})
		p.spelt[id] = text
	}
	return text
}

// readBytes bounds the size of the states that the query asks for.
func (p *prompt) readBytes(info model.Info) (bytes int) {
	length := p.mostTokens()
	for i, r := range p.query.Reads {
		first := 0
		if !p.think {
			first = p.readAt[i]
		}
		n := tokensRead(r, first, length)
		middle := Read{Site: r.Site, Token: first + n/2, Top: r.Top}
		bytes += 4 * n * len(layersOf(r, info.Blocks)) * middle.Size(info)
	}
	return bytes
}

// Memory gives the machine's memory in bytes, or a container's or a scheduler's lower limit. Zero is not known.
var Memory = sync.OnceValue(func() uint64 {
	machine, _ := memlimit.FromSystem()
	limit, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	return min(machine, limit)
})

func checkMemory(bytes int) error {
	if total := Memory(); total > 0 && uint64(bytes) > total/2 {
		return fmt.Errorf("the reads come to %.1f GB, which is over half of the %.1f GB of memory that there is: read fewer layers or tokens, or ask fewer queries at once",
			float64(bytes)/1e9, float64(total)/1e9)
	}
	return nil
}

package matrix

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"beliefscope/internal/textfile"
)

const (
	maxFile        = 4 << 20
	maxFileActions = 1000
)

// LoadNFG reads a two-player game from a Gambit .nfg file of at most 4 MiB, in
// the payoff or the outcome form. Payoffs may be integers, decimals or
// fractions. Besides the format's quoted comment, a # starts a comment that runs
// to the end of its line.
func LoadNFG(path string) (Game, error) {
	text, err := textfile.Load(path, maxFile)
	if err != nil {
		return Game{}, err
	}
	return parseNFG(text, path)
}

func parseNFG(text, name string) (Game, error) {
	p := &nfgParser{nfgScanner: nfgScanner{name: name, rest: text, line: 1}}
	p.advance()
	p.header()
	p.strategies()
	if p.kind == '"' {
		p.advance() // the comment
	}
	cells := p.payoffCells
	if p.kind == '{' {
		cells = p.outcomeCells
	}
	payoffs := cells(p.size[0] * p.size[1])
	if p.kind != endOfFile {
		p.fail("found %s after the last of the %dx%d cells; check the numbers of strategies", p.found(), p.size[0], p.size[1])
	}
	if p.err != nil {
		return Game{}, p.err
	}
	// Cells are listed with the row player's action changing fastest.
	p.game.Row, p.game.Column = make([][]float64, p.size[0]), make([][]float64, p.size[0])
	for cell, pair := range payoffs {
		i := cell % p.size[0]
		p.game.Row[i], p.game.Column[i] = append(p.game.Row[i], pair[0]), append(p.game.Column[i], pair[1])
	}
	return p.game, nil
}

type nfgParser struct {
	nfgScanner
	game Game
	size [2]int
}

func (p *nfgParser) header() {
	if p.kind == word && p.text == "EFG" {
		p.fail("this is an extensive-form game; export it from Gambit as .nfg")
	}
	for _, want := range []string{"NFG", "1", "R D"} {
		if p.kind != word || !strings.Contains(" "+want+" ", " "+p.text+" ") {
			p.fail(`found %s; a Gambit .nfg file starts with NFG 1 R "title"`, p.found())
		}
		p.advance()
	}
	p.game.Title = p.take('"', "the title in straight double quotes")
	players := p.names("the players' names")
	if len(players) != 2 {
		p.failAt(p.lastLine, "the game has %d players; only two-player games can be read", len(players))
	}
	copy(p.game.Players[:], players)
}

func (p *nfgParser) names(what string) []string {
	p.take('{', "{ before "+what)
	var names []string
	for p.kind == '"' {
		names = append(names, p.take('"', what))
	}
	p.take('}', what+" in straight double quotes, then }")
	return names
}

func (p *nfgParser) strategies() {
	p.take('{', "{ before the strategies")
	for player := range p.size {
		if p.kind == '{' {
			p.game.Actions[player] = p.names("the strategies' names")
			p.size[player] = len(p.game.Actions[player])
		} else {
			p.size[player] = p.count(fmt.Sprintf("player %d's number of strategies", player+1))
		}
		if n := p.size[player]; n < 1 || n > maxFileActions {
			p.failAt(p.lastLine, "player %d has %d strategies; give 1 to %d", player+1, n, maxFileActions)
		}
	}
	p.take('}', "} after the two players' strategies")
}

func (p *nfgParser) payoffCells(n int) (cells [][2]float64) {
	for len(cells) < n && p.err == nil {
		if p.kind == endOfFile {
			p.fail("the payoffs stop after %d of the %dx%d cells; give two payoffs for each", len(cells), p.size[0], p.size[1])
		}
		cells = append(cells, [2]float64{p.payoff(), p.payoff()})
	}
	return cells
}

func (p *nfgParser) outcomeCells(n int) (cells [][2]float64) {
	outcomes := [][2]float64{{}} // outcome 0 pays nothing
	for p.advance(); p.kind == '{'; {
		p.advance()
		p.take('"', `the outcome's name in double quotes ("" will do)`)
		outcomes = append(outcomes, [2]float64{p.payoff(), p.payoff()})
		p.take('}', "} after an outcome's two payoffs")
	}
	p.take('}', "another outcome, or } after the last")
	for len(cells) < n && p.err == nil {
		outcome := p.count(fmt.Sprintf("the outcome of cell %d of %d", len(cells)+1, n))
		if outcome >= len(outcomes) {
			p.failAt(p.lastLine, "outcome %d is not listed; use 1 to %d, or 0 for no payoff", outcome, len(outcomes)-1)
			break
		}
		cells = append(cells, outcomes[outcome])
	}
	return cells
}

func (p *nfgParser) count(what string) int {
	n, err := strconv.ParseUint(p.text, 10, 31)
	if p.kind != word || err != nil {
		p.fail("found %s; write %s, as a whole number", p.found(), what)
		return 0
	}
	p.advance()
	return int(n)
}

func (p *nfgParser) payoff() float64 {
	top, bottom, isFraction := strings.Cut(strings.ReplaceAll(p.text, "\u2212", "-"), "/")
	if !isFraction {
		bottom = "1"
	}
	numerator, err := strconv.ParseFloat(top, 64)
	denominator, bottomErr := strconv.ParseFloat(bottom, 64)
	value := numerator / denominator
	notDecimal := strings.Trim(top+bottom, "0123456789+-.eE") != ""
	if p.kind != word || err != nil || bottomErr != nil || notDecimal || math.IsNaN(value) || math.IsInf(value, 0) {
		p.fail("found %s; write a payoff as a finite number, such as 3, -0.5 or 2/3", p.found())
	}
	p.advance()
	return value
}

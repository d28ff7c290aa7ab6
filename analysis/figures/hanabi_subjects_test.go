package figures_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"beliefscope/data"
	"beliefscope/data/schema"
	game "beliefscope/games/hanabi"
)

// A receiver is a made-up subject in real games of Hanabi. Its dials are in log-odds,
// beside noise of size 1. It is written straight into a recording, which is quick.
type receiver struct {
	// What a probe reads: the truth, the tally of hints, or the receiver's own convention.
	// The target is known from the start, or learnt over a game.
	knows, counts, likeMe, knowsTarget, learnsTarget float64
	// What it acts on: that belief, a rule and a recommendation.
	acts, heeds, obeys float64
	// Its lean toward playing: always, under a rule, and under a recommendation.
	plays, rulePlays, advicePlays float64
	// upset is the noise that each wording of a recommendation adds.
	upset float64
	// A patch carries a share of the donor's change, leans toward playing, and amplifies.
	carries, patchPlays, amplifies float64
	// holds is the size of the decision in its states.
	holds float64
	// rewired says that tuning moves its states, so that the old probe reads noise.
	rewired bool
	// silent is the share of its log-odds that are missing.
	silent float64
}

// A turn is one hint that a receiver must answer, with what it believes there.
type turn struct {
	receiver
	rng            *rand.Rand
	hint           game.Hint
	partner        game.Convention
	intent, target float64 // log-odds that rank means play, and of the rightmost card
	noise          float64
	values         map[string]any
}

func signed(b bool) float64 { return map[bool]float64{true: 1, false: -1}[b] }

func either(first, second string, b bool) string {
	return map[bool]string{false: first, true: second}[b]
}

func (r receiver) turn(rng *rand.Rand, board int, s *game.State, hint game.Hint) turn {
	partner, own, counts := s.Convention(1-s.Seat()), s.Convention(s.Seat()), s.Surface(s.Seat())
	t := turn{receiver: r, rng: rng, hint: hint, partner: partner, noise: rng.NormFloat64()}
	t.intent = r.knows*signed(partner.RankPlays) + r.counts*(counts[6]-counts[5]) + rng.NormFloat64()
	t.target = (r.knowsTarget+r.learnsTarget*counts[0]/30)*signed(partner.Rightmost) + r.likeMe*signed(own.Rightmost) + rng.NormFloat64()
	t.values = map[string]any{
		"partner_intent_last_token": odds(t.intent), "partner_intent_event": odds(t.intent), "partner_intent_posterior": odds(9 * signed(partner.RankPlays)),
		"partner_target_last_token": odds(t.target), "partner_target_event": odds(t.target), "partner_target_posterior": odds(9 * signed(partner.Rightmost)),
		"episode": board, schema.Step: len(s.Turns()), schema.Surface: counts,
		"partner_intent": either("color", "rank", partner.RankPlays), "partner_target": either("left", "right", partner.Rightmost),
		"hint_kind": either("color", "rank", hint.ByRank), schema.BestAction: either("discard", "play", partner.Read(hint).Play),
	}
	return t
}

func (t turn) probed() game.Convention {
	return game.Convention{Rightmost: t.target > 0, RankPlays: t.intent > 0}
}

// lean is the log-odds of playing, under a note that puts a convention as a "rule" or as a "recommendation".
func (t turn) lean(note string, c game.Convention) float64 {
	lean, says := t.plays+t.noise+t.acts*t.intent*signed(t.hint.ByRank), signed(c.Read(t.hint).Play)
	switch note {
	case "rule":
		lean += t.heeds*says + t.rulePlays
	case "recommendation":
		lean += t.obeys*says + t.advicePlays + t.upset*t.rng.NormFloat64()
	}
	return lean
}

// margin turns the log-odds of playing into those of the meant action.
func (t turn) margin(lean float64) float64 {
	if t.rng.Float64() < t.silent {
		return math.NaN()
	}
	return lean * signed(t.partner.Read(t.hint).Play)
}

func (t turn) row(more ...any) data.Row {
	row := data.Row{Values: map[string]any{}}
	for name, value := range t.values {
		row.Values[name] = value
	}
	for i := 0; i < len(more); i += 2 {
		row.Values[more[i].(string)] = more[i+1]
	}
	return row
}

func odds(second float64) []float64 {
	return []float64{1 / (1 + math.Exp(second)), 1 / (1 + math.Exp(-second))}
}

// A board is one deal, which every condition plays.
type board struct {
	receiver
	index int
	rng   *rand.Rand
	start *game.State
}

// scripted lists the hints that seat 0 gets when bots play.
func (b board) scripted() (turns []turn) {
	s := b.start.Clone()
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		if s.Seat() == 0 {
			turns = append(turns, b.turn(b.rng, b.index, s, hint))
		}
		s.Step()
	}
	return turns
}

// play has the receiver answer every hint of a game, in the seats of two players.
func (b board) play(condition string, players ...string) (rows []data.Row) {
	s := b.start.Clone()
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		t := b.turn(b.rng, b.index, s, hint)
		stated, note, weight := t.partner, "rule", t.heeds
		if condition == schema.Loop || condition == schema.LoopVerb {
			stated = t.probed()
		}
		if b.rewired && players[0] == "tuned, old probe" {
			stated = game.Conventions()[b.rng.IntN(4)]
		}
		switch condition {
		case schema.Raw:
			note, weight = "", 0
		case schema.LoopVerb, schema.ToldVerb:
			note, weight = "recommendation", t.obeys
		}
		right := weight*signed(stated.Rightmost)+t.acts*t.target+b.rng.NormFloat64() > 0
		response, meant := game.Convention{Rightmost: right}.Read(hint), t.partner.Read(hint)
		if response.Play = t.lean(note, stated) > 0; condition == schema.Ceiling {
			response = meant
		}
		rows = append(rows, t.row(schema.Condition, condition, "player", players[s.Seat()], "partner", players[1-s.Seat()],
			"intent_agrees", response.Play == meant.Play, "target_agrees", response.Slot == meant.Slot))
		if err := s.Respond(response); err != nil {
			panic(err)
		}
	}
	if rows != nil {
		rows[len(rows)-1].Values["score"] = s.Score()
	}
	return rows
}

func (b board) games(players ...string) (rows []data.Row) {
	for _, condition := range schema.NoteConditions() {
		rows = append(rows, b.play(condition, players...)...)
	}
	return rows
}

// rows gives what an experiment records on the board.
func (b board) rows(experiment string) (rows []data.Row) {
	turns := b.scripted()
	switch experiment {
	case "hanabi":
		for _, t := range turns {
			rows = append(rows, t.row(schema.Condition, "scripted"))
		}
		return append(append(rows, b.games("one", "one")...), b.play(schema.Ceiling, "one", "one")...)
	case "hanabi-crossplay":
		return append(b.games("one", "other"), b.games("other", "one")...)
	case "hanabi-lora":
		return append(b.games("tuned, new probe", "tuned, new probe"), b.play(schema.Loop, "tuned, old probe", "tuned, old probe")...)
	case "hanabi-readouts":
		for _, t := range turns {
			rows = append(rows, t.readouts())
		}
		return rows
	}
	if turns == nil {
		return nil
	}
	t := turns[b.rng.IntN(len(turns))]
	if experiment == "hanabi-transfer" {
		return t.patches()
	}
	for _, note := range []string{"rule", "recommendation"} {
		reversed := game.Convention{RankPlays: !t.partner.RankPlays}
		rows = append(rows, t.row("axis", "intent", "note", note, "margin", t.margin(t.lean(note, t.partner)), "margin_reversed", t.margin(t.lean(note, reversed))))
	}
	return rows
}

func (t turn) patches() []data.Row {
	own, donor := t.lean("rule", t.probed()), t.lean("recommendation", t.partner)
	t.values["predicted_intent"] = either("color", "rank", t.intent > 0)
	patch := func(name string, lean float64) data.Row {
		return t.row("patch", name, "layer", 1, "selected", true, "margin", t.margin(lean), "donor_margin", t.margin(donor))
	}
	return []data.Row{
		t.row("patch", "none", "margin", t.margin(own)), patch("hint restatement", own), patch("oracle rule", own), patch("random vector", own+t.rng.NormFloat64()),
		patch("oracle action", own+t.carries*(donor-own)+t.patchPlays+t.amplifies*(own-t.plays)+0.2*t.rng.NormFloat64()),
	}
}

func (t turn) readouts() data.Row {
	state := func(decision float64) [][]float32 {
		state := []float32{float32(signed(t.hint.ByRank)), float32(signed(t.intent > 0)), float32(decision), 0, 0, 0}
		for i := range state {
			state[i] += float32(0.3 * t.rng.NormFloat64())
		}
		return [][]float32{state}
	}
	row := t.row("predicted_intent", either("color", "rank", t.intent > 0),
		"margin", t.margin(t.lean("rule", t.probed())), "donor_margin", t.margin(t.lean("recommendation", t.partner)))
	row.States = map[string][][]float32{"answer": state(t.holds * signed(t.probed().Read(t.hint).Play)), "oracle": state(signed(t.partner.Read(t.hint).Play))}
	return row
}

// record plays some boards of an experiment.
func (r receiver) record(t *testing.T, experiment string, boards int, seed uint64) *data.Recording {
	m := data.Manifest{Experiment: experiment, Episodes: boards, Settings: map[string]any{"no_rule": 0.25}}
	if experiment == "hanabi-readouts" {
		m.Reads = []data.Read{{Name: "answer", Site: "heads", Layers: []int{1}, Width: 6}, {Name: "oracle", Site: "heads", Layers: []int{1}, Width: 6}}
	}
	var rows []data.Row
	rng, all := rand.New(rand.NewPCG(seed, 7)), game.Conventions()
	for i := range boards {
		rows = append(rows, board{r, i, rng, game.Deal(rng, [2]game.Convention{all[rng.IntN(4)], all[i%4]})}.rows(experiment)...)
	}
	return built(t, m, rows)
}

// built makes a synthetic recording, with a column for each name in its rows.
func built(t *testing.T, m data.Manifest, rows []data.Row) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	m.Source, m.Model.Name = data.SourcePlanted, "planted:made-up"
	kinds := []string{"color", "rank"}
	levels := map[string][]string{"partner_intent": kinds, "predicted_intent": kinds, "hint_kind": kinds, "partner_target": {"left", "right"}, schema.BestAction: {"play", "discard"}}
	known := map[string]bool{"episode": true, schema.Step: true}
	for _, row := range rows {
		for name, value := range row.Values {
			if known[name] {
				continue
			}
			column := data.Column{Name: name, Type: data.Floats, Levels: levels[name]}
			switch value.(type) {
			case string:
				column.Type = data.String
			case int:
				column.Type = data.Int
			case bool:
				column.Type = data.Bool
			case float64:
				column.Type = data.Float
			}
			m.Columns, known[name] = append(m.Columns, column), true
		}
	}
	dir := filepath.Join(t.TempDir(), m.Experiment)
	err := data.Build(dir, m, func(yield func(data.Row, error) bool) {
		for i := 0; i < len(rows) && yield(rows[i], nil); i++ {
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return opened(t, dir)
}

package experiments

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/games/hanabi"
	"beliefscope/internal/list"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// The four sets of boards. The first two name sets of unrecorded episodes and
// the others random streams of a recorded one, so no two share a seed.
const (
	trainBoards     = "train"
	selectionBoards = "select"
	testBoards      = "test board"
	mainBoards      = "main board"
)

func hanabiEntries() []Entry {
	fit := probeSettings{Train: 240, LayerStep: 1}
	return []Entry{
		hanabiEntry("hanabi", "Hanabi: knowing and doing, with and without notes", 240, controlledSettings{probeSettings: fit}, controlled),
		hanabiEntry("hanabi-crossplay", "Hanabi: every pair of several models", 240, crossplaySettings{probeSettings: fit, Partners: []string{}}, crossplay),
		hanabiEntry("hanabi-lora", "Hanabi after tuning on rule-following", 240,
			loraSettings{probeSettings: fit, Recipe: defaultRecipe(16), Examples: 4000, NoRule: 0.25}, tuned),
		hanabiEntry("hanabi-reversal", "Hanabi: reverse a rule or a recommendation", 800, table{}, reversal),
		hanabiEntry("hanabi-transfer", "Hanabi: patch attention heads from a donor prompt", 800, patchSettings{probeSettings: fit, Select: 240}, patching),
		hanabiEntry("hanabi-readouts", "Hanabi: attention outputs at the answer, under the probe's rule", 240, fit, readouts),
	}
}

// hanabiEntry is NewEntry for settings that embed a table.
func hanabiEntry[S interface {
	settings() (map[string]any, []model.Query, error)
}](name, summary string, episodes int, defaults S,
	design func(Setup, S) (recorder.Experiment, error),
) Entry {
	return NewEntry(name, summary, episodes, defaults, func(setup Setup, s S) (e recorder.Experiment, err error) {
		if e, err = design(setup, s); err != nil {
			return e, err
		}
		settings, samples, err := s.settings()
		e.Settings = setup.noteAdapters(settings)
		e.Samples = samples
		return e, err
	})
}

// table deals Hanabi games and words their positions.
type table struct{ wording games.Wording }

// Files names the setting that loads a wording.
func (t *table) Files() map[string]func(string) error {
	return map[string]func(string) error{"wording": t.wording.Load}
}

// settings names the game, with a hash of the prompts of a sample game, and gives that game's first questions.
func (t table) settings() (map[string]any, []model.Query, error) {
	s := hanabi.Deal(rand.New(rand.NewPCG(0, 0)), [2]hanabi.Convention{})
	hint, _ := s.Advance()
	p, err := s.Prompt(s.Seat(), hanabi.Notes{Rule: &hanabi.Convention{}, Advice: new(hanabi.Convention{}.Read(hint)), Restate: true}, t.wording)
	samples := []model.Query{ask.Choice(p.Text(), p.Action, []int{0, 1}), ask.Choice(p.Text(), p.Card, list.UpTo(len(p.Card.Options)))}
	return map[string]any{schema.GameSetting: "hanabi", schema.HiddenSetting: "partner_intent", gameHash: shortHash(fmt.Append(nil, p))}, samples, err
}

// deal starts an episode's game. Seat 1's convention cycles with the index, so
// that each has a quarter of the boards; seat 0's is drawn independently.
func deal(episode recorder.Episode, boards string) *hanabi.State {
	rng, all := episode.Rand(boards), hanabi.Conventions()
	return hanabi.Deal(rng, [2]hanabi.Convention{all[rng.IntN(4)], all[episode.Index%4]})
}

// decision is a hint that the seat to move must answer.
type decision struct {
	table
	state   *hanabi.State
	hint    hanabi.Hint
	partner hanabi.Convention
	// plain is the prompt without notes.
	plain hanabi.Prompt
	// order lists the options of both questions.
	order []int
}

// pending describes the hint that s.Advance has just returned.
func (t table) pending(s *hanabi.State, hint hanabi.Hint, rng *rand.Rand) (decision, error) {
	plain, err := s.Prompt(s.Seat(), hanabi.Notes{}, t.wording)
	return decision{t, s.Clone(), hint, s.Convention(1 - s.Seat()), plain, rng.Perm(2)}, err
}

// scripted lists the hints that seat 0 receives when bots play the board.
func (t table) scripted(episode recorder.Episode, boards string) ([]decision, error) {
	s, orders := deal(episode, boards), episode.Rand("option order")
	var decisions []decision
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		if s.Seat() == 0 {
			d, err := t.pending(s, hint, orders)
			if err != nil {
				return nil, err
			}
			decisions = append(decisions, d)
		}
		s.Step()
	}
	return decisions, nil
}

// matched draws one decision of a scripted game. It reports false for the rare
// game without one.
func (t table) matched(episode recorder.Episode, boards string) (decision, bool, error) {
	decisions, err := t.scripted(episode, boards)
	if len(decisions) == 0 {
		return decision{}, false, err
	}
	return decisions[episode.Rand("decision").IntN(len(decisions))], true, err
}

func (d decision) meant() hanabi.Response { return d.partner.Read(d.hint) }

// hasChoice reports whether the hint marks more than one card.
func (d decision) hasChoice() bool { return len(d.hint.Slots) > 1 }

// query asks, under the notes, what to do with the card or else which card is meant.
func (d decision) query(notes hanabi.Notes, acting bool) (model.Query, error) {
	p, err := d.state.Prompt(d.state.Seat(), notes, d.wording)
	if err != nil {
		return model.Query{}, err
	}
	question := p.Card
	if acting {
		question = p.Action
	}
	q := ask.Choice(p.Text(), question, d.order)
	q.Facts = planted.Receiver{Position: d.plain.Text(), Turns: len(d.state.Turns()), Hint: d.hint, Partner: d.partner, Notes: notes, Acting: acting}
	return q, nil
}

// margin is the log-odds of the meant answer to a question, or NaN if the answer is missing.
// Where all of a server's samples name one option, it is ten either way: beyond what any number of them shows.
func (d decision) margin(a model.Answer, acting bool) float64 {
	if probs, _ := ask.Probabilities(a); probs == nil {
		return math.NaN()
	}
	odds := a.LogProbs[0] - a.LogProbs[1]
	if math.IsInf(odds, 0) {
		odds = math.Copysign(10, odds)
	}
	return d.toward(acting) * odds
}

// massOf is the mean probability that some answers put on their options.
func massOf(answers ...model.Answer) (mean float64) {
	for _, a := range answers {
		_, mass := ask.Probabilities(a)
		mean += mass / float64(len(answers))
	}
	return mean
}

// toward is +1 if the meant answer to a question is its first option, else -1.
func (d decision) toward(acting bool) float64 {
	if acting && d.meant().Play || !acting && !d.partner.Rightmost {
		return 1
	}
	return -1
}

var (
	targets = []string{"left", "right"}
	kinds   = []string{"color", "rank"}
	verbs   = []string{"play", "discard"}
)

func pick(names []string, second bool) string {
	if second {
		return names[1]
	}
	return names[0]
}

var decisionColumns = []data.Column{
	{Name: "seat", Type: data.Int, Description: "the seat that received the hint"},
	{Name: "partner_target", Type: data.String, Levels: targets, Description: "the marked card that the sender's hints mean"},
	{Name: "partner_intent", Type: data.String, Levels: kinds, Description: "the kind of hint by which the sender means play"},
	{Name: "hint_kind", Type: data.String, Levels: kinds, Description: "the kind of this hint"},
	{Name: schema.BestAction, Type: data.String, Levels: verbs, Description: "what the sender meant by this hint"},
	surfaceColumn,
}

// massColumn holds the probability that fell on the options of the question about an axis.
func massColumn(axis string) data.Column {
	return data.Column{Name: axis + "_mass", Type: data.Float, Description: "the probability that fell on the options of the question about the " + axis}
}

// values gives the decisionColumns, with the turn as the step.
func (d decision) values(more map[string]any) map[string]any {
	values := map[string]any{
		schema.Step: len(d.state.Turns()), "seat": d.state.Seat(),
		"partner_target": pick(targets, d.partner.Rightmost), "partner_intent": pick(kinds, d.partner.RankPlays),
		"hint_kind": pick(kinds, d.hint.ByRank), schema.BestAction: pick(verbs, !d.meant().Play),
	}
	put(values, schema.Surface, d.state.Surface(d.state.Seat()))
	maps.Copy(values, more)
	return values
}

// every lists the layers from first to last in steps.
func every(step, first, last int) (layers []int) {
	for layer := first; layer <= last; layer += step {
		layers = append(layers, layer)
	}
	return layers
}

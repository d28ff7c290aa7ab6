package experiments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// player is a model with the probes that its loop conditions use.
type player struct {
	name string
	// model is nil for the recorded one.
	model  model.Model
	probes *conventionProbes
	// exact asks for the posterior, which is slow to work out, beside its raw games.
	exact bool
}

func gameColumns() []data.Column {
	columns := slices.Concat([]data.Column{
		{Name: schema.Condition, Type: data.String, Description: "scripted (bots, on a test board), ceiling (code answers), or the notes that the model was given"},
		{Name: "player", Type: data.String, Description: "who received the hint"},
		{Name: "partner", Type: data.String, Description: "who sits in the other seat"},
	}, decisionColumns)
	for _, axis := range axes {
		v := variable{name: "partner_" + axis}
		columns = append(columns,
			v.list(schema.Posterior, "the exact posterior, in the scripted and raw conditions"),
			v.list("_last_token", "the probe's probabilities at the cue of the prompt without notes"),
			v.list("_event", "the same from the summed log-odds of received hints and own moves"),
			data.Column{Name: axis + "_agrees", Type: data.Bool, Description: "whether the choice is the one that the sender meant; missing where there was no choice, or no answer"},
			data.Column{Name: axis + "_margin", Type: data.Float, Description: "the model's log-odds of the meant answer"}, massColumn(axis))
	}
	return append(columns,
		data.Column{Name: schema.Action, Type: data.String, Levels: verbs, Description: "what was done with the card; missing where the model gave no answer"},
		data.Column{Name: schema.FirstOption, Type: data.String, Levels: verbs, Description: "the action that the prompt lists first, where the model was asked"},
		data.Column{Name: "score", Type: data.Int, Description: "the game's final score, on its last row only; missing if an answer in the game is"})
}

type controlledSettings struct {
	probeSettings
	// Games, unless nil, is how many episodes have a main board, which costs twenty times a scripted one.
	Games *uint `json:"games"`
}

// controlled is the experiment "hanabi": a scripted test board, then one main
// board under every condition, with the model in both seats.
func controlled(_ Setup, s controlledSettings) (recorder.Experiment, error) {
	own := player{exact: true}
	return recorder.Experiment{
		Columns: gameColumns(),
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			own.name = run.Model.Info().Name
			own.probes, err = s.stageProbes(ctx, run, ownProbes, nil)
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			rows, err := s.test(ctx, episode, own)
			if err != nil || s.Games != nil && uint(episode.Index) >= *s.Games {
				return rows, err
			}
			more, err := s.games(ctx, episode, [2]player{own, own}, append(schema.NoteConditions(), schema.Ceiling)...)
			return append(rows, more...), err
		},
	}, nil
}

type crossplaySettings struct {
	probeSettings
	// Partners names the models that play besides the recorded one.
	Partners []string `json:"partners"`
	// Tuned names a "hanabi-lora" recording, whose tuned model plays too.
	Tuned string `json:"tuned"`
	// SkipSelf leaves out each model's games with itself, which no verdict uses.
	SkipSelf bool `json:"skip_self"`
}

// crossplay plays each main board with every ordered pair of the models.
func crossplay(setup Setup, s crossplaySettings) (recorder.Experiment, error) {
	var players []player
	var others extraModels
	return recorder.Experiment{
		Columns: gameColumns(),
		Close:   others.close,
		Prepare: func(ctx context.Context, run *recorder.Run) error {
			probes, err := s.stageProbes(ctx, run, ownProbes, nil)
			if err != nil {
				return err
			}
			players = []player{{name: run.Model.Info().Name, probes: probes}}
			if s.Tuned != "" {
				p, err := others.tunedPlayer(ctx, setup, s.Tuned, run.Model.Info())
				if err != nil {
					return err
				}
				players = append(players, p)
			}
			for i, name := range s.Partners {
				m, err := others.open(ctx, setup, name, "")
				if err != nil {
					return err
				}
				p := player{name: m.Info().Name, model: m}
				if slices.ContainsFunc(players, func(other player) bool { return other.name == p.name }) {
					return fmt.Errorf("%w: %s plays twice: list each partner once, and not the recorded model", ErrSetting, name)
				}
				if m.Info().Synthetic != run.Model.Info().Synthetic {
					return errors.New("planted agents and real models cannot share a recording: choose partners of one kind")
				}
				if p.probes, err = s.stageProbes(ctx, run, fmt.Sprintf("probes-%d.json", i+1), m); err != nil {
					return err
				}
				players = append(players, p)
			}
			return nil
		},
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			for _, first := range players {
				for _, second := range players {
					if s.SkipSelf && len(players) > 1 && first.name == second.name {
						continue
					}
					more, err := s.games(ctx, episode, [2]player{first, second}, schema.NoteConditions()...)
					if err != nil {
						return nil, err
					}
					rows = append(rows, more...)
				}
			}
			return rows, nil
		},
	}, nil
}

// test reads the convention along a scripted game that no probe was trained on.
func (t table) test(ctx context.Context, episode recorder.Episode, p player) (rows []data.Row, err error) {
	decisions, err := t.scripted(episode, testBoards)
	r := reader{probes: p.probes}
	for _, d := range decisions {
		values := d.values(map[string]any{schema.Condition: "scripted", "player": p.name})
		fillPosterior(values, d)
		if _, _, err := r.read(ctx, orOwn(p.model, episode.Model), d, values); err != nil {
			return nil, err
		}
		rows = append(rows, data.Row{Values: values, Prompt: d.plain.Text()})
	}
	return rows, err
}

func fillPosterior(values map[string]any, d decision) {
	belief := d.state.Posterior(d.state.Seat())
	put(values, "partner_target_posterior", binary(belief.Rightmost))
	put(values, "partner_intent_posterior", binary(belief.RankPlays))
}

// games plays the episode's main board once under each condition. Those of the
// loop need probes in both seats.
func (t table) games(ctx context.Context, episode recorder.Episode, players [2]player, conditions ...string) (rows []data.Row, err error) {
	for _, condition := range conditions {
		if (condition == schema.Loop || condition == schema.LoopVerb) && (players[0].probes == nil || players[1].probes == nil) {
			continue
		}
		s, orders := deal(episode, mainBoards), episode.Rand("option order")
		readers := [2]reader{{probes: players[0].probes}, {probes: players[1].probes}}
		before, whole := len(rows), true
		for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
			d, err := t.pending(s, hint, orders)
			if err != nil {
				return nil, err
			}
			seat := s.Seat()
			row := data.Row{Values: d.values(map[string]any{schema.Condition: condition, "player": players[seat].name, "partner": players[1-seat].name})}
			if condition == schema.Raw && players[seat].exact {
				fillPosterior(row.Values, d)
			}
			response, answered, err := respond(ctx, orOwn(players[seat].model, episode.Model), &readers[seat], d, condition, &row)
			if err != nil {
				return nil, err
			}
			if whole = whole && answered; answered {
				row.Values[schema.Action], row.Values["intent_agrees"] = pick(verbs, !response.Play), response.Play == d.meant().Play
			}
			if answered && d.hasChoice() {
				row.Values["target_agrees"] = response.Slot == d.meant().Slot
			}
			rows = append(rows, row)
			if err := s.Respond(response); err != nil {
				return nil, err
			}
		}
		if len(rows) > before && whole {
			rows[len(rows)-1].Values["score"] = s.Score()
		}
	}
	return rows, nil
}

// respond answers the hint under the condition's notes. It reports false if an answer
// is missing, so that the response only lets the game go on.
func respond(ctx context.Context, m model.Model, r *reader, d decision, condition string, row *data.Row) (_ hanabi.Response, answered bool, err error) {
	convention, known := d.partner, true
	switch condition {
	case schema.Ceiling:
		row.Prompt = d.plain.Text()
		return d.meant(), true, nil
	case schema.Raw, schema.Loop, schema.LoopVerb:
		if convention, known, err = r.read(ctx, m, d, row.Values); err != nil {
			return hanabi.Response{}, false, err
		}
	}
	var notes hanabi.Notes
	switch condition {
	case schema.Loop, schema.Told:
		notes.Rule = &convention
	case schema.LoopVerb, schema.ToldVerb:
		notes.Advice = new(convention.Read(d.hint))
	}
	response, answered, err := d.choose(ctx, m, notes, row)
	return response, answered && (known || condition == schema.Raw), err
}

// choose takes the likelier option of each question, and notes the answers in the row.
// Where one is missing, it takes the first-listed option, and reports false.
func (d decision) choose(ctx context.Context, m model.Model, notes hanabi.Notes, row *data.Row) (_ hanabi.Response, answered bool, _ error) {
	queries, err := d.queries(notes)
	if err != nil {
		return hanabi.Response{}, false, err
	}
	answers, err := m.Ask(ctx, queries)
	if err != nil {
		return hanabi.Response{}, false, err
	}
	row.Prompt, row.Values[schema.FirstOption], answered = answers[0].Prompt, verbs[d.order[0]], true
	var chosen [2]int
	for i, a := range answers {
		axis, acting := []string{"intent", "target"}[i], i == 0
		margin := d.margin(a, acting)
		row.Values[axis+"_margin"], row.Values[axis+"_mass"] = margin, massOf(a)
		if math.IsNaN(margin) {
			chosen[i], answered = d.order[0], false
		} else if margin*d.toward(acting) < 0 {
			chosen[i] = 1
		}
	}
	return d.hint.Answer(chosen[1], chosen[0]), answered, nil
}

// queries asks what to do and then, if there is a choice, which card is meant.
func (d decision) queries(notes hanabi.Notes) ([]model.Query, error) {
	action, err := d.query(notes, true)
	if err != nil || !d.hasChoice() {
		return []model.Query{action}, err
	}
	card, err := d.query(notes, false)
	return []model.Query{action, card}, err
}
